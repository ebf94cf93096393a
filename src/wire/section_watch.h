/* section_watch.h - noticing a section that took too long, for a flight recording to save it.
 *
 * liblagmap watches its own rings and the recorder the kernel's markers, both by this rule. A
 * process tells the recorder by appending triggers to a file, each in one write.
 */
#ifndef LM_SECTION_WATCH_H
#define LM_SECTION_WATCH_H

#include "wire/span.h"

/* The file's path, and the rule. The control socket has both in a request. */
#define LM_TRIGGERS_VARIABLE "LAGMAP_TRIGGERS"
#define LM_WATCH_VARIABLE "LAGMAP_WATCH"

/* As text it is "LIMIT NAME". */
struct lm_watch_rule {
	int64_t limit;	/* in nanoseconds */
	char name[256]; /* empty for none; with a * at its end, a prefix */
};

/* Of one thread. A section within another of that name is no longer than it, so one at a time. */
struct lm_watched_section {
	int64_t start;
	uint32_t depth; /* 0 outside one */
};

/* Returns whether it begins a watched one, whose start is then the caller's to set. */
static inline bool lm_watched_begins(struct lm_watched_section *section,
				     const struct lm_watch_rule *rule, struct lm_span name)
{
	if (section->depth) {
		section->depth++;
		return false;
	}
	struct lm_span wanted = lm_span_of(rule->name);
	if (lm_span_ends(wanted, "*") && name.size >= --wanted.size)
		name.size = wanted.size;
	return (section->depth = lm_span_equal(name, wanted));
}

static inline bool lm_watched_ends(struct lm_watched_section *section)
{
	return section->depth && !--section->depth;
}

enum lm_trigger_kind {
	LM_TRIGGER_SECTION, /* one over the limit, or else the first of all */
	LM_TRIGGER_DUMP,
	LM_TRIGGER_GAP, /* events were overwritten before they were looked at */
};

struct lm_trigger {
	int64_t start, end; /* on CLOCK_BOOTTIME */
	int32_t tid;
	uint32_t kind;
};

#endif
