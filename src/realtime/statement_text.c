/* statement_text.c - the verdict, what stands in the way of a proof, and then each generation. */
#include <inttypes.h>
#include <string.h>

#include "base/escape.h"
#include "base/grid.h"
#include "realtime/statement.h"
#include "realtime/timings.h"

#define MOST_RUNS_SHOWN 8

/* Ascending sequences, written as runs: "3, 7-9". */
struct runs {
	struct lm_buf text;
	size_t most_runs, runs;
	size_t count, shown; /* sequences */
	int64_t first, last; /* of the open run */
};

static void close_run(struct runs *runs)
{
	if (runs->last != runs->first)
		lm_buf_printf(&runs->text, "-%" PRId64, runs->last);
	runs->first = runs->last;
}

static void add_sequence(struct runs *runs, int64_t sequence)
{
	runs->count++;
	if (runs->runs && sequence - 1 == runs->last) {
		runs->last = sequence;
		runs->shown++;
	} else if (runs->runs < runs->most_runs) {
		close_run(runs);
		lm_buf_printf(&runs->text, "%s%" PRId64, runs->runs++ ? ", " : "", sequence);
		runs->first = runs->last = sequence;
		runs->shown++;
	}
}

/* Ends the line with the list, which it frees. */
static void put_runs(struct lm_buf *out, struct runs *runs)
{
	close_run(runs);
	if (runs->count)
		lm_buf_printf(out, ": %s %s", runs->count == 1 ? "sequence" : "sequences",
			      lm_buf_text(&runs->text));
	if (runs->shown < runs->count)
		lm_buf_printf(out, " and %zu more (--json lists all)", runs->count - runs->shown);
	lm_buf_putc(out, '\n');
	out->failed |= runs->text.failed;
	lm_buf_deinit(&runs->text);
}

static void put_violations(struct lm_buf *out, const struct lm_rt_generation *generation,
			   enum lm_rt_violation_kind kind)
{
	bool is_confirmed = lm_rt_is_confirmed(generation, kind);
	struct runs runs = { .most_runs = is_confirmed ? SIZE_MAX : MOST_RUNS_SHOWN };
	lm_vec_for_each(const struct lm_rt_violation, violation, &generation->violations)
		if (violation->kind == kind && violation->sequence != LM_NULL_I64)
			add_sequence(&runs, violation->sequence);
	lm_buf_printf(out, "  %s %s (%s)",
		      is_confirmed ? "Violation:" : "Unconfirmed:", lm_rt_violations[kind].name,
		      lm_rt_violations[kind].meaning);
	put_runs(out, &runs);
}

static void put_misses(struct lm_buf *out, const struct lm_rt_generation *generation)
{
	if (generation->verdict == LM_RT_PROVED)
		lm_buf_printf(out, "  Misses: %" PRIu32 " of %" PRIu32 " (%.3g%%)\n",
			      generation->misses, generation->outputs,
			      100.0 * generation->misses / generation->outputs);
	else
		lm_buf_printf(out, "  Misses: %" PRIu32 " seen; a rate needs a proof\n",
			      generation->misses);

	struct runs by_cause[LM_RT_CAUSES];
	for (size_t cause = 0; cause < LM_RT_CAUSES; cause++)
		by_cause[cause] = (struct runs){ .most_runs = MOST_RUNS_SHOWN };
	lm_vec_for_each(const struct lm_rt_block, block, &generation->blocks)
		if (block->cause != LM_RT_NO_MISS)
			add_sequence(&by_cause[block->cause], block->sequence);
	for (size_t cause = 0; cause < LM_RT_CAUSES; cause++) {
		if (!by_cause[cause].count)
			continue;
		lm_buf_printf(out, "    %zu %s (%s)", by_cause[cause].count,
			      lm_rt_causes[cause].name, lm_rt_causes[cause].meaning);
		put_runs(out, &by_cause[cause]);
	}
}

static void add_number(struct lm_grid *grid, int64_t value)
{
	if (value == LM_NULL_I64)
		lm_grid_cell(grid, "-");
	else
		lm_grid_printf(grid, "%" PRId64, value);
}

static void put_timings(struct lm_buf *out, const struct lm_rt_generation *generation)
{
	struct lm_rt_timing timings[LM_RT_DURATIONS];
	if (!lm_rt_timings(generation, timings)) {
		out->failed = true;
		return;
	}
	struct lm_grid grid = { 0 };
	lm_grid_column(&grid, "Timing", LM_ALIGN_LEFT, 0);
	lm_grid_column(&grid, "n", LM_ALIGN_RIGHT, 0);
	lm_grid_column(&grid, "missing", LM_ALIGN_RIGHT, 0);
	for (size_t rank = 0; rank < LM_RT_RANKS; rank++)
		lm_grid_column(&grid, lm_rt_ranks[rank].title, LM_ALIGN_RIGHT, 0);
	lm_grid_column(&grid, "worst block", LM_ALIGN_RIGHT, 0);
	for (size_t i = 0; i < LM_RT_DURATIONS; i++) {
		lm_grid_cell(&grid, lm_audio_fields[LM_AUDIO_ADMISSION_NS + i]);
		add_number(&grid, (int64_t)timings[i].observed);
		add_number(&grid, (int64_t)timings[i].missing);
		for (size_t rank = 0; rank < LM_RT_RANKS; rank++)
			add_number(&grid, timings[i].at_rank[rank]);
		add_number(&grid, timings[i].worst_sequence);
	}
	if (generation->is_biased)
		lm_buf_puts(out, "  The timings are biased: records were sampled or lost.\n");
	lm_buf_putc(out, '\n');
	lm_grid_render_text(&grid, 0, out);
	lm_grid_deinit(&grid);
}

static void put_id(struct lm_buf *out, const char *lead, int64_t id)
{
	lm_buf_puts(out, lead);
	if (id == LM_NULL_I64)
		lm_buf_putc(out, '?');
	else
		lm_buf_put_int(out, id);
}

static void put_heading(struct lm_buf *out, const struct lm_trace *trace,
			const struct lm_rt_generation *generation)
{
	bool has_process = generation->upid != LM_NONE;
	put_id(out, "\nEngine ", generation->engine_id);
	put_id(out, ", generation ", generation->generation);
	put_id(out, ", upid ", has_process ? generation->upid : LM_NULL_I64);
	if (has_process && trace->processes.name[generation->upid]) {
		lm_buf_puts(out, " (");
		lm_escape_terminal(
			out, lm_str_span(trace->strings, trace->processes.name[generation->upid]));
		lm_buf_putc(out, ')');
	}
	lm_buf_printf(out, ": %s\n", lm_rt_verdicts[generation->verdict]);
}

static void put_generation(struct lm_buf *out, const struct lm_trace *trace,
			   const struct lm_rt_generation *generation)
{
	put_heading(out, trace, generation);
	for (uint32_t rest = generation->reasons; rest; rest &= rest - 1)
		lm_buf_printf(out, "%s%s%s", rest == generation->reasons ? "  Reasons: " : "",
			      lm_rt_issues[__builtin_ctz(rest)].name,
			      rest & (rest - 1) ? ", " : "\n");
	for (uint32_t rest = generation->violation_kinds; rest; rest &= rest - 1)
		put_violations(out, generation, __builtin_ctz(rest));
	if (generation->latest_counters && generation->release == LM_RT_RELEASE_UNATTESTED)
		lm_buf_puts(out,
			    "  Release is unattested: the writer does not mark its last drain.\n");

	const uint32_t *counts = generation->counts;
	lm_buf_printf(out,
		      "  Blocks: %zu (admissions %" PRIu32 ", terminals %" PRIu32
		      ", eligible %" PRIu32 ", deliveries %" PRIu32 ")\n",
		      generation->blocks.count, counts[LM_AUDIO_EVENT_ADMISSION],
		      counts[LM_AUDIO_EVENT_TERMINAL], counts[LM_AUDIO_EVENT_ELIGIBLE],
		      counts[LM_AUDIO_EVENT_DELIVERY]);
	put_id(out, "  Budget: ", generation->budget_ns);
	lm_buf_puts(out, " ns\n");
	put_misses(out, generation);
	if (counts[LM_AUDIO_EVENT_TERMINAL])
		put_timings(out, generation);
}

/* One mistake shows in several ways, so reasons that share a remedy stand together above it. */
static void put_reasons(struct lm_buf *out, uint32_t reasons)
{
	if (reasons)
		lm_buf_puts(out, "\nWhat the evidence lacks:\n");
	while (reasons) {
		const char *remedy = lm_rt_issues[__builtin_ctz(reasons)].remedy;
		for (unsigned issue = 0; issue < LM_RT_ISSUES; issue++) {
			const struct lm_rt_issue_info *info = &lm_rt_issues[issue];
			if (!(reasons & LM_RT_BIT(issue)) || strcmp(info->remedy, remedy) != 0)
				continue;
			lm_buf_printf(out, "  %s: %s\n", info->name, info->meaning);
			reasons &= ~LM_RT_BIT(issue);
		}
		lm_buf_printf(out, "    Remedy: %s.\n", remedy);
	}
}

void lm_rt_write_text(const struct lm_rt_ledger *ledger, struct lm_buf *out)
{
	static const char *const meanings[] = {
		[LM_RT_PROVED] = "every block was closed exactly once",
		[LM_RT_UNAVAILABLE] =
			"the trace cannot tell if every block was closed exactly once",
		[LM_RT_VIOLATED] = "not every block was closed exactly once",
	};
	lm_buf_printf(out, "%s: %s\n", lm_rt_verdicts[ledger->verdict], meanings[ledger->verdict]);
	put_reasons(out, ledger->reasons);
	lm_vec_for_each(const struct lm_rt_generation, generation, &ledger->generations)
		put_generation(out, ledger->events.trace, generation);
}
