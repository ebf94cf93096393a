#include "model/arg_keys.h"

#include <stdlib.h>

#include "model/arg_sets.h"

#define SETS_BETWEEN_CHECKS 16384

struct learner {
	struct lm_sink sink;
	struct lm_arg_keys *keys;
	struct lm_trace *trace;
	struct lm_trace_check check;
	struct lm_arg_list list;
	struct lm_interner interner;
};

void lm_arg_keys_deinit(struct lm_arg_keys *keys)
{
	lm_vec_deinit(&keys->shape_of_set);
	lm_vec_deinit(&keys->shapes);
	lm_map_deinit(&keys->by_key);
	lm_map_deinit(&keys->by_layout);
}

/* Of the list. The functions that give a shape give LM_NONE when out of memory. */
static uint32_t find_shape(struct learner *learner)
{
	struct lm_arg_keys *keys = learner->keys;
	uint32_t shape = 0;
	lm_vec_for_each(const struct lm_arg, arg, &learner->list.args) {
		struct lm_arg_shape longer = { shape, keys->shapes.items[shape].size + 1,
					       lm_interner_get(&learner->interner, arg->key) };
		if ((shape = lm_map_get(&keys->by_key, longer.shorter, longer.key)) != LM_NONE)
			continue;
		shape = (uint32_t)keys->shapes.count;
		if (!longer.key || !lm_vec_append(&keys->shapes, longer) ||
		    !lm_map_put(&keys->by_key, longer.shorter, longer.key, shape))
			return LM_NONE;
	}
	return learner->list.failed ? LM_NONE : shape;
}

/* The shape of a set that begins with `first`. Layouts stand in for decoding where they can. */
static uint32_t learn(struct learner *learner, const struct lm_args_piece *first,
		      const struct lm_compact_event *compact)
{
	struct lm_trace *trace = learner->trace;
	struct lm_map *known = &learner->keys->by_layout;
	uint32_t shape = 0;
	lm_arg_list_clear(&learner->list);
	for (const struct lm_args_piece *piece = first, *undecoded = first;
	     piece && shape != LM_NONE; piece = lm_args_next(trace->arg_sets, piece)) {
		struct lm_layout layout = lm_args_layout(trace, piece, compact);
		uint64_t before = lm_pair(shape, layout.family);
		if (layout.family && (shape = lm_map_get(known, before, layout.fields)) != LM_NONE)
			continue;
		for (; undecoded != lm_args_next(trace->arg_sets, piece);
		     undecoded = lm_args_next(trace->arg_sets, undecoded))
			lm_args_put(trace, undecoded, compact, &learner->list);
		shape = find_shape(learner);
		if (layout.family && shape != LM_NONE &&
		    !lm_map_put(known, before, layout.fields, shape))
			return LM_NONE;
	}
	return shape;
}

static int add_set(struct learner *learner, const struct lm_args_piece *first,
		   const struct lm_compact_event *compact, struct lm_error *err)
{
	uint32_t shape = learn(learner, first, compact);
	if (shape == LM_NONE || !lm_vec_append(&learner->keys->shape_of_set, shape))
		return lm_fail_memory(err);
	return learner->keys->shape_of_set.count % SETS_BETWEEN_CHECKS || !learner->check.ask
		       ? 0
		       : learner->check.ask(learner->check.context, err);
}

static int add_events(struct lm_sink *sink, const struct lm_event *events, size_t count,
		      struct lm_error *err)
{
	int rc = 0;
	for (const struct lm_event *event = events; !rc && event < events + count; event++) {
		if (!lm_event_is_kernel(event) || event->flags & LM_EVENT_UNLISTED)
			continue;
		struct lm_args_piece piece = { event->args, LM_NONE, LM_ARGS_SOURCE };
		struct lm_compact_event compact = { event->kernel, event->kind == LM_EVENT_SWITCH };
		if (event->flags & LM_EVENT_COMPACT)
			piece = (struct lm_args_piece){ 0, LM_NONE, LM_ARGS_COMPACT };
		rc = add_set((struct learner *)sink, &piece, &compact, err);
	}
	return rc;
}

int lm_arg_keys_extend(struct lm_arg_keys *keys, struct lm_trace *trace,
		       struct lm_trace_check check, struct lm_error *err)
{
	struct learner *learner = malloc(sizeof(*learner));
	if (!learner || (!keys->shapes.count && !lm_vec_push(&keys->shapes))) {
		free(learner);
		return lm_fail_memory(err);
	}
	*learner = (struct learner){ { add_events }, keys, trace, check };
	lm_interner_init(&learner->interner, trace->strings);
	const struct lm_arg_sets *sets = trace->arg_sets;
	size_t known = keys->shape_of_set.count;
	bool lacks_events = trace->kernel_event_count && !trace->kernel_events.table.count;
	bool reads_events = lacks_events && known == sets->first_pieces.count;
	pthread_mutex_lock(&trace->decoding);
	int rc = reads_events ? lm_source_read(trace->source, &learner->sink, err) : 0;
	for (size_t set = known; !rc && set < sets->first_pieces.count; set++)
		rc = add_set(learner, &sets->first_pieces.items[set], sets->compact_events.items,
			     err);
	pthread_mutex_unlock(&trace->decoding);
	if (!rc)
		rc = lm_source_check(trace->source, err);
	if (rc)
		keys->shape_of_set.count = known;
	keys->is_whole = !rc && (reads_events || !lacks_events);
	lm_arg_list_deinit(&learner->list);
	free(learner);
	return rc;
}
