#include "analysis/samples.h"

#include "analysis/frame_sites.h"
#include "base/sort.h"
#include "retrace/sampled.h"

#define PAGE_CALLS 256

/* One row's part of the trace's stacks. */
struct sample_tree {
	const struct lm_trace *trace;
	struct lm_arena *arena;
	LM_VEC(struct lm_sampled_frame) frames;
	LM_VEC(struct lm_sampled_call) calls;
	struct lm_map frame_places; /* by (name, library), since a method has many addresses */
	uint32_t **call_pages;	    /* by callsite, of which a row may have few or most */
	LM_VEC(uint32_t) path;	    /* callsites that are not calls yet, the innermost first */
};

/* `symbol` is one of the frame's, or LM_NONE. LM_NONE when out of memory. */
static uint32_t place_frame(struct sample_tree *tree, uint32_t row, uint32_t symbol)
{
	const struct lm_stacks *stacks = &tree->trace->source->stacks;
	const struct lm_strings *strings = tree->trace->strings;
	const struct lm_frame_texts texts = lm_frame_texts_of(tree->trace, row, symbol);
	uint32_t place = lm_map_get(&tree->frame_places, texts.name, texts.library);
	if (place != LM_NONE)
		return place;
	place = (uint32_t)tree->frames.count;
	struct lm_sampled_frame frame;
	bool has_room = lm_sampled_frame_init(&frame, lm_str_span(strings, texts.name),
					      lm_str_span(strings, texts.library),
					      stacks->frames.deobfuscated_name[row], tree->arena);
	if (texts.file)
		has_room &= (frame.file = lm_arena_copy(tree->arena,
							lm_str_span(strings, texts.file))) != NULL;
	return has_room && lm_vec_append(&tree->frames, frame) &&
			       lm_map_put(&tree->frame_places, texts.name, texts.library, place)
		       ? place
		       : LM_NONE;
}

/* One for each function that was inlined at the frame. Returns the innermost, or LM_NONE. */
static uint32_t add_calls(struct sample_tree *tree, uint32_t caller, uint32_t row)
{
	const struct lm_stacks *stacks = &tree->trace->source->stacks;
	uint32_t first = stacks->frames.symbol_set_id[row];
	for (uint32_t count = LM_MAX(lm_stacks_symbol_count(stacks, row), 1); count--;) {
		uint32_t symbol = first == LM_NONE ? LM_NONE : first + count;
		struct lm_sampled_call added = { place_frame(tree, row, symbol), caller };
		if (symbol != LM_NONE)
			added.line = (uint32_t)LM_MAX(stacks->symbols.line_number[symbol], 0);
		caller = (uint32_t)tree->calls.count;
		if (added.frame == LM_NONE || !lm_vec_append(&tree->calls, added))
			return LM_NONE;
	}
	return caller;
}

/* Where a callsite's call is kept, plus one. NULL when out of memory. */
static uint32_t *call_of(struct sample_tree *tree, uint32_t callsite)
{
	uint32_t **page = &tree->call_pages[callsite / PAGE_CALLS];
	if (!*page)
		*page = calloc(PAGE_CALLS, sizeof(**page));
	return *page ? *page + callsite % PAGE_CALLS : NULL;
}

static bool add_sample(struct sample_tree *tree, uint32_t callsite, int64_t weight)
{
	const struct lm_stack_callsites *callsites = &tree->trace->source->stacks.callsites;
	uint32_t call = LM_NONE, *known;
	for (; callsite != LM_NONE; callsite = callsites->parent_id[callsite]) {
		if (!(known = call_of(tree, callsite)))
			return false;
		if ((call = *known - 1) != LM_NONE)
			break;
		if (!lm_vec_append(&tree->path, callsite))
			return false;
	}
	while (tree->path.count) {
		callsite = tree->path.items[--tree->path.count];
		call = add_calls(tree, call, callsites->frame_id[callsite]);
		if (call == LM_NONE || !(known = call_of(tree, callsite)))
			return false;
		*known = call + 1;
	}
	if (call < tree->calls.count) {
		tree->calls.items[call].samples++;
		tree->calls.items[call].weight += (double)weight;
	}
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
	size_t pages = trace->source->stacks.callsites.table.count / PAGE_CALLS + 1;
	if (!(tree.call_pages = calloc(pages, sizeof(*tree.call_pages))))
		return NULL;
	while (begin != end && add_sample(&tree, (uint32_t)begin->value, begin->key))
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
	while (pages--)
		free(tree.call_pages[pages]);
	free(tree.call_pages);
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
		for (size_t i = begin; i < end; i++)
			taken.items[i].key = 1;
		finding->sampled = lm_sampled_create(focus->trace, &taken.items[begin],
						     &taken.items[end], &findings->arena);
		has_room = finding->sampled;
	}
	lm_map_deinit(&rows);
	lm_vec_deinit(&taken);
	return has_room;
}
