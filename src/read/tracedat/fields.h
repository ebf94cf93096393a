/* fields.h - the fields of a kernel event, decoded by the format that the file holds for it. */
#ifndef LM_TRACEDAT_FIELDS_H
#define LM_TRACEDAT_FIELDS_H

#include <event-parse.h>

#include "base/arena.h"
#include "base/map.h"
#include "base/vec.h"
#include "wire/buf.h"

struct lm_dat_field {
	const struct tep_format_field *format; /* NULL for the message of a trace_printk() */
	uint32_t type;			       /* one of LM_DAT_LAYOUT_* */
};

struct lm_dat_layout {
	struct tep_event *event;
	LM_VEC(struct lm_dat_field) fields;
};

/* Zeroed, then given a trace_seq_init(). */
struct lm_dat_printer {
	struct trace_seq line;
	struct lm_map state_positions; /* by prev_state's number */
	LM_VEC(const char *) states;
	struct lm_arena letters;
};

/* Fills *layout and writes its fields of LM_DAT_LAYOUT. False when out of memory. */
bool lm_dat_put_layout(struct lm_buf *out, struct tep_event *event, struct lm_dat_layout *layout);

/* Writes a record's LM_DAT_EVENT_VALUES. A field that lies outside the record is left out. */
void lm_dat_put_values(struct lm_buf *out, const struct lm_dat_layout *layout,
		       struct tep_record *record, struct lm_dat_printer *printer);

#endif
