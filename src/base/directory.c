#include "base/directory.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/host.h"

static int is_visible(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

/* A pipe would block its reader. A dangling link is listed, so that it is reported. */
static bool is_no_file(const char *path)
{
	struct stat st;
	return stat(path, &st) == 0 && !S_ISREG(st.st_mode);
}

int lm_directory_list(const char *directory, struct lm_arena *arena, struct lm_error *err,
		      struct lm_paths *out)
{
	if (lm_host_admit(directory, err))
		return err->code;
	struct dirent **entries;
	int count = scandir(directory, &entries, is_visible, versionsort);
	if (count < 0)
		return lm_fail(err, LM_EINPUT, "%s: cannot list: %s", directory, strerror(errno));

	const char *slash = lm_span_ends(lm_span_of(directory), "/") ? "" : "/";
	int rc = 0;
	for (int i = 0; i < count; i++) {
		const char *path =
			lm_arena_printf(arena, "%s%s%s", directory, slash, entries[i]->d_name);
		if (!path || (!is_no_file(path) && !lm_vec_append(&out->list, path)))
			rc = lm_fail_memory(err);
		free(entries[i]);
	}
	free(entries);
	return rc;
}

bool lm_is_own_output(const char *path)
{
	static const char *const outputs[] = {
		"report.json",	   "report.md",	 "report.html", "comparison.json", "comparison.md",
		"comparison.html", "fleet.json", "fleet.md",	"fleet.html",	   "fleet.db"
	};
	for (size_t i = 0; i < LM_COUNT(outputs); i++)
		if (strcmp(basename(path), outputs[i]) == 0)
			return true;
	return false;
}
