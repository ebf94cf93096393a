#include "support/unit.h"
#include "wire/ftrace_schema.h"
#include "wire/proto.h"
#include "wire/proto_writer.h"
#include "wire/syscalls.h"

/* Numbers take a different path for each length, and another near the end of the bytes. */
static void numbers_of_every_length_read_back(void **state)
{
	(void)state;
	uint64_t seed = 1;
	for (int round = 0; round < 20000; round++) {
		uint64_t value = test_random(&seed) >> test_below(&seed, 64), got = 0;
		struct lm_buf bytes = { 0 };
		lm_pb_put_varint(&bytes, value);
		size_t size = bytes.size;
		for (uint32_t extra = test_below(&seed, 10); extra; extra--)
			lm_buf_putc(&bytes, (char)test_random(&seed));

		struct lm_pb pb = lm_pb_open(lm_buf_span(&bytes));
		assert_true(lm_pb_varint(&pb, &got));
		assert_int_equal(got, value);
		assert_ptr_equal(pb.at, bytes.data + size);
		pb = lm_pb_open((struct lm_span){ bytes.data, size - 1 });
		assert_false(lm_pb_varint(&pb, &got));
		lm_buf_deinit(&bytes);
	}
}

static void nested_messages_of_any_size_read_back(void **state)
{
	(void)state;
	static const char filler[20000];
	static const size_t sizes[] = { 0, 120, 125, 126, 127, 128, 16380, 20000 };
	for (size_t i = 0; i < LM_COUNT(sizes); i++) {
		struct lm_buf bytes = { 0 };
		size_t outer = lm_pb_begin(&bytes, 300);
		lm_pb_put_bytes(&bytes, 2, (struct lm_span){ filler, sizes[i] });
		lm_pb_put_double(&bytes, 3, 0.25);
		lm_pb_put_int(&bytes, 4, -5);
		lm_pb_end(&bytes, outer);

		struct lm_pb_record record;
		assert_true(lm_pb_read(lm_pb_child(lm_buf_span(&bytes), 300), &record));
		assert_int_equal(lm_pb_bytes(&record, 2).size, sizes[i]);
		assert_true(lm_pb_double(lm_pb_uint(&record, 3)) == 0.25);
		assert_int_equal(lm_pb_int32(&record, 4), -5);
		assert_false(lm_pb_read((struct lm_span){ bytes.data, bytes.size - 1 }, &record));
		lm_buf_deinit(&bytes);
	}
}

static void schemas_are_found_both_ways(void **state)
{
	(void)state;
	size_t found = 0;
	for (uint32_t number = 0; number < 1024; number++) {
		const struct lm_ftrace_schema *schema = lm_ftrace_schema_by_number(number);
		found += schema && lm_ftrace_schema_by_name(lm_span_of(schema->name)) == schema;
	}
	assert_true(found > 500);

	const char *cursor = lm_ftrace_schema_by_number(349)->fields;
	struct lm_ftrace_field field = { 0 };
	assert_true(lm_ftrace_schema_next(&cursor, &field) &&
		    lm_ftrace_schema_next(&cursor, &field));
	assert_true(field.number == 4 && field.type == 's' && lm_span_is(field.name, "name"));
}

static void system_calls_are_numbered_by_machine(void **state)
{
	(void)state;
	assert_true(lm_span_is(lm_syscall_name(lm_span_of("x86_64"), 202), "futex"));
	assert_true(lm_span_is(lm_syscall_name(lm_span_of("aarch64"), 98), "futex"));
	assert_true(lm_span_is(lm_syscall_name(lm_span_of("aarch64"), 260), "wait4"));
	assert_true(lm_span_is(lm_syscall_name(lm_span_of("aarch64"), 435), "clone3"));
	assert_null(lm_syscall_name(lm_span_of("aarch64"), 250).at);
	assert_null(lm_syscall_name(lm_span_of("mips"), 1).at);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(numbers_of_every_length_read_back),
		cmocka_unit_test(nested_messages_of_any_size_read_back),
		cmocka_unit_test(schemas_are_found_both_ways),
		cmocka_unit_test(system_calls_are_numbered_by_machine),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
