/* tar.c - tar archives. A member is a part of the archive's own bytes, so nothing is copied. */
#include "read/container/unpack.h"

struct tar_header {
	char name[100], mode_and_owner[24], size[12], time[12], checksum[8];
	char type, link[100], magic[8], rest[247];
};

#define BLOCK sizeof(struct tar_header)
_Static_assert(BLOCK == 512, "a header fills one block");

/* Octal, or big-endian binary behind a set top bit, as sizes from 8 GiB on are written. */
static uint64_t number_in(const char *field, size_t size)
{
	uint64_t value = 0;
	if (*field & 0x80) {
		for (size_t i = 1; i < size; i++)
			value = value << 8 | (unsigned char)field[i];
		return value;
	}
	for (size_t i = 0; i < size; i++)
		if (field[i] >= '0' && field[i] <= '7')
			value = value << 3 | (unsigned)(field[i] - '0');
	return value;
}

/* The checksum counts its own field as spaces. */
static bool is_intact(const struct tar_header *header)
{
	uint64_t sum = 0;
	for (size_t i = 0; i < BLOCK; i++) {
		bool is_checksum =
			i - offsetof(struct tar_header, checksum) < sizeof(header->checksum);
		sum += is_checksum ? ' ' : ((const unsigned char *)header)[i];
	}
	return sum == number_in(header->checksum, sizeof(header->checksum));
}

bool lm_tar_detect(struct lm_span bytes)
{
	const struct tar_header *header = (const struct tar_header *)bytes.at;
	return bytes.size >= BLOCK && memcmp(header->magic, "ustar", strlen("ustar")) == 0 &&
	       is_intact(header);
}

/* Takes the entry at the start of *rest. */
static int take_entry(struct lm_archive *archive, struct lm_span *rest, struct lm_error *err)
{
	const struct tar_header *header = (const struct tar_header *)rest->at;
	uint64_t size = number_in(header->size, sizeof(header->size));
	*rest = lm_span_after(*rest, BLOCK);
	struct lm_span content = { rest->at, (size_t)LM_MIN(size, rest->size) };
	size_t padded = (content.size + BLOCK - 1) / BLOCK * BLOCK;
	*rest = lm_span_after(*rest, LM_MIN(padded, rest->size));

	int rc = lm_archive_count(archive, 1, err);
	bool is_file = header->type == '0' || header->type == '\0' || header->type == '7';
	if (rc || !is_file)
		return rc;
	struct lm_span path = { header->name, strnlen(header->name, sizeof(header->name)) };
	return lm_archive_take_part(archive, path, content, content.size < size, err);
}

int lm_unpack_tar(struct lm_unpacker *unpacker, const struct lm_input *input, struct lm_error *err)
{
	struct lm_archive archive = { .unpacker = unpacker, .input = input, .is_cut = true };
	struct lm_span rest = lm_input_bytes(input);
	int rc = 0;
	/* An archive ends with blocks of zeros, after which another may have been appended. */
	while (!rc && rest.size >= BLOCK) {
		archive.is_cut = *rest.at;
		if (!*rest.at) {
			rest = lm_span_after(rest, BLOCK);
		} else if (is_intact((const struct tar_header *)rest.at)) {
			rc = take_entry(&archive, &rest, err);
		} else {
			lm_stats_add(&unpacker->source->stats, LM_STAT_DAMAGED_BYTES, LM_NO_INDEX,
				     (int64_t)rest.size);
			archive.is_cut = false;
			break;
		}
	}
	return lm_archive_end(&archive, rc, err);
}
