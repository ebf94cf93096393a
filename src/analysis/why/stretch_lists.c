#include "analysis/why/stretch_lists.h"

#include <stdlib.h>

#include "base/sort.h"
#include "wire/span.h"

void lm_stretches_deinit(struct lm_stretches *list)
{
	lm_vec_deinit(&list->ts);
	lm_vec_deinit(&list->end);
	lm_vec_deinit(&list->group);
	lm_vec_deinit(&list->value);
	lm_row_index_deinit(&list->index);
}

uint32_t lm_stretch_at(const struct lm_stretches *list, uint32_t group, int64_t ts, int64_t *until)
{
	if (!list->ts.count)
		return LM_NONE;
	struct lm_row_cursor cursor = lm_row_index_seek(&list->index, group, ts);
	uint32_t last = lm_row_at(cursor, 0), next = lm_row_at(cursor, 1);
	if (next != LM_NONE)
		*until = LM_MIN(*until, list->ts.items[next]);
	if (last == LM_NONE || list->end.items[last] <= ts)
		return LM_NONE;
	*until = LM_MIN(*until, list->end.items[last]);
	return last;
}

bool lm_stretches_add(struct lm_stretches *list, uint32_t group, int64_t ts, int64_t end,
		      uint32_t value)
{
	return lm_vec_append(&list->ts, ts) && lm_vec_append(&list->end, end) &&
	       lm_vec_append(&list->group, group) && lm_vec_append(&list->value, value);
}

bool lm_stretches_seal(struct lm_stretches *list, uint32_t group_count)
{
	size_t count = list->ts.count;
	struct lm_keyed *order = malloc((count + 1) * sizeof(*order));
	for (size_t i = 0; order && i < count; i++)
		order[i] = (struct lm_keyed){ list->ts.items[i], i };
	struct lm_stretches sorted = { 0 };
	bool has_room = order && lm_sort_keyed(order, count);
	for (size_t i = 0; has_room && i < count; i++)
		has_room = lm_stretches_add(&sorted, list->group.items[order[i].value],
					    order[i].key, list->end.items[order[i].value],
					    list->value.items[order[i].value]);
	free(order);
	lm_stretches_deinit(list);
	*list = sorted;
	return has_room &&
	       (!count || lm_row_index_init(&list->index, list->ts.items, (uint32_t)count,
					    (struct lm_row_keys){ list->group.items,
								  .group_count = group_count }));
}
