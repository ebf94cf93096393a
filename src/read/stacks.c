#include "read/stacks.h"

static const struct lm_column mapping_columns[] = {
	LM_COLUMN(struct lm_stack_mappings, build_id, STR, 0),
	LM_COLUMN(struct lm_stack_mappings, exact_offset, I64, 0),
	LM_COLUMN(struct lm_stack_mappings, start_offset, I64, 0),
	LM_COLUMN(struct lm_stack_mappings, start, I64, 0),
	LM_COLUMN(struct lm_stack_mappings, end, I64, 0),
	LM_COLUMN(struct lm_stack_mappings, load_bias, I64, 0),
	LM_COLUMN(struct lm_stack_mappings, name, STR, 0),
};

static const struct lm_column frame_columns[] = {
	LM_COLUMN(struct lm_stack_frames, name, STR, 0),
	LM_COLUMN(struct lm_stack_frames, mapping, ID, 0),
	LM_COLUMN(struct lm_stack_frames, rel_pc, I64, 0),
	LM_COLUMN(struct lm_stack_frames, symbol_set_id, ID, 0),
	LM_COLUMN(struct lm_stack_frames, deobfuscated_name, STR, 0),
	LM_COLUMN(struct lm_stack_frames, type, STR, 0),
};

static const struct lm_column callsite_columns[] = {
	LM_COLUMN(struct lm_stack_callsites, depth, I32, 0),
	LM_COLUMN(struct lm_stack_callsites, parent_id, ID, 0),
	LM_COLUMN(struct lm_stack_callsites, frame_id, ID, 0),
};

static const struct lm_column symbol_columns[] = {
	LM_COLUMN(struct lm_stack_symbols, symbol_set_id, ID, LM_COLUMN_SORTED),
	LM_COLUMN(struct lm_stack_symbols, name, STR, 0),
	LM_COLUMN(struct lm_stack_symbols, source_file, STR, 0),
	LM_COLUMN(struct lm_stack_symbols, line_number, I32, 0),
	LM_COLUMN(struct lm_stack_symbols, inlined, I8, 0),
};

bool lm_stacks_init(struct lm_stacks *stacks)
{
	return lm_table_init(&stacks->mappings.table, mapping_columns, LM_COUNT(mapping_columns)) &&
	       lm_table_init(&stacks->frames.table, frame_columns, LM_COUNT(frame_columns)) &&
	       lm_table_init(&stacks->callsites.table, callsite_columns,
			     LM_COUNT(callsite_columns)) &&
	       lm_table_init(&stacks->symbols.table, symbol_columns, LM_COUNT(symbol_columns));
}

void lm_stacks_deinit(struct lm_stacks *stacks)
{
	lm_table_deinit(&stacks->mappings.table);
	lm_table_deinit(&stacks->frames.table);
	lm_table_deinit(&stacks->callsites.table);
	lm_table_deinit(&stacks->symbols.table);
	lm_map_deinit(&stacks->mapping_ids);
	lm_map_deinit(&stacks->frame_ids);
	lm_vec_deinit(&stacks->callsite_slots);
}

/* Sets *row to the key's row, and returns whether that is a new one, yet to be filled. */
static bool claim(struct lm_stacks *stacks, struct lm_table *table, struct lm_map *ids, uint64_t a,
		  uint64_t b, uint32_t *row)
{
	*row = lm_map_get(ids, a, b);
	if (*row != LM_NONE)
		return false;
	*row = lm_table_add_null(table);
	stacks->failed |= table->failed || !lm_map_put(ids, a, b, *row);
	return true;
}

uint32_t lm_stacks_mapping(struct lm_stacks *stacks, const struct lm_mapping *mapping)
{
	const int64_t numbers[] = { mapping->exact_offset, mapping->start_offset, mapping->start,
				    mapping->end,	   mapping->load_bias,	  mapping->pid };
	uint64_t hash = lm_hash_bytes((struct lm_span){ (const char *)numbers, sizeof(numbers) });
	struct lm_stack_mappings *mappings = &stacks->mappings;
	uint32_t row;
	if (claim(stacks, &mappings->table, &stacks->mapping_ids,
		  lm_pair(mapping->build_id, mapping->name), hash, &row)) {
		mappings->build_id[row] = mapping->build_id;
		mappings->exact_offset[row] = mapping->exact_offset;
		mappings->start_offset[row] = mapping->start_offset;
		mappings->start[row] = mapping->start;
		mappings->end[row] = mapping->end;
		mappings->load_bias[row] = mapping->load_bias;
		mappings->name[row] = mapping->name;
	}
	return row;
}

uint32_t lm_stacks_frame(struct lm_stacks *stacks, uint32_t mapping, int64_t rel_pc, lm_str name)
{
	struct lm_stack_frames *frames = &stacks->frames;
	uint32_t row;
	if (claim(stacks, &frames->table, &stacks->frame_ids, lm_pair(mapping, name),
		  (uint64_t)rel_pc, &row)) {
		frames->name[row] = name;
		frames->mapping[row] = mapping;
		frames->rel_pc[row] = rel_pc;
	}
	return row;
}

/* The slot that has the callsite, or the free one where it belongs. */
static uint32_t *callsite_slot(const struct lm_stacks *stacks, uint32_t parent, uint32_t frame)
{
	const struct lm_stack_callsites *callsites = &stacks->callsites;
	const struct lm_map shape = { .capacity = stacks->callsite_slots.count };
	for (size_t at = lm_map_home(&shape, parent, frame);;
	     at = (at + 1) & (shape.capacity - 1)) {
		uint32_t *slot = &stacks->callsite_slots.items[at];
		if (*slot == LM_NONE ||
		    (callsites->frame_id[*slot] == frame && callsites->parent_id[*slot] == parent))
			return slot;
	}
}

static bool grow_callsite_slots(struct lm_stacks *stacks)
{
	const struct lm_stack_callsites *callsites = &stacks->callsites;
	size_t count = LM_MAX(4 * stacks->callsite_slots.count, 256);
	if (!lm_vec_reserve(&stacks->callsite_slots, count))
		return false;
	stacks->callsite_slots.count = count;
	memset(stacks->callsite_slots.items, 0xff, count * sizeof(uint32_t));
	for (uint32_t row = 0; row < callsites->table.count; row++)
		*callsite_slot(stacks, callsites->parent_id[row], callsites->frame_id[row]) = row;
	return true;
}

uint32_t lm_stacks_callsite(struct lm_stacks *stacks, uint32_t parent, uint32_t frame)
{
	struct lm_stack_callsites *callsites = &stacks->callsites;
	if (callsites->table.count >= stacks->callsite_slots.count / 2 && !stacks->failed)
		stacks->failed = !grow_callsite_slots(stacks);
	if (stacks->failed)
		return LM_NONE;
	uint32_t *slot = callsite_slot(stacks, parent, frame);
	if (*slot != LM_NONE)
		return *slot;
	uint32_t row = lm_table_add(&callsites->table);
	if ((stacks->failed = callsites->table.failed))
		return LM_NONE;
	callsites->depth[row] = parent == LM_NONE ? 0 : callsites->depth[parent] + 1;
	callsites->parent_id[row] = parent;
	callsites->frame_id[row] = frame;
	return *slot = row;
}

void lm_stacks_place(struct lm_stacks *stacks, uint32_t frame, const struct lm_stack_place *places,
		     size_t count)
{
	struct lm_stack_symbols *symbols = &stacks->symbols;
	if (stacks->failed || stacks->frames.symbol_set_id[frame] != LM_NONE ||
	    (count == 1 && !places->file))
		return;
	for (size_t i = 0; i < count && !symbols->table.failed; i++) {
		uint32_t row = lm_table_add(&symbols->table);
		if (!i)
			stacks->frames.symbol_set_id[frame] = row;
		symbols->symbol_set_id[row] = stacks->frames.symbol_set_id[frame];
		symbols->name[row] = places[i].name;
		symbols->source_file[row] = places[i].file;
		symbols->line_number[row] = places[i].file ? places[i].line : LM_NULL_I32;
		symbols->inlined[row] = i + 1 < count;
	}
	stacks->failed |= symbols->table.failed;
}
