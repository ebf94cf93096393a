#include "mcp/roots.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/path.h"

int lm_roots_add(struct lm_roots *roots, const char *folder, struct lm_error *err)
{
	char real[PATH_MAX];
	bool exists = realpath(folder, real);
	if (!exists || !lm_path_is_directory(real))
		return lm_fail(err, LM_EUSAGE, "--root %s: %s", folder,
			       strerror(exists ? ENOTDIR : errno));
	const char *copy = lm_arena_copy(&roots->arena, lm_span_of(real));
	return copy && lm_vec_append(&roots->folders, copy) ? 0 : lm_fail_memory(err);
}

void lm_roots_deinit(struct lm_roots *roots)
{
	lm_vec_deinit(&roots->folders);
	lm_arena_deinit(&roots->arena);
}

bool lm_roots_admit(const struct lm_roots *roots, const char *path)
{
	char copy[PATH_MAX], real[PATH_MAX], *known = copy;
	struct stat st;
	/* Standard input carries the protocol. */
	if (!strcmp(path, "-") || snprintf(copy, sizeof(copy), "%s", path) >= (int)sizeof(copy))
		return false;
	while (lstat(known, &st) != 0 && strchr(known, '/') && known[1])
		known = dirname(known);
	if (!realpath(lstat(known, &st) == 0 ? known : ".", real) || stat(real, &st) != 0 ||
	    !(S_ISREG(st.st_mode) || S_ISDIR(st.st_mode)))
		return false;
	lm_vec_for_each(const char *const, folder, &roots->folders) {
		struct lm_span rest = lm_span_of(real);
		if (lm_span_skip(&rest, *folder) &&
		    (!rest.size || *rest.at == '/' || !(*folder)[1]))
			return true;
	}
	return false;
}
