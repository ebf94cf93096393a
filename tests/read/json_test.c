/* Properties of the JSON reader, on seeded traces that are full of what only looks like events. */
#include "read/source.h"
#include "support/unit.h"

#define DECOY "{\"ph\":\"i\",\"ts\":1,\"name\":\"decoy\"}"

struct transcript {
	struct lm_sink sink;
	struct lm_source *source;
	struct lm_buf text;
	size_t slices;
};

static int transcribe(struct lm_sink *sink, const struct lm_event *events, size_t count,
		      struct lm_error *err)
{
	(void)err;
	struct transcript *transcript = (struct transcript *)sink;
	for (const struct lm_event *event = events; event < events + count; event++) {
		struct lm_span name = lm_str_span(transcript->source->strings, event->name);
		assert_false(lm_span_is(name, "decoy"));
		transcript->slices += event->kind >= LM_EVENT_BEGIN;
		lm_buf_printf(&transcript->text, "%jd %d %d %d %.*s %jx\n", (intmax_t)event->ts,
			      event->kind, event->pid, event->tid, LM_SPAN_ARG(name),
			      (uintmax_t)event->args);
	}
	return 0;
}

/* Reads twice, since the second read parses anew. Returns how many times the trace was cut. */
static int64_t read_trace(struct lm_span bytes, unsigned threads, struct transcript *ret)
{
	struct lm_error err;
	struct lm_source *source;
	struct lm_read_options options = { .threads = threads };
	assert_int_equal(lm_source_open_memory("trace", bytes, &options, &err, &source), 0);
	struct transcript again = *ret = (struct transcript){ { transcribe }, source };
	assert_int_equal(lm_source_read(source, &ret->sink, &err), 0);
	assert_int_equal(lm_source_read(source, &again.sink, &err), 0);
	assert_string_equal(lm_buf_text(&ret->text), lm_buf_text(&again.text));
	assert_int_equal(lm_stats_total(&source->stats, LM_STAT_JSON_UNTIMED), 0);
	int64_t cuts = lm_stats_total(&source->stats, LM_STAT_TRUNCATED);
	lm_buf_deinit(&again.text);
	lm_source_destroy(source);
	return cuts;
}

static void put_decoys(struct lm_buf *out, uint64_t *seed, uint32_t most)
{
	lm_buf_putc(out, '[');
	for (uint32_t left = test_below(seed, most); left; left--)
		lm_buf_puts(out, test_below(seed, 4) ? DECOY "," : "{\"ph\":1},\"\\\\\\\",{\",");
	lm_buf_puts(out, "-1.5e3,true,null]");
}

static void put_event(struct lm_buf *out, uint64_t *seed, uint32_t most_decoys)
{
	lm_buf_printf(out, "{\"ph\":\"%c\",\"ts\":%u,\"dur\":%u,\"name\":\"n%u\",\"pid\":1,",
		      "XXBEi"[test_below(seed, 5)], test_below(seed, 50), test_below(seed, 9),
		      test_below(seed, 9));
	lm_buf_printf(out, "\"tid\":\"t%u\",\"args\":{\"a\":", test_below(seed, 30));
	put_decoys(out, seed, test_below(seed, 8) ? 1 : most_decoys);
	lm_buf_puts(out, "}}");
}

static void the_number_of_threads_changes_nothing(void **state)
{
	(void)state;
	for (uint64_t round = 0; round < 40; round++) {
		uint64_t seed = round;
		struct lm_buf trace = { 0 };
		lm_buf_puts(&trace, "{\"before\":");
		put_decoys(&trace, &seed, 200);
		lm_buf_puts(&trace, ",\"traceEvents\":[");
		size_t count = 1 + test_below(&seed, 600);
		for (size_t i = 0; i < count; i++) {
			put_event(&trace, &seed, 1u << round % 9);
			lm_buf_puts(&trace, round % 2 ? "," : "\n, ");
		}
		lm_buf_puts(&trace, "],\"after\":");
		put_decoys(&trace, &seed, 200);
		lm_buf_putc(&trace, '}');

		struct transcript alone, shared;
		assert_int_equal(read_trace(lm_buf_span(&trace), 1, &alone), 0);
		assert_int_equal(read_trace(lm_buf_span(&trace), 2 + round % 7, &shared), 0);
		assert_int_equal(alone.slices, count);
		assert_string_equal(lm_buf_text(&alone.text), lm_buf_text(&shared.text));
		lm_buf_deinit(&alone.text);
		lm_buf_deinit(&shared.text);
		lm_buf_deinit(&trace);
	}
}

static void a_cut_anywhere_keeps_the_events_before_it(void **state)
{
	(void)state;
	uint64_t seed = 7;
	size_t ends[8];
	struct lm_buf trace = { 0 };
	lm_buf_puts(&trace, "{\"traceEvents\"");
	size_t start = trace.size;
	lm_buf_puts(&trace, " : [");
	for (size_t i = 0; i < LM_COUNT(ends); i++) {
		put_event(&trace, &seed, 4);
		ends[i] = trace.size;
		lm_buf_puts(&trace, ",\n");
	}
	lm_buf_puts(&trace, "],\"metadata\":{\"a\":\"\\u00e9\"}}");

	for (size_t size = start, whole = 0; size <= trace.size; size++) {
		whole += whole < LM_COUNT(ends) && ends[whole] == size;
		struct transcript read;
		assert_int_equal(read_trace((struct lm_span){ trace.data, size }, 1, &read),
				 size < trace.size);
		assert_int_equal(read.slices, whole);
		lm_buf_deinit(&read.text);
	}
	lm_buf_deinit(&trace);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_number_of_threads_changes_nothing),
		cmocka_unit_test(a_cut_anywhere_keeps_the_events_before_it),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
