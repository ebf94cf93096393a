#include "read/input.h"
#include "read/input_map.h"

#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#include "base/file.h"
#include "read/container/inflate.h"
#include "support/unit.h"

static void fill(struct lm_buf *out, size_t size)
{
	for (uint64_t seed = 1; out->size < size;)
		lm_buf_printf(out, "line %u\n", test_below(&seed, 1000));
	out->size = size;
}

static void a_file_that_shrinks_is_an_error(void **state)
{
	(void)state;
	char path[] = "/tmp/lagmap-test-XXXXXX";
	int fd = mkstemp(path);
	struct lm_buf text = { 0 };
	fill(&text, 1 << 20);
	assert_true(lm_write_all(fd, lm_buf_span(&text)));

	struct lm_error err;
	struct lm_input *input;
	struct lm_input *copy;
	assert_int_equal(lm_input_open(path, 1, NULL, &err, &copy), 0);
	lm_input_map_guard();
	assert_int_equal(lm_input_open(path, 1, NULL, &err, &input), 0);
	unlink(path);
	struct lm_span bytes = lm_input_bytes(input);
	lm_input_release(input, bytes);
	assert_true(lm_span_equal(bytes, lm_buf_span(&text)));
	assert_int_equal(lm_input_check(input, &err), 0);

	assert_int_equal(ftruncate(fd, 100), 0);
	assert_int_equal(bytes.at[bytes.size / 2], 0);
	assert_int_equal(bytes.at[0], 'l');
	assert_int_equal(lm_input_check(input, &err), LM_EINPUT);
	assert_non_null(strstr(err.message, "shrank from 1048576 to 100 bytes"));

	/* What was opened without the handler is out of the other program's reach. */
	assert_true(lm_span_equal(lm_input_bytes(copy), lm_buf_span(&text)));
	assert_int_equal(lm_input_check(copy, &err), 0);
	lm_input_destroy(copy);

	/* A recorder that starts over makes the file long again. */
	assert_int_equal(ftruncate(fd, 2 << 20), 0);
	assert_int_equal(lm_input_check(input, &err), LM_EINPUT);
	lm_input_destroy(input);
	lm_buf_deinit(&text);
	close(fd);
}

static void a_spill_keeps_pieces_of_any_size_in_order(void **state)
{
	(void)state;
	static const size_t sizes[] = { 0, 1, (4 << 20) - 1, 4 << 20, 9 << 20 };
	struct lm_buf text = { 0 };
	uint64_t seed = 2;
	for (size_t i = 0; i < LM_COUNT(sizes); i++) {
		fill(&text, sizes[i]);
		struct lm_error err;
		struct lm_staging *staging;
		struct lm_input *input;
		assert_int_equal(lm_staging_create("staging", sizes[i], &err, &staging), 0);
		for (struct lm_span rest = lm_buf_span(&text); rest.size;) {
			size_t size = test_below(&seed, 1u << test_below(&seed, 21));
			struct lm_span piece = { rest.at, LM_MIN(size, rest.size) };
			assert_int_equal(lm_staging_write(staging, piece, &err), 0);
			rest = lm_span_after(rest, piece.size);
		}
		assert_int_equal(lm_staging_write(staging, lm_span_of("x"), &err), LM_EINPUT);
		assert_int_equal(lm_staging_finish(staging, &err, &input), 0);
		lm_input_release(input, lm_input_bytes(input));
		assert_true(lm_span_equal(lm_input_bytes(input), lm_buf_span(&text)));
		lm_input_destroy(input);
	}
	lm_buf_deinit(&text);
}

static void check_every_cut(struct lm_span stream, struct lm_span text)
{
	struct lm_buf out = { 0 };
	for (size_t size = 0; size <= stream.size; size++) {
		out.size = 0;
		assert_int_equal(lm_inflate((struct lm_span){ stream.at, size }, text.size, &out),
				 size < stream.size ? LM_INFLATE_CUT : LM_INFLATE_DONE);
		assert_true(
			lm_span_equal(lm_buf_span(&out), (struct lm_span){ text.at, out.size }));
	}
	assert_int_equal(out.size, text.size);
	assert_int_equal(lm_inflate(stream, text.size - 1, &out), LM_INFLATE_TOO_LARGE);
	lm_buf_deinit(&out);
}

static void a_stream_cut_anywhere_gives_a_prefix(void **state)
{
	(void)state;
	struct lm_buf text = { 0 }, out = { 0 };
	fill(&text, 2000);
	char packed[4096];
	uLongf size = sizeof(packed);
	assert_int_equal(compress((Bytef *)packed, &size, (Bytef *)text.data, text.size), Z_OK);
	check_every_cut((struct lm_span){ packed, size }, lm_buf_span(&text));
	packed[size - 1] ^= 1;
	assert_int_equal(lm_inflate((struct lm_span){ packed, size }, SIZE_MAX, &out),
			 LM_INFLATE_CORRUPT);

	size = ZSTD_compress(packed, sizeof(packed), text.data, text.size, 3);
	check_every_cut((struct lm_span){ packed, size }, lm_buf_span(&text));
	lm_buf_deinit(&text);
	lm_buf_deinit(&out);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_file_that_shrinks_is_an_error),
		cmocka_unit_test(a_spill_keeps_pieces_of_any_size_in_order),
		cmocka_unit_test(a_stream_cut_anywhere_gives_a_prefix),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
