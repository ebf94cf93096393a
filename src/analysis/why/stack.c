#include "analysis/why/stack.h"

struct lm_open_section {
	uint32_t slice, path;
	int64_t end;
};

void lm_stack_deinit(struct lm_section_stack *stack)
{
	lm_tally_deinit(&stack->names);
	lm_tally_deinit(&stack->paths);
	lm_vec_deinit(&stack->slices);
	lm_vec_deinit(&stack->open);
}

void lm_stack_clear(struct lm_section_stack *stack, struct lm_names *families)
{
	stack->families = families;
	lm_tally_clear(&stack->names);
	lm_tally_clear(&stack->paths);
	stack->slices.count = 0;
}

/* Counts the section at a depth of `open`, from `ts` on. */
static void count(struct lm_section_stack *stack, const struct lm_trace *trace, size_t depth,
		  int64_t ts, int64_t end)
{
	struct lm_open_section *section = &stack->open.items[depth];
	const struct lm_open_section *outer = depth ? section - 1 : NULL;
	lm_str name = trace->slices.name[section->slice];
	section->end = LM_MIN(lm_slice_end_ts(trace, section->slice), end);

	struct lm_tally_sum *sum = lm_tally_at(&stack->names, name);
	if (stack->slices.count < stack->names.sums.count) {
		stack->failed |= !lm_vec_append(&stack->slices, section->slice);
		sum->until = INT64_MIN;
	}
	int64_t fresh = LM_MAX(section->end - LM_MAX(ts, sum->until), 0);
	sum->dur += fresh;
	sum->depth += (double)depth * (double)fresh;
	sum->until = LM_MAX(sum->until, section->end);

	if (!stack->families)
		return;
	name = lm_names_shown(stack->families, name);
	sum = lm_tally_at(&stack->paths, lm_pair(outer ? outer->path : LM_NONE,
						 lm_names_family(stack->families, name)));
	if (lm_stack_failed(stack))
		return;
	lm_str shown = (lm_str)sum->until;
	lm_names_respell(stack->families, &shown, name);
	sum->until = shown;
	sum->dur += section->end - ts;
	section->path = (uint32_t)(sum - stack->paths.sums.items);
	if (outer)
		stack->paths.sums.items[outer->path].dur -= LM_MIN(section->end, outer->end) - ts;
}

static bool push(struct lm_section_stack *stack, uint32_t slice)
{
	stack->failed |= !lm_vec_append(&stack->open, (struct lm_open_section){ slice });
	return !lm_stack_failed(stack);
}

void lm_stack_add(struct lm_section_stack *stack, const struct lm_timelines *timelines,
		  uint32_t utid, int64_t ts, int64_t end)
{
	const struct lm_trace *trace = timelines->trace;
	stack->open.count = 0;
	lm_for_each_open_slice(slice, timelines, utid, ts)
		if (!push(stack, slice))
			return;
	for (size_t inner = 0, outer = stack->open.count; inner + 1 < outer; inner++, outer--) {
		struct lm_open_section swapped = stack->open.items[inner];
		stack->open.items[inner] = stack->open.items[outer - 1];
		stack->open.items[outer - 1] = swapped;
	}
	for (size_t depth = 0; depth < stack->open.count; depth++)
		count(stack, trace, depth, ts, end);

	struct lm_row_cursor later = lm_row_index_seek(&timelines->slices, utid, ts);
	for (; later.next < later.end && trace->slices.ts[*later.next] < end; later.next++) {
		int64_t begin = trace->slices.ts[*later.next];
		if (!trace->slices.dur[*later.next])
			continue;
		while (stack->open.count && lm_vec_last(&stack->open)->end <= begin)
			stack->open.count--;
		if (!push(stack, *later.next))
			return;
		count(stack, trace, stack->open.count - 1, begin, end);
	}
}

static double mean_depth(const struct lm_tally_sum *sum)
{
	return sum->depth / (double)sum->dur;
}

size_t lm_stack_majority(const struct lm_section_stack *stack, int64_t dur, uint32_t *slices,
			 size_t room)
{
	const struct lm_tally_sum *sums = stack->names.sums.items;
	size_t count = 0;
	for (uint32_t place = 0; place < stack->slices.count; place++) {
		if (sums[place].dur <= dur / 2)
			continue;
		if (count == room)
			memmove(slices, slices + 1, --count * sizeof(*slices));
		size_t at = count++;
		for (; at && mean_depth(&sums[slices[at - 1]]) > mean_depth(&sums[place]); at--)
			slices[at] = slices[at - 1];
		slices[at] = place;
	}
	for (size_t i = 0; i < count; i++)
		slices[i] = stack->slices.items[slices[i]];
	return count;
}
