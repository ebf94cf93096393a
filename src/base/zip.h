/* zip.h - single files out of a zip archive that is in memory, such as a bug report or an AAR. */
#ifndef LM_ZIP_H
#define LM_ZIP_H

#include "base/error.h"
#include "wire/buf.h"

#define LM_LIBARCHIVE "libarchive.so.13"

struct lm_zip {
	const char *name; /* for messages */
	struct archive *archive;
	const char *path; /* of the current file; NULL after the last */
	uint64_t size;
};

/* Each fails with LM_EINPUT. The caller closes the zip either way. */
int lm_zip_open(struct lm_zip *zip, const char *name, struct lm_span bytes, struct lm_error *err);
int lm_zip_next(struct lm_zip *zip, struct lm_error *err);

/* Appends the current file, which is at most `size` bytes. */
int lm_zip_read(struct lm_zip *zip, struct lm_error *err, struct lm_buf *out);

void lm_zip_close(struct lm_zip *zip);

/* libarchive's archive_read_next_header, with names in UTF-8 whatever the locale. */
struct archive_entry;
int lm_archive_next(struct archive *archive, struct archive_entry **ret);

#endif
