/* archive.c - what libarchive unpacks: tar, zip, and a file compressed with xz, bzip2 or lz4. */
#include <archive.h>
#include <archive_entry.h>
#include <errno.h>

#include "base/library.h"
#include "base/zip.h"
#include "read/container/unpack.h"
#include "read/detect.h"

#define MOST_ENTRIES 20000
#define LONGEST_SHOWN_PATH 200
#define RELEASE_EVERY ((uint64_t)1 << 20)

// clang-format off
#define FUNCTIONS(F) \
	F(archive_entry_filetype) F(archive_entry_is_encrypted) F(archive_entry_pathname) \
	F(archive_entry_size) F(archive_entry_size_is_set) F(archive_entry_sparse_count) \
	F(archive_errno) F(archive_error_string) F(archive_filter_bytes) \
	F(archive_filter_count) F(archive_format) F(archive_read_data_block) \
	F(archive_read_free) F(archive_read_new) F(archive_read_next_header) \
	F(archive_read_open_memory) F(archive_read_set_options) \
	F(archive_read_support_filter_bzip2) F(archive_read_support_filter_gzip) \
	F(archive_read_support_filter_lz4) F(archive_read_support_filter_xz) \
	F(archive_read_support_filter_zstd) F(archive_read_support_format_raw) \
	F(archive_read_support_format_tar) F(archive_read_support_format_zip) \
	F(archive_read_support_format_zip_seekable) \
	F(archive_read_support_format_zip_streamable)
// clang-format on
LM_LIBRARY(libarchive, LM_LIBARCHIVE, FUNCTIONS)

/* An archive being gone through. */
struct archive_walk {
	struct lm_unpacker *unpacker;
	const struct lm_input *input;
	struct archive *archive;
	struct lm_buf name; /* "run.zip (trace.txt)" */
	size_t entries, traces, others;
	bool is_cut, is_over;
	struct lm_error first_other; /* why the first file that was passed over is no trace */
};

static int support_filters(struct archive *archive)
{
	libarchive.archive_read_support_filter_xz(archive);
	libarchive.archive_read_support_filter_bzip2(archive);
	return libarchive.archive_read_support_filter_lz4(archive);
}

static int support_raw(struct archive *archive)
{
	support_filters(archive);
	return libarchive.archive_read_support_format_raw(archive);
}

static int support_tar(struct archive *archive)
{
	libarchive.archive_read_support_format_tar(archive);
	return libarchive.archive_read_set_options(archive, "tar:read_concatenated_archives");
}

static int support_all(struct archive *archive)
{
	support_filters(archive);
	libarchive.archive_read_support_filter_gzip(archive);
	libarchive.archive_read_support_filter_zstd(archive);
	libarchive.archive_read_support_format_zip(archive);
	return libarchive.archive_read_support_format_tar(archive);
}

/* NULL if the bytes are not of a kind that `support` enables. */
static struct archive *open_as(int (*support)(struct archive *), struct lm_span bytes)
{
	struct archive *archive = libarchive.archive_read_new();
	if (archive && support(archive) == ARCHIVE_OK &&
	    libarchive.archive_read_open_memory(archive, bytes.at, bytes.size) == ARCHIVE_OK)
		return archive;
	libarchive.archive_read_free(archive);
	return NULL;
}

bool lm_holds_archive(struct lm_span bytes)
{
	/* Unpacking will tell of the library's absence. */
	struct lm_error ignored;
	if (load_libarchive(&ignored))
		return true;
	struct archive *archive = open_as(support_all, bytes);
	libarchive.archive_read_free(archive);
	return archive;
}

bool lm_tar_detect(struct lm_span bytes)
{
	enum {
		MAGIC_AT = 257
	};
	return bytes.size > MAGIC_AT && lm_span_starts(lm_span_after(bytes, MAGIC_AT), "ustar") &&
	       lm_holds_archive(bytes);
}

static struct lm_span unread(const struct archive_walk *walk)
{
	struct lm_span bytes = lm_input_bytes(walk->input);
	return lm_span_after(
		bytes,
		LM_MIN((uint64_t)libarchive.archive_filter_bytes(walk->archive, -1), bytes.size));
}

/* libarchive has one error code for a cut and for damage. */
static bool met_cut(const struct archive_walk *walk)
{
	const char *cause = libarchive.archive_error_string(walk->archive);
	return !unread(walk).size || (cause && strcasestr(cause, "truncated"));
}

static int copy_data(struct archive_walk *walk, struct lm_unpacking *file, struct lm_error *err)
{
	const char *start = unread(walk).at, *kept = start;
	int rc = 0, status = ARCHIVE_OK;
	while (!rc && status == ARCHIVE_OK) {
		const void *piece = NULL;
		size_t size = 0;
		la_int64_t offset;
		status = libarchive.archive_read_data_block(walk->archive, &piece, &size, &offset);
		const char *reached = LM_MAX(unread(walk).at, kept);
		if (piece && status != ARCHIVE_FATAL)
			rc = lm_unpacking_write(file, (struct lm_span){ piece, size },
						(uint64_t)(reached - start), err);
		if ((uint64_t)(reached - kept) >= RELEASE_EVERY) {
			lm_input_release(walk->input, lm_span_between(kept, reached));
			kept = reached;
		}
	}
	if (rc || status == ARCHIVE_EOF)
		return rc;
	if (libarchive.archive_errno(walk->archive) == ENOMEM)
		return lm_fail_memory(err);
	if (status == ARCHIVE_FAILED && !file->size)
		return lm_fail(err, LM_EINPUT,
			       "%s: cannot be unpacked: %s; unpack it with another tool",
			       file->name, libarchive.archive_error_string(walk->archive));
	walk->is_over = status == ARCHIVE_FATAL;
	lm_unpacking_lose(file, met_cut(walk) ? 0 : LM_MAX(unread(walk).size, 1));
	return 0;
}

static int take_data(struct archive_walk *walk, const char *name, uint64_t declared_size,
		     struct lm_error *err)
{
	struct lm_unpacking file;
	int rc = lm_unpacking_begin(&file, walk->unpacker, name, err);
	if (!rc)
		rc = lm_unpacking_check(&file, declared_size, lm_input_bytes(walk->input).size,
					err);
	if (!rc)
		rc = copy_data(walk, &file, err);
	return lm_unpacking_end(&file, rc, err);
}

int lm_unpack_filtered(struct lm_unpacker *unpacker, const struct lm_input *input,
		       struct lm_error *err)
{
	if (load_libarchive(err))
		return err->code;
	struct archive_walk walk = { unpacker, input, open_as(support_raw, lm_input_bytes(input)) };
	struct archive_entry *entry;
	int rc;
	if (walk.archive && libarchive.archive_filter_count(walk.archive) > 1 &&
	    libarchive.archive_read_next_header(walk.archive, &entry) == ARCHIVE_OK)
		rc = take_data(&walk, lm_input_name(input), 0, err);
	else
		rc = lm_fail(err, LM_EFOREIGN,
			     "%s: is cut short or damaged before any of its content",
			     lm_input_name(input));
	libarchive.archive_read_free(walk.archive);
	return rc;
}

/* A file in a tar archive is a part of the archive's own bytes, so nothing is copied. */
static int take_part(struct archive_walk *walk, const char *name, uint64_t size,
		     struct lm_error *err)
{
	struct lm_span bytes = unread(walk);
	bytes.size = LM_MIN(bytes.size, size);
	struct lm_input *part;
	int rc = lm_input_from_part(name, walk->input, bytes, err, &part);
	return rc ? rc : walk->unpacker->take(walk->unpacker, part, bytes.size < size, err);
}

static int take_file(struct archive_walk *walk, struct archive_entry *entry, const char *path,
		     struct lm_error *err)
{
	size_t length = strlen(path);
	walk->name.size = 0;
	lm_buf_printf(&walk->name, "%s (%s)", lm_input_name(walk->input),
		      path + length - LM_MIN(length, LONGEST_SHOWN_PATH));
	const char *name = lm_buf_text(&walk->name);
	uint64_t size = (uint64_t)libarchive.archive_entry_size(entry);
	if (walk->name.failed)
		return lm_fail_memory(err);
	if (libarchive.archive_entry_is_encrypted(entry))
		return lm_fail(
			err, LM_EINPUT,
			"%s: cannot be unpacked: it is encrypted; unpack it with another tool",
			name);
	bool is_tar = (libarchive.archive_format(walk->archive) & ARCHIVE_FORMAT_BASE_MASK) ==
		      ARCHIVE_FORMAT_TAR;
	return is_tar && !libarchive.archive_entry_sparse_count(entry)
		       ? take_part(walk, name, size, err)
		       : take_data(walk, name, size, err);
}

static int take_entry(struct archive_walk *walk, struct archive_entry *entry, struct lm_error *err)
{
	struct lm_unpacker *unpacker = walk->unpacker;
	if (++walk->entries > MOST_ENTRIES)
		return lm_fail(
			err, LM_EINPUT,
			"%s: has more than the limit of %d entries; unpack the trace from it",
			lm_input_name(walk->input), MOST_ENTRIES);
	const char *path = libarchive.archive_entry_pathname(entry), *outer = unpacker->member;
	path = path ? path : "?";
	if (libarchive.archive_entry_filetype(entry) != AE_IFREG ||
	    (libarchive.archive_entry_size_is_set(entry) &&
	     !libarchive.archive_entry_size(entry)) ||
	    (!outer && unpacker->wanted && strcmp(path, unpacker->wanted) != 0))
		return 0;
	unpacker->member = outer ? outer : path;
	int rc = take_file(walk, entry, path, err);
	unpacker->member = outer;
	if (rc != LM_EFOREIGN)
		walk->traces++;
	else if (!walk->others++)
		walk->first_other = *err;
	return rc == LM_EFOREIGN ? 0 : rc;
}

static int take_entries(struct archive_walk *walk, struct lm_error *err)
{
	struct lm_stats *stats = &walk->unpacker->source->stats;
	struct archive_entry *entry;
	int rc = 0, status;
	while (!rc && !walk->is_over &&
	       (status = lm_archive_next(walk->archive, &entry)) != ARCHIVE_EOF) {
		walk->is_over = status != ARCHIVE_OK && status != ARCHIVE_WARN;
		if (!walk->is_over)
			rc = take_entry(walk, entry, err);
		else if (libarchive.archive_errno(walk->archive) == ENOMEM)
			rc = lm_fail_memory(err);
		else if (!(walk->is_cut |= met_cut(walk)))
			lm_stats_add(stats, LM_STAT_DAMAGED_BYTES, LM_NO_INDEX,
				     (int64_t)LM_MAX(unread(walk).size, 1));
	}
	return rc;
}

/* Frees what the walk holds. */
static int go_through(struct archive_walk *walk, struct lm_error *err)
{
	struct lm_unpacker *unpacker = walk->unpacker;
	int rc = walk->archive ? take_entries(walk, err) : 0;
	libarchive.archive_read_free(walk->archive);
	lm_buf_deinit(&walk->name);
	struct lm_stats *stats = &unpacker->source->stats;
	lm_stats_add(stats, LM_STAT_SKIPPED_MEMBERS, LM_NO_INDEX, (int64_t)walk->others);
	lm_stats_add(stats, LM_STAT_TRUNCATED, LM_NO_INDEX, walk->is_cut);
	if (rc || walk->traces)
		return rc;
	if (unpacker->wanted && !unpacker->member && !walk->others)
		return lm_fail(err, LM_EINPUT, "%s: holds no file called %s",
			       lm_input_name(walk->input), unpacker->wanted);
	return lm_fail(err, LM_EFOREIGN, "%s: is an archive%s with no trace in it%s%.1000s",
		       lm_input_name(walk->input), walk->is_cut ? ", cut short," : "",
		       walk->others ? "\n" : "", walk->first_other.message);
}

/* A tar archive ends with blocks of zeros, which libarchive does not miss. */
int lm_unpack_tar(struct lm_unpacker *unpacker, const struct lm_input *input, struct lm_error *err)
{
	if (load_libarchive(err))
		return err->code;
	static const char end[512];
	struct lm_span bytes = lm_input_bytes(input);
	struct archive_walk walk = { unpacker, input, open_as(support_tar, bytes) };
	walk.is_cut = bytes.size < sizeof(end) ||
		      memcmp(lm_span_end(bytes) - sizeof(end), end, sizeof(end)) != 0;
	return go_through(&walk, err);
}

/* The list of files comes last. Without it, each file still has a header of its own. */
int lm_unpack_zip(struct lm_unpacker *unpacker, const struct lm_input *input, struct lm_error *err)
{
	if (load_libarchive(err))
		return err->code;
	struct lm_span bytes = lm_input_bytes(input);
	struct archive_walk walk = {
		unpacker, input, open_as(libarchive.archive_read_support_format_zip_seekable, bytes)
	};
	walk.is_cut = !walk.archive && lm_span_starts(bytes, "PK\3\4");
	if (walk.is_cut)
		walk.archive =
			open_as(libarchive.archive_read_support_format_zip_streamable, bytes);
	return go_through(&walk, err);
}
