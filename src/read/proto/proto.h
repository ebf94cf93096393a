/* proto.h - the reader of Perfetto's protobuf traces. */
#ifndef LM_READ_PROTO_H
#define LM_READ_PROTO_H

#include "read/source.h"

/* Whether the bytes begin with a packet's tag, which text does too: it is a line feed. */
bool lm_proto_detect(struct lm_span bytes);

lm_format_open_fn lm_proto_open;

#endif
