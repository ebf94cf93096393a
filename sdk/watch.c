#include "watch.h"

#include <fcntl.h>
#include <unistd.h>

void lm_watch_init(struct lm_watch *watch, int file, const char *rule)
{
	*watch = (struct lm_watch){ .file = fcntl(file, F_DUPFD_CLOEXEC, 0) };
	watch->identity = lm_file_identity(watch->file);
	struct lm_span name = lm_span_of(rule);
	if (lm_span_to_int(lm_span_split(&name, ' '), &watch->rule.limit) && name.size)
		memcpy(watch->rule.name, name.at, LM_MIN(name.size, sizeof(watch->rule.name) - 1));
}

static bool has_file(const struct lm_watch *watch)
{
	return watch->identity && lm_file_identity(watch->file) == watch->identity;
}

void lm_watch_deinit(struct lm_watch *watch)
{
	if (has_file(watch))
		close(watch->file);
}

bool lm_watch_tell(const struct lm_watch *watch, struct lm_trigger trigger)
{
	return has_file(watch) && write(watch->file, &trigger, sizeof(trigger)) > 0;
}

static void look_at(struct lm_watch *watch, struct lm_cursor *cursor, struct lm_timescale *scale,
		    const uint64_t *words)
{
	struct lm_record_arg args[LM_MOST_ARGS];
	char room[LM_METHOD_NAME_SIZE];
	struct lm_watched_section *section = &cursor->watched;
	enum lm_record_kind kind = lm_header_kind(words[0]);
	if (lm_record_begins(kind) &&
	    lm_watched_begins(section, &watch->rule,
			      lm_record_is_brief(kind) ? lm_brief_name(words[0], room)
						       : lm_record_load(words, args).name))
		section->start = lm_timescale_ns(scale, words[1]);
	if (!lm_record_ends(kind) || !lm_watched_ends(section))
		return;
	int64_t end = lm_timescale_ns(scale, words[1]);
	if (!watch->has_seen || end - section->start > watch->rule.limit)
		lm_watch_tell(watch, (struct lm_trigger){ section->start, end, cursor->ring->tid });
	watch->has_seen = true;
}

void lm_watch_ring(struct lm_watch *watch, struct lm_cursor *cursor, struct lm_timescale *scale)
{
	uint64_t words[LM_CHUNK_WORDS];
	bool has_gap = false;
	while (*watch->rule.name && cursor->at < cursor->end) {
		uint64_t next = (cursor->at / LM_CHUNK_WORDS + 1) * LM_CHUNK_WORDS;
		size_t count = (size_t)(LM_MIN(next, cursor->end) - cursor->at);
		if (!lm_ring_copy(cursor->ring, cursor->at, count, words)) {
			has_gap = true;
			cursor->watched.depth = 0;
		} else {
			for (size_t at = 0; at < count && words[at] != LM_RECORD_PADDING;
			     at += lm_header_words(words[at]))
				look_at(watch, cursor, scale, words + at);
		}
		cursor->at += count;
	}
	if (has_gap)
		lm_watch_tell(watch, (struct lm_trigger){ .kind = LM_TRIGGER_GAP });
}
