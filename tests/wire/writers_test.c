#include <stdio.h>

#include "support/unit.h"
#include "wire/marker_writer.h"
#include "wire/proto.h"
#include "wire/systrace_writer.h"
#include "wire/task_state.h"
#include "wire/track_writer.h"

static void assert_marker(struct lm_marker marker, const char *expected, bool is_intact)
{
	struct lm_buf out = { 0 };
	assert_int_equal(lm_marker_put(&out, &marker), is_intact);
	assert_string_equal(lm_buf_text(&out), expected);
	struct lm_marker parsed;
	assert_true(lm_marker_parse(lm_buf_span(&out), &parsed));
	assert_int_equal(parsed.pid, marker.pid);
	lm_buf_deinit(&out);
}

static void markers_follow_the_grammar(void **state __attribute__((unused)))
{
	struct lm_span name = lm_span_of("a|b"), track = lm_span_of("net");
	assert_marker((struct lm_marker){ 'B', 7, name }, "B|7|a|b", true);
	assert_marker((struct lm_marker){ 'E' }, "E", true);
	assert_marker((struct lm_marker){ 'E', 7, name }, "E|7", true);
	assert_marker((struct lm_marker){ 'S', 7, name, .number = -3 }, "S|7|a_b|-3", false);
	assert_marker((struct lm_marker){ 'G', 7, track, track, 4 }, "G|7|net|net|4", true);
	assert_marker((struct lm_marker){ 'H', 7, name, track, 4 }, "H|7|net|4", true);
	assert_marker((struct lm_marker){ 'N', 7, lm_span_of("a\nb"), track }, "N|7|net|a b",
		      false);
	assert_marker((struct lm_marker){ 'I', 7 }, "I|7|(null)", false);
}

static void counters_are_whole_where_they_can_be(void **state __attribute__((unused)))
{
	struct lm_marker marker = { 'C', 7, lm_span_of("heap") };
	lm_marker_set_value(&marker, -0x1p63);
	assert_marker(marker, "C|7|heap|-9223372036854775808", true);
	lm_marker_set_value(&marker, 0x1p63);
	assert_marker(marker, "C|7|heap|9223372036854775807", true);
	lm_marker_set_value(&marker, 0.25);
	assert_marker(marker, "C|7|heap|0.25", true);
}

static void assert_line(struct lm_systrace_line line, const char *expected)
{
	struct lm_buf out = { 0 };
	line.event = lm_span_of("event");
	lm_systrace_begin_line(&out, &line);
	assert_string_equal(lm_buf_text(&out), expected);
	lm_buf_deinit(&out);
}

static void lines_have_the_kernels_columns(void **state __attribute__((unused)))
{
	assert_line(
		(struct lm_systrace_line){ lm_span_of("worker"), 412, 400, 1, .ts = 12000344500 },
		"          worker-412   (  400) [001] .... 12.000345: event: ");
	assert_line((struct lm_systrace_line){ .common_flags = 0x1d, .ts = 999999600, true },
		    "          <idle>-0     (-----) [000] dNH. 0.999999600: event: ");
	assert_line(
		(struct lm_systrace_line){ lm_span_of("#a very long\nthread"), 1, .ts = 999999600 },
		" #a very long thread-1     (-----) [000] .... 1.000000: event: ");
}

static void task_states_read_back_on_every_kernel(void **state __attribute__((unused)))
{
	static const char *const states[] = { "R", "R+", "S", "D", "I", "P", "t", "Z" };
	static const char *const releases[] = { "", "4.9.112-perf", "6.1" };
	for (size_t i = 0; i < LM_COUNT(states) * LM_COUNT(releases); i++) {
		unsigned kernel = lm_kernel_version(lm_span_of(releases[i % LM_COUNT(releases)]));
		const char *written = states[i / LM_COUNT(releases)];
		char read[LM_TASK_STATE_SIZE];
		assert_true(lm_task_state_from_bits(lm_task_state_to_bits(written, kernel), kernel,
						    read));
		assert_string_equal(read, written);
	}
}

static void plain_events_keep_times_of_every_width(void **state __attribute__((unused)))
{
	struct lm_packet_writer writer = { .sequence = 7 };
	struct lm_track_stamp stamp = lm_track_stamp_of(&writer, 9);
	for (int bits = 0; bits < 63; bits++) {
		int64_t power = INT64_C(1) << bits;
		struct lm_plain_event events[] = { { power - 1 },
						   { power },
						   { power + power / 3 } };
		writer.bytes.size = 0;
		lm_track_put_plain(&writer, &stamp, events, LM_COUNT(events));
		struct lm_pb trace = lm_pb_open(lm_buf_span(&writer.bytes));
		for (size_t i = 0; i < LM_COUNT(events); i++) {
			struct lm_pb_field packet;
			struct lm_pb_record fields;
			assert_true(lm_pb_next(&trace, &packet) &&
				    lm_pb_read(packet.bytes, &fields));
			assert_int_equal(lm_pb_int64(&fields, LM_PACKET_TIMESTAMP), events[i].ts);
		}
	}
	lm_buf_deinit(&writer.bytes);
}

static void numbers_of_every_width_are_as_printf_has_them(void **state __attribute__((unused)))
{
	struct lm_buf out = { 0 };
	for (uint64_t power = 1, width = 0; width < 20; width++, power *= 10) {
		const uint64_t values[] = { power - 1, power, power + 7, UINT64_MAX / power };
		for (size_t i = 0; i < LM_COUNT(values); i++) {
			char expected[24];
			snprintf(expected, sizeof(expected), "%llu", (unsigned long long)values[i]);
			out.size = 0;
			lm_buf_put_uint(&out, values[i]);
			assert_string_equal(lm_buf_text(&out), expected);
		}
	}
	lm_buf_deinit(&out);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(markers_follow_the_grammar),
		cmocka_unit_test(counters_are_whole_where_they_can_be),
		cmocka_unit_test(numbers_of_every_width_are_as_printf_has_them),
		cmocka_unit_test(lines_have_the_kernels_columns),
		cmocka_unit_test(task_states_read_back_on_every_kernel),
		cmocka_unit_test(plain_events_keep_times_of_every_width),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
