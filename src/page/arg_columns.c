/* arg_columns.c - the arguments of slices.
 *
 * A field is a key with a type, and a shape is a list of fields. Each slice has a shape, and each
 * field has its values together, in the order of the slices, where they deflate best.
 */
#include <inttypes.h>
#include <math.h>

#include "base/parallel.h"
#include "base/places.h"
#include "page/parts.h"

struct arg_field {
	lm_str key;
	bool is_text;
	LM_VEC(int64_t) values; /* integers, or lm_str */
};

/* Shapes form a tree: each is a shorter one, or LM_NONE, and one more field. */
struct arg_shape {
	uint32_t before, field;
};

struct arg_packer {
	struct lm_pack *pack;
	struct lm_trace *trace;
	size_t most;
	struct lm_error *err;
	int rc;
	lm_pack_fn *pack_others;
	LM_VEC(uint32_t) slice_shapes;
	LM_VEC(struct arg_field) fields;
	LM_VEC(struct arg_shape) shapes;
	lm_str file_key, line_key;
	int64_t file, line;		/* of the slice at hand */
	LM_VEC(uint32_t) origins;	/* the first slice of each */
	LM_VEC(uint32_t) slice_origins; /* up to the last slice that has one */
	struct lm_map field_ids, shape_ids, origin_ids;
	struct lm_buf scratch;
	struct lm_interner interner;
};

static bool is_small_integer(const struct lm_arg *arg)
{
	return (arg->type == LM_ARG_INT || (arg->type == LM_ARG_UINT && arg->integer >= 0)) &&
	       arg->integer == lm_pack_clamp(arg->integer);
}

static struct lm_span spell(const struct lm_arg *arg, struct lm_buf *scratch)
{
	scratch->size = 0;
	switch (arg->type) {
	case LM_ARG_STRING:
	case LM_ARG_JSON:
		return arg->text;
	case LM_ARG_BOOL:
		return lm_span_of(arg->integer ? "true" : "false");
	case LM_ARG_NULL:
		return lm_span_of("null");
	case LM_ARG_INT:
		lm_buf_put_int(scratch, arg->integer);
		break;
	case LM_ARG_UINT:
		lm_buf_put_uint(scratch, (uint64_t)arg->integer);
		break;
	case LM_ARG_POINTER:
		lm_buf_printf(scratch, "0x%" PRIx64, (uint64_t)arg->integer);
		break;
	case LM_ARG_REAL:
		if (isfinite(arg->real))
			lm_buf_put_double(scratch, arg->real);
		else
			lm_buf_printf(scratch, "%f", arg->real);
		break;
	}
	return lm_buf_span(scratch);
}

/* Stores the value and extends *shape by its field. False when out of memory. */
static bool add_arg(struct arg_packer *packer, const struct lm_arg *arg, uint32_t *shape)
{
	bool is_text = !is_small_integer(arg);
	lm_str key = lm_interner_get(&packer->interner, arg->key);
	uint32_t field =
		lm_vec_place(&packer->field_ids, key, is_text, &packer->fields, { key, is_text });
	if (field == LM_NONE)
		return false;
	uint32_t longer =
		lm_vec_place(&packer->shape_ids, *shape, field, &packer->shapes, { *shape, field });
	if (longer == LM_NONE)
		return false;
	*shape = longer;
	int64_t value = is_text ? lm_interner_get(&packer->interner, spell(arg, &packer->scratch))
				: arg->integer;
	if (key == packer->file_key)
		packer->file = value;
	if (key == packer->line_key)
		packer->line = value;
	return !packer->scratch.failed && lm_vec_append(&packer->fields.items[field].values, value);
}

/* Slices of one name may be in many places, as static functions are. False when out of memory. */
static bool add_origin(struct arg_packer *packer, uint32_t slice)
{
	uint32_t origin =
		lm_vec_place(&packer->origin_ids,
			     lm_pair(packer->trace->slices.name[slice], (lm_str)packer->file),
			     (uint64_t)packer->line, &packer->origins, slice);
	bool has_room = origin != LM_NONE;
	while (has_room && packer->slice_origins.count < slice)
		has_room = lm_vec_append(&packer->slice_origins, LM_NONE);
	return has_room && lm_vec_append(&packer->slice_origins, origin);
}

/* Leaves the pack alone. */
static int gather(struct arg_packer *packer)
{
	struct lm_trace *trace = packer->trace;
	struct lm_arg_list list = { 0 };
	size_t total = 0;
	bool has_room = true;
	for (uint32_t slice = 0;
	     slice < trace->slices.table.count && has_room && total <= packer->most; slice++) {
		uint32_t shape = LM_NONE;
		packer->file = packer->line = 0;
		lm_trace_unchecked_args(trace, trace->slices.arg_set_id[slice], &list);
		lm_vec_for_each(const struct lm_arg, arg, &list.args)
			has_room = has_room && add_arg(packer, arg, &shape);
		if (packer->file && trace->slices.name[slice])
			has_room = has_room && add_origin(packer, slice);
		total += list.args.count;
		has_room = has_room && !list.failed && lm_vec_append(&packer->slice_shapes, shape);
	}
	lm_arg_list_deinit(&list);
	if (!has_room)
		return lm_fail_memory(packer->err);
	return total > packer->most ? lm_page_refuse(trace, "arguments", packer->most, packer->err)
				    : lm_source_check(trace->source, packer->err);
}

static void work(void *context, size_t job, unsigned worker)
{
	(void)worker;
	struct arg_packer *packer = context;
	if (job)
		packer->pack_others(packer->pack, packer->trace);
	else
		packer->rc = gather(packer);
}

static void pack_fields(const struct arg_packer *packer)
{
	struct lm_pack *pack = packer->pack;
	lm_vec_for_each(const uint32_t, shape, &packer->slice_shapes)
		lm_pack_put(pack, lm_pack_id(*shape));
	lm_pack_end(pack, "slice.shape", LM_CODING_PLAIN);
	lm_vec_for_each(const struct arg_shape, shape, &packer->shapes) {
		lm_pack_put(pack, lm_pack_id(shape->before));
		lm_pack_put(pack, shape->field);
	}
	lm_pack_end(pack, "arg.shapes", LM_CODING_PLAIN);
	lm_vec_for_each(const struct arg_field, field, &packer->fields) {
		lm_pack_put(pack, lm_pack_text(pack, field->key));
		lm_pack_put(pack, field->is_text);
		lm_pack_put(pack, (int64_t)field->values.count);
	}
	lm_pack_end(pack, "arg.fields", LM_CODING_PLAIN);
	lm_vec_for_each(const struct arg_field, field, &packer->fields)
		lm_vec_for_each(const int64_t, value, &field->values)
			lm_pack_put(pack,
				    field->is_text ? lm_pack_text(pack, (lm_str)*value) : *value);
	lm_pack_end(pack, "arg.value", LM_CODING_DELTA);
}

/* A key stands where a name would among the places; its line end sets it apart from those. */
static void pack_origins(const struct arg_packer *packer)
{
	struct lm_pack *pack = packer->pack;
	lm_vec_for_each(const uint32_t, slice, &packer->origins) {
		lm_str key = lm_intern_printf(pack->pool.strings, "\norigin %" PRIu32, *slice);
		pack->failed |= !lm_vec_append(
			&pack->origins, (struct lm_pack_origin){ *slice, lm_pack_text(pack, key) });
	}
	lm_vec_for_each(const uint32_t, origin, &packer->slice_origins)
		lm_pack_put(pack, *origin < pack->origins.count ? pack->origins.items[*origin].key
								: LM_PACK_NULL);
	lm_pack_end(pack, "slice.origin", LM_CODING_DELTA);
}

int lm_pack_args(struct lm_pack *pack, struct lm_trace *trace, size_t most, lm_pack_fn *pack_others,
		 struct lm_error *err)
{
	struct arg_packer packer = { pack, trace, most, err, .pack_others = pack_others };
	/* An analysis that runs meanwhile asks the trace's pool which names the trace has. */
	struct lm_strings *strings = lm_strings_create();
	if (!strings)
		return lm_fail_memory(err);
	lm_interner_init(&packer.interner, strings);
	packer.file_key = lm_intern_text(strings, "source.file_name");
	packer.line_key = lm_intern_text(strings, "source.line_number");
	lm_parallel_for(2, lm_worker_count(trace->source->options.threads), work, &packer);
	struct lm_pack_pool own = pack->pool;
	pack->pool = (struct lm_pack_pool){ strings };
	if (!packer.rc) {
		pack_fields(&packer);
		pack_origins(&packer);
	}
	pack->failed |= lm_strings_failed(strings);
	lm_vec_deinit(&pack->pool.numbers);
	pack->pool = own;
	lm_strings_destroy(strings);
	lm_vec_deinit(&packer.slice_shapes);
	lm_vec_for_each(struct arg_field, field, &packer.fields)
		lm_vec_deinit(&field->values);
	lm_vec_deinit(&packer.fields);
	lm_vec_deinit(&packer.shapes);
	lm_vec_deinit(&packer.origins);
	lm_vec_deinit(&packer.slice_origins);
	lm_map_deinit(&packer.origin_ids);
	lm_map_deinit(&packer.field_ids);
	lm_map_deinit(&packer.shape_ids);
	lm_buf_deinit(&packer.scratch);
	return packer.rc;
}
