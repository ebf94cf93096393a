#include "base/path.h"

#include <stdlib.h>
#include <sys/stat.h>

bool lm_path_is_file(const char *path)
{
	struct stat st;
	return stat(path, &st) == 0 && S_ISREG(st.st_mode);
}

bool lm_path_is_directory(const char *path)
{
	struct stat st;
	return stat(path, &st) == 0 && S_ISDIR(st.st_mode);
}

const char *lm_path_from(const char *directory, const char *path, struct lm_arena *arena)
{
	if (*path == '/' || strcmp(directory, ".") == 0)
		directory = "";
	bool needs_slash = *directory && !lm_span_ends(lm_span_of(directory), "/");
	return lm_arena_printf(arena, "%s%s%s", directory, needs_slash ? "/" : "", path);
}

const char *lm_path_name(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? slash + 1 : path;
}

const char *lm_path_directory(const char *path, struct lm_arena *arena)
{
	const char *slash = strrchr(path, '/');
	return slash ? lm_arena_copy(arena, lm_span_between(path, slash + (slash == path))) : ".";
}

const char *lm_path_temporary(void)
{
	const char *named = getenv("TMPDIR");
	return named && *named ? named : "/tmp";
}
