#include "record/triggers.h"

#include <inttypes.h>

#include "record/signals.h"
#include "wire/marker.h"

#define BEFORE LM_SECOND
#define AFTER (LM_SECOND / 4)

/* The value of a marker is its thread, and one of these. */
enum marker_role {
	BEGINS_WATCHED,
	BEGINS_OTHER,
	ENDS,
	FOLLOWS_GAP,
};

void lm_triggers_deinit(struct lm_triggers *triggers)
{
	lm_vec_deinit(&triggers->markers);
	lm_vec_deinit(&triggers->sections);
	lm_map_deinit(&triggers->section_ids);
}

static void note_marker(struct lm_triggers *triggers, uint64_t ts, uint32_t tid,
			enum marker_role role)
{
	int64_t time = (int64_t)ts + lm_tracing_boot_offset(triggers->kernel);
	triggers->failed |=
		!lm_vec_append(&triggers->markers, (struct lm_keyed){ time, lm_pair(tid, role) });
}

static void read_page(void *context, struct lm_ring_page page)
{
	struct lm_triggers *triggers = context;
	if (page.follows_gap)
		note_marker(triggers, page.ts, 0, FOLLOWS_GAP);
	for (struct lm_span record; lm_ring_page_next(&page, &record);) {
		const struct lm_event_format *format =
			lm_formats_of_record(&triggers->kernel->formats, record);
		const struct lm_event_field *text = format ? lm_format_marker(format) : NULL;
		struct lm_marker marker;
		if (!text || !lm_marker_parse(lm_field_bytes(text, record), &marker) ||
		    (marker.phase != 'B' && marker.phase != 'E'))
			continue;
		struct lm_watched_section alone = { 0 };
		note_marker(
			triggers, page.ts, (uint32_t)lm_field_number(&format->common_pid, record),
			marker.phase == 'E'					 ? ENDS
			: lm_watched_begins(&alone, triggers->rule, marker.name) ? BEGINS_WATCHED
										 : BEGINS_OTHER);
	}
}

void lm_triggers_watch(struct lm_triggers *triggers, struct lm_tracing *kernel)
{
	triggers->kernel = kernel;
	kernel->spool.watch = read_page;
	kernel->spool.watcher = triggers;
}

static void read_marker(struct lm_triggers *triggers, int64_t ts, uint32_t tid,
			enum marker_role role)
{
	if (role == FOLLOWS_GAP) {
		triggers->has_gap = true;
		lm_vec_for_each(struct lm_watched_section, section, &triggers->sections)
			section->depth = 0;
	}
	uint32_t id = lm_map_get(&triggers->section_ids, tid, 0);
	if (id == LM_NONE && role == BEGINS_WATCHED) {
		id = (uint32_t)triggers->sections.count;
		triggers->failed |= !lm_vec_push(&triggers->sections) ||
				    !lm_map_put(&triggers->section_ids, tid, 0, id);
	}
	if (id == LM_NONE || triggers->failed)
		return;
	struct lm_watched_section *section = &triggers->sections.items[id];
	if (role == ENDS && lm_watched_ends(section))
		lm_triggers_add(triggers, &(struct lm_trigger){ section->start, ts, (int32_t)tid });
	else if (role != ENDS && (section->depth || role == BEGINS_WATCHED) && !section->depth++)
		section->start = ts;
}

/* A thread may have moved between CPUs, which are drained one after another. */
void lm_triggers_read_markers(struct lm_triggers *triggers, int64_t until)
{
	struct lm_keyed *all = triggers->markers.items;
	triggers->failed |= !lm_sort_keyed(all, triggers->markers.count);
	size_t done = 0;
	for (; done < triggers->markers.count && all[done].key < until; done++)
		read_marker(triggers, all[done].key, (uint32_t)(all[done].value >> 32),
			    (enum marker_role)(uint32_t)all[done].value);
	triggers->markers.count -= done;
	if (done)
		memmove(all, all + done, triggers->markers.count * sizeof(*all));
}

void lm_triggers_add(struct lm_triggers *triggers, const struct lm_trigger *trigger)
{
	bool is_section = trigger->kind == LM_TRIGGER_SECTION;
	double length = (double)trigger->end - (double)trigger->start;
	triggers->has_seen |= is_section;
	triggers->has_gap |= trigger->kind == LM_TRIGGER_GAP;
	if (is_section ? length <= (double)triggers->rule->limit : trigger->kind != LM_TRIGGER_DUMP)
		return;
	triggers->late += is_section;
	if (trigger->end <= triggers->saved_until && trigger->start >= triggers->saved_since)
		return;
	if (triggers->saves == triggers->most_saves) {
		triggers->unsaved++;
		return;
	}
	int64_t since = is_section ? LM_MAX(trigger->start, BEFORE) - BEFORE : 0;
	triggers->since = triggers->due ? LM_MIN(triggers->since, since) : since;
	if (triggers->due)
		return;
	triggers->due = LM_MAX(LM_MIN(trigger->end, lm_now()), 0) + AFTER;
	if (is_section)
		triggers->logger->note("%s took %.1f ms on thread %d", triggers->rule->name,
				       length / LM_MILLISECOND, trigger->tid);
	else
		triggers->logger->note("thread %d called lagmap_dump()", trigger->tid);
}

bool lm_triggers_take(struct lm_triggers *triggers, int64_t now, int64_t *since)
{
	if (!triggers->due || now < triggers->due)
		return false;
	*since = triggers->saved_since = triggers->since;
	triggers->saved_until = lm_now();
	triggers->due = 0;
	triggers->saves++;
	return true;
}

void lm_triggers_sum_up(const struct lm_triggers *triggers)
{
	const struct lm_logger *logger = triggers->logger;
	const char *name = triggers->rule->name;
	if (*name && !triggers->has_seen)
		logger->warn(
			"--when: no section called '%s' ended; 'lagmap names' lists those of a "
			"trace",
			name);
	else if (*name)
		logger->note("sections called '%s' that took over %g ms: %" PRIu64, name,
			     (double)triggers->rule->limit / LM_MILLISECOND, triggers->late);
	if (triggers->has_gap)
		logger->warn(
			"--when: some events were overwritten before they were looked at, so a "
			"slow section may have been missed; raise -b or LAGMAP_RING_KB");
	if (triggers->unsaved)
		logger->warn("%" PRIu64 " more had no file saved, as --saves is %" PRId64,
			     triggers->unsaved, triggers->most_saves);
}
