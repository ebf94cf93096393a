/* A trace cut at any byte gives what came before the cut, and says that it was cut. */
#include <stdio.h>
#include <zlib.h>

#include "model/trace.h"
#include "support/unit.h"
#include "wire/proto_writer.h"

#define EVENTS 24

/* A trace, and where each of its lines or packets ends. */
struct sample {
	struct lm_buf bytes;
	size_t ends[EVENTS];
};

/* Event i is a marker at i + 1 seconds: begins at even i, and their ends after them. */
static void put_marker(struct lm_buf *out, size_t i, uint64_t *seed)
{
	if (i % 2)
		lm_buf_puts(out, "E|1234\n");
	else
		lm_buf_printf(out, "B|1234|step %zu of %u\n", i, test_below(seed, 100000));
}

static void make_text(struct sample *sample, uint64_t seed)
{
	for (size_t i = 0; i < EVENTS; i++) {
		lm_buf_printf(&sample->bytes,
			      "%s app-1234 (1234) [00%u] .... %zu.000000: tracing_mark_write: ",
			      i ? "" : "# tracer: nop\n", test_below(&seed, 4), i + 1);
		put_marker(&sample->bytes, i, &seed);
		sample->ends[i] = sample->bytes.size;
	}
}

static void put_bundle(struct lm_buf *out, size_t i, uint64_t *seed)
{
	size_t packet = lm_pb_begin(out, 1), bundle = lm_pb_begin(out, 1);
	lm_pb_put_uint(out, 1, test_below(seed, 4));
	size_t event = lm_pb_begin(out, 2);
	lm_pb_put_uint(out, 1, (i + 1) * 1000000000);
	lm_pb_put_uint(out, 2, 1234);
	size_t print = lm_pb_begin(out, 3), text = lm_pb_begin(out, 2);
	put_marker(out, i, seed);
	lm_pb_end(out, text);
	lm_pb_end(out, print);
	lm_pb_end(out, event);
	lm_pb_end(out, bundle);
	lm_pb_put_uint(out, 10, 1);
	lm_pb_end(out, packet);
}

static void make_proto(struct sample *sample, uint64_t seed, bool compressed)
{
	for (size_t i = 0; i < EVENTS; i++) {
		struct lm_buf plain = { 0 };
		put_bundle(compressed ? &plain : &sample->bytes, i, &seed);
		if (compressed) {
			char packed[256];
			uLongf size = sizeof(packed);
			assert_int_equal(
				compress((Bytef *)packed, &size, (Bytef *)plain.data, plain.size),
				Z_OK);
			size_t packet = lm_pb_begin(&sample->bytes, 1);
			lm_pb_put_bytes(&sample->bytes, 50, (struct lm_span){ packed, size });
			lm_pb_end(&sample->bytes, packet);
		}
		lm_buf_deinit(&plain);
		sample->ends[i] = sample->bytes.size;
	}
}

static int load(const struct sample *sample, size_t size, struct lm_trace **ret)
{
	struct lm_error err;
	struct lm_source *source;
	int rc = lm_source_open_memory("cut", (struct lm_span){ sample->bytes.data, size }, NULL,
				       &err, &source);
	return rc ? rc : lm_trace_create(source, &err, ret);
}

static void check_prefix(const struct lm_trace *cut, const struct lm_trace *whole, size_t events)
{
	/* A last line may be whole though its line end is missing. */
	assert_in_range(cut->slices.table.count, (events + 1) / 2, events / 2 + 1);
	for (uint32_t id = 0; id < cut->slices.table.count; id++) {
		assert_int_equal(cut->slices.ts[id], whole->slices.ts[id]);
		assert_string_equal(lm_str_text(cut->strings, cut->slices.name[id]),
				    lm_str_text(whole->strings, whole->slices.name[id]));
		assert_true(cut->slices.dur[id] == whole->slices.dur[id] ||
			    (cut->slices.dur[id] == -1 && 2 * id + 2 > events));
	}
	assert_true(cut->processes.table.count <= whole->processes.table.count);
}

/* Below `shortest` bytes nothing tells the format. */
static void check_every_cut(struct sample *sample, size_t shortest, bool is_text)
{
	struct lm_trace *whole = NULL, *cut = NULL;
	assert_int_equal(load(sample, sample->bytes.size, &whole), 0);
	assert_int_equal(whole->slices.table.count, EVENTS / 2);
	for (size_t size = 1, events = 0; size < sample->bytes.size; size++) {
		events += sample->ends[events] == size;
		int rc = load(sample, size, &cut);
		if (rc) {
			assert_int_equal(rc, LM_EINPUT);
			assert_true(size < shortest);
			continue;
		}
		check_prefix(cut, whole, events);
		const char *last = &sample->bytes.data[size - 1];
		bool is_at_boundary = (events && sample->ends[events - 1] == size) ||
				      (is_text && (last[0] == '\n' || last[1] == '\n'));
		if (!is_at_boundary)
			assert_int_equal(lm_stats_total(&cut->source->stats, LM_STAT_TRUNCATED), 1);
		lm_trace_destroy(cut);
	}
	lm_trace_destroy(whole);
	lm_buf_deinit(&sample->bytes);
}

static void text(void **state)
{
	(void)state;
	struct sample sample = { 0 };
	make_text(&sample, 1);
	check_every_cut(&sample, strlen("# tracer"), true);
}

static void protobuf(void **state)
{
	(void)state;
	struct sample sample = { 0 };
	make_proto(&sample, 2, false);
	check_every_cut(&sample, 6, false);
}

static void compressed_protobuf(void **state)
{
	(void)state;
	struct sample sample = { 0 };
	make_proto(&sample, 3, true);
	check_every_cut(&sample, 6, false);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(text),
		cmocka_unit_test(protobuf),
		cmocka_unit_test(compressed_protobuf),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
