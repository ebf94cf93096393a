#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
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

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_output_appears_whole_or_not_at_all),
		cmocka_unit_test(text_reads_alike_however_it_was_saved),
	};
	return cmocka_run_group_tests(tests, enter_folder, remove_folder);
}
