#include "ring/event_format.h"

#define LARGEST_PAGE ((size_t)1 << 24)

uint64_t lm_narrow(uint64_t value, size_t size, bool is_signed)
{
	if (!size || size >= sizeof(value))
		return value;
	uint64_t sign = (uint64_t)1 << (8 * size - 1);
	value &= 2 * sign - 1;
	return is_signed ? (value ^ sign) - sign : value;
}

size_t lm_type_size(struct lm_span type, bool *is_signed)
{
	static const struct {
		const char *word;
		size_t size;
	} sizes[] = { { "long", 0 },  { "*", 0 }, { "64", 8 },	 { "32", 4 },  { "16", 2 },
		      { "short", 2 }, { "8", 1 }, { "char", 1 }, { "int", 4 }, { "signed", 4 } };
	type = lm_span_trim(type);
	lm_span_skip(&type, "__");
	*is_signed = !lm_span_starts(type, "u");
	for (size_t i = 0; i < LM_COUNT(sizes); i++)
		if (lm_span_find(type, sizes[i].word))
			return sizes[i].size;
	return 0;
}

static bool is_number_size(size_t size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

/* The number in "key:12;", or 0. */
static size_t attribute(struct lm_span line, const char *key)
{
	const char *at = lm_span_find(line, key);
	uint64_t value = 0;
	if (at) {
		struct lm_span rest = lm_span_between(at + strlen(key), lm_span_end(line));
		lm_span_to_uint(lm_span_trim(lm_span_split(&rest, ';')), &value);
	}
	return (size_t)LM_MIN(value, LARGEST_PAGE);
}

static void decide_shape(struct lm_event_field *field, struct lm_span length, size_t word_size)
{
	bool is_chars = lm_span_find(field->type, "char") && !lm_span_find(field->type, "unsigned");
	bool is_pointer = lm_span_ends(field->type, "*"), is_signed;
	if (!length.at && field->place == LM_PLACED_INLINE && is_number_size(field->size)) {
		field->shape = is_chars && is_pointer ? LM_SHAPE_CONSTANT : LM_SHAPE_NUMBER;
		return;
	}
	uint64_t count = 0;
	lm_span_to_uint(length, &count);
	size_t element =
		count ? (size_t)(field->size / count) : lm_type_size(field->type, &is_signed);
	if (!element && (is_pointer || lm_span_find(field->type, "long")))
		element = lm_span_find(field->type, "long long") ? 8 : word_size;
	field->shape = is_chars && !is_pointer ? LM_SHAPE_TEXT : LM_SHAPE_ARRAY;
	field->element_size = is_number_size(element) ? element : 1;
}

/* "field:char comm[16];  offset:8;  size:16;  signed:1;" */
static bool parse_field(struct lm_span line, const struct lm_ring_layout *layout,
			struct lm_event_field *ret)
{
	line = lm_span_trim(line);
	if (!lm_span_skip(&line, "field:"))
		return false;
	struct lm_span declaration = lm_span_trim(lm_span_split(&line, ';')), length = { 0 };
	*ret = (struct lm_event_field){
		.offset = attribute(line, "offset:"),
		.size = attribute(line, "size:"),
		.is_signed = attribute(line, "signed:"),
		.is_swapped = layout->is_swapped,
		.place = lm_span_skip(&declaration, "__data_loc ")  ? LM_PLACED_DYNAMIC
			 : lm_span_skip(&declaration, "__rel_loc ") ? LM_PLACED_RELATIVE
								    : LM_PLACED_INLINE,
	};
	if (lm_span_ends(declaration, "]")) {
		length = (struct lm_span){ declaration.at, declaration.size - 1 };
		declaration = lm_span_split(&length, '[');
	}
	const char *name = lm_span_end(declaration);
	while (name > declaration.at && name[-1] != ' ' && name[-1] != '*')
		name--;
	ret->type = lm_span_trim(lm_span_between(declaration.at, name));
	ret->name = lm_span_between(name, lm_span_end(declaration));
	decide_shape(ret, length, layout->word_size);
	return ret->name.size;
}

bool lm_field_is_probe_place(const struct lm_event_field *field)
{
	return lm_span_starts(field->name, "__probe_");
}

bool lm_field_is_function(const struct lm_event_field *field)
{
	static const char *const names[] = { "ip",	 "parent_ip", "caller", "call_site",
					     "function", "func",      "fn" };
	for (size_t i = 0; field->shape == LM_SHAPE_NUMBER && i < LM_COUNT(names); i++)
		if (lm_span_is(field->name, names[i]))
			return lm_span_find(field->type, "*") || lm_span_find(field->type, "long");
	return false;
}

static void add_field(struct lm_event_format *format, const struct lm_event_field *field)
{
	if (lm_span_is(field->name, "common_type"))
		format->common_type = *field;
	else if (lm_span_is(field->name, "common_flags"))
		format->common_flags = *field;
	else if (lm_span_is(field->name, "common_pid"))
		format->common_pid = *field;
	else if (!lm_span_starts(field->name, "common_"))
		format->fields[format->field_count++] = *field;
	format->is_probe |= lm_field_is_probe_place(field);
}

static size_t count_lines(struct lm_span text)
{
	size_t count = 0;
	for (; text.at; count++)
		lm_span_split(&text, '\n');
	return count;
}

uint64_t lm_format_id(struct lm_span text)
{
	uint64_t id = UINT64_MAX;
	lm_span_split(&text, '\n');
	if (lm_span_skip(&text, "ID:"))
		lm_span_to_uint(lm_span_trim(lm_span_split(&text, '\n')), &id);
	return id;
}

int lm_format_parse(struct lm_span text, const struct lm_ring_layout *layout,
		    struct lm_arena *arena, struct lm_error *err, struct lm_event_format *ret)
{
	struct lm_event_format format = {
		.fields = lm_arena_alloc(arena, count_lines(text) * sizeof(*format.fields)),
	};
	if (!format.fields || !(text.at = lm_arena_copy(arena, text)))
		return lm_fail_memory(err);
	uint64_t id = lm_format_id(text);
	/* The print format comes last, and may hold line ends of its own. */
	while (text.size && !lm_span_skip(&text, "print fmt: ")) {
		struct lm_span line = lm_span_split(&text, '\n');
		struct lm_event_field field;
		if (lm_span_skip(&line, "name:"))
			format.name = lm_span_trim(line);
		else if (parse_field(line, layout, &field))
			add_field(&format, &field);
	}
	if (!format.name.size || id > INT32_MAX || !format.common_type.size ||
	    !format.common_pid.size)
		return lm_fail(err, LM_EINPUT, "it lacks the name, the ID or the common fields");
	/* A stack is as deep as its record is long, whatever size is declared. */
	struct lm_event_field *stack = lm_format_field(&format, lm_span_of("caller"));
	if (stack && stack->shape == LM_SHAPE_ARRAY && lm_span_is(format.name, "kernel_stack"))
		stack->size = 0;
	format.id = (uint32_t)id;
	format.print_fmt = lm_span_trim(text);
	*ret = format;
	return 0;
}

bool lm_format_parse_page(struct lm_span text, struct lm_ring_layout *layout)
{
	struct lm_event_field field, time = { 0 }, commit = { 0 }, data = { 0 };
	while (text.size) {
		if (!parse_field(lm_span_split(&text, '\n'), layout, &field))
			continue;
		if (lm_span_is(field.name, "timestamp"))
			time = field;
		else if (lm_span_is(field.name, "commit"))
			commit = field;
		else if (lm_span_is(field.name, "data"))
			data = field;
	}
	if (time.size != 8 || (commit.size != 4 && commit.size != 8) || !data.size ||
	    time.offset + time.size > data.offset || commit.offset + commit.size > data.offset)
		return false;
	*layout =
		(struct lm_ring_layout){ time.offset, commit.offset,	       commit.size,
					 data.offset, data.offset + data.size, layout->is_swapped };
	return true;
}

struct lm_event_field *lm_format_field(const struct lm_event_format *format, struct lm_span name)
{
	for (size_t i = 0; i < format->field_count; i++)
		if (lm_span_equal(format->fields[i].name, name))
			return &format->fields[i];
	return NULL;
}

const struct lm_event_field *lm_format_marker(const struct lm_event_format *format)
{
	return lm_span_is(format->name, "print") ? lm_format_field(format, lm_span_of("buf"))
						 : NULL;
}

bool lm_format_is_printk(const struct lm_event_format *format)
{
	return (lm_span_is(format->name, "bprint") || lm_span_is(format->name, "bputs")) &&
	       format->field_count >= 2;
}

static struct lm_span slice(struct lm_span record, size_t offset, size_t size)
{
	if (offset > record.size || size > record.size - offset)
		return (struct lm_span){ 0 };
	return (struct lm_span){ record.at + offset, size };
}

struct lm_span lm_field_bytes(const struct lm_event_field *field, struct lm_span record)
{
	struct lm_span bytes = slice(record, field->offset,
				     field->size ? field->size : record.size - field->offset);
	if (bytes.at && field->place != LM_PLACED_INLINE) {
		uint32_t where = (uint32_t)lm_ring_number(bytes, field->is_swapped);
		size_t base = field->place == LM_PLACED_RELATIVE ? field->offset + field->size : 0;
		bytes = slice(record, base + (where & 0xffff), where >> 16);
	}
	if (bytes.at && field->shape == LM_SHAPE_TEXT)
		bytes.size = strnlen(bytes.at, bytes.size);
	return bytes;
}

uint64_t lm_field_number(const struct lm_event_field *field, struct lm_span record)
{
	return lm_narrow(
		lm_ring_number(slice(record, field->offset, field->size), field->is_swapped),
		field->size, field->is_signed);
}

size_t lm_field_element_count(const struct lm_event_field *field, struct lm_span record)
{
	return field->element_size ? lm_field_bytes(field, record).size / field->element_size : 0;
}

uint64_t lm_field_element(const struct lm_event_field *field, struct lm_span record, uint64_t index)
{
	size_t size = field->element_size;
	if (index >= lm_field_element_count(field, record))
		return 0;
	return lm_narrow(lm_ring_number(slice(lm_field_bytes(field, record), index * size, size),
					field->is_swapped),
			 size, field->is_signed);
}
