#include "base/zip.h"
#include "base/library.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <locale.h>

// clang-format off
#define FUNCTIONS(F) \
	F(archive_entry_pathname) F(archive_entry_size) F(archive_errno) \
	F(archive_error_string) F(archive_read_data) F(archive_read_free) F(archive_read_new) \
	F(archive_read_next_header) F(archive_read_open_memory) \
	F(archive_read_support_format_zip_seekable)
// clang-format on
LM_LIBRARY(libarchive, LM_LIBARCHIVE, FUNCTIONS)

/* libarchive gives names in the thread's locale, and none that this cannot hold. */
int lm_archive_next(struct archive *archive, struct archive_entry **ret)
{
	struct lm_error ignored;
	if (load_libarchive(&ignored))
		return ARCHIVE_FATAL;
	locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0), own = uselocale(utf8);
	int status = libarchive.archive_read_next_header(archive, ret);
	if (status == ARCHIVE_OK || status == ARCHIVE_WARN)
		libarchive.archive_entry_pathname(*ret);
	uselocale(own);
	if (utf8)
		freelocale(utf8);
	return status;
}

static int fail(const struct lm_zip *zip, const char *cause, struct lm_error *err)
{
	if (libarchive.archive_errno(zip->archive) == ENOMEM)
		return lm_fail_memory(err);
	return lm_fail(err, LM_EINPUT,
		       "%s: cannot be unpacked: %s; copy it again, or unpack it with another tool",
		       zip->name, cause ? cause : "it is damaged or cut short");
}

int lm_zip_open(struct lm_zip *zip, const char *name, struct lm_span bytes, struct lm_error *err)
{
	*zip = (struct lm_zip){ name };
	if (load_libarchive(err))
		return err->code;
	zip->archive = libarchive.archive_read_new();
	if (!zip->archive)
		return lm_fail_memory(err);
	if (libarchive.archive_read_support_format_zip_seekable(zip->archive) != ARCHIVE_OK ||
	    libarchive.archive_read_open_memory(zip->archive, bytes.at, bytes.size) != ARCHIVE_OK)
		return fail(zip, NULL, err);
	return 0;
}

int lm_zip_next(struct lm_zip *zip, struct lm_error *err)
{
	struct archive_entry *entry;
	int status = lm_archive_next(zip->archive, &entry);
	zip->path = NULL;
	if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
		return status == ARCHIVE_EOF
			       ? 0
			       : fail(zip, libarchive.archive_error_string(zip->archive), err);
	const char *path = libarchive.archive_entry_pathname(entry);
	zip->path = path ? path : "?";
	zip->size = (uint64_t)libarchive.archive_entry_size(entry);
	return 0;
}

int lm_zip_read(struct lm_zip *zip, struct lm_error *err, struct lm_buf *out)
{
	char piece[1 << 16];
	la_ssize_t size;
	for (uint64_t left = zip->size;
	     (size = libarchive.archive_read_data(zip->archive, piece, sizeof(piece))) > 0;
	     left -= (uint64_t)size) {
		if ((uint64_t)size > left)
			return fail(zip, "a file is longer than it says", err);
		lm_buf_append(out, (struct lm_span){ piece, (size_t)size });
	}
	if (size)
		return fail(zip, libarchive.archive_error_string(zip->archive), err);
	return out->failed ? lm_fail_memory(err) : 0;
}

void lm_zip_close(struct lm_zip *zip)
{
	if (zip->archive)
		libarchive.archive_read_free(zip->archive);
}
