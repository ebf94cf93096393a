/* zip.c - zip archives. */
#include <stdlib.h>
#include <zip.h>

#include "read/container/unpack.h"
#include "wire/proto.h"

#define STEP ((size_t)256 << 10)

static int fail_member(const char *name, zip_error_t *cause, struct lm_error *err)
{
	if (zip_error_code_zip(cause) == ZIP_ER_MEMORY)
		return lm_fail_memory(err);
	bool is_locked = zip_error_code_zip(cause) == ZIP_ER_NOPASSWD;
	return lm_fail(err, LM_EINPUT, "%s: cannot be unpacked: %s; unpack it with another tool",
		       name, is_locked ? "it is encrypted" : zip_error_strerror(cause));
}

static int copy_member(struct lm_archive *archive, zip_file_t *member, uint64_t packed_size,
		       struct lm_unpacking *file, struct lm_error *err)
{
	char *piece = malloc(STEP);
	int rc = piece ? 0 : lm_fail_memory(err);
	for (zip_int64_t size; !rc && !file->is_cut && (size = zip_fread(member, piece, STEP));) {
		if (size < 0)
			lm_unpacking_lose(file, LM_MAX(packed_size, 1));
		else
			rc = lm_unpacking_write(file, (struct lm_span){ piece, (size_t)size },
						packed_size, err);
		if (size == STEP)
			lm_input_release(archive->input, lm_input_bytes(archive->input));
	}
	free(piece);
	return rc;
}

static int take_member(struct lm_archive *archive, zip_t *zip, zip_uint64_t index,
		       struct lm_error *err)
{
	zip_stat_t st;
	if (zip_stat_index(zip, index, 0, &st) != 0)
		return fail_member(lm_input_name(archive->input), zip_get_error(zip), err);
	if (!st.size)
		return 0;
	const char *name = lm_archive_member_name(archive, lm_span_of(st.name));
	zip_file_t *member = zip_fopen_index(zip, index, 0);
	if (!member)
		return fail_member(name, zip_get_error(zip), err);

	uint64_t packed_size = LM_MIN(st.comp_size, lm_input_bytes(archive->input).size);
	struct lm_unpacking file;
	int rc = lm_unpacking_begin(&file, archive->unpacker, name, err);
	if (!rc)
		rc = lm_unpacking_check(&file, st.size, packed_size, err);
	if (!rc)
		rc = copy_member(archive, member, packed_size, &file, err);
	zip_fclose(member);
	return lm_archive_note(archive, lm_unpacking_end(&file, rc, err), err);
}

/* What comes before each member's data. */
struct local_header {
	uint64_t flags, method, packed_size;
	struct lm_span path;
};

/* Moves *rest past the next header. */
static bool find_local_header(struct lm_span *rest, struct local_header *ret)
{
	const char *start = lm_span_find(*rest, "PK\3\4");
	if (!start)
		return false;
	struct lm_pb bytes = { start, lm_span_end(*rest) };
	uint64_t unused, path_size, extra_size;
	if (!lm_pb_fixed(&bytes, 6, &unused) || !lm_pb_fixed(&bytes, 2, &ret->flags) ||
	    !lm_pb_fixed(&bytes, 2, &ret->method) || !lm_pb_fixed(&bytes, 8, &unused) ||
	    !lm_pb_fixed(&bytes, 4, &ret->packed_size) || !lm_pb_fixed(&bytes, 4, &unused) ||
	    !lm_pb_fixed(&bytes, 2, &path_size) || !lm_pb_fixed(&bytes, 2, &extra_size) ||
	    path_size + extra_size > (uint64_t)(bytes.end - bytes.at))
		return false;
	ret->path = (struct lm_span){ bytes.at, (size_t)path_size };
	*rest = lm_span_between(bytes.at + path_size + extra_size, bytes.end);
	return true;
}

/* The list of members comes last, so an archive that is cut short has none and libzip cannot
 * open it. Each member still has a header of its own. */
static int salvage(struct lm_archive *archive, struct lm_error *err)
{
	enum {
		ENCRYPTED = 1
	};
	struct lm_span rest = lm_input_bytes(archive->input);
	struct local_header header;
	int rc = 0;
	archive->is_cut = true;
	while (!rc && find_local_header(&rest, &header) && !(header.flags & ENCRYPTED) &&
	       !(rc = lm_archive_count(archive, 1, err))) {
		if (header.method == ZIP_CM_STORE) {
			struct lm_span stored = { rest.at,
						  (size_t)LM_MIN(header.packed_size, rest.size) };
			rest = lm_span_after(rest, stored.size);
			rc = lm_archive_take_part(archive, header.path, stored,
						  stored.size < header.packed_size, err);
		} else if (header.method == ZIP_CM_DEFLATE) {
			struct lm_unpacking file;
			rc = lm_unpacking_begin(&file, archive->unpacker,
						lm_archive_member_name(archive, header.path), err);
			if (!rc)
				rc = lm_unpacking_inflate(&file, archive->input, LM_CODEC_DEFLATE,
							  &rest, err);
			rc = lm_archive_note(archive, lm_unpacking_end(&file, rc, err), err);
		}
	}
	return rc;
}

static int take_members(struct lm_archive *archive, zip_t *zip, struct lm_error *err)
{
	zip_uint64_t count = (zip_uint64_t)zip_get_num_entries(zip, 0);
	int rc = lm_archive_count(archive, count, err);
	for (zip_uint64_t i = 0; !rc && i < count; i++)
		rc = take_member(archive, zip, i, err);
	return rc;
}

int lm_unpack_zip(struct lm_unpacker *unpacker, const struct lm_input *input, struct lm_error *err)
{
	struct lm_archive archive = { .unpacker = unpacker, .input = input };
	struct lm_span bytes = lm_input_bytes(input);
	zip_error_t cause;
	zip_error_init(&cause);
	zip_source_t *source = zip_source_buffer_create(bytes.at, bytes.size, 0, &cause);
	zip_t *zip = source ? zip_open_from_source(source, ZIP_RDONLY, &cause) : NULL;

	int rc;
	if (zip) {
		rc = take_members(&archive, zip, err);
		zip_discard(zip);
	} else {
		zip_source_free(source);
		rc = salvage(&archive, err);
	}
	zip_error_fini(&cause);
	return lm_archive_end(&archive, rc, err);
}
