#include "read/methods/method_filter.h"

#include <stdlib.h>

#include "base/places.h"

#define BATCH 1024

/* What a section's name says. */
struct meaning {
	lm_str shown;
	lm_str key; /* what its end may name it by: "#7" for both "#7" and "7" */
	bool is_method, is_unknown;
};

struct open_section {
	lm_str key;
	uint32_t outer; /* the position of the next one out with this key, or LM_NONE */
};

typedef LM_VEC(struct open_section) section_stack;

struct filter {
	struct lm_sink sink, *next;
	struct lm_source *source;
	LM_VEC(struct meaning) meanings;
	struct lm_map meaning_of_name;
	LM_VEC(section_stack) stacks;
	struct lm_map stack_of_track;
	struct lm_map innermost; /* from a stack and a key to a position in that stack */
	struct lm_error *err;
	int rc; /* the first failure */
	size_t count;
	struct lm_event batch[BATCH];
};

static bool kept(struct filter *filter, bool has_memory)
{
	if (!has_memory && !filter->rc)
		filter->rc = lm_fail_memory(filter->err);
	return has_memory;
}

static void flush(struct filter *filter)
{
	if (!filter->rc && filter->count)
		filter->rc = filter->next->consume(filter->next, filter->batch, filter->count,
						   filter->err);
	filter->count = 0;
}

/* The copy may be changed until the next call. */
static struct lm_event *pass(struct filter *filter, const struct lm_event *event)
{
	if (filter->count == BATCH)
		flush(filter);
	filter->batch[filter->count] = *event;
	return &filter->batch[filter->count++];
}

static lm_str name_of(const struct lm_event *event)
{
	return event->kind == LM_EVENT_MARKER ? event->kernel.marker.name : event->name;
}

static void set_name(struct lm_event *event, lm_str name)
{
	if (event->kind != LM_EVENT_MARKER) {
		event->name = name;
		return;
	}
	event->kernel.marker.name = name;
	event->flags |= LM_EVENT_REWORDED;
}

static struct meaning interpret(struct lm_source *source, lm_str name)
{
	struct meaning meaning = { name, name };
	struct lm_span digits = lm_str_span(source->strings, name);
	bool has_hash = lm_span_skip(&digits, "#");
	int64_t id;
	if (!digits.size || *digits.at < '1' || *digits.at > '9' || !lm_span_to_int(digits, &id))
		return meaning;

	const struct lm_method *method =
		id <= LM_MOST_METHOD_ID ? lm_method_map_find(&source->methods, (uint32_t)id) : NULL;
	meaning.is_method = method || has_hash;
	meaning.is_unknown = !method && has_hash;
	if (method) {
		meaning.key = lm_intern_printf(source->strings, "#%.*s", LM_SPAN_ARG(digits));
		meaning.shown = lm_intern_printf(source->strings, "%.*s.%.*s",
						 LM_SPAN_ARG(method->class_name),
						 LM_SPAN_ARG(method->name));
	}
	return meaning;
}

static struct meaning meaning_of(struct filter *filter, const struct lm_event *event)
{
	lm_str name = name_of(event);
	uint32_t at = lm_map_get(&filter->meaning_of_name, name, 0);
	if (at != LM_NONE)
		return filter->meanings.items[at];
	struct meaning meaning = interpret(filter->source, name);
	at = (uint32_t)filter->meanings.count;
	kept(filter, lm_vec_append(&filter->meanings, meaning) &&
			     lm_map_put(&filter->meaning_of_name, name, 0, at));
	return meaning;
}

/* A marker need not say its process, so its thread alone tells. LM_NONE when out of memory. */
static uint32_t stack_of(struct filter *filter, const struct lm_event *event)
{
	bool is_marker = event->kind == LM_EVENT_MARKER;
	uint32_t track = is_marker ? LM_NONE : event->slice.track;
	uint64_t thread = is_marker ? (uint32_t)event->tid
			  : track   ? 0
				    : lm_pair((uint32_t)event->pid, (uint32_t)event->tid);
	uint32_t at = lm_vec_place(&filter->stack_of_track, track, thread, &filter->stacks, { 0 });
	kept(filter, at != LM_NONE);
	return at;
}

static void push(struct filter *filter, uint32_t stack, lm_str key)
{
	section_stack *sections = &filter->stacks.items[stack];
	struct open_section section = { key, lm_map_get(&filter->innermost, stack, key) };
	kept(filter, lm_map_put(&filter->innermost, stack, key, (uint32_t)sections->count) &&
			     lm_vec_append(sections, section));
}

static void pop(struct filter *filter, uint32_t stack)
{
	section_stack *sections = &filter->stacks.items[stack];
	struct open_section top = sections->items[--sections->count];
	if (top.outer == LM_NONE)
		lm_map_take(&filter->innermost, stack, top.key);
	else
		kept(filter, lm_map_put(&filter->innermost, stack, top.key, top.outer));
}

/* Returns the section's key. */
static lm_str pass_named(struct filter *filter, const struct lm_event *event)
{
	struct meaning meaning = meaning_of(filter, event);
	struct lm_event *copy = pass(filter, event);
	if (meaning.shown != name_of(event))
		set_name(copy, meaning.shown);
	if (meaning.is_unknown)
		lm_stats_count(&filter->source->stats, LM_STAT_UNKNOWN_METHODS);
	return meaning.key;
}

static void on_begin(struct filter *filter, const struct lm_event *event)
{
	lm_str key = pass_named(filter, event);
	uint32_t stack = stack_of(filter, event);
	if (stack != LM_NONE)
		push(filter, stack, key);
}

static void pass_lost_end(struct filter *filter, const struct lm_event *later_end)
{
	struct lm_event *end = pass(filter, later_end);
	set_name(end, LM_STR_NULL);
	end->args = LM_REPAIRED_ARGS;
	if (end->kind == LM_EVENT_END)
		end->slice.category = LM_STR_NULL;
	lm_stats_add_range(
		&filter->source->stats,
		(struct lm_stat_count){ LM_STAT_REPAIRED_ENDS, LM_NO_INDEX, 1, end->ts, end->ts });
}

static void on_end(struct filter *filter, const struct lm_event *event)
{
	struct meaning meaning = meaning_of(filter, event);
	uint32_t stack = stack_of(filter, event);
	if (stack == LM_NONE)
		return;
	const section_stack *sections = &filter->stacks.items[stack];
	/* A marker's other words mean nothing, but a track event's name picks the slice to end. */
	bool picks = meaning.is_method || (event->kind == LM_EVENT_END && meaning.key);
	uint32_t at = picks		? lm_map_get(&filter->innermost, stack, meaning.key)
		      : sections->count ? (uint32_t)sections->count - 1
					: LM_NONE;
	if (at == LM_NONE && meaning.is_method) {
		lm_stats_count(&filter->source->stats, LM_STAT_UNMATCHED_METHOD_ENDS);
		return;
	}
	for (; at != LM_NONE && sections->count > at; pop(filter, stack))
		if (meaning.is_method && sections->count - 1 > at)
			pass_lost_end(filter, event);
	struct lm_event *end = pass(filter, event);
	if (meaning.is_method)
		set_name(end, LM_STR_NULL);
}

/* 'B', 'E', 'X' for a complete slice, or another letter or 0 for what is none of them. */
static char phase_of(const struct lm_event *event)
{
	if (event->flags & LM_EVENT_EARLY)
		return 0;
	switch (event->kind) {
	case LM_EVENT_MARKER:
		return event->kernel.marker.phase;
	case LM_EVENT_BEGIN:
		return 'B';
	case LM_EVENT_END:
		return 'E';
	case LM_EVENT_COMPLETE:
		return event->slice.dur < 0 ? 'B' : 'X';
	default:
		return 0;
	}
}

static int consume(struct lm_sink *sink, const struct lm_event *events, size_t count,
		   struct lm_error *err)
{
	struct filter *filter = (struct filter *)sink;
	filter->err = err;
	for (const struct lm_event *event = events; event < events + count && !filter->rc;
	     event++) {
		char phase = phase_of(event);
		if (phase == 'B')
			on_begin(filter, event);
		else if (phase == 'E')
			on_end(filter, event);
		else if (phase == 'X')
			pass_named(filter, event);
		else
			pass(filter, event);
	}
	flush(filter);
	return filter->rc;
}

struct lm_sink *lm_method_filter_create(struct lm_source *source, struct lm_sink *next)
{
	struct filter *filter = calloc(1, sizeof(*filter));
	if (!filter)
		return NULL;
	filter->sink.consume = consume;
	filter->next = next;
	filter->source = source;
	return &filter->sink;
}

void lm_method_filter_destroy(struct lm_sink *filter)
{
	struct filter *own = (struct filter *)filter;
	if (!own)
		return;
	lm_vec_for_each(section_stack, stack, &own->stacks)
		lm_vec_deinit(stack);
	lm_vec_deinit(&own->stacks);
	lm_vec_deinit(&own->meanings);
	lm_map_deinit(&own->meaning_of_name);
	lm_map_deinit(&own->stack_of_track);
	lm_map_deinit(&own->innermost);
	free(own);
}
