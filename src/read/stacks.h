/* stacks.h - the call stacks that samples refer to, each mapping, frame and callsite once. */
#ifndef LM_STACKS_H
#define LM_STACKS_H

#include "base/table.h"
#include "base/vec.h"

struct lm_stack_mappings {
	struct lm_table table;
	lm_str *build_id;
	int64_t *exact_offset, *start_offset, *start, *end, *load_bias;
	lm_str *name;
};

struct lm_stack_frames {
	struct lm_table table;
	lm_str *name;
	uint32_t *mapping;
	int64_t *rel_pc;
	uint32_t *symbol_set_id;
	lm_str *deobfuscated_name, *type;
};

/* A frame together with its callers. The root has depth 0. */
struct lm_stack_callsites {
	struct lm_table table;
	int32_t *depth;
	uint32_t *parent_id, *frame_id;
};

/* The source lines of a frame, innermost first, from a symbolized trace. */
struct lm_stack_symbols {
	struct lm_table table;
	uint32_t *symbol_set_id;
	lm_str *name, *source_file;
	int32_t *line_number;
	int8_t *inlined;
};

struct lm_stacks {
	struct lm_stack_mappings mappings;
	struct lm_stack_frames frames;
	struct lm_stack_callsites callsites;
	struct lm_stack_symbols symbols;
	struct lm_map mapping_ids, frame_ids;
	/* Rows by their hash. There may be millions, and a map with keys would fit no cache. */
	LM_VEC(uint32_t) callsite_slots;
	bool failed;
};

struct lm_mapping {
	lm_str build_id, name;
	int64_t exact_offset, start_offset, start, end, load_bias;
	int32_t pid; /* whose address space it is in; 0 if every process has it */
};

/* The struct must be zeroed. False when out of memory; deinit is safe either way. */
bool lm_stacks_init(struct lm_stacks *stacks);
void lm_stacks_deinit(struct lm_stacks *stacks);

/* Each returns the row, adding it if it is new. Running out of memory sets `failed`. */
uint32_t lm_stacks_mapping(struct lm_stacks *stacks, const struct lm_mapping *mapping);
uint32_t lm_stacks_frame(struct lm_stacks *stacks, uint32_t mapping, int64_t rel_pc, lm_str name);
uint32_t lm_stacks_callsite(struct lm_stacks *stacks, uint32_t parent, uint32_t frame);

/* How many symbols a frame has, from the row `symbol_set_id` on. */
static inline uint32_t lm_stacks_symbol_count(const struct lm_stacks *stacks, uint32_t frame)
{
	uint32_t first = stacks->frames.symbol_set_id[frame], end = first;
	while (end < stacks->symbols.table.count && stacks->symbols.symbol_set_id[end] == first)
		end++;
	return end - first;
}

struct lm_stack_place {
	lm_str name, file;
	int32_t line;
};

/* Gives a frame that has none yet the functions that were inlined there, the innermost first, and
 * then its own. */
void lm_stacks_place(struct lm_stacks *stacks, uint32_t frame, const struct lm_stack_place *places,
		     size_t count);

#endif
