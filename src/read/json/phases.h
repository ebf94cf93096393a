/* phases.h - what a JSON event means, by its phase ("ph").
 *
 * Records are interpreted one by one and on any thread. A pid or tid that is no ordinary number is
 * therefore emitted as minus the number of its text in the string pool, and left for task_names.h.
 * So is tid 0, which may be a thread of its own.
 */
#ifndef LM_JSON_PHASES_H
#define LM_JSON_PHASES_H

#include "read/emit.h"
#include "read/json/record.h"
#include "read/source.h"

/* A clock_sync record is an LM_EVENT_THREAD with this `thread.rank`, and its id as the name. */
#define LM_JSON_SYNC UINT8_MAX

/* What a run of records held. It goes to the stats only once the run is known to be genuine. */
struct lm_json_tally {
	int64_t untimed, incomplete, bad_times, other_phases;
	int64_t first, last; /* of the times after 0; both 0 without any */
	bool has_events, has_early_times, has_negative_times; /* early is 0 or less */
	bool has_complete, has_begins, has_unsettled_ids, has_syncs, has_profiles;
};

/* One thread's state for interpreting records. */
struct lm_json_decoder {
	struct lm_emitter *emitter;
	struct lm_json_tally *tally;
	const char *start;     /* of the reader's bytes */
	lm_args_ref first_ref; /* the reader's */
	lm_str no_name, zero, counter_type, legacy_async_type;
	struct lm_buf scratch, label;
	struct lm_interner interner;
};

void lm_json_decoder_init(struct lm_json_decoder *decoder, struct lm_strings *strings,
			  const char *start, lm_args_ref first_ref);
void lm_json_decoder_deinit(struct lm_json_decoder *decoder);

void lm_json_decode(struct lm_json_decoder *decoder, const struct lm_json_record *record);

/* A member of "samples". */
void lm_json_decode_sample(struct lm_json_decoder *decoder, const struct lm_json_record *record,
			   uint32_t callsite, uint16_t cpu);

#endif
