#include "sql/groups.h"

#include <stdio.h>

#define FEWEST_ROWS_PER_GROUP 4

struct tally {
	uint32_t count; /* of values that are not NULL */
	uint32_t row;	/* of the least or greatest */
	union {
		int64_t key;
		double total;
	};
};

struct groups {
	struct lm_grouping *grouping;
	/* The first numbers pairs of the first two keys; each other, such a number with one more.
	 */
	struct lm_map numbers[LM_MOST_KEYS];
	lm_row_vec first_rows;
	LM_VEC(struct tally) tallies[LM_MOST_AGGREGATES];
};

/* Replaces each of `numbers` with the number of its pair with a key. Pairs count up from 0. */
static bool number_pairs(struct lm_map *map, int64_t *numbers, const int64_t *keys, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++) {
		uint32_t number = lm_map_get(map, (uint64_t)numbers[i], (uint64_t)keys[i]);
		if (LM_UNLIKELY(number == LM_NONE) &&
		    !lm_map_put(map, (uint64_t)numbers[i], (uint64_t)keys[i],
				number = (uint32_t)map->count))
			return false;
		numbers[i] = number;
	}
	return true;
}

static bool add_group(struct groups *groups, uint32_t row)
{
	const struct lm_grouping *grouping = groups->grouping;
	bool ok = groups->first_rows.count <=
			  grouping->filter.relation->count / FEWEST_ROWS_PER_GROUP &&
		  lm_vec_append(&groups->first_rows, row);
	for (size_t i = 0; ok && i < grouping->aggregate_count; i++)
		ok = lm_vec_push(&groups->tallies[i]);
	return ok;
}

static bool find_groups(struct groups *groups, struct lm_rows block, int64_t *members)
{
	const struct lm_grouping *grouping = groups->grouping;
	uint32_t count = lm_rows_count(block);
	int64_t keys[LM_BLOCK_ROWS];
	size_t next = grouping->key_count > 1;
	if (next)
		lm_rows_keys(block, grouping->keys[0], members);
	else
		memset(members, 0, count * sizeof(*members));
	for (; next < grouping->key_count; next++) {
		lm_rows_keys(block, grouping->keys[next], keys);
		if (!number_pairs(&groups->numbers[next], members, keys, count))
			return false;
	}
	for (uint32_t i = 0; i < count; i++)
		if (LM_UNLIKELY((size_t)members[i] == groups->first_rows.count) &&
		    !add_group(groups, lm_rows_at(block, block.first + i)))
			return false;
	return true;
}

static bool adds_reals(struct lm_aggregate aggregate)
{
	return aggregate.kind == LM_AGGREGATE_TOTAL ||
	       (aggregate.kind == LM_AGGREGATE_SUM && !lm_holds_integers(aggregate.column));
}

static bool add_values(struct lm_aggregate aggregate, struct lm_rows block, const int64_t *members,
		       struct tally *tallies)
{
	int64_t keys[LM_BLOCK_ROWS];
	lm_rows_keys(block, aggregate.column, keys);
	bool is_real = adds_reals(aggregate), has_integers = lm_holds_integers(aggregate.column);
	bool overflows = false;
	for (uint32_t i = 0; i < lm_rows_count(block); i++) {
		struct tally *tally = &tallies[members[i]];
		int64_t key = keys[i];
		if (key == LM_NULL_KEY)
			continue;
		tally->count++;
		if (is_real) {
			tally->total += has_integers ? (double)key : lm_real_of_key(key);
		} else if (aggregate.kind == LM_AGGREGATE_SUM) {
			overflows |= __builtin_add_overflow(tally->key, key, &tally->key);
		} else if (aggregate.kind != LM_AGGREGATE_COUNT &&
			   (tally->count == 1 ||
			    (aggregate.kind == LM_AGGREGATE_MIN ? key < tally->key
								: key > tally->key))) {
			tally->key = key;
			tally->row = lm_rows_at(block, block.first + i);
		}
	}
	return !overflows;
}

static bool add_rows(struct groups *groups, struct lm_rows rows)
{
	const struct lm_grouping *grouping = groups->grouping;
	if (!grouping->key_count && grouping->aggregate_count == 1 && lm_rows_count(rows) &&
	    grouping->aggregates->kind == LM_AGGREGATE_COUNT &&
	    grouping->aggregates->column->storage == LM_STORAGE_POSITION) {
		if (!groups->first_rows.count && !add_group(groups, 0))
			return false;
		groups->tallies->items->count += lm_rows_count(rows);
		return true;
	}
	bool ok = true;
	while (ok && lm_rows_count(rows)) {
		struct lm_rows block = lm_rows_take(&rows, LM_BLOCK_ROWS, false);
		int64_t members[LM_BLOCK_ROWS];
		ok = !lm_stop_after(grouping->filter.relation->stop, lm_rows_count(block)) &&
		     find_groups(groups, block, members);
		for (size_t i = 0; ok && i < grouping->aggregate_count; i++)
			ok = add_values(grouping->aggregates[i], block, members,
					groups->tallies[i].items);
	}
	return ok;
}

static struct lm_cell cell_of(const struct tally *tally, struct lm_aggregate aggregate)
{
	if (aggregate.kind == LM_AGGREGATE_COUNT)
		return lm_cell_of_integer(tally->count);
	if (!tally->count)
		return LM_NULL_CELL;
	if (adds_reals(aggregate))
		return lm_cell_of_real(tally->total);
	return aggregate.kind == LM_AGGREGATE_SUM ? lm_cell_of_integer(tally->key)
						  : lm_cell_at(aggregate.column, tally->row);
}

static bool store(const struct groups *groups, struct lm_relation *out)
{
	const struct lm_grouping *grouping = groups->grouping;
	for (size_t at = 0; at < grouping->key_count; at++) {
		lm_relation_add_stored(out, grouping->keys[at]->name);
		lm_vec_for_each(const uint32_t, row, &groups->first_rows)
			lm_relation_put(out, at, lm_cell_at(grouping->keys[at], *row));
	}
	for (size_t at = 0; at < grouping->aggregate_count; at++) {
		char name[40];
		snprintf(name, sizeof(name), LM_AGGREGATE_NAME, at);
		lm_relation_add_stored(out, name);
		lm_vec_for_each(const struct tally, tally, &groups->tallies[at]) {
			struct lm_cell cell = cell_of(tally, grouping->aggregates[at]);
			out->failed |= tally->count && cell.type == SQLITE_NULL;
			lm_relation_put(out, grouping->key_count + at, cell);
		}
	}
	struct lm_error err;
	return !lm_relation_seal(out, &err);
}

bool lm_groups_make(struct lm_grouping *grouping, struct lm_relation *out)
{
	struct groups groups = { grouping };
	lm_row_vec scratch = { 0 };
	struct lm_rows candidates;
	uint32_t block[LM_BLOCK_ROWS];
	bool ok = lm_filter_candidates(&grouping->filter, &scratch, &candidates);
	while (ok && lm_rows_count(candidates)) {
		struct lm_rows passed =
			lm_filter_next(&grouping->filter, &candidates, false, block);
		ok = lm_rows_count(passed) ? add_rows(&groups, passed) : !lm_rows_count(candidates);
	}
	ok = ok && store(&groups, out);
	if (!ok)
		lm_relation_deinit(out);
	for (size_t i = 0; i < grouping->key_count; i++)
		lm_map_deinit(&groups.numbers[i]);
	for (size_t i = 0; i < grouping->aggregate_count; i++)
		lm_vec_deinit(&groups.tallies[i]);
	lm_vec_deinit(&groups.first_rows);
	lm_vec_deinit(&scratch);
	return ok;
}
