/* clocks.h - converting a time on any of a trace's clocks to the trace's own.
 *
 * A snapshot reads several clocks at one moment, and so links each pair of them. A time follows
 * the shortest chain of links, taking at each the offset of the last snapshot that is not after
 * it. A zeroed struct has no clocks.
 */
#ifndef LM_PROTO_CLOCKS_H
#define LM_PROTO_CLOCKS_H

#include "base/map.h"
#include "base/vec.h"
#include "read/machine.h"
#include "wire/span.h"

struct lm_clock {
	int64_t unit, latest; /* nanoseconds; `latest` is what an incremental clock adds to */
	bool is_incremental;
	uint32_t first_link;
	uint32_t route, route_epoch; /* the link towards the trace's clock, and when it was found */
};

struct lm_clock_link {
	uint32_t to, next; /* `next` is another link from the same clock */
	LM_VEC(int64_t) times;
	LM_VEC(int64_t) offsets;
};

struct lm_clocks {
	LM_VEC(struct lm_clock) clocks;
	LM_VEC(struct lm_clock_link) links;
	struct lm_map clock_ids, link_ids;
	uint32_t primary_id; /* 0 for a trace that names none, and so is on BOOTTIME */
	uint32_t trace_clock, epoch;
	bool failed;
};

struct lm_clock_reading {
	uint32_t clock;
	int64_t ns;
};

void lm_clocks_deinit(struct lm_clocks *clocks);

/* The clock with this id as seen from a sequence; LM_NONE for id 0, which is trace time. */
uint32_t lm_clocks_get(struct lm_clocks *clocks, uint32_t sequence, uint64_t id);

/* Takes a ClockSnapshot message. */
void lm_clocks_read_snapshot(struct lm_clocks *clocks, uint32_t sequence, struct lm_span message);
void lm_clocks_link(struct lm_clocks *clocks, const struct lm_clock_reading *readings,
		    size_t count);

/* A timestamp as nanoseconds on its own clock. Moves an incremental clock on. */
int64_t lm_clocks_advance(struct lm_clocks *clocks, uint32_t id, uint64_t timestamp);

/* False, leaving *ns alone, if no snapshot so far connects the clock to the trace's. */
bool lm_clocks_convert(struct lm_clocks *clocks, uint32_t id, int64_t *ns);

bool lm_clocks_is_trace_clock(struct lm_clocks *clocks, uint32_t clock);

#endif
