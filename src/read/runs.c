#include "read/runs.h"

#include "base/path.h"
#include "read/align.h"
#include "read/container/container.h"
#include "read/found.h"

/* When a trace was recorded, and of whom. A zeroed struct is empty. */
struct outline {
	struct lm_sink sink;
	int64_t first, last;
	uint64_t events;
	LM_VEC(uint64_t) threads; /* the pid and tid of those with slices */
	struct lm_map seen;
};

/* Profilers call a device process 0, in each of their files. */
static bool note_thread(struct outline *outline, const struct lm_event *event)
{
	bool is_marker = event->kind == LM_EVENT_MARKER && event->kernel.marker.phase == 'B';
	int32_t pid = is_marker ? event->kernel.marker.pid : event->pid;
	if (!pid ||
	    !(is_marker || event->kind == LM_EVENT_BEGIN || event->kind == LM_EVENT_COMPLETE))
		return true;
	uint64_t thread = lm_pair((uint32_t)pid, (uint32_t)event->tid);
	return lm_map_get(&outline->seen, thread, 0) != LM_NONE ||
	       (lm_map_put(&outline->seen, thread, 0, 0) &&
		lm_vec_append(&outline->threads, thread));
}

static int consume(struct lm_sink *sink, const struct lm_event *events, size_t count,
		   struct lm_error *err)
{
	struct outline *outline = (struct outline *)sink;
	for (const struct lm_event *event = events; event < events + count; event++) {
		if (lm_event_says_who(event))
			continue;
		if (!outline->events++ || !outline->first)
			outline->first = event->ts;
		outline->last = LM_MAX(outline->last, event->ts + lm_event_length(event));
		if (!note_thread(outline, event))
			return lm_fail_memory(err);
	}
	return 0;
}

static void clear(struct outline *outline)
{
	lm_map_deinit(&outline->seen);
	lm_vec_deinit(&outline->threads);
	*outline = (struct outline){ 0 };
}

static bool read_outline(struct lm_source *source, struct outline *outline)
{
	struct lm_error err;
	outline->sink.consume = consume;
	if (!lm_source_read(source, &outline->sink, &err) && outline->events)
		return true;
	clear(outline);
	return false;
}

static bool are_separate(const struct outline *a, const struct outline *b)
{
	if (a->last <= b->first || b->last <= a->first ||
	    (a->first < LM_OWN_CLOCK && b->first < LM_OWN_CLOCK) ||
	    (a->first == b->first && a->last == b->last && a->events == b->events))
		return true;
	size_t shared = 0;
	lm_vec_for_each(const uint64_t, thread, &a->threads)
		shared += lm_map_get(&b->seen, *thread, 0) != LM_NONE;
	return 2 * shared > LM_MAX(a->threads.count, b->threads.count);
}

/* False if it has no events, or cannot be read. */
static bool draw(const struct lm_source *archive, const struct lm_found_trace *trace,
		 struct outline *ret)
{
	struct lm_read_options options = { archive->options.threads, archive->options.max_size };
	struct lm_source *source = NULL;
	struct lm_error err;
	bool has_events = !lm_source_create(archive->name, &options, &err, &source) &&
			  !lm_found_open(source, trace, &err) && read_outline(source, ret);
	lm_source_destroy(source);
	return has_events;
}

/* The first two traces of one format that have events decide. */
static bool holds_runs(const struct lm_source *source, const struct lm_found *found)
{
	const struct lm_found_trace *traces = found->traces.items;
	size_t counts[LM_CONTENTS] = { 0 };
	for (size_t i = 0; i < found->traces.count; i++)
		counts[traces[i].content]++;
	struct outline outlines[2] = { 0 };
	size_t have = 0, first = 0;
	for (size_t i = 0; have < 2 && i < found->traces.count; i++) {
		bool may_pair = have ? traces[i].content == traces[first].content &&
						traces[i].member != traces[first].member
				     : counts[traces[i].content] > 1;
		if (may_pair && draw(source, &traces[i], &outlines[have]) && !have++)
			first = i;
	}
	bool are_runs = have == 2 && are_separate(&outlines[0], &outlines[1]);
	clear(&outlines[0]);
	clear(&outlines[1]);
	return are_runs;
}

static bool add_runs(const struct lm_source *source, const struct lm_found *found,
		     struct lm_arena *arena, struct lm_paths *paths)
{
	struct lm_buf path = { 0 };
	lm_str before = LM_STR_NULL;
	bool has_memory = true;
	lm_vec_for_each(const struct lm_found_trace, trace, &found->traces) {
		if (trace->member == before)
			continue;
		before = trace->member;
		path.size = 0;
		lm_buf_printf(&path, "%s/%.*s", source->name,
			      LM_SPAN_ARG(lm_str_span(source->strings, before)));
		const char *copy = path.failed ? NULL : lm_arena_copy(arena, lm_buf_span(&path));
		has_memory = has_memory && copy && lm_vec_append(&paths->list, copy);
	}
	lm_buf_deinit(&path);
	return has_memory;
}

/* Whatever is wrong with the file is told when it is opened as one trace. */
bool lm_runs_list(const char *path, const struct lm_read_options *options, struct lm_arena *arena,
		  struct lm_paths *paths)
{
	struct lm_source *source = NULL;
	struct lm_input *input = NULL;
	struct lm_found found = { 0 };
	struct lm_error err;
	bool are_runs = false;
	if (strcmp(path, "-") != 0 && lm_path_is_file(path) &&
	    !lm_input_open(path, 0, NULL, &err, &input) &&
	    lm_detect_content(lm_input_bytes(input)) <= LM_CONTENT_LAST_CONTAINER &&
	    lm_holds_archive(lm_input_bytes(input)) &&
	    !lm_source_create(path, options, &err, &source))
		are_runs = !lm_find_traces(source, options, input, NULL, &err, &found) &&
			   holds_runs(source, &found);
	else
		lm_input_destroy(input);
	bool has_memory = are_runs ? add_runs(source, &found, arena, paths)
				   : lm_vec_append(&paths->list, path);
	lm_vec_deinit(&found.traces);
	lm_source_destroy(source);
	return has_memory;
}
