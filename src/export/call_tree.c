#include "export/call_tree.h"

#include "base/path.h"
#include "base/places.h"
#include "model/timelines.h"

struct tree_builder {
	struct lm_call_tree *tree;
	const struct lm_trace *trace;
	struct lm_timelines timelines;
	struct lm_map known; /* nodes, by a thread and a callsite or a slice */
	LM_VEC(uint32_t) path;
};

/* LM_NONE when out of memory. */
static uint32_t child_of(struct lm_call_tree *tree, struct lm_call_node node)
{
	uint64_t a = lm_pair(node.parent, node.name), b = lm_pair(node.file, (uint32_t)node.line);
	uint32_t at = lm_vec_place(&tree->node_ids, a, b, &tree->nodes, node);
	tree->failed |= at == LM_NONE;
	return at;
}

static void add(struct lm_call_tree *tree, uint32_t at, int64_t weight)
{
	if (at == LM_NONE)
		return;
	struct lm_call_node *node = &tree->nodes.items[at];
	node->count++;
	if (__builtin_add_overflow(node->weight, weight, &node->weight))
		node->weight = INT64_MAX;
}

static uint32_t root_of(struct tree_builder *builder, uint32_t utid)
{
	const struct lm_trace *trace = builder->trace;
	lm_str name = trace->threads.name[utid];
	if (!name)
		name = lm_intern_printf(trace->strings, "tid %d", (int)trace->threads.tid[utid]);
	return child_of(builder->tree, (struct lm_call_node){ LM_NONE, name });
}

/* A frame's symbols are the functions that were inlined there, the innermost first. */
static uint32_t add_frame(struct tree_builder *builder, uint32_t parent, uint32_t frame)
{
	const struct lm_stacks *stacks = &builder->trace->source->stacks;
	const struct lm_stack_symbols *symbols = &stacks->symbols;
	struct lm_strings *strings = builder->trace->strings;
	uint32_t first = stacks->frames.symbol_set_id[frame], end = first;
	while (end < symbols->table.count && symbols->symbol_set_id[end] == first)
		end++;
	lm_str name = stacks->frames.deobfuscated_name[frame]
			      ? stacks->frames.deobfuscated_name[frame]
			      : stacks->frames.name[frame];
	if (!lm_str_span(strings, name).size) {
		const char *module =
			lm_str_text(strings, stacks->mappings.name[stacks->frames.mapping[frame]]);
		module = module && *module ? lm_path_name(module) : "unknown";
		name = lm_intern_printf(strings, *module == '[' ? "%s" : "[%s]", module);
		/* Frames of one module that have no names say no more than one of them. */
		if (end == first && parent != LM_NONE &&
		    builder->tree->nodes.items[parent].name == name)
			return parent;
	}
	if (end == first)
		return child_of(builder->tree, (struct lm_call_node){ parent, name });
	while (end-- > first)
		parent = child_of(builder->tree,
				  (struct lm_call_node){
					  parent, symbols->name[end] ? symbols->name[end] : name,
					  symbols->source_file[end],
					  LM_MAX(symbols->line_number[end], 0) });
	return parent;
}

/* The node of a thread's callsite or slice, either of which may be LM_NONE. */
static uint32_t node_of(struct tree_builder *builder, uint32_t utid, uint32_t at, bool is_slice)
{
	const struct lm_trace *trace = builder->trace;
	const struct lm_stack_callsites *callsites = &trace->source->stacks.callsites;
	const uint32_t *parents = is_slice ? builder->timelines.outer : callsites->parent_id;
	uint64_t thread = lm_pair(is_slice, utid);
	uint32_t node = LM_NONE;
	for (; at != LM_NONE && (node = lm_map_get(&builder->known, thread, at)) == LM_NONE;
	     at = parents[at])
		builder->tree->failed |= !lm_vec_append(&builder->path, at);
	if (node == LM_NONE)
		node = root_of(builder, utid);
	while (builder->path.count) {
		at = builder->path.items[--builder->path.count];
		node = is_slice ? child_of(builder->tree,
					   (struct lm_call_node){ node, trace->slices.name[at] })
				: add_frame(builder, node, callsites->frame_id[at]);
		builder->tree->failed |=
			node == LM_NONE || !lm_map_put(&builder->known, thread, at, node);
	}
	return node;
}

static void add_samples(struct tree_builder *builder)
{
	const struct lm_samples *samples = &builder->trace->samples;
	struct lm_call_tree *tree = builder->tree;
	for (uint32_t row = 0; row < samples->table.count && !tree->failed; row++) {
		if (!samples->on_cpu[row])
			continue;
		const char *event = lm_str_text(builder->trace->strings, samples->event[row]);
		tree->what = event ? event : "cpu";
		tree->unit = event && strstr(event, "-clock") && samples->weight[row] > 1
				     ? "nanoseconds"
				     : "count";
		add(tree, node_of(builder, samples->utid[row], samples->callsite_id[row], false),
		    samples->weight[row]);
	}
}

static uint32_t stack_at_switch(const struct tree_builder *builder, uint32_t utid, int64_t ts)
{
	uint32_t sample = lm_timelines_switch_sample(&builder->timelines, utid, ts);
	return sample == LM_NONE ? LM_NONE : builder->trace->samples.callsite_id[sample];
}

struct call_span {
	int64_t ts, end;
	uint32_t callsite; /* LM_NONE for the open slices */
	lm_str leaves[2];  /* what lies below those, if anything */
	bool needs_slice;
};

static void add_stretch(struct tree_builder *builder, uint32_t utid, struct call_span stretch)
{
	bool is_slice = stretch.callsite == LM_NONE;
	for (int64_t until; stretch.ts < stretch.end && !builder->tree->failed;
	     stretch.ts = until) {
		until = stretch.end;
		uint32_t at = is_slice ? lm_timelines_slice_until(&builder->timelines, utid,
								  stretch.ts, &until)
				       : stretch.callsite;
		if (at == LM_NONE && stretch.needs_slice)
			continue;
		uint32_t node = node_of(builder, utid, at, is_slice);
		for (size_t i = !is_slice; i < LM_COUNT(stretch.leaves); i++)
			if (stretch.leaves[i])
				node = child_of(builder->tree,
						(struct lm_call_node){ node, stretch.leaves[i] });
		add(builder->tree, node, until - stretch.ts);
	}
}

static void add_states(struct tree_builder *builder, uint32_t utid, bool is_off_cpu)
{
	const struct lm_trace *trace = builder->trace;
	const struct lm_thread_states *states = &trace->thread_states;
	struct lm_row_cursor rows = lm_row_index_seek(&builder->timelines.states, utid, INT64_MIN);
	uint32_t callsite = LM_NONE;
	bool has_run = true;
	for (const uint32_t *row = rows.first; row < rows.end; row++) {
		struct lm_span state = lm_str_span(trace->strings, states->state[*row]);
		bool is_running = lm_span_is(state, "Running");
		int64_t ts = states->ts[*row], dur = states->dur[*row];
		if (!is_running && has_run && is_off_cpu)
			callsite = stack_at_switch(builder, utid, ts);
		has_run = is_running;
		/* An unfinished state that another follows has lost its end. */
		if (is_running == is_off_cpu || !state.size || strchr("XZx", *state.at) ||
		    (dur < 0 && row + 1 < rows.end))
			continue;
		struct call_span stretch = { ts, dur < 0 ? trace->end_ts : ts + dur, callsite };
		if (is_off_cpu) {
			stretch.leaves[0] = states->blocked_function
						    ? states->blocked_function[*row]
						    : LM_STR_NULL;
			stretch.leaves[1] = lm_intern_text(trace->strings,
							   *state.at == 'R'   ? "[runnable]"
							   : *state.at == 'D' ? "[uninterruptible]"
									      : "[sleeping]");
		}
		add_stretch(builder, utid, stretch);
	}
}

static void add_threads(struct tree_builder *builder, bool is_off_cpu)
{
	const struct lm_trace *trace = builder->trace;
	bool has_states = trace->thread_states.table.count;
	builder->tree->what = is_off_cpu ? "off-cpu" : has_states ? "cpu" : "wall";
	builder->tree->unit = "nanoseconds";
	for (uint32_t utid = 0; utid < trace->threads.table.count; utid++)
		if (has_states)
			add_states(builder, utid, is_off_cpu);
		else if (!is_off_cpu)
			add_stretch(builder, utid,
				    (struct call_span){ trace->start_ts, trace->end_ts, LM_NONE,
							.needs_slice = true });
}

int lm_call_tree_init(struct lm_call_tree *tree, const struct lm_trace *trace, bool is_off_cpu,
		      struct lm_error *err)
{
	*tree = (struct lm_call_tree){ trace };
	struct tree_builder builder = { tree, trace };
	tree->failed = !lm_timelines_init(&builder.timelines, trace);
	if (!tree->failed && !is_off_cpu)
		add_samples(&builder);
	if (!tree->failed && !tree->nodes.count)
		add_threads(&builder, is_off_cpu);
	lm_timelines_deinit(&builder.timelines);
	lm_map_deinit(&builder.known);
	lm_vec_deinit(&builder.path);
	if (tree->failed || lm_strings_failed(trace->strings))
		return lm_fail_memory(err);
	if (tree->nodes.count)
		return 0;
	return lm_fail(err, LM_ENOANSWER, "%s: has no %s", trace->source->name,
		       is_off_cpu ? "scheduler events, so time off the CPUs is unknown; record "
				    "sched/sched_switch"
				  : "samples of CPU time, scheduler events or slices on a thread");
}

void lm_call_tree_deinit(struct lm_call_tree *tree)
{
	lm_vec_deinit(&tree->nodes);
	lm_map_deinit(&tree->node_ids);
}
