/* operator_inputs.h - the values that _rows() and _columns() hand to an operator. */
#ifndef LM_SQL_OPERATOR_INPUTS_H
#define LM_SQL_OPERATOR_INPUTS_H

#include "sql/operators.h"

#define LM_ROW_FIELDS 4 /* id, ts, dur, value */
#define LM_MOST_INPUT_KEYS 16
#define LM_INPUT_TYPE "lm_operator_input"

/* A list of keys is its last, and the list before that. List 0 is the empty one. */
struct lm_key_list {
	uint32_t before, length;
	struct lm_cell last;
};

struct lm_key_lists {
	LM_VEC(struct lm_key_list) all;
	struct lm_map numbers;
};

/* Its rows were collected, or else are read in place. */
struct lm_operator_input {
	LM_VEC(struct lm_operand_row) rows;
	const struct lm_sql_column *fields[LM_ROW_FIELDS];
	lm_row_vec keys; /* of each row */
	struct lm_key_lists lists;
	uint32_t key_count;
};

void lm_key_lists_deinit(struct lm_key_lists *lists);

/* LM_NONE when out of memory. As in SQL, 1.0 is the same key as 1. */
uint32_t lm_key_lists_extend(struct lm_key_lists *lists, uint32_t before, struct lm_cell key);

/* False when out of memory. */
bool lm_sql_add_inputs(struct lm_sql *sql);

#endif
