#include "page/pack.h"

#include <endian.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/escape.h"

#define HEAD_BITS 5

void lm_pack_init(struct lm_pack *pack, struct lm_strings *strings, int64_t origin)
{
	*pack = (struct lm_pack){ { strings }, .origin = origin, .columns = json_array() };
}

void lm_pack_deinit(struct lm_pack *pack)
{
	lm_vec_deinit(&pack->values);
	lm_vec_deinit(&pack->pool.numbers);
	lm_vec_deinit(&pack->origins);
	lm_buf_deinit(&pack->heads);
	lm_buf_deinit(&pack->tails);
	lm_buf_deinit(&pack->texts);
	json_decref(pack->columns);
}

int64_t lm_common_divisor(int64_t a, int64_t b)
{
	while (b && a != 1) {
		int64_t rest = a % b;
		a = b;
		b = rest;
	}
	return llabs(a);
}

/* Stops at 1, which most columns reach within a few values. */
static int64_t divisor_of(const struct lm_pack *pack, bool is_delta)
{
	int64_t divisor = 0;
	for (size_t i = 0; i < pack->values.count && divisor != 1; i++)
		if (is_delta || pack->values.items[i] > 0)
			divisor = lm_common_divisor(pack->values.items[i], divisor);
	return LM_MAX(divisor, 1);
}

void lm_pack_end(struct lm_pack *pack, const char *name, enum lm_coding coding)
{
	bool is_delta = coding == LM_CODING_DELTA;
	int64_t divisor = divisor_of(pack, is_delta), last = 0;
	char *heads = lm_buf_room(&pack->heads, pack->values.count);
	for (size_t i = 0; heads && i < pack->values.count; i++) {
		int64_t value = pack->values.items[i];
		int64_t units = divisor == 1 ? value : value / divisor, step = units - last;
		uint64_t number = is_delta    ? (uint64_t)(step < 0 ? -2 * step - 1 : 2 * step)
				  : value < 0 ? 0
					      : (uint64_t)units + 1;
		last = units;
		/* All eight bytes are written, and as many kept as the head cannot hold. */
		unsigned tail_size = (unsigned)(71 - HEAD_BITS - __builtin_clzll(number | 1)) / 8;
		uint64_t bytes = htole64(number);
		char *tail = lm_buf_room(&pack->tails, sizeof(bytes));
		if (!tail)
			break;
		memcpy(tail, &bytes, sizeof(bytes));
		pack->tails.size += tail_size;
		heads[i] = (char)(tail_size << HEAD_BITS | number >> 8 * tail_size);
	}
	pack->heads.size += heads ? pack->values.count : 0;
	lm_json_push(&pack->columns, json_pack("[sIIb]", name, (json_int_t)pack->values.count,
					       (json_int_t)divisor, is_delta));
	pack->values.count = 0;
}

int64_t lm_pack_time(const struct lm_pack *pack, int64_t ts)
{
	int64_t since;
	if (__builtin_sub_overflow(ts, pack->origin, &since))
		since = ts;
	return lm_pack_clamp(LM_MAX(since, 0));
}

int64_t lm_pack_text(struct lm_pack *pack, lm_str text)
{
	while (text >= pack->pool.numbers.count && !pack->failed)
		pack->failed = !lm_vec_append(&pack->pool.numbers, 0);
	if (text == LM_STR_NULL || pack->failed)
		return LM_PACK_NULL;
	uint32_t *number = &pack->pool.numbers.items[text];
	if (!*number) {
		if (pack->text_count)
			lm_buf_putc(&pack->texts, ',');
		lm_escape_json(&pack->texts, lm_str_span(pack->pool.strings, text));
		*number = ++pack->text_count;
	}
	return *number - 1;
}

/* The NULL of every signed type is negative. */
static int64_t read_cell(struct lm_pack *pack, enum lm_column_type type, const void *data,
			 uint32_t row)
{
	switch (type) {
	case LM_COLUMN_I64:
		return ((const int64_t *)data)[row];
	case LM_COLUMN_I32:
		return ((const int32_t *)data)[row];
	case LM_COLUMN_I16:
		return ((const int16_t *)data)[row];
	case LM_COLUMN_I8:
		return ((const int8_t *)data)[row];
	case LM_COLUMN_ID:
		return lm_pack_id(((const uint32_t *)data)[row]);
	case LM_COLUMN_STR:
		return lm_pack_text(pack, ((const lm_str *)data)[row]);
	default:
		return LM_PACK_NULL;
	}
}

static void pack_column(struct lm_pack *pack, const char *prefix, const struct lm_table *table,
			const struct lm_column *column)
{
	const void *data = lm_column_data(table, column);
	bool is_time = !strcmp(column->name, "ts") || lm_span_ends(lm_span_of(column->name), "_ts");
	for (uint32_t row = 0; row < table->count; row++) {
		int64_t value = read_cell(pack, column->type, data, row);
		lm_pack_put(pack,
			    is_time && value != LM_NULL_I64 ? lm_pack_time(pack, value) : value);
	}
	char name[64];
	snprintf(name, sizeof(name), "%s.%s", prefix, column->name);
	lm_pack_end(pack, name,
		    column->flags & LM_COLUMN_SORTED ? LM_CODING_DELTA : LM_CODING_PLAIN);
}

void lm_pack_table(struct lm_pack *pack, const char *prefix, const struct lm_table *table,
		   const char *names)
{
	for (struct lm_span rest = lm_span_of(names); rest.at;) {
		struct lm_span name = lm_span_split(&rest, ' ');
		for (uint32_t i = 0; i < table->column_count; i++)
			if (lm_span_is(name, table->columns[i].name))
				pack_column(pack, prefix, table, &table->columns[i]);
	}
}
