#include "config/files.h"

#include <sha2.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "config/config.h"

#define LOCAL_NAME "local.yml"
#define MOST_BYTES (1u << 20)

/* A dangling link counts, so that it is reported and not passed over. */
static bool is_present(const char *path)
{
	struct stat st;
	return lstat(path, &st) == 0;
}

static bool locate_neighbours(struct lm_config_files *files, struct lm_arena *arena)
{
	if (!(files->directory = lm_path_directory(files->shared.path, arena)))
		return false;
	const char *local = lm_path_from(files->directory, LOCAL_NAME, arena);
	if (local && is_present(local) && strcmp(basename(files->shared.path), LOCAL_NAME) != 0)
		files->local.path = local;
	return local != NULL;
}

bool lm_config_files_locate(struct lm_config_files *files, const char *named,
			    struct lm_arena *arena)
{
	*files = (struct lm_config_files){ .directory = "." };
	files->shared.is_named = named;
	if (!named && is_present(LM_CONFIG_NAME))
		named = LM_CONFIG_NAME;
	if (!named && is_present(LM_ECHOLOT_NAME))
		named = LM_ECHOLOT_NAME;
	if (named && !(files->shared.path = lm_arena_copy(arena, lm_span_of(named))))
		return false;
	/* A pipe or /dev/null has no directory that belongs to the project. */
	if (named && lm_path_is_file(named) && !locate_neighbours(files, arena))
		return false;
	files->state_directory = lm_path_from(files->directory, LM_STATE_DIRECTORY, arena);
	return files->state_directory != NULL;
}

static int read_file(struct lm_config_file *file, SHA2_CTX *sha, struct lm_arena *arena,
		     struct lm_error *err)
{
	/* A link in a checkout may lead to what never ends: a pipe, a device, or one of the
	 * kernel's files, which claim to be empty. */
	struct stat st;
	bool was_found = !file->is_named && stat(file->path, &st) == 0;
	if (was_found && !S_ISREG(st.st_mode))
		return lm_fail(err, LM_EUSAGE, "%s: is not a regular file; remove or replace it",
			       file->path);
	struct lm_buf text = { 0 };
	int rc = was_found && !st.st_size ? 0
					  : lm_file_read_text(file->path, MOST_BYTES, err, &text);
	if (rc == LM_EINPUT)
		rc = err->code = LM_EUSAGE;
	if (!rc && !(file->text.at = lm_arena_copy(arena, lm_buf_span(&text))))
		rc = lm_fail_memory(err);
	if (!rc) {
		file->text.size = text.size;
		SHA256Update(sha, (const uint8_t *)file->text.at, file->text.size);
	}
	lm_buf_deinit(&text);
	return rc;
}

int lm_config_files_read(struct lm_config_files *files, struct lm_arena *arena,
			 struct lm_error *err)
{
	if (!files->shared.path)
		return 0;
	SHA2_CTX sha;
	SHA256Init(&sha);
	int rc = read_file(&files->shared, &sha, arena, err);
	if (!rc && files->local.path)
		rc = read_file(&files->local, &sha, arena, err);
	if (rc)
		return rc;
	char *hex = lm_arena_alloc(arena, SHA256_DIGEST_STRING_LENGTH);
	if (!hex)
		return lm_fail_memory(err);
	files->sha = SHA256End(&sha, hex);
	return 0;
}
