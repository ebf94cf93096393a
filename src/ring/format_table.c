#include "ring/format_table.h"

#include "ring/print_format.h"

void lm_formats_deinit(struct lm_formats *formats)
{
	lm_vec_deinit(&formats->list);
	lm_map_deinit(&formats->positions);
	lm_arena_deinit(&formats->arena);
}

int lm_formats_add(struct lm_formats *formats, struct lm_span text,
		   const struct lm_ring_layout *layout, struct lm_error *err)
{
	struct lm_event_format format;
	int rc = lm_format_parse(text, layout, &formats->arena, err, &format);
	if (rc)
		return rc;
	lm_print_compile(&format, layout->word_size, &formats->arena);
	if (!lm_vec_append(&formats->list, format) ||
	    !lm_map_put(&formats->positions, format.id, 0, (uint32_t)formats->list.count - 1))
		return lm_fail_memory(err);
	return 0;
}

uint64_t lm_formats_id_of(const struct lm_formats *formats, struct lm_span record)
{
	return lm_field_number(&formats->list.items->common_type, record);
}

const struct lm_event_format *lm_formats_of_record(const struct lm_formats *formats,
						   struct lm_span record)
{
	if (!formats->list.count)
		return NULL;
	uint32_t at = lm_map_get(&formats->positions, lm_formats_id_of(formats, record), 0);
	return at == LM_NONE ? NULL : &formats->list.items[at];
}
