#include "page/timeline.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/sort.h"
#include "page/html.h"
#include "page/parts.h"
#include "report/report_json.h"

#define MILLION ((size_t)1000 * 1000)

/* docs/view.md states these. */
#define MOST_EVENTS (20 * MILLION)
#define MOST_ARGUMENTS (40 * MILLION)
#define MOST_TEXT_BYTES (200 * MILLION)

int lm_page_refuse(const struct lm_trace *trace, const char *what, size_t most,
		   struct lm_error *err)
{
	return lm_fail(
		err, LM_EINPUT,
		"%s: too large for a page: it has over %zu million %s, which a browser "
		"cannot hold; view a part of it, such as 'lagmap cut TRACE --from 0s --to 10s "
		"-o part.pftrace'",
		trace->source->name, most / MILLION, what);
}

int lm_timeline_check(const struct lm_trace *trace, struct lm_error *err)
{
	size_t events = (size_t)trace->slices.table.count + trace->thread_states.table.count +
			trace->counters.table.count + trace->flows.table.count +
			trace->samples.table.count;
	return events > MOST_EVENTS ? lm_page_refuse(trace, "events", MOST_EVENTS, err) : 0;
}

struct times {
	const int64_t *ts; /* ascending */
	uint32_t count;
};

#define TIMED_TABLES 4

static void list_times(const struct lm_trace *trace, struct times ret[TIMED_TABLES])
{
	ret[0] = (struct times){ trace->slices.ts, trace->slices.table.count };
	ret[1] = (struct times){ trace->thread_states.ts, trace->thread_states.table.count };
	ret[2] = (struct times){ trace->counters.ts, trace->counters.table.count };
	ret[3] = (struct times){ trace->samples.ts, trace->samples.table.count };
}

/* Where the page counts time from. Events weeks before the bulk of the trace, as from a clock that
 * was not yet set, are passed over, so that the others' times stay exact. */
static int64_t find_origin(const struct lm_trace *trace)
{
	struct times tables[TIMED_TABLES], *largest = tables;
	list_times(trace, tables);
	for (struct times *table = tables; table < tables + TIMED_TABLES; table++)
		largest = table->count > largest->count ? table : largest;
	if (!largest->count)
		return trace->start_ts;

	int64_t first = largest->ts[largest->count / 2];
	int64_t earliest = LM_MAX(first, INT64_MIN + LM_PACK_MOST) - LM_PACK_MOST / 2;
	for (const struct times *table = tables; table < tables + TIMED_TABLES; table++) {
		size_t row = lm_lower_bound(table->ts, table->count, earliest);
		if (row < table->count)
			first = LM_MIN(first, table->ts[row]);
	}
	/* Agree with SQL and `cut`, unless systrace's clock-sync line, dated 0, starts the trace.
	 */
	bool is_sync = !trace->start_ts && first > trace->end_ts - first;
	return trace->start_ts >= earliest && !is_sync ? LM_MIN(trace->start_ts, first) : first;
}

/* Whether some events lie outside the times that the page can hold. */
static bool has_strays(const struct lm_pack *pack, const struct lm_trace *trace)
{
	struct times tables[TIMED_TABLES];
	list_times(trace, tables);
	for (const struct times *table = tables; table < tables + TIMED_TABLES; table++)
		if (table->count && table->ts[0] < pack->origin)
			return true;
	return lm_pack_time(pack, trace->end_ts) == LM_PACK_MOST;
}

static json_t *make_time(const struct lm_pack *pack, int64_t ts)
{
	return ts == LM_UNKNOWN_TIME ? json_null() : json_integer(lm_pack_time(pack, ts));
}

static json_t *make_losses(const struct lm_pack *pack, const struct lm_result *result)
{
	json_t *losses = json_array();
	lm_vec_for_each(const struct lm_loss, loss, &result->losses) {
		json_t *made = lm_report_loss(result->trace, loss);
		lm_json_set(&made, "from", make_time(pack, loss->count.from));
		lm_json_set(&made, "to", make_time(pack, loss->count.to));
		lm_json_push(&losses, made);
	}
	return losses;
}

static json_t *make_range(const struct lm_pack *pack, int64_t from, int64_t to)
{
	return json_pack("{so so}", "from", make_time(pack, from), "to", make_time(pack, to));
}

static json_t *make_reasons(const struct lm_startup *startup)
{
	json_t *reasons = json_object();
	lm_vec_for_each(const struct lm_reason, reason, &startup->reasons)
		lm_json_set(&reasons, reason->name, lm_json_text(reason->occurrences));
	return reasons;
}

static json_t *list_runners_up(const struct lm_runners_up *others)
{
	json_t *pids = json_array();
	for (size_t i = 0; i < others->count; i++)
		lm_json_push(&pids, json_integer(others->items[i].pid));
	return pids;
}

/* viewer/base/documents.js describes it, as Manifest. */
static json_t *make_manifest(const struct lm_pack *pack, const struct lm_timeline *timeline,
			     json_t *blocks, json_t *why)
{
	const struct lm_result *result = timeline->result;
	const struct lm_startup *startup = &result->startup;
	/* clang-format off */
	return json_pack("{so so so sb so so so so so so sO sO so so so sO}",
		"title", lm_json_text(timeline->title),
		"origin", json_sprintf("%" PRId64, pack->origin),
		"end", make_time(pack, timeline->trace->end_ts),
		"has_strays", has_strays(pack, timeline->trace),
		"upid", json_integer(lm_pack_id(result->upid)),
		"main_utid", json_integer(lm_pack_id(result->main_utid)),
		"window", make_range(pack, result->window.from, result->window.to),
		"launch", startup->exists ? make_range(pack, startup->ts, startup->ts + startup->dur)
					  : json_null(),
		"losses", make_losses(pack, result),
		"report", lm_page_report(timeline->report),
		"blocks", blocks,
		"why", why,
		"choice", lm_json_text(result->choice),
		"runners_up", list_runners_up(&result->runners_up),
		"reasons", make_reasons(startup),
		"columns", pack->columns);
	/* clang-format on */
}

static void pack_flows(struct lm_pack *pack, const struct lm_flows *flows)
{
	for (uint32_t row = 0; row < flows->table.count; row++)
		lm_pack_put(pack, flows->slice_out[row]);
	lm_pack_end(pack, "flow.slice_out", LM_CODING_DELTA);
	for (uint32_t row = 0; row < flows->table.count; row++)
		lm_pack_put(pack, flows->slice_in[row]);
	lm_pack_end(pack, "flow.slice_in", LM_CODING_DELTA);
}

static void pack_tables(struct lm_pack *pack, const struct lm_trace *trace)
{
	lm_pack_table(pack, "slice", &trace->slices.table, "name category ts dur track_id depth");
	lm_pack_table(pack, "processes", &trace->processes.table, "pid name parent_upid");
	lm_pack_table(pack, "threads", &trace->threads.table,
		      "tid name upid start_ts end_ts is_main_thread is_idle");
	lm_pack_table(pack, "tracks", &trace->tracks.table,
		      "name type parent_id utid upid cpu unit is_counter");
	lm_pack_table(pack, "frame", &trace->actual_frames.table, "slice_id jank_type jank_tag");
	pack_flows(pack, &trace->flows);
	lm_pack_states(pack, trace);
	lm_pack_counters(pack, trace);
	lm_pack_samples(pack, trace);
}

struct lm_timeline_body {
	struct lm_pack pack;
	json_t *blocks;
	struct lm_html_data data;
};

/* Encodes what was packed since the last time. */
static void flush(struct lm_timeline_body *body)
{
	struct lm_pack *pack = &body->pack;
	const struct lm_html_part parts[] = { { "texts", &pack->texts },
					      { "heads", &pack->heads },
					      { "tails", &pack->tails, .is_noise = true } };
	lm_html_add(&body->data, parts, LM_COUNT(parts));
	pack->texts.size = pack->heads.size = pack->tails.size = 0;
}

int lm_timeline_body_create(struct lm_trace *trace, struct lm_error *err,
			    struct lm_timeline_body **ret)
{
	struct lm_rt_ledger *ledger;
	int rc = lm_timeline_check(trace, err);
	if (rc || (rc = lm_rt_ledger_create(trace, err, &ledger)))
		return rc;
	struct lm_timeline_body *body = calloc(1, sizeof(*body));
	if (body) {
		int64_t origin = find_origin(trace), first_block = lm_page_first_block(ledger);
		lm_pack_init(&body->pack, trace->strings, LM_MIN(origin, first_block));
		body->blocks = lm_pack_blocks(&body->pack, ledger);
	}
	lm_rt_ledger_destroy(ledger);
	if (!body)
		return lm_fail_memory(err);
	rc = lm_pack_args(&body->pack, trace, MOST_ARGUMENTS, pack_tables, err);
	if (!rc && body->pack.texts.size > MOST_TEXT_BYTES)
		rc = lm_page_refuse(trace, "bytes of names", MOST_TEXT_BYTES, err);
	if (rc) {
		lm_timeline_body_destroy(body);
		return rc;
	}
	const struct lm_html_part code[] = { { "program", .file = lm_html_file("timeline", "js") },
					     { "why", .file = lm_html_file("why", "wasm") } };
	lm_html_add(&body->data, code, LM_COUNT(code));
	flush(body);
	*ret = body;
	return 0;
}

void lm_timeline_body_destroy(struct lm_timeline_body *body)
{
	if (!body)
		return;
	lm_pack_deinit(&body->pack);
	json_decref(body->blocks);
	lm_html_data_deinit(&body->data);
	free(body);
}

int lm_timeline_write(const struct lm_timeline *timeline, struct lm_timeline_body *body, FILE *out,
		      struct lm_error *err)
{
	struct lm_pack *pack = &body->pack;
	json_t *why = NULL;
	int rc = lm_pack_why(pack, timeline, err, &why);
	if (rc)
		return rc;
	json_t *manifest = make_manifest(pack, timeline, body->blocks, why);
	json_decref(why);
	struct lm_buf text = { .failed = !manifest || pack->failed ||
					 lm_strings_failed(pack->pool.strings) };
	if (manifest)
		lm_json_dump(manifest, &text);
	json_decref(manifest);
	struct lm_buf worst = { 0 };
	lm_page_put_worst(pack, timeline, &worst);
	const struct lm_html_part parts[] = { { "manifest", &text }, { "worst", &worst } };
	flush(body);
	lm_html_add(&body->data, parts, LM_COUNT(parts));
	lm_buf_deinit(&worst);
	lm_buf_deinit(&text);
	return lm_html_write(out, "timeline", &body->data, err);
}
