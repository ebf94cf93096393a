#include "retrace/resolve.h"

#include <stdlib.h>

#include "base/sort.h"

/* R8 gives a method that has one position this range, and strips its line table. */
#define CATCH_ALL_LAST 65535

struct resolver {
	const struct lm_renames *renames;
	const struct lm_renamed_method *method;
	struct lm_arena *arena;
	int32_t line;
	LM_VEC(struct lm_inline_chain) chains; /* those that the frame may be in */
};

bool lm_is_renamed(const struct lm_renames *renames, const struct lm_lookup *lookup)
{
	const struct lm_renamed_method *method = &renames->methods.items[lookup->method];
	struct lm_span name = lm_java_method(lm_span_of(lookup->recorded->symbol));
	lm_vec_for_each(const struct lm_inline_chain, chain, &method->chains) {
		lm_str real = method->lines.items[chain->end - 1].symbol;
		if (lm_span_equal(lm_java_method(lm_str_span(renames->strings, real)), name))
			return false;
	}
	return method->chains.count;
}

static const struct lm_rename *line_at(const struct resolver *resolver, uint32_t place)
{
	return &resolver->method->lines.items[place];
}

/* How many of the method's chains begin at or before the line. */
static size_t count_begun(const struct lm_renamed_method *method, int32_t line)
{
	size_t begun = 0;
	lm_bisect(begun, method->chains.count, method->chains.items[middle].runtime.first <= line);
	return begun;
}

static bool has_one_position(const struct lm_renamed_method *method)
{
	const struct lm_inline_chain *only = method->chains.items;
	if (method->chains.count != 1 || only->runtime.first != 0 ||
	    only->runtime.last != CATCH_ALL_LAST)
		return false;
	struct lm_line_range original = method->lines.items[only->begin].original;
	return original.last <= original.first;
}

enum lm_numbering lm_numbering_of(const struct lm_renames *renames, const struct lm_lookup *lookup)
{
	const struct lm_renamed_method *method = &renames->methods.items[lookup->method];
	int32_t line = lookup->recorded->line;
	if (line <= 0 || !method->chains.count || method->chains.items->runtime.first < 0)
		return LM_NUMBERING_EITHER;
	size_t begun = count_begun(method, line);
	if (!begun || method->chains.items[begun - 1].reach < line)
		return LM_NUMBERING_SOURCE;
	/* R8 counts from the start of a method, so only a line above all of the source's tells. */
	return line < method->first_source_line ? LM_NUMBERING_MAPPED : LM_NUMBERING_EITHER;
}

/* Those that cover the line, else those without a range. A frame without a line may be in any, and
 * a runtime that knows none may say 0. */
static bool find_chains(struct resolver *resolver)
{
	const struct lm_renamed_method *method = resolver->method;
	const struct lm_inline_chain *all = method->chains.items;
	int32_t line = resolver->line;
	resolver->chains.count = 0;
	for (size_t i = line < 0 ? 0 : count_begun(method, line); i-- && all[i].reach >= line;)
		if (all[i].runtime.last >= line && !lm_vec_append(&resolver->chains, all[i]))
			return false;
	if (resolver->chains.count)
		return true;
	resolver->line = line > 0 ? line : -1;
	for (size_t i = line > 0 ? count_begun(method, -1) : method->chains.count; i--;)
		if (!lm_vec_append(&resolver->chains, all[i]))
			return false;
	return true;
}

/* Where the caller had the outline's code before R8 cut it out; LM_NONE if that is not listed. */
static uint32_t find_position(const struct resolver *resolver, const struct lm_lookup *lookup)
{
	uint32_t position = LM_NONE;
	lm_vec_for_each(const struct lm_inline_chain, chain, &resolver->chains)
		for (uint32_t at = chain->begin; at != chain->end && position == LM_NONE; at++)
			position = lm_map_get(&resolver->renames->positions,
					      lm_pair(lookup->method, at),
					      (uint64_t)lookup->outline_line);
	return position;
}

static bool ends_with_trait(const struct resolver *resolver, const struct lm_inline_chain *chain,
			    enum lm_rename_trait trait)
{
	return resolver->renames->traits.items[line_at(resolver, chain->end - 1)->origin] & trait;
}

static int32_t original_line(const struct resolver *resolver, const struct lm_inline_chain *chain,
			     size_t depth)
{
	struct lm_line_range runtime = chain->runtime;
	struct lm_line_range original = line_at(resolver, chain->begin)[depth].original;
	int32_t line = resolver->line;
	if (original.first < 0)
		return line;
	if (original.last <= original.first || runtime.first == runtime.last)
		return original.first;
	return (int32_t)LM_MIN((int64_t)original.first + line - runtime.first, original.last);
}

static bool make_frame(const struct resolver *resolver, struct lm_span symbol, int32_t line,
		       struct lm_java_frame *frame)
{
	lm_str file = lm_renames_file(resolver->renames, lm_java_class(symbol));
	*frame = (struct lm_java_frame){
		lm_arena_copy(resolver->arena, symbol),
		lm_arena_copy(resolver->arena, lm_str_span(resolver->renames->strings, file)),
		line > 0 ? line : -1,
	};
	return file && frame->symbol && frame->file;
}

static bool give_chain(const struct resolver *resolver, const struct lm_inline_chain *chain,
		       struct lm_retraced *ret)
{
	size_t count = chain->end - chain->begin;
	struct lm_java_frame *frames = lm_arena_alloc(resolver->arena, count * sizeof(*frames));
	if (!frames)
		return false;
	for (size_t i = 0; i < count; i++)
		if (!make_frame(resolver,
				lm_str_span(resolver->renames->strings,
					    line_at(resolver, chain->begin)[i].symbol),
				original_line(resolver, chain, i), &frames[i]))
			return false;
	*ret = (struct lm_retraced){ LM_RETRACE_FOUND, frames, count, frames->symbol };
	return true;
}

static int compare_symbols(const void *left, const void *right)
{
	const struct lm_java_frame *a = left, *b = right;
	return strcmp(a->symbol, b->symbol);
}

/* The methods that the chains end in, by name and each once. */
static bool give_methods(const struct resolver *resolver, struct lm_retraced *ret)
{
	const struct lm_strings *strings = resolver->renames->strings;
	LM_VEC(struct lm_java_frame) distinct = { 0 };
	struct lm_map seen = { 0 };
	bool has_room = true;
	lm_vec_for_each(const struct lm_inline_chain, chain, &resolver->chains) {
		lm_str symbol = line_at(resolver, chain->end - 1)->symbol;
		if (!has_room || lm_map_get(&seen, symbol, 0) != LM_NONE)
			continue;
		struct lm_java_frame frame;
		has_room = make_frame(resolver, lm_str_span(strings, symbol), -1, &frame) &&
			   lm_vec_append(&distinct, frame) && lm_map_put(&seen, symbol, 0, 0);
	}
	size_t count = distinct.count, size = count * sizeof(*distinct.items);
	struct lm_java_frame *frames =
		has_room && count ? lm_arena_alloc(resolver->arena, size) : NULL;
	struct lm_buf names = { 0 };
	if (frames) {
		qsort(memcpy(frames, distinct.items, size), count, sizeof(*frames),
		      compare_symbols);
		for (size_t i = 0; i < count; i++)
			lm_buf_printf(&names, "%s%s", i ? " | " : "", frames[i].symbol);
		*ret = (struct lm_retraced){ count > 1 ? LM_RETRACE_AMBIGUOUS : LM_RETRACE_FOUND,
					     frames, count,
					     lm_arena_copy(resolver->arena, lm_buf_span(&names)) };
	}
	has_room = frames && ret->symbol && !names.failed;
	lm_buf_deinit(&names);
	lm_map_deinit(&seen);
	lm_vec_deinit(&distinct);
	return has_room;
}

static bool give_unplaced(const struct resolver *resolver, const struct lm_java_frame *recorded,
			  struct lm_retraced *ret)
{
	const struct lm_renames *renames = resolver->renames;
	struct lm_span name = lm_java_method(lm_span_of(recorded->symbol));
	lm_str symbol = lm_intern_printf(
		renames->strings, "%s.%.*s",
		lm_str_text(renames->strings, renames->classes.items[resolver->method->class].real),
		LM_SPAN_ARG(name));
	struct lm_java_frame *frame = lm_arena_alloc(resolver->arena, sizeof(*frame));
	if (!symbol || !frame ||
	    !make_frame(resolver, lm_str_span(renames->strings, symbol), -1, frame))
		return false;
	/* Native methods keep their names, and so are seldom listed. */
	enum lm_retrace_outcome outcome =
		recorded->line == LM_LINE_NATIVE ? LM_RETRACE_FOUND : LM_RETRACE_UNPLACED;
	*ret = (struct lm_retraced){ outcome, frame, 1, frame->symbol };
	return true;
}

static bool give_found(struct resolver *resolver, struct lm_retraced *ret)
{
	const struct lm_inline_chain *first = resolver->chains.items;
	bool is_outline = true, is_certain = resolver->line >= 0;
	lm_vec_for_each(struct lm_inline_chain, chain, &resolver->chains) {
		is_outline &= ends_with_trait(resolver, chain, LM_RENAME_OUTLINE);
		while (chain->end - chain->begin > 1 &&
		       ends_with_trait(resolver, chain, LM_RENAME_SYNTHESIZED))
			chain->end--;
		is_certain = is_certain &&
			     line_at(resolver, chain->begin)->symbol ==
				     line_at(resolver, first->begin)->symbol &&
			     original_line(resolver, chain, 0) == original_line(resolver, first, 0);
	}
	if (!(is_certain ? give_chain(resolver, first, ret) : give_methods(resolver, ret)))
		return false;
	ret->is_outline = is_outline;
	return true;
}

bool lm_resolve(const struct lm_renames *renames, const struct lm_lookup *lookup,
		struct lm_arena *arena, struct lm_retraced *ret)
{
	struct resolver resolver = { renames, &renames->methods.items[lookup->method], arena,
				     lookup->recorded->line };
	if (resolver.line == -1 && has_one_position(resolver.method))
		resolver.line = 0;
	bool has_room = find_chains(&resolver);
	uint32_t position = lookup->outline_line >= 0 && resolver.line >= 0
				    ? find_position(&resolver, lookup)
				    : LM_NONE;
	if (has_room && position != LM_NONE) {
		resolver.line = (int32_t)position;
		has_room = find_chains(&resolver);
	}
	has_room = has_room &&
		   (resolver.chains.count ? give_found(&resolver, ret)
					  : give_unplaced(&resolver, lookup->recorded, ret));
	lm_vec_deinit(&resolver.chains);
	return has_room;
}
