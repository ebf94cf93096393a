#include "sql/groups.h"

#include <stdio.h>

#include "sql/order.h"

#define FEWEST_ROWS_PER_GROUP 4

struct tally {
	int64_t count, value;
	double total; /* for an average */
};

struct groups {
	const struct lm_grouping *grouping;
	struct lm_map by_key;
	lm_row_vec first_rows;
	LM_VEC(struct tally) tallies; /* by group, then by aggregate */
};

static bool suits(const struct lm_grouping *grouping)
{
	for (size_t i = 0; i < grouping->count; i++)
		if (grouping->aggregates[i].kind != LM_AGGREGATE_COUNT &&
		    !lm_holds_integers(grouping->aggregates[i].column))
			return false;
	return lm_holds_integers(grouping->key) || grouping->key->storage == LM_STORAGE_STR;
}

static uint32_t add_group(struct groups *groups, int64_t key, uint32_t row)
{
	uint32_t group = (uint32_t)groups->first_rows.count;
	bool is_added = group < groups->grouping->relation->count / FEWEST_ROWS_PER_GROUP &&
			lm_vec_append(&groups->first_rows, row) &&
			lm_map_put(&groups->by_key, (uint64_t)key, 0, group);
	for (size_t i = 0; is_added && i < groups->grouping->count; i++)
		is_added = lm_vec_push(&groups->tallies);
	return is_added ? group : LM_NONE;
}

static bool add_value(struct tally *tally, enum lm_aggregate_kind kind, int64_t value)
{
	if (value == LM_NULL_KEY)
		return true;
	bool is_first = !tally->count++;
	if (kind == LM_AGGREGATE_SUM)
		return !__builtin_add_overflow(tally->value, value, &tally->value);
	if (kind == LM_AGGREGATE_AVG)
		tally->total += (double)value;
	else if (is_first || (kind == LM_AGGREGATE_MIN) == (value < tally->value))
		tally->value = value;
	return true;
}

static bool add_block(struct groups *groups, struct lm_rows block)
{
	const struct lm_grouping *grouping = groups->grouping;
	int64_t keys[LM_BLOCK_ROWS];
	uint32_t members[LM_BLOCK_ROWS], count = lm_rows_count(block);
	lm_rows_keys(block, grouping->key, keys);
	for (uint32_t i = 0; i < count; i++) {
		members[i] = lm_map_get(&groups->by_key, (uint64_t)keys[i], 0);
		if (members[i] == LM_NONE &&
		    (members[i] = add_group(groups, keys[i], block.first + i)) == LM_NONE)
			return false;
	}
	for (size_t at = 0; at < grouping->count; at++) {
		lm_rows_keys(block, grouping->aggregates[at].column, keys);
		for (uint32_t i = 0; i < count; i++)
			if (!add_value(&groups->tallies.items[members[i] * grouping->count + at],
				       grouping->aggregates[at].kind, keys[i]))
				return false;
	}
	return true;
}

static struct lm_cell cell_of(const struct tally *tally, enum lm_aggregate_kind kind)
{
	if (kind == LM_AGGREGATE_COUNT)
		return lm_cell_of_integer(tally->count);
	if (!tally->count)
		return LM_NULL_CELL;
	return kind == LM_AGGREGATE_AVG ? lm_cell_of_real(tally->total / (double)tally->count)
					: lm_cell_of_integer(tally->value);
}

static bool store(const struct groups *groups, struct lm_relation *out)
{
	const struct lm_grouping *grouping = groups->grouping;
	lm_relation_add_stored(out, grouping->key->name);
	for (size_t at = 0; at < grouping->count; at++) {
		char name[24];
		snprintf(name, sizeof(name), "_%zu", at);
		lm_relation_add_stored(out, name);
	}
	const struct tally *tally = groups->tallies.items;
	lm_vec_for_each(const uint32_t, row, &groups->first_rows) {
		lm_relation_put(out, 0, lm_cell_at(grouping->key, *row));
		for (size_t at = 0; at < grouping->count; at++)
			lm_relation_put(out, at + 1,
					cell_of(tally++, grouping->aggregates[at].kind));
	}
	struct lm_error err;
	return !out->failed && !lm_relation_seal(out, &err);
}

bool lm_groups_make(const struct lm_grouping *grouping, struct lm_relation *out)
{
	struct groups groups = { grouping };
	bool is_made = grouping->relation->count && suits(grouping);
	for (struct lm_rows rows = { .end = grouping->relation->count };
	     is_made && lm_rows_count(rows);)
		is_made = add_block(&groups, lm_rows_take(&rows, LM_BLOCK_ROWS, false));
	is_made = is_made && store(&groups, out);
	if (!is_made)
		lm_relation_deinit(out);
	lm_map_deinit(&groups.by_key);
	lm_vec_deinit(&groups.first_rows);
	lm_vec_deinit(&groups.tallies);
	return is_made;
}
