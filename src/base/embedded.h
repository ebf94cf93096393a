/* embedded.h - files of the checkout that the build puts inside the program. */
#ifndef LM_EMBEDDED_H
#define LM_EMBEDDED_H

#include <string.h>

struct lm_embedded_file {
	const char *path; /* from the root of the checkout, such as "detectors/anr.sql" */
	const char *text; /* NUL-terminated */
	size_t size;
};

/* Sorted by path and ended by an entry whose path is NULL. See EMBEDDED in the Makefile. */
extern const struct lm_embedded_file lm_embedded_files[];

/* The file of this path, else the entry that ends them. */
static inline const struct lm_embedded_file *lm_embedded_find(const char *path)
{
	const struct lm_embedded_file *file = lm_embedded_files;
	while (file->path && strcmp(file->path, path) != 0)
		file++;
	return file;
}

#endif
