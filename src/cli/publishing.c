#include "cli/publishing.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/escape.h"
#include "cli/replies.h"
#include "config/config.h"
#include "page/html.h"
#include "render/document.h"

/* Another run holds the lock for three renames. One that is held for long is not lagmap's. */
#define LOCK_TRIES 500
#define LOCK_PAUSE_US 10000

enum form {
	JSON,
	MARKDOWN,
	PAGE,
	FORMS
};

struct output_set {
	struct lm_inputs inputs;
	struct lm_reply *reply;
	const char *name;
	const char *directory, *paths[FORMS];
	struct lm_output outputs[FORMS]; /* the page's stays zeroed if there is none */
	struct lm_arena arena;
};

static int write_text(struct output_set *set, enum form form, struct lm_error *err)
{
	struct lm_buf text = { 0 }, safe = { 0 };
	if (form == JSON)
		lm_json_dump(lm_reply_document(set->reply), &text);
	else
		lm_reply_print_markdown(set->reply, &text);
	lm_escape_lines(&safe, lm_buf_span(&text));
	fwrite(lm_buf_span(&safe).at, 1, safe.size, set->outputs[form].stream);
	int rc = text.failed || safe.failed ? lm_fail_memory(err) : 0;
	lm_buf_deinit(&text);
	lm_buf_deinit(&safe);
	return rc;
}

static int write_form(struct output_set *set, enum form form, struct lm_error *err)
{
	struct lm_output *output = &set->outputs[form];
	int rc = lm_inputs_open_output(&set->inputs, set->paths[form], err, output);
	if (!rc)
		rc = form == PAGE ? lm_reply_write_page(set->reply, NULL, output->stream, err)
				  : write_text(set, form, err);
	if (!rc && (fflush(output->stream) != 0 || ferror(output->stream)))
		rc = lm_fail(err, LM_EOUTPUT, "%s: cannot write: %s", output->path,
			     strerror(errno));
	if (rc)
		lm_output_abandon(output);
	return rc;
}

static int put_in_place(struct output_set *set, struct lm_error *err)
{
	int folder = open(set->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC), rc = 0;
	for (int tries = 0; folder >= 0 && tries < LOCK_TRIES &&
			    flock(folder, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
	     tries++)
		usleep(LOCK_PAUSE_US);
	if (lm_html_is_page(set->paths[PAGE]) && unlink(set->paths[PAGE]) != 0)
		rc = lm_fail(err, LM_EOUTPUT, "%s: cannot remove the page of an earlier run: %s",
			     set->paths[PAGE], strerror(errno));
	for (enum form form = 0; !rc && form < FORMS; form++)
		if (set->outputs[form].stream)
			rc = lm_output_commit(&set->outputs[form], err);
	if (folder >= 0)
		close(folder);
	return rc;
}

/* A trace may be too large for a page, and then the rest is saved all the same. */
static int save(struct output_set *set, bool wants_page, struct lm_error *err)
{
	static const char *const extensions[FORMS] = { "json", "md", "html" };
	const char *slash = lm_span_ends(lm_span_of(set->directory), "/") ? "" : "/";
	for (enum form form = 0; form < FORMS; form++)
		if (!(set->paths[form] = lm_arena_printf(&set->arena, "%s%s%s.%s", set->directory,
							 slash, set->name, extensions[form])))
			return lm_fail_memory(err);
	int rc = write_form(set, JSON, err);
	if (rc || (rc = write_form(set, MARKDOWN, err)))
		return rc;
	int page_rc = wants_page ? write_form(set, PAGE, err) : 0;
	return (rc = put_in_place(set, err)) ? rc : page_rc;
}

static int prepare_folder(const char *directory, struct lm_error *err)
{
	int rc = lm_make_directories(directory, err);
	if (!rc && access(directory, W_OK) != 0)
		rc = lm_fail(err, LM_EOUTPUT, "%s: cannot write: %s", directory, strerror(errno));
	return rc;
}

int lm_publish(const struct lm_call *call, struct lm_reply *reply, const char *name,
	       struct lm_error *err)
{
	const struct lm_settings *settings = lm_reply_settings(reply);
	const char *named = lm_call_value(call, "out");
	struct output_set set = { { call, settings, lm_reply_found_input(reply) },
				  reply,
				  name,
				  named ? named : settings->out_directory };
	bool wants_page = lm_call_has(call, "html");
	int rc = prepare_folder(set.directory, err);
	bool is_excused = rc == LM_EOUTPUT && !named && !wants_page;
	if (!rc)
		rc = save(&set, wants_page, err);

	struct lm_error outweighed;
	int printed = lm_print_reply(call, reply, rc ? &outweighed : err);
	if (is_excused) {
		lm_warn("%s.json and %s.md are not saved: %s", name, name, err->message);
		*err = printed ? outweighed : (struct lm_error){ 0 };
	}
	if (!rc)
		lm_note("wrote %s.json and %s.md to %s", name, name, set.directory);
	if (!rc && wants_page)
		lm_note("wrote %s; open it in a browser", set.paths[PAGE]);
	for (enum form form = 0; form < FORMS; form++)
		lm_output_abandon(&set.outputs[form]);
	lm_arena_deinit(&set.arena);
	return rc && !is_excused ? rc : printed;
}
