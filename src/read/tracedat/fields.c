#include "read/tracedat/fields.h"

#include "read/tracedat/transcript.h"
#include "wire/proto_writer.h"

static bool is_number_size(size_t size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

static bool names_a_function(const struct tep_format_field *format)
{
	static const char *const names[] = { "ip",	 "parent_ip", "caller", "call_site",
					     "function", "func",      "fn" };
	for (size_t i = 0; i < LM_COUNT(names); i++)
		if (strcmp(format->name, names[i]) == 0)
			return format->flags & (TEP_FIELD_IS_POINTER | TEP_FIELD_IS_LONG);
	return false;
}

static uint32_t type_of(const struct tep_format_field *format)
{
	if (format->flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC) ||
	    !is_number_size((size_t)format->size))
		return LM_DAT_LAYOUT_TEXT;
	if (names_a_function(format))
		return LM_DAT_LAYOUT_SYMBOL;
	if (!strcmp(format->event->name, "sched_switch") && !strcmp(format->name, "prev_state"))
		return LM_DAT_LAYOUT_STATE;
	return format->flags & TEP_FIELD_IS_SIGNED ? LM_DAT_LAYOUT_SIGNED : LM_DAT_LAYOUT_UNSIGNED;
}

static bool add_field(struct lm_buf *out, struct lm_dat_layout *layout, struct lm_dat_field field)
{
	lm_pb_put_text(out, field.type, field.format ? field.format->name : "buf");
	return lm_vec_append(&layout->fields, field);
}

bool lm_dat_put_layout(struct lm_buf *out, struct tep_event *event, struct lm_dat_layout *layout)
{
	/* These hold the address of a format and its packed values, which only printing undoes. */
	bool is_printk = !strcmp(event->name, "bprint") || !strcmp(event->name, "bputs");
	*layout = (struct lm_dat_layout){ .event = event };
	lm_pb_put_text(out, LM_DAT_LAYOUT_NAME, event->name);
	for (const struct tep_format_field *format = event->format.fields; format;
	     format = format->next)
		if ((!is_printk || names_a_function(format)) &&
		    !add_field(out, layout, (struct lm_dat_field){ format, type_of(format) }))
			return false;
	return !is_printk ||
	       add_field(out, layout, (struct lm_dat_field){ NULL, LM_DAT_LAYOUT_TEXT });
}

static struct lm_span print(struct lm_dat_printer *printer, struct tep_handle *tep,
			    struct tep_record *record)
{
	trace_seq_reset(&printer->line);
	tep_print_event(tep, &printer->line, record, "%s", TEP_PRINT_INFO);
	return (struct lm_span){ printer->line.buffer, printer->line.len };
}

/* The line is "function: message". */
static struct lm_span printk_message(struct lm_dat_printer *printer, struct tep_handle *tep,
				     struct tep_record *record)
{
	struct lm_span line = print(printer, tep, record);
	const char *colon = lm_span_find(line, ": ");
	return lm_span_trim(colon ? lm_span_between(colon + 1, lm_span_end(line)) : line);
}

/* The bits differ between kernels, but each file says how its kernel prints them. */
static const char *state_letters(struct lm_dat_printer *printer, struct tep_handle *tep,
				 struct tep_record *record, uint64_t state)
{
	uint32_t position = lm_map_get(&printer->state_positions, state, 0);
	if (position != LM_NONE)
		return printer->states.items[position];

	struct lm_span line = print(printer, tep, record);
	const char *key = lm_span_find(line, " prev_state=");
	if (!key)
		return NULL;
	line = lm_span_between(key + strlen(" prev_state="), lm_span_end(line));
	const char *letters = lm_arena_copy(&printer->letters, lm_span_split(&line, ' '));
	if (letters && lm_vec_append(&printer->states, letters))
		lm_map_put(&printer->state_positions, state, 0,
			   (uint32_t)printer->states.count - 1);
	return letters;
}

static int64_t read_number(const struct tep_format_field *format, const char *at, size_t size)
{
	uint64_t value = tep_read_number(format->event->tep, at, (int)size);
	unsigned spare = 64 - 8 * (unsigned)size;
	return format->flags & TEP_FIELD_IS_SIGNED ? (int64_t)(value << spare) >> spare
						   : (int64_t)value;
}

static struct lm_span part_of(const struct tep_record *record, size_t offset, size_t size)
{
	size_t whole = (size_t)record->size;
	if (offset > whole || size > whole - offset)
		return (struct lm_span){ 0 };
	return (struct lm_span){ (const char *)record->data + offset, size };
}

/* A dynamic field holds the place and the size of its bytes. One of size 0 runs to the end. */
static struct lm_span bytes_of(const struct tep_format_field *format,
			       const struct tep_record *record)
{
	size_t offset = (size_t)format->offset, size = (size_t)format->size;
	struct lm_span bytes = part_of(record, offset, size ? size : (size_t)record->size - offset);
	if (!bytes.at || !(format->flags & TEP_FIELD_IS_DYNAMIC) || size != 4)
		return bytes;
	uint64_t place = tep_read_number(format->event->tep, bytes.at, 4);
	size_t base = format->flags & TEP_FIELD_IS_RELATIVE ? offset + size : 0;
	return part_of(record, base + (place & 0xffff), place >> 16);
}

/* Characters are text; any other array is a list such as "{1,2,3}". */
static void put_array(struct lm_buf *out, uint32_t number, const struct tep_format_field *format,
		      struct lm_span bytes)
{
	if (strstr(format->type, "char") && !strstr(format->type, "unsigned")) {
		bytes.size = strnlen(bytes.at, bytes.size);
		lm_pb_put_bytes(out, number, bytes);
		return;
	}
	size_t step = is_number_size(format->elementsize) ? format->elementsize : 1;
	size_t list = lm_pb_begin(out, number);
	lm_buf_putc(out, '{');
	for (size_t at = 0; at + step <= bytes.size; at += step) {
		lm_buf_puts(out, at ? "," : "");
		int64_t value = read_number(format, bytes.at + at, step);
		if (format->flags & TEP_FIELD_IS_SIGNED)
			lm_buf_put_int(out, value);
		else
			lm_buf_put_uint(out, (uint64_t)value);
	}
	lm_buf_putc(out, '}');
	lm_pb_end(out, list);
}

void lm_dat_put_values(struct lm_buf *out, const struct lm_dat_layout *layout,
		       struct tep_record *record, struct lm_dat_printer *printer)
{
	struct tep_handle *tep = layout->event->tep;
	for (size_t i = 0; i < layout->fields.count; i++) {
		const struct lm_dat_field *field = &layout->fields.items[i];
		uint32_t number = LM_DAT_EVENT_VALUES + (uint32_t)i;
		if (!field->format) {
			lm_pb_put_bytes(out, number, printk_message(printer, tep, record));
			continue;
		}
		struct lm_span bytes = bytes_of(field->format, record);
		if (bytes.at && field->type == LM_DAT_LAYOUT_TEXT)
			put_array(out, number, field->format, bytes);
		if (!bytes.at || field->type == LM_DAT_LAYOUT_TEXT)
			continue;

		int64_t value = read_number(field->format, bytes.at, bytes.size);
		const char *text = NULL;
		if (field->type == LM_DAT_LAYOUT_SYMBOL)
			text = tep_find_function(tep, (uint64_t)value);
		else if (field->type == LM_DAT_LAYOUT_STATE)
			text = state_letters(printer, tep, record, (uint64_t)value);
		lm_pb_put_int(out, number, value);
		if (text)
			lm_pb_put_text(out, number, text);
	}
}
