#include "cli/agent_setup.h"

#include <sha2.h>

#include "base/embedded.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "render/document.h"

#define SKILL ".claude/skills/lagmap/SKILL.md"
#define SEAL "<!-- 'lagmap init --agent' updates this file unless it was edited. "
#define LARGEST_FILE (1 << 20)

/* The digest in a last line tells an older version's file from one that was edited. */
static void put_sealed(struct lm_span body, struct lm_buf *out)
{
	char digest[SHA256_DIGEST_STRING_LENGTH];
	SHA256Data((const uint8_t *)body.at, body.size, digest);
	lm_buf_append(out, body);
	lm_buf_printf(out, SEAL "%.16s -->\n", digest);
}

/* Sets *is_usable unless something other than a file is in its place. */
static int read_present(const char *path, struct lm_error *err, struct lm_buf *out, bool *exists,
			bool *is_usable)
{
	struct stat st;
	*exists = lstat(path, &st) == 0;
	*is_usable = !*exists || S_ISREG(st.st_mode);
	return *exists && *is_usable ? lm_file_read_text(path, LARGEST_FILE, err, out) : 0;
}

static int add_skill(const char *path, const char *folder, struct lm_error *err, struct lm_buf *out)
{
	const struct lm_embedded_file *file = lm_embedded_find("guide/agent/SKILL.md");
	struct lm_buf wanted = { 0 }, found = { 0 }, resealed = { 0 };
	bool exists, is_usable;
	put_sealed((struct lm_span){ file->text, file->size }, &wanted);
	int rc = read_present(path, err, &found, &exists, &is_usable);
	const char *seal = found.data ? lm_span_find(lm_buf_span(&found), SEAL) : NULL;
	if (seal)
		put_sealed(lm_span_between(found.data, seal), &resealed);
	if (!rc && (wanted.failed || resealed.failed))
		rc = lm_fail_memory(err);
	if (!rc && exists && !(seal && lm_span_equal(lm_buf_span(&resealed), lm_buf_span(&found))))
		lm_buf_printf(out, "Left %s alone: it was edited. Remove it to get lagmap's.\n",
			      path);
	else if (!rc && lm_span_equal(lm_buf_span(&wanted), lm_buf_span(&found)))
		lm_buf_printf(out, "%s is up to date.\n", path);
	else if (!rc && !(rc = lm_make_directories(folder, err)) &&
		 !(rc = lm_file_write(path, lm_buf_span(&wanted), err)))
		lm_buf_printf(out, "Wrote %s.\n", path);
	lm_buf_deinit(&wanted);
	lm_buf_deinit(&found);
	lm_buf_deinit(&resealed);
	return rc;
}

static int add_server(const char *path, struct lm_error *err, struct lm_buf *out)
{
	struct lm_buf text = { 0 };
	bool exists, is_usable;
	int rc = read_present(path, err, &text, &exists, &is_usable);
	json_error_t fault;
	const char *given = lm_span_trim(lm_buf_span(&text)).size ? lm_buf_text(&text) : NULL;
	json_t *config = json_loadb(given ? given : "{}", given ? text.size : 2,
				    JSON_REJECT_DUPLICATES, &fault);
	if (json_is_object(config) && !json_object_get(config, "mcpServers"))
		lm_json_set(&config, "mcpServers", json_object());
	json_t *servers = json_object_get(config, "mcpServers");
	if (!rc && json_object_get(servers, "lagmap")) {
		lm_buf_printf(out, "%s has an entry for lagmap already.\n", path);
	} else if (!rc && (!is_usable || !json_is_object(servers))) {
		lm_buf_printf(out, "Left %s alone: ", path);
		if (!config)
			lm_buf_printf(out, "line %d: %s", fault.line, fault.text);
		else
			lm_buf_puts(out, is_usable ? "mcpServers is no object"
						   : "it is no regular file");
		lm_buf_puts(out, ".\nAdd this to its mcpServers: "
				 "\"lagmap\": {\"command\": \"lagmap\", \"args\": [\"mcp\"]}\n");
	} else if (!rc) {
		text.size = 0;
		text.failed = json_object_set_new(
			servers, "lagmap",
			json_pack("{ss s[s]}", "command", "lagmap", "args", "mcp"));
		lm_json_dump(config, &text);
		rc = text.failed ? lm_fail_memory(err)
				 : lm_file_write(path, lm_buf_span(&text), err);
		if (!rc)
			lm_buf_printf(out, "Added lagmap to %s.\n", path);
	}
	json_decref(config);
	lm_buf_deinit(&text);
	return rc;
}

int lm_agent_set_up(const char *directory, struct lm_arena *arena, struct lm_error *err,
		    struct lm_buf *out)
{
	const char *skill = lm_path_from(directory, SKILL, arena);
	const char *folder = skill ? lm_path_directory(skill, arena) : NULL;
	const char *servers = lm_path_from(directory, ".mcp.json", arena);
	int rc = folder && servers ? add_skill(skill, folder, err, out) : lm_fail_memory(err);
	return rc ? rc : add_server(servers, err, out);
}
