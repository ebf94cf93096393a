#include "record/kernel/formats.h"

#include <stdio.h>

#include "record/kernel/tracefs.h"
#include "record/kernel/wording.h"

void lm_formats_deinit(struct lm_formats *formats)
{
	lm_vec_deinit(&formats->list);
	lm_map_deinit(&formats->positions);
	lm_arena_deinit(&formats->arena);
}

int lm_formats_add(struct lm_formats *formats, const char *folder, const char *event,
		   size_t word_size, struct lm_error *err, struct lm_format **ret)
{
	char name[PATH_MAX];
	snprintf(name, sizeof(name), "events/%s/format", event);
	struct lm_buf text = { 0 };
	struct lm_format format;
	int rc = lm_tracefs_read(folder, name, err, &text);
	if (!rc && (rc = lm_format_parse(lm_buf_span(&text), &formats->arena, err, &format)))
		lm_error_prefix(err, "%s/%s: ", folder, name);
	lm_buf_deinit(&text);
	if (rc)
		return rc;
	lm_wording_compile(&format, word_size, &formats->arena);
	if (!lm_vec_append(&formats->list, format) ||
	    !lm_map_put(&formats->positions, format.id, 0, (uint32_t)formats->list.count - 1))
		return lm_fail_memory(err);
	*ret = lm_vec_last(&formats->list);
	return 0;
}

const struct lm_format *lm_formats_of_record(const struct lm_formats *formats,
					     struct lm_span record)
{
	if (!formats->list.count)
		return NULL;
	uint64_t id = lm_field_number(&formats->list.items->common_type, record);
	uint32_t at = lm_map_get(&formats->positions, id, 0);
	return at == LM_NONE ? NULL : &formats->list.items[at];
}
