#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "support/unit.h"

static char folder[] = "/tmp/lagmap-file-XXXXXX";

static int enter_folder(void **state)
{
	(void)state;
	return mkdtemp(folder) ? chdir(folder) : -1;
}

static int remove_folder(void **state)
{
	(void)state;
	return unlink("out") || rmdir(folder);
}

static void check_file(const char *expected)
{
	struct lm_error err;
	struct lm_buf text = { 0 };
	assert_int_equal(lm_file_read_text("out", 100, &err, &text), 0);
	assert_string_equal(lm_buf_text(&text), expected);
	lm_buf_deinit(&text);
}

static void an_output_appears_whole_or_not_at_all(void **state)
{
	(void)state;
	struct lm_error err;
	struct lm_output output;
	assert_int_equal(lm_file_write("out", lm_span_of("old"), &err), 0);
	assert_int_equal(lm_output_open(&output, "out", &err), 0);
	fputs("half", output.stream);
	fflush(output.stream);
	check_file("old");
	lm_output_abandon(&output);
	check_file("old");

	assert_int_equal(lm_file_write("out", lm_span_of("new"), &err), 0);
	check_file("new");
	assert_int_equal(lm_file_write("missing/out", lm_span_of("x"), &err), LM_EOUTPUT);
	assert_non_null(strstr(err.message, "missing/out: cannot write"));
	assert_int_equal(lm_file_write("/dev/full", lm_span_of("x"), &err), LM_EOUTPUT);
}

static void text_reads_alike_however_it_was_saved(void **state)
{
	(void)state;
	static const struct lm_span forms[] = {
		{ "a\né\n", 5 },
		{ "\xef\xbb\xbf"
		  "a\r\né\r\r\n",
		  11 },
		{ "a\ré\r", 5 },
		{ "\xff\xfe"
		  "a\0\r\0\n\0\xe9\0\n\0",
		  12 },
	};
	for (size_t i = 0; i < LM_COUNT(forms); i++) {
		struct lm_error err;
		assert_int_equal(lm_file_write("out", forms[i], &err), 0);
		check_file("a\né\n");
	}
}

static void text_in_parts_reads_like_the_whole(void **state)
{
	(void)state;
	/* U+1F600, half of such a pair, and each kind of line end. */
	static const char wide[] = "\xff\xfe\x3d\xd8\x00\xde\r\0\n\0\x3d\xd8x\0\r\0\r\0y\0\r\0";
	const struct lm_span bytes = { wide, sizeof(wide) - 1 };
	for (size_t cut = 2; cut <= bytes.size; cut++) {
		struct lm_text_decoder decoder = { 0 };
		struct lm_buf text = { 0 };
		size_t taken = lm_text_decoder_take(&decoder, (struct lm_span){ wide, cut }, &text);
		taken += lm_text_decoder_take(&decoder, lm_span_after(bytes, taken), &text);
		lm_text_decoder_finish(&decoder, &text);
		assert_int_equal(taken, bytes.size);
		assert_string_equal(lm_buf_text(&text), LM_UTF8_BOM "\U0001F600\n\uFFFDx\n\ny\n");
		lm_buf_deinit(&text);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_output_appears_whole_or_not_at_all),
		cmocka_unit_test(text_reads_alike_however_it_was_saved),
		cmocka_unit_test(text_in_parts_reads_like_the_whole),
	};
	return cmocka_run_group_tests(tests, enter_folder, remove_folder);
}
