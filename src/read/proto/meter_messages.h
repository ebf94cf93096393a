/* meter_messages.h - what the files that read polled values share. */
#ifndef LM_METER_MESSAGES_H
#define LM_METER_MESSAGES_H

#include "read/kernel_labels.h"
#include "read/notes.h"
#include "read/proto/reader.h"

/* A sample of a counter of the whole machine. The caller may add to it. */
struct lm_event *lm_pass_emit_value(struct lm_proto_pass *pass, const char *type, lm_str name,
				    double value);

/* Each takes the message of the pass's token. */
void lm_proto_emit_system(struct lm_proto_pass *pass, struct lm_span message);
void lm_proto_emit_rail(struct lm_proto_pass *pass, struct lm_span message);
void lm_proto_emit_gpu_counters(struct lm_proto_pass *pass, struct lm_span message);
void lm_proto_emit_gpu_memory(struct lm_proto_pass *pass, struct lm_span message);

#endif
