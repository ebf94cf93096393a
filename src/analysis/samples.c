#include "analysis/samples.h"

#include <stdlib.h>

#include "base/sort.h"
#include "retrace/sampled.h"
#include "symbols/demangle.h"

/* One row's part of the trace's stacks. */
struct sample_tree {
	const struct lm_trace *trace;
	struct lm_arena *arena;
	LM_VEC(struct lm_sampled_frame) frames;
	LM_VEC(struct lm_sampled_call) calls;
	struct lm_map frame_places; /* by (name, library), since a method has many addresses */
	struct lm_map call_places;  /* by (callsite, 0) */
	LM_VEC(uint32_t) path;	    /* callsites that are not calls yet, the innermost first */
};

static const char *copy_text(struct sample_tree *tree, struct lm_span text, bool *has_room)
{
	const char *copy = text.size ? lm_arena_copy(tree->arena, text) : NULL;
	*has_room &= copy || !text.size;
	return copy;
}

static bool add_frame(struct sample_tree *tree, struct lm_span name, struct lm_span library,
		      bool is_real)
{
	/* Android's profiler makes up a frame where unwinding failed. */
	if (lm_span_starts(name, "ERROR "))
		name.size = 0;
	struct lm_span method = lm_java_symbol_in(name, is_real ? lm_span_of("") : library);
	bool has_room = true;
	struct lm_sampled_frame frame = { copy_text(tree, method.at ? method : name, &has_room),
					  copy_text(tree, library, &has_room), method.at, is_real };
	if (frame.name && lm_span_starts(name, "_Z"))
		has_room &= (frame.name = lm_demangle(frame.name, false, tree->arena)) != NULL;
	return has_room && lm_vec_append(&tree->frames, frame);
}

/* LM_NONE when out of memory. */
static uint32_t place_frame(struct sample_tree *tree, uint32_t row)
{
	const struct lm_stacks *stacks = &tree->trace->source->stacks;
	const struct lm_strings *strings = tree->trace->strings;
	lm_str real = stacks->frames.deobfuscated_name[row];
	lm_str name = real ? real : stacks->frames.name[row];
	uint32_t symbol = stacks->frames.symbol_set_id[row], mapping = stacks->frames.mapping[row];
	if (symbol != LM_NONE && lm_str_span(strings, stacks->symbols.name[symbol]).size)
		name = stacks->symbols.name[symbol];
	lm_str library = stacks->mappings.name[mapping];

	uint32_t place = lm_map_get(&tree->frame_places, name, library);
	if (place != LM_NONE)
		return place;
	place = (uint32_t)tree->frames.count;
	bool has_room =
		add_frame(tree, lm_str_span(strings, name), lm_str_span(strings, library), real) &&
		lm_map_put(&tree->frame_places, name, library, place);
	return has_room ? place : LM_NONE;
}

static bool add_sample(struct sample_tree *tree, uint32_t callsite)
{
	const struct lm_stack_callsites *callsites = &tree->trace->source->stacks.callsites;
	uint32_t call = LM_NONE;
	for (;
	     callsite != LM_NONE && (call = lm_map_get(&tree->call_places, callsite, 0)) == LM_NONE;
	     callsite = callsites->parent_id[callsite])
		if (!lm_vec_append(&tree->path, callsite))
			return false;
	while (tree->path.count) {
		callsite = tree->path.items[--tree->path.count];
		struct lm_sampled_call added = { place_frame(tree, callsites->frame_id[callsite]),
						 call };
		call = (uint32_t)tree->calls.count;
		if (added.frame == LM_NONE || !lm_vec_append(&tree->calls, added) ||
		    !lm_map_put(&tree->call_places, callsite, 0, call))
			return false;
	}
	if (call < tree->calls.count)
		tree->calls.items[call].samples++;
	return true;
}

static void *keep(struct lm_arena *arena, const void *items, size_t size)
{
	void *copy = items ? lm_arena_alloc(arena, size) : NULL;
	return copy ? memcpy(copy, items, size) : NULL;
}

const struct lm_sampled *lm_sampled_create(const struct lm_trace *trace,
					   const struct lm_keyed *begin, const struct lm_keyed *end,
					   struct lm_arena *arena)
{
	struct sample_tree tree = { trace, arena };
	while (begin != end && add_sample(&tree, (uint32_t)begin->value))
		begin++;
	const struct lm_sampled sampled = {
		keep(arena, tree.frames.items, tree.frames.count * sizeof(*tree.frames.items)),
		keep(arena, tree.calls.items, tree.calls.count * sizeof(*tree.calls.items)),
		tree.frames.count,
		tree.calls.count,
	};
	lm_vec_deinit(&tree.frames);
	lm_vec_deinit(&tree.calls);
	lm_vec_deinit(&tree.path);
	lm_map_deinit(&tree.frame_places);
	lm_map_deinit(&tree.call_places);
	return begin == end && sampled.frames && sampled.calls
		       ? keep(arena, &sampled, sizeof(sampled))
		       : NULL;
}

/* Maps (utid, 0) to the row. */
static bool find_rows(const struct lm_findings *findings, int column, struct lm_map *rows)
{
	for (uint32_t row = 0; row < findings->rows.count; row++) {
		const struct lm_finding *finding = &findings->rows.items[row];
		if (!finding->fired || finding->cells[column].type != LM_VALUE_TEXT)
			continue;
		uint64_t utid;
		for (struct lm_span rest = lm_span_of(finding->cells[column].text); rest.at;)
			if (lm_span_to_uint(lm_span_split(&rest, ','), &utid) &&
			    !lm_map_put(rows, utid, 0, row))
				return false;
	}
	return true;
}

static bool is_uncovered(const struct lm_focus *focus, uint32_t utid, int64_t ts)
{
	const struct lm_focus_thread *thread = lm_focus_thread(focus, utid);
	return thread && lm_window_holds(&focus->window, ts, ts) &&
	       lm_focus_slice_at(focus, thread, ts) == LM_NONE;
}

bool lm_samples_attach(const struct lm_focus *focus, struct lm_findings *findings)
{
	const struct lm_samples *samples = &focus->trace->samples;
	int column = lm_findings_column(findings, "_sampled_utids");
	if (column < 0 || !samples->table.count)
		return true;
	struct lm_map rows = { 0 };
	LM_VEC(struct lm_keyed) taken = { 0 }; /* a row, and a callsite */
	bool has_room = find_rows(findings, column, &rows);
	for (uint32_t i = 0; i < samples->table.count && has_room; i++) {
		uint32_t row = lm_map_get(&rows, samples->utid[i], 0);
		if (row != LM_NONE && samples->callsite_id[i] != LM_NONE && samples->on_cpu[i] &&
		    is_uncovered(focus, samples->utid[i], samples->ts[i]))
			has_room = lm_vec_append(&taken,
						 (struct lm_keyed){ row, samples->callsite_id[i] });
	}
	has_room = has_room && lm_sort_keyed(taken.items, taken.count);
	for (size_t begin = 0, end = 0; begin < taken.count && has_room; begin = end) {
		while (end < taken.count && taken.items[end].key == taken.items[begin].key)
			end++;
		struct lm_finding *finding = &findings->rows.items[taken.items[begin].key];
		finding->sampled = lm_sampled_create(focus->trace, &taken.items[begin],
						     &taken.items[end], &findings->arena);
		has_room = finding->sampled;
	}
	lm_map_deinit(&rows);
	lm_vec_deinit(&taken);
	return has_room;
}
