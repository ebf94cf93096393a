/* kernel.h - what kernel events mean, whichever format they arrive in.
 *
 * A rule declares a tracepoint: the fields it needs, how it is printed and what it means. A reader
 * finds the rule by name, learns once which of its fields goes to which slot, and then per event
 * fills the slots and applies the rule.
 */
#ifndef LM_KERNEL_H
#define LM_KERNEL_H

#include "base/memo.h"
#include "read/emit.h"
#include "read/source.h"

#define LM_KERNEL_SLOTS 8

/* The type of the counters that lm_kernel_counter makes. */
#define LM_KERNEL_COUNTER_TYPE "kernel_event_counter"

/* No tracepoint: the event by which a converted trace tells of what its original had lost. */
#define LM_LOSS_EVENT "lagmap_loss"

/* A number, a text, or both: a reader gives a symbol's address as a number and its name, if it
 * knows it, as text. prev_state may be either. Only `present` needs clearing between events. */
struct lm_kernel_fields {
	uint32_t present; /* one bit per slot */
	int64_t numbers[LM_KERNEL_SLOTS];
	struct lm_span texts[LM_KERNEL_SLOTS];
};

static inline void lm_kernel_set(struct lm_kernel_fields *fields, unsigned slot, int64_t number,
				 struct lm_span text)
{
	fields->present |= 1u << slot;
	fields->numbers[slot] = number;
	fields->texts[slot] = text;
}

/* One thread's state for applying rules. */
struct lm_kernel_decoder {
	struct lm_source *source;
	struct lm_emitter *emitter;
	struct lm_interner interner;
	unsigned version;	/* of the kernel: major * 1000 + minor, or 0 if unknown */
	struct lm_span machine; /* as uname gives it; absent if unknown */
	struct lm_buf scratch;
	struct lm_map labels; /* names made from a pattern, so that each is formatted once */
	struct lm_memo meanings;
};

/* The decoder must be zeroed. */
void lm_kernel_decoder_init(struct lm_kernel_decoder *decoder, struct lm_source *source,
			    struct lm_emitter *emitter);
void lm_kernel_decoder_deinit(struct lm_kernel_decoder *decoder);

/* Notes the system that a trace is from: "Linux host release machine". */
void lm_kernel_note_system(struct lm_source *source, struct lm_span uname);

/* Sets `version` and `machine` from what the source has noted. */
void lm_kernel_decoder_take_system(struct lm_kernel_decoder *decoder);

struct lm_kernel_rule {
	const char *event; /* others follow a '|'; a last '*' stands for any text */
	/* `event` is the one just emitted, of kind LM_EVENT_OTHER, with all but its payload set.
	 * The rule may emit more, after which the pointer is stale. */
	void (*apply)(struct lm_kernel_decoder *decoder, const struct lm_kernel_fields *fields,
		      struct lm_event *event);
	/* Other spellings follow a '|'. A '+' marks a field that a line of text must have. */
	const char *fields[LM_KERNEL_SLOTS];
	const char *print_fmt;	    /* see read/rules/print_fmt.h; may be NULL */
	const char *const *symbols; /* what text prints for a field's 0, 1, ...; ends with NULL */
	/* The same fields come again and again, and the rule looks at nothing else and emits no
	 * more: its result may be remembered. */
	bool repeats;
};

/* NULL for an event that is only listed. */
const struct lm_kernel_rule *lm_kernel_rule_find(struct lm_span event);

/* The slot of a field, by its name in the kernel or in text, or -1 if the rule has no use for it.
 */
int lm_kernel_rule_slot(const struct lm_kernel_rule *rule, struct lm_span field);

/* The slots marked with '+', as bits. */
uint32_t lm_kernel_rule_required(const struct lm_kernel_rule *rule);

/* The part of a kernel event that follows from its fields. */
#define LM_PAYLOAD_OFFSET offsetof(struct lm_kernel_event, sched_switch)
struct lm_kernel_meaning {
	char payload[sizeof(struct lm_kernel_event) - LM_PAYLOAD_OFFSET];
	lm_str name;
	uint8_t kind;
};
_Static_assert(sizeof(struct lm_kernel_meaning) <= LM_MEMO_VALUE_SIZE, "a memo can hold it");

/* Takes one that is remembered in the decoder's `meanings`. */
static inline void lm_kernel_give_meaning(const struct lm_kernel_meaning *meaning,
					  struct lm_event *event)
{
	memcpy((char *)&event->kernel + LM_PAYLOAD_OFFSET, meaning->payload,
	       sizeof(meaning->payload));
	event->name = meaning->name;
	event->kind = meaning->kind;
}

/* For a marker, or an event whose rule `repeats`. */
void lm_kernel_remember(struct lm_kernel_decoder *decoder, const struct lm_memo_key *key,
			const struct lm_event *event);

/* Gives `event` the meaning of a trace_marker write. */
void lm_kernel_marker(struct lm_kernel_decoder *decoder, struct lm_span text,
		      struct lm_event *event);

/* The state that a switch leaves a thread in: from its letters if given, else from its bits. */
lm_str lm_kernel_task_state(struct lm_kernel_decoder *decoder, int64_t bits,
			    struct lm_span letters);

#define LM_MINOR_BITS 20

/* A device's number as the kernel has it. Protobuf has it as stat() does, with the major between
 * the minor's low byte and its rest. Of the two readings, the true one has the larger major. */
static inline uint32_t lm_kernel_device(uint64_t number)
{
	uint32_t given = (uint32_t)number, major = given >> 8 & 0xfff, top = given >> LM_MINOR_BITS;
	return major > top ? major << LM_MINOR_BITS | top << 8 | (given & 0xff) : given;
}

/* A kernel string, which ends at its first NUL. */
static inline lm_str lm_kernel_intern(struct lm_kernel_decoder *decoder, struct lm_span text)
{
	if (text.size && !text.at[text.size - 1])
		text.size = strlen(text.at);
	return lm_interner_get(&decoder->interner, text);
}

/* The name of the counter that an integer field is kept as, or LM_STR_NULL. It is one if the user
 * asked for it, or if it is called `state` and is the only field of an event without a rule. */
lm_str lm_kernel_counter_name(struct lm_source *source, struct lm_span event, struct lm_span field,
			      bool is_only_field);

/* Emits a copy of a kernel event, to be given a second meaning. */
struct lm_event *lm_kernel_follow(struct lm_kernel_decoder *decoder, const struct lm_event *origin);

/* Whether a source that has been read had the field that one of its options' counters names. */
bool lm_kernel_counter_was_met(const struct lm_source *source, const char *request);

/* Emits a sample of such a counter; `origin` is a copy of the kernel event that carried it. */
void lm_kernel_counter(struct lm_kernel_decoder *decoder, const struct lm_event *origin,
		       lm_str name, double value);

/* For a backlog read from a format whose recorders often lack sched_waking: if there is none,
 * lets sched_wakeup stand in for it. */
void lm_kernel_adopt_wakeups(struct lm_backlog *backlogs, size_t count);

#endif
