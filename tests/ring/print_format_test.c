/* Events are printed as C would print them. */
#include "ring/print_format.h"
#include "support/unit.h"

#define FIELDS \
	"name: sample\nID: 9\nformat:\n" \
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n" \
	"\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n" \
	"\tfield:int n;\toffset:8;\tsize:4;\tsigned:1;\n" \
	"\tfield:u16 pair[2];\toffset:12;\tsize:4;\tsigned:0;\n" \
	"\tfield:u64 big;\toffset:16;\tsize:8;\tsigned:0;\n" \
	"\tfield:__rel_loc char[] text;\toffset:24;\tsize:4;\tsigned:1;\n" \
	"\tfield:void * beyond;\toffset:400;\tsize:8;\tsigned:0;\n\nprint fmt: "

#define BY_FIELDS "n=-5 pair={1,258} big=18446744073709551615 text=abc beyond=0x0"

static const struct {
	uint16_t type;
	int32_t pid, n;
	uint16_t pair[2];
	uint64_t big;
	uint32_t place;
	char text[4];
} record = { 9, 1, -5, { 1, 258 }, UINT64_MAX, 4 << 16, "abc" };

static void expect(const char *print_fmt, const char *expected)
{
	struct lm_arena arena = { 0 };
	struct lm_addresses addresses = { 0 };
	struct lm_buf text = { 0 }, out = { 0 };
	struct lm_error err;
	struct lm_event_format format;
	lm_buf_printf(&text, FIELDS "%s\n", print_fmt);
	assert_int_equal(lm_format_parse(lm_buf_span(&text),
					 &(struct lm_ring_layout){ .word_size = 4 }, &arena, &err,
					 &format),
			 0);
	lm_print_compile(&format, 4, &arena);
	lm_print_event(&format, (struct lm_span){ (const char *)&record, sizeof(record) },
		       &addresses, &out);
	assert_string_equal(lm_buf_text(&out), expected);
	lm_buf_deinit(&text);
	lm_buf_deinit(&out);
	lm_arena_deinit(&arena);
}

static void conversions(void **state)
{
	(void)state;
	expect("\"%d %u %hhu %lx %llu\", REC->n, REC->n, REC->n, REC->big, REC->big",
	       "-5 4294967291 251 ffffffff 18446744073709551615");
	expect("\"[%5d|%-5d|%05d|%+d|%.3d]\", REC->n, REC->n, REC->n, 5, 5",
	       "[   -5|-5   |-0005|+5|005]");
	expect("\"%#x %#06X %#o %c 100%%\", 255, 255, 8, 'x'", "0xff 0x00FF 010 x 100%");
	expect("\"%.*s|%5s|\" \"\\\"%s\\\"\", 2, __get_rel_str(text), \"a\", REC->text",
	       "ab|    a|\"abc\"");
	expect("\"%p %ps %d\", 16, (void *)32, REC->beyond", "00000010 0x20 0");
}

static void operators(void **state)
{
	(void)state;
	expect("\"%d %d %d\", 1 + 2 * 3 - 4 - 1, 1 << 4 | 1 & 3, REC->n / 2 + REC->n % 2",
	       "2 17 -3");
	expect("\"%d %d %d\", !REC->n, -(~REC->n), REC->n < 0 && REC->pair[1] >= 0x102UL",
	       "0 -4 1");
	expect("\"%d %d %d\", (u8)REC->pair[1], (signed char)255, REC->pair[2]", "2 -1 0");
	expect("\"%s\", REC->n > 0 ? \"up\" : REC->n ? \"down\" : \"level\"", "down");
	expect("\"%d %d %d\", REC->n / 0, REC->n % -1, REC->n << 64", "0 0 0");
}

static void names(void **state)
{
	(void)state;
	expect("\"%s\", __print_flags(REC->pair[1] | 8, \"|\", { 2, \"B\" }, { 4, \"C\" }, "
	       "{ (1 << 8), \"I\" })",
	       "B|I|0x8");
	expect("\"%s %s\", __print_symbolic(REC->pair[0], { UNEXPANDED, \"A\" }, { 1, \"B\" }, "
	       "{ -1, ((void *)0) }), __print_symbolic(REC->pair[1], { 1, \"B\" })",
	       "B 0x102");
}

static void what_is_beyond_us_goes_by_fields(void **state)
{
	(void)state;
	expect("\"%u\", jiffies_to_msecs(REC->n)", BY_FIELDS);
	expect("\"%pI4\", REC->pair", BY_FIELDS);
	expect("\"%d %d\", REC->n", BY_FIELDS);
	expect("\"%d\", REC->absent", BY_FIELDS);
	expect("\"%d\", (UNEXPANDED) - 1", BY_FIELDS);

	static const char *const repeats[] = { "(", "-", "REC->n+", "1?1:" };
	for (size_t i = 0; i < LM_COUNT(repeats); i++) {
		struct lm_buf deep = { 0 };
		lm_buf_puts(&deep, "\"%d\", ");
		for (int depth = 0; depth < 100000; depth++)
			lm_buf_puts(&deep, repeats[i]);
		lm_buf_putc(&deep, '1');
		expect(lm_buf_text(&deep), BY_FIELDS);
		lm_buf_deinit(&deep);
	}
}

/* With a pattern at 0x20, as a 32-bit kernel of that version packs `arguments`. */
static void expect_printk(unsigned kernel, const char *pattern, struct lm_span arguments,
			  const char *expected)
{
	struct lm_event_field fields[] = { { .size = 4 },
					   { .offset = 4, .size = 4 },
					   { .offset = 8 } };
	struct lm_event_format format = { .fields = fields, .field_count = LM_COUNT(fields) };
	struct lm_addresses addresses = { 0 };
	struct lm_arena arena = { 0 };
	struct lm_buf packed = { 0 }, out = { 0 };
	addresses.strings.text = lm_span_of(lm_arena_printf(&arena, "0x20 : \"%s\"", pattern));
	lm_buf_append(&packed, (struct lm_span){ "\x10\0\0\0\x20\0\0\0", 8 });
	lm_buf_append(&packed, arguments);
	assert_int_equal(
		lm_print_printk(&format, lm_buf_span(&packed), kernel, &addresses, &arena, &out),
		*expected != 0);
	assert_string_equal(lm_buf_text(&out), expected);
	lm_addresses_deinit(&addresses);
	lm_arena_deinit(&arena);
	lm_buf_deinit(&packed);
	lm_buf_deinit(&out);
}

#define BYTES(text) ((struct lm_span){ text, sizeof(text) - 1 })

static void printk_arguments_are_unpacked_as_each_kernel_packs_them(void **state)
{
	(void)state;
	expect_printk(6001, "%c %hhd %lld", BYTES("x\xff..\2\0\0\0\0\0\0\0"), "x -1 2");
	expect_printk(6014, "%c %hhd", BYTES("x...\xff\xff\xff\xff"), "x -1");
	expect_printk(6001, "%pI4 %s", BYTES("1.2.3.4\0up\0"), "1.2.3.4 up");
	expect_printk(4009, "%pI4 %s", BYTES("\x44\0\0\0up\0"), "00000044 up");
	expect_printk(6001, "%d %d", BYTES("\1\0\0\0\1"), "");
	expect_printk(6001, "%s %s %s", BYTES("cut"), "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(conversions),
		cmocka_unit_test(operators),
		cmocka_unit_test(names),
		cmocka_unit_test(what_is_beyond_us_goes_by_fields),
		cmocka_unit_test(printk_arguments_are_unpacked_as_each_kernel_packs_them),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
