#include "record/kernel/tracing.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "record/kernel/filters.h"
#include "record/kernel/probes.h"

#define FEWEST_SAVED_NAMES 4096
#define PRINTK_HERE "options/trace_printk_dest"

/* What a recording needs, whatever the last user left. Most only shape the
 * lines of `trace`. */
static const struct {
	const char *name, *value;
} options[] = {
	{ "options/record-tgid", "1" },
	{ "options/print-tgid", "1" },
	{ "options/record-cmd", "1" },
	{ "options/markers", "1" },
	{ "options/stacktrace", "0" },
	{ "options/userstacktrace", "0" },
	{ "options/context-info", "1" },
	{ "options/irq-info", "1" },
	{ "options/latency-format", "0" },
	{ "options/sym-offset", "0" },
	{ "options/sym-addr", "0" },
	{ "options/printk-msg-only", "0" },
	{ "options/raw", "0" },
	{ "options/hex", "0" },
	{ "options/bin", "0" },
	{ "options/fields", "0" },
	{ "options/hash-ptr", "1" }, /* without it, Linux 6.1 prints every string empty */
};

static bool reads(const char *folder, const char *name, const char *value)
{
	char now[LM_SETTING_SIZE];
	return strcmp(lm_setting_get(folder, name, now), value) == 0;
}

/* The next enabled event after `event`, or from the start. A kernel sums each group up, which
 * saves reading thousands of files; in a copy of the files nothing keeps those sums true. */
static const struct lm_tracepoint *next_enabled(const char *folder,
						const struct lm_tracepoints *all,
						const struct lm_tracepoint *event)
{
	bool has_sums = lm_tracefs_is_live(folder);
	char name[PATH_MAX];
	const char *group = NULL;
	bool is_off = false;
	for (size_t i = event ? (size_t)(event - all->list.items) + 1 : 0; i < all->list.count;
	     i++) {
		event = &all->list.items[i];
		if (has_sums && event->group != group) {
			snprintf(name, sizeof(name), "events/%s/enable", group = event->group);
			is_off = reads(folder, name, "0");
		}
		if (!is_off && reads(folder, lm_tracepoint_file(event, "enable", name), "1"))
			return event;
	}
	return NULL;
}

int lm_tracing_check_free(const char *tracefs, const struct lm_tracepoints *events,
			  struct lm_error *err)
{
	char tracer[LM_SETTING_SIZE], listed[LM_SETTING_SIZE];
	lm_tracefs_line(tracefs, "current_tracer", tracer);
	bool has_tracer = *tracer && strcmp(tracer, "nop") != 0;
	const struct lm_tracepoint *event = next_enabled(tracefs, events, NULL);
	const char *busy = has_tracer ? tracer
			   : event    ? event->path
				      : lm_tracefs_line(tracefs, "set_event", listed);
	if (!*busy && reads(tracefs, "events/enable", "1"))
		busy = "*";
	if (!*busy)
		return 0;
	return lm_fail(err, LM_EUSAGE,
		       "%s is busy: the %s %s is enabled; stop that recording, or add --instance "
		       "to record beside it, or --force to take over and discard its events",
		       tracefs, has_tracer ? "tracer" : "event", busy);
}

static int make_instance(struct lm_tracing *tracing, struct lm_error *err)
{
	char name[64];
	snprintf(name, sizeof(name), "instances/lagmap-%d", (int)getpid());
	const char *folder = lm_arena_printf(&tracing->formats.arena, "%s/%s", tracing->top, name);
	if (!folder)
		return lm_fail_memory(err);
	if (!lm_tracefs_has(tracing->top, "instances"))
		return lm_fail(err, LM_EUSAGE, "%s has no instances", tracing->top);
	int rc = lm_changes_make_folder(&tracing->changes, tracing->top, name, err);
	if (rc)
		return rc;
	if (!lm_tracefs_has(folder, "tracing_on"))
		return lm_fail(err, LM_EUSAGE, "%s was made, but no kernel filled it", folder);
	tracing->folder = folder;
	return 0;
}

static int choose_buffer(struct lm_tracing *tracing, struct lm_error *err)
{
	bool is_demanded = tracing->request->wants_instance;
	if (!is_demanded && !lm_tracefs_has(tracing->top, LM_COPY_MARKERS))
		return 0;
	int rc = make_instance(tracing, err);
	if (rc == LM_EUSAGE && !is_demanded) {
		tracing->logger->note("using the top-level buffer: %s", err->message);
		return 0;
	}
	if (rc) {
		lm_error_prefix(err, "--instance cannot be used here: ");
		return rc;
	}
	if (!lm_tracefs_has(tracing->folder, LM_COPY_MARKERS))
		tracing->logger->note("other programs' markers reach this instance only with "
				      "LAGMAP_MARKER=%s/trace_marker",
				      tracing->folder);
	return 0;
}

static int choose_probe(struct lm_tracing *tracing, const char *definition, struct lm_error *err)
{
	struct lm_span name;
	int rc = lm_probe_name(definition, err, &name);
	if (rc)
		return rc;
	const char *path =
		lm_arena_printf(&tracing->events.arena, LM_PROBE_GROUP "/%.*s", LM_SPAN_ARG(name));
	if (!path)
		return lm_fail_memory(err);
	if (lm_tracepoints_find(&tracing->events, lm_span_of(path)))
		return lm_tracepoints_choose(&tracing->events, path, tracing->logger, err);
	tracing->logger->warn("the probe was added, but %s/events/%s did not appear, so it is not "
			      "recorded",
			      tracing->top, path);
	return 0;
}

static int choose_counter(struct lm_tracing *tracing, const char *request, struct lm_error *err)
{
	struct lm_arena *arena = &tracing->events.arena;
	struct lm_counted_field counter = { .field = lm_span_of(request) };
	const char *path = lm_arena_copy(arena, lm_span_split(&counter.field, ':'));
	int rc = path ? lm_tracepoints_choose(&tracing->events, path, tracing->logger, err)
		      : lm_fail_memory(err);
	if (rc)
		return rc;
	if (!(counter.event = lm_tracepoints_find(&tracing->events, lm_span_of(path))))
		return lm_fail(err, LM_EUSAGE,
			       "--counter %s: name one event, as 'lagmap events' lists it",
			       request);
	lm_vec_for_each(const struct lm_counted_field, earlier, &tracing->counters)
		if (earlier->event == counter.event && lm_span_equal(earlier->field, counter.field))
			return 0;
	counter.name = lm_arena_printf(arena, "%s.%s", counter.event->name, counter.field.at);
	return counter.name && lm_vec_append(&tracing->counters, counter) ? 0 : lm_fail_memory(err);
}

static int choose_events(struct lm_tracing *tracing, struct lm_error *err)
{
	const struct lm_tracing_request *request = tracing->request;
	struct lm_tracepoints *events = &tracing->events;
	int rc = 0;
	for (size_t i = 0; !rc && i < request->probes.count; i++)
		rc = lm_probe_add(&tracing->changes, tracing->top, request->probes.items[i], err);
	if (!rc)
		rc = lm_tracepoints_init(events, tracing->top, err);
	if (!rc && !request->events.count)
		rc = lm_tracepoints_choose(events, LM_DEFAULT_EVENTS, tracing->logger, err);
	for (size_t i = 0; !rc && i < request->events.count; i++)
		rc = lm_tracepoints_choose(events, request->events.items[i], tracing->logger, err);
	for (size_t i = 0; !rc && i < request->probes.count; i++)
		rc = choose_probe(tracing, request->probes.items[i], err);
	for (size_t i = 0; !rc && i < request->counters.count; i++)
		rc = choose_counter(tracing, request->counters.items[i], err);
	return rc;
}

static int check_counter(const struct lm_counted_field *counter,
			 const struct lm_event_format *format, struct lm_error *err)
{
	const struct lm_event_field *field = lm_format_field(format, counter->field);
	if (field && field->shape == LM_SHAPE_NUMBER)
		return 0;
	struct lm_buf known = { 0 };
	for (size_t i = 0; i < format->field_count; i++)
		if (format->fields[i].shape == LM_SHAPE_NUMBER)
			lm_buf_printf(&known, "%s%.*s", known.size ? ", " : "; it has ",
				      LM_SPAN_ARG(format->fields[i].name));
	int rc = lm_fail(err, LM_EUSAGE, "--counter %s:%s: the event has no such integer field%s",
			 counter->event->path, counter->field.at, lm_buf_text(&known));
	lm_buf_deinit(&known);
	return rc;
}

/* Pages are the faster and finer way, but `trace` needs no format and is always there. */
static int fall_back(struct lm_tracing *tracing, int rc, const struct lm_error *why)
{
	if (rc == LM_ENOMEM)
		return rc;
	if (rc && !tracing->request->is_text)
		tracing->logger->note("reading the kernel's text, as its pages cannot be read: %s",
				      why->message);
	return 0;
}

static int read_format(struct lm_tracing *tracing, const char *event, struct lm_error *err)
{
	char name[PATH_MAX];
	snprintf(name, sizeof(name), "events/%s/format", event);
	struct lm_buf text = { 0 };
	int rc = lm_tracefs_read(tracing->top, name, err, &text);
	if (!rc && (rc = lm_formats_add(&tracing->formats, lm_buf_span(&text),
					&tracing->spool.layout, err)))
		lm_error_prefix(err, "%s/%s: ", tracing->top, name);
	lm_buf_deinit(&text);
	return rc;
}

static int learn_format(struct lm_tracing *tracing, const char *event, struct lm_error *err)
{
	struct lm_spool *spool = &tracing->spool;
	int rc = read_format(tracing, event, err);
	if (rc && spool->is_text)
		return rc == LM_ENOMEM ? rc : 0;
	if (rc) {
		lm_spool_close_pipes(spool);
		spool->is_text = true;
		return fall_back(tracing, rc, err);
	}
	lm_vec_for_each(const struct lm_counted_field, counter, &tracing->counters)
		if (!rc && strcmp(counter->event->path, event) == 0)
			rc = check_counter(counter, lm_vec_last(&tracing->formats.list), err);
	return rc;
}

static int prepare_reading(struct lm_tracing *tracing, const struct lm_scratch *scratch,
			   struct lm_error *err)
{
	FILE *file;
	int rc = lm_scratch_open(scratch, err, &file);
	if (!rc)
		rc = lm_spool_init(&tracing->spool, tracing->folder, file,
				   (size_t)tracing->request->buffer_kb << 10, err);
	if (!rc && !tracing->request->is_text)
		rc = fall_back(tracing, lm_spool_open_pipes(&tracing->spool, err), err);
	if (!rc)
		rc = learn_format(tracing, "ftrace/print", err);
	/* A driver's trace_printk() writes these, unasked. */
	if (!rc && lm_tracefs_has(tracing->top, "events/ftrace/bprint"))
		rc = learn_format(tracing, "ftrace/bprint", err);
	if (!rc && lm_tracefs_has(tracing->top, "events/ftrace/bputs"))
		rc = learn_format(tracing, "ftrace/bputs", err);
	lm_vec_for_each(const struct lm_tracepoint, event, &tracing->events.list)
		if (!rc && event->is_chosen)
			rc = learn_format(tracing, event->path, err);
	return rc;
}

static int take_over(struct lm_tracing *tracing, struct lm_error *err)
{
	char name[PATH_MAX];
	int rc = lm_changes_set_if_present(&tracing->changes, tracing->top, "current_tracer", "nop",
					   err);
	for (const struct lm_tracepoint *event = NULL;
	     !rc && (event = next_enabled(tracing->top, &tracing->events, event));)
		rc = lm_changes_set(&tracing->changes, tracing->top,
				    lm_tracepoint_file(event, "enable", name), "0", err);
	return rc;
}

/* Where CPUs' buffers differ in size, the common file cannot give the sizes back. */
static int size_buffers(struct lm_tracing *tracing, struct lm_error *err)
{
	char size[32], name[64], old[LM_SETTING_SIZE];
	snprintf(size, sizeof(size), "%" PRId64, tracing->request->buffer_kb);
	int rc = 0;
	bool differ = reads(tracing->folder, "buffer_size_kb", "X");
	lm_vec_for_each(const struct lm_spooled_cpu, cpu, &tracing->spool.cpus) {
		snprintf(name, sizeof(name), "per_cpu/cpu%u/buffer_size_kb", cpu->number);
		if (!rc && differ &&
		    strtol(lm_setting_get(tracing->folder, name, old), NULL, 10) > 0)
			rc = lm_changes_set(&tracing->changes, tracing->folder, name, size, err);
	}
	if (!rc)
		rc = lm_changes_set_if_present(&tracing->changes, tracing->folder, "buffer_size_kb",
					       size, err);
	if (rc == LM_EUSAGE && errno == ENOMEM)
		return lm_fail(err, LM_EUSAGE,
			       "the kernel has no room for a buffer of %s KB on each CPU; give a "
			       "smaller -b",
			       size);
	return rc;
}

static int set_clock(struct lm_tracing *tracing, struct lm_error *err)
{
	char offered[LM_SETTING_SIZE];
	lm_tracefs_line(tracing->folder, "trace_clock", offered);
	/* Only `boot`, of Linux 4.10, goes on through a suspend, as programs' rings do. */
	const char *best = strstr(offered, "boot") ? "boot" : "global";
	const char *clock = tracing->clock =
		tracing->request->clock ? tracing->request->clock : best;
	int rc = lm_changes_set_if_present(&tracing->changes, tracing->folder, "trace_clock", clock,
					   err);
	if (rc == LM_EUSAGE && errno == EINVAL)
		return lm_fail(err, LM_EUSAGE, "this kernel has no clock '%s', only: %s", clock,
			       offered);
	return rc;
}

/* The kernel copies a marker to one buffer after another, the top level last, and gives up at the
 * first that refuses it. So an instance must not be stopped or full while it takes copies. */
static bool is_in_markers_way(const struct lm_tracing *tracing)
{
	return tracing->folder != tracing->top && lm_tracefs_has(tracing->folder, LM_COPY_MARKERS);
}

static int set_options(struct lm_tracing *tracing, struct lm_error *err)
{
	struct lm_changes *changes = &tracing->changes;
	char saved[LM_SETTING_SIZE];
	tracing->overwrites = tracing->request->is_flight || is_in_markers_way(tracing);
	int rc = lm_changes_set_if_present(changes, tracing->folder, "options/overwrite",
					   tracing->overwrites ? "1" : "0", err);
	for (size_t i = 0; !rc && i < LM_COUNT(options); i++)
		rc = lm_changes_set_if_present(changes, tracing->folder, options[i].name,
					       options[i].value, err);
	lm_setting_get(tracing->top, "saved_cmdlines_size", saved);
	if (rc || !*saved || strtol(saved, NULL, 10) >= FEWEST_SAVED_NAMES)
		return rc;
	snprintf(saved, sizeof(saved), "%d", 2 * FEWEST_SAVED_NAMES);
	return lm_changes_share(changes, tracing->top, "saved_cmdlines_size", saved, err);
}

static int enable_events(struct lm_tracing *tracing, struct lm_error *err)
{
	char name[PATH_MAX];
	int rc = 0;
	lm_vec_for_each(const struct lm_tracepoint, event, &tracing->events.list) {
		if (rc || !event->is_chosen)
			continue;
		tracing->enabled++;
		rc = lm_changes_set(&tracing->changes, tracing->folder,
				    lm_tracepoint_file(event, "enable", name), "1", err);
		/* These fire only while the scheduler keeps its statistics. */
		if (!rc && lm_span_starts(lm_span_of(event->name), "sched_stat_") &&
		    lm_tracefs_is_live(tracing->top))
			rc = lm_changes_share(&tracing->changes, "/proc/sys/kernel",
					      "sched_schedstats", "1", err);
	}
	return rc;
}

/* trace_printk() writes to one buffer only. It is taken from nobody who is using it. */
static int claim_printk(struct lm_tracing *tracing, struct lm_error *err)
{
	if (!reads(tracing->folder, PRINTK_HERE, "0"))
		return 0;
	if (reads(tracing->top, PRINTK_HERE, "1") &&
	    !lm_tracing_check_free(tracing->top, &tracing->events, err))
		return lm_changes_set(&tracing->changes, tracing->folder, PRINTK_HERE, "1", err);
	tracing->logger->note("drivers' trace_printk() goes to another recording's buffer");
	return 0;
}

int lm_tracing_init(struct lm_tracing *tracing, const char *tracefs,
		    const struct lm_tracing_request *request, const struct lm_scratch *scratch,
		    const struct lm_logger *logger, struct lm_error *err)
{
	*tracing = (struct lm_tracing){ request, logger, tracefs, tracefs };
	int rc = lm_changes_init(&tracing->changes, tracefs, logger, err);
	if (rc || (rc = choose_events(tracing, err)) || (rc = choose_buffer(tracing, err)))
		return rc;
	bool is_shared = tracing->folder == tracing->top;
	if (is_shared && !request->force &&
	    (rc = lm_tracing_check_free(tracefs, &tracing->events, err)))
		return rc;
	if ((rc = prepare_reading(tracing, scratch, err)) ||
	    (rc = lm_changes_set(&tracing->changes, tracing->folder, "tracing_on", "0", err)) ||
	    (is_shared && request->force && (rc = take_over(tracing, err))) ||
	    (rc = size_buffers(tracing, err)) || (rc = set_clock(tracing, err)) ||
	    (rc = set_options(tracing, err)) || (rc = lm_filters_lift(tracing, err)) ||
	    (rc = claim_printk(tracing, err)) ||
	    (rc = lm_tracefs_write(tracing->folder, "trace", NULL, err)))
		return rc;
	lm_tasks_scan_proc(&tracing->tasks);
	rc = enable_events(tracing, err);
	return rc || !is_shared ? rc : lm_changes_seal(&tracing->changes, tracing->top, err);
}

static int switch_on(struct lm_tracing *tracing, struct lm_error *err)
{
	int rc = lm_tracefs_write(tracing->folder, "tracing_on", "1", err);
	return rc ? rc
		  : lm_changes_set_if_present(&tracing->changes, tracing->folder, LM_COPY_MARKERS,
					      "1", err);
}

static int switch_off(const struct lm_tracing *tracing, struct lm_error *err)
{
	int rc = is_in_markers_way(tracing)
			 ? lm_tracefs_write(tracing->folder, LM_COPY_MARKERS, "0", err)
			 : 0;
	return rc ? rc : lm_tracefs_write(tracing->folder, "tracing_on", "0", err);
}

int lm_tracing_start(struct lm_tracing *tracing, struct lm_error *err)
{
	tracing->first_clocks = lm_spool_read_clocks(&tracing->spool);
	return switch_on(tracing, err);
}

/* The kernel's word comes last: in a container, /proc numbers its tasks differently. */
static int gather(struct lm_tracing *tracing, bool is_tracing, struct lm_error *err)
{
	int rc = lm_spool_drain(&tracing->spool, is_tracing, err);
	tracing->last_clocks = lm_spool_read_clocks(&tracing->spool);
	lm_tasks_scan_proc(&tracing->tasks);
	lm_tasks_read_saved(&tracing->tasks, tracing->top);
	return rc;
}

int lm_tracing_stop(struct lm_tracing *tracing, struct lm_error *err)
{
	int rc = switch_off(tracing, err);
	return rc ? rc : gather(tracing, false, err);
}

int lm_tracing_snapshot(struct lm_tracing *tracing, struct lm_error *err)
{
	if (!tracing->spool.is_text)
		return gather(tracing, true, err);
	int rc = lm_tracing_stop(tracing, err);
	if (!rc)
		rc = lm_tracefs_write(tracing->folder, "trace", NULL, err);
	return rc ? rc : switch_on(tracing, err);
}

void lm_tracing_restore(struct lm_tracing *tracing)
{
	lm_spool_close_pipes(&tracing->spool);
	lm_changes_undo(&tracing->changes, tracing->logger);
}

void lm_tracing_deinit(struct lm_tracing *tracing)
{
	lm_tracing_restore(tracing);
	lm_spool_deinit(&tracing->spool);
	lm_tasks_deinit(&tracing->tasks);
	lm_formats_deinit(&tracing->formats);
	lm_vec_deinit(&tracing->counters);
	lm_tracepoints_deinit(&tracing->events);
}
