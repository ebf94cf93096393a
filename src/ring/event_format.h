/* event_format.h - where the fields of a kernel event lie, as its `format` file says.
 *
 * No offset is assumed: vendors enlarge the common header, and a 32-bit kernel has smaller longs.
 * Every access is checked against the record. All memory is the arena's.
 */
#ifndef LM_EVENT_FORMAT_H
#define LM_EVENT_FORMAT_H

#include "base/arena.h"
#include "ring/ring_page.h"

enum lm_event_field_shape {
	LM_SHAPE_NUMBER,
	LM_SHAPE_CONSTANT, /* a number that is the address of one of the kernel's own strings */
	LM_SHAPE_TEXT,
	LM_SHAPE_ARRAY,
};

enum lm_event_field_place {
	LM_PLACED_INLINE,
	LM_PLACED_DYNAMIC,  /* __data_loc: it holds where its bytes are in the record */
	LM_PLACED_RELATIVE, /* __rel_loc: the same, counted from its own end */
};

struct lm_event_field {
	struct lm_span type, name;
	size_t offset, size; /* a size of 0 runs to the end of the record */
	size_t element_size; /* of an array */
	enum lm_event_field_shape shape;
	enum lm_event_field_place place;
	bool is_signed, is_swapped;
};

struct lm_event_format {
	struct lm_span name;
	uint32_t id;
	struct lm_event_field common_type, common_flags, common_pid;
	struct lm_event_field *fields; /* all but the common ones */
	size_t field_count;
	bool is_probe; /* its first fields only say where the probe is */
	struct lm_span print_fmt;
	const struct lm_print_piece *compiled; /* for ring/print_format.h */
};

/* Fails with LM_EINPUT if the text describes no event. *ret points into a copy of the text. Of the
 * layout, only the word size and the byte order count. */
int lm_format_parse(struct lm_span text, const struct lm_ring_layout *layout,
		    struct lm_arena *arena, struct lm_error *err, struct lm_event_format *ret);

/* The ID alone, which is much cheaper. Above INT32_MAX if the text has none. */
uint64_t lm_format_id(struct lm_span text);

/* From events/header_page. The byte order of *layout stays. */
bool lm_format_parse_page(struct lm_span text, struct lm_ring_layout *layout);

/* NULL if there is none. */
struct lm_event_field *lm_format_field(const struct lm_event_format *format, struct lm_span name);

/* The field that holds what a program wrote to trace_marker; NULL for any other event. */
const struct lm_event_field *lm_format_marker(const struct lm_event_format *format);

/* Whether it is what a driver's trace_printk() or trace_puts() writes. */
bool lm_format_is_printk(const struct lm_event_format *format);

/* Whether it is one of those that a probe has before its arguments. */
bool lm_field_is_probe_place(const struct lm_event_field *field);

/* Whether it holds the address of a kernel function. */
bool lm_field_is_function(const struct lm_event_field *field);

/* Absent if the record is too short to hold them. Text ends at its first NUL. */
struct lm_span lm_field_bytes(const struct lm_event_field *field, struct lm_span record);

/* A signed number comes extended to 64 bits. Both give 0 for what the record lacks. */
uint64_t lm_field_number(const struct lm_event_field *field, struct lm_span record);
uint64_t lm_field_element(const struct lm_event_field *field, struct lm_span record,
			  uint64_t index);

size_t lm_field_element_count(const struct lm_event_field *field, struct lm_span record);

/* Keeps the low `size` bytes of a number, and extends their sign if asked. */
uint64_t lm_narrow(uint64_t value, size_t size, bool is_signed);

/* The size of a C or kernel integer type, or 0 if the words alone do not tell. */
size_t lm_type_size(struct lm_span type, bool *is_signed);

#endif
