#include "read/picker.h"

#include <stdlib.h>

struct lm_picker *lm_picker_create(struct lm_strings *strings, const char *const *names,
				   size_t count)
{
	struct lm_picker *picker = calloc(1, sizeof(*picker));
	if (!picker)
		return NULL;
	lm_interner_init(&picker->interner, strings);
	for (uint32_t i = 0; i < count; i++) {
		lm_str name = lm_intern_text(strings, names[i]);
		if (!name || !lm_map_put(&picker->positions, name, 0, i)) {
			lm_picker_destroy(picker);
			return NULL;
		}
	}
	return picker;
}

void lm_picker_destroy(struct lm_picker *picker)
{
	if (picker)
		lm_map_deinit(&picker->positions);
	free(picker);
}

void lm_picker_take(struct lm_picker *picker, const struct lm_arg_list *list)
{
	picker->numbers = picker->texts = 0;
	lm_vec_for_each(const struct lm_arg, arg, &list->args) {
		struct lm_span name = arg->key;
		uint32_t position =
			lm_span_skip(&name, "debug.") ? lm_picker_position(picker, name) : LM_NONE;
		if (position == LM_NONE || arg->type == LM_ARG_REAL || arg->type == LM_ARG_NULL)
			continue;
		bool is_text = arg->type == LM_ARG_STRING || arg->type == LM_ARG_JSON;
		lm_picker_put(picker, position, is_text,
			      is_text ? lm_interner_get(&picker->interner, arg->text)
				      : arg->integer);
	}
}
