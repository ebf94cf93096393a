#include "base/zip.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <locale.h>

/* libarchive gives names in the thread's locale, and none that this cannot hold. */
int lm_archive_next(struct archive *archive, struct archive_entry **ret)
{
	locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0), own = uselocale(utf8);
	int status = archive_read_next_header(archive, ret);
	if (status == ARCHIVE_OK || status == ARCHIVE_WARN)
		archive_entry_pathname(*ret);
	uselocale(own);
	if (utf8)
		freelocale(utf8);
	return status;
}

static int fail(const struct lm_zip *zip, const char *cause, struct lm_error *err)
{
	if (archive_errno(zip->archive) == ENOMEM)
		return lm_fail_memory(err);
	return lm_fail(err, LM_EINPUT,
		       "%s: cannot be unpacked: %s; copy it again, or unpack it with another tool",
		       zip->name, cause ? cause : "it is damaged or cut short");
}

int lm_zip_open(struct lm_zip *zip, const char *name, struct lm_span bytes, struct lm_error *err)
{
	*zip = (struct lm_zip){ name, archive_read_new() };
	if (!zip->archive)
		return lm_fail_memory(err);
	if (archive_read_support_format_zip_seekable(zip->archive) != ARCHIVE_OK ||
	    archive_read_open_memory(zip->archive, bytes.at, bytes.size) != ARCHIVE_OK)
		return fail(zip, NULL, err);
	return 0;
}

int lm_zip_next(struct lm_zip *zip, struct lm_error *err)
{
	struct archive_entry *entry;
	int status = lm_archive_next(zip->archive, &entry);
	zip->path = NULL;
	if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
		return status == ARCHIVE_EOF ? 0
					     : fail(zip, archive_error_string(zip->archive), err);
	const char *path = archive_entry_pathname(entry);
	zip->path = path ? path : "?";
	zip->size = (uint64_t)archive_entry_size(entry);
	return 0;
}

int lm_zip_read(struct lm_zip *zip, struct lm_error *err, struct lm_buf *out)
{
	char piece[1 << 16];
	la_ssize_t size;
	for (uint64_t left = zip->size;
	     (size = archive_read_data(zip->archive, piece, sizeof(piece))) > 0;
	     left -= (uint64_t)size) {
		if ((uint64_t)size > left)
			return fail(zip, "a file is longer than it says", err);
		lm_buf_append(out, (struct lm_span){ piece, (size_t)size });
	}
	if (size)
		return fail(zip, archive_error_string(zip->archive), err);
	return out->failed ? lm_fail_memory(err) : 0;
}

void lm_zip_close(struct lm_zip *zip)
{
	archive_read_free(zip->archive);
}
