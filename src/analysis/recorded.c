#include "analysis/recorded.h"

#include <stdlib.h>

#include "analysis/activity.h"
#include "analysis/family.h"
#include "base/words.h"

const struct lm_data_info lm_data_infos[LM_DATA_KINDS] = {
	[LM_DATA_SLICES] = { "slices", "slice", "no slices from this process",
			     "list the app in atrace_apps and make it profileable or debuggable",
			     false,
			     "mark sections with liblagmap, or write B|pid|name and E|pid to "
			     "trace_marker" },
	[LM_DATA_MAIN_THREAD] = { "main_thread", NULL, "no thread whose tid is the process's pid",
				  "have the program that writes the trace give its main thread "
				  "the pid as tid" },
	[LM_DATA_SCHED] = { "sched", "thread_state", "no scheduler events",
			    "record sched/sched_switch", false,
			    "record sched/sched_switch, as lagmap record does" },
	[LM_DATA_WAKERS] = { "wakers", "thread_state.waker_utid", "no wakeup events",
			     "record sched/sched_waking" },
	[LM_DATA_IO_FLAG] = { "io_flag", "thread_state.io_wait", "no I/O flag on blocked threads",
			      "record sched/sched_blocked_reason", false,
			      "record sched/sched_stat_iowait" },
	[LM_DATA_DALVIK] = { "dalvik", NULL, "no slices from the Android runtime",
			     "record the atrace category dalvik", true },
	[LM_DATA_AM] = { "am", NULL, "no slices from the activity manager",
			 "record the atrace category am", true },
	[LM_DATA_ANRS] = { "anr_records", NULL, "no ANR records from the activity manager",
			   "record the atrace category am, on Android 12 or later", true },
	[LM_DATA_BINDER] = { "binder_driver", NULL, "no binder events",
			     "record the atrace category binder_driver", true },
	[LM_DATA_FRAMES] = { "frames", NULL, "no frames",
			     "record the data source android.surfaceflinger.frametimeline (Android "
			     "12 and later), or the atrace categories gfx and view",
			     true },
	[LM_DATA_COMPOSABLES] = { "composable_names", NULL, "no composable names",
				  "add androidx.compose.runtime:runtime-tracing to the app, enable "
				  "its Perfetto SDK tracing and record the data source track_event",
				  true },
};

/* Slices that only one category writes. Other runtimes have collectors too, hence no "*GC". */
static const struct {
	enum lm_data kind;
	const char *glob;
} signs[] = {
	{ LM_DATA_DALVIK, "* concurrent * GC" },
	{ LM_DATA_DALVIK, "* mark sweep GC" },
	{ LM_DATA_DALVIK, "* semispace GC" },
	{ LM_DATA_DALVIK, "GC: Wait For*" },
	{ LM_DATA_DALVIK, "WaitForGcToComplete*" },
	{ LM_DATA_DALVIK, "Lock contention on *" },
	{ LM_DATA_DALVIK, "monitor contention*" },
	{ LM_DATA_DALVIK, "JIT compiling*" },
	{ LM_DATA_DALVIK, "VerifyClass *" },
	{ LM_DATA_DALVIK, "OpenDexFilesFromOat*" },
	{ LM_DATA_DALVIK, "Mutator threads suspended*" },
	{ LM_DATA_DALVIK, "TrimSpaces" },
	{ LM_DATA_DALVIK, "TrimMaps" },
	{ LM_DATA_DALVIK, "L*/*;" },
	{ LM_DATA_AM, "bindApplication" },
	{ LM_DATA_AM, "ActivityThreadMain" },
	{ LM_DATA_AM, "activityStart" },
	{ LM_DATA_AM, "activityResume" },
	{ LM_DATA_AM, "activityPause" },
	{ LM_DATA_AM, "activityStop" },
	{ LM_DATA_AM, "launching: *" },
	{ LM_DATA_AM, "launchingActivity#*" },
	{ LM_DATA_AM, "Start proc: *" },
	{ LM_DATA_AM, "serviceCreate*" },
	{ LM_DATA_AM, "serviceStart*" },
	{ LM_DATA_AM, "serviceBind*" },
	{ LM_DATA_AM, "broadcastReceive*" },
	{ LM_DATA_AM, "updateOomAdj*" },
	{ LM_DATA_BINDER, "binder transaction*" },
	{ LM_DATA_BINDER, "binder reply" },
	{ LM_DATA_BINDER, "binder async rcv" },
	{ LM_DATA_FRAMES, "Choreographer#doFrame*" },
};

enum lm_data lm_data_named(struct lm_span name)
{
	enum lm_data kind = 0;
	while (kind < LM_DATA_KINDS && !lm_span_is(name, lm_data_infos[kind].name) &&
	       !(lm_data_infos[kind].alias && lm_span_is(name, lm_data_infos[kind].alias)))
		kind++;
	return kind;
}

const char *lm_how_to_record(const struct lm_recorded *recorded, enum lm_data kind)
{
	const struct lm_data_info *info = &lm_data_infos[kind];
	if (!recorded->is_android && (info->is_android_only || info->how_on_linux))
		return info->how_on_linux;
	return info->how_to_record;
}

static void read_config(const struct lm_source *source, bool *has)
{
	has[LM_DATA_DALVIK] = lm_source_requested(source, LM_REQUEST_ATRACE_CATEGORY, "dalvik");
	has[LM_DATA_AM] = lm_source_requested(source, LM_REQUEST_ATRACE_CATEGORY, "am");
	has[LM_DATA_BINDER] =
		lm_source_requested(source, LM_REQUEST_ATRACE_CATEGORY, "binder_driver") ||
		lm_source_requested(source, LM_REQUEST_KERNEL_EVENT, "binder/binder_transaction");
	has[LM_DATA_FRAMES] = lm_source_requested(source, LM_REQUEST_ATRACE_CATEGORY, "view") ||
			      lm_source_requested(source, LM_REQUEST_DATA_SOURCE,
						  "android.surfaceflinger.frametimeline");
	/* Asking for the event is not enough: the scheduler must keep statistics too, which one
	 * event of its sister's shows. Readers intern an event's name when they meet it. */
	has[LM_DATA_IO_FLAG] =
		lm_source_requested(source, LM_REQUEST_KERNEL_EVENT, "sched/sched_stat_iowait") &&
		lm_strings_find(source->strings, lm_span_of("sched_stat_blocked"));
}

static void read_states(const struct lm_thread_states *states, bool *has)
{
	has[LM_DATA_SCHED] = states->table.count > 0;
	for (uint32_t row = 0; row < states->table.count && !has[LM_DATA_IO_FLAG]; row++)
		has[LM_DATA_IO_FLAG] = states->io_wait[row] != LM_NULL_I8;
}

static void read_counters(const struct lm_trace *trace, bool *has)
{
	for (uint32_t track = 0; track < trace->tracks.table.count; track++) {
		struct lm_span name = lm_str_span(trace->strings, trace->tracks.name[track]);
		has[LM_DATA_ANRS] |= lm_span_starts(name, "ErrorId:");
		has[LM_DATA_DALVIK] |= lm_span_is(name, "Heap size (KB)");
	}
}

static bool has_every_sign(const bool *has)
{
	return has[LM_DATA_DALVIK] && has[LM_DATA_AM] && has[LM_DATA_BINDER] && has[LM_DATA_FRAMES];
}

/* `seen` has a zero for each string. */
static void read_all_slices(const struct lm_trace *trace, bool *seen, bool *has)
{
	seen[LM_STR_NULL] = true;
	for (uint32_t slice = 0; slice < trace->slices.table.count; slice++) {
		lm_str name = trace->slices.name[slice];
		if (seen[name])
			continue;
		seen[name] = true;
		const char *text = lm_str_text(trace->strings, name);
		for (size_t i = 0; i < LM_COUNT(signs); i++)
			if (!has[signs[i].kind] &&
			    (*signs[i].glob == '*' || *signs[i].glob == *text))
				has[signs[i].kind] = sqlite3_strglob(signs[i].glob, text) == 0;
		if (has_every_sign(has))
			break;
	}
}

static void read_own_slices(const struct lm_subject *subject, bool *seen, bool *has)
{
	const struct lm_trace *trace = subject->trace;
	/* The kernel's events make these, whether or not the process traces itself. */
	lm_str binder = lm_strings_find(trace->strings, lm_span_of("binder"));
	lm_vec_for_each(const uint32_t, slice, &subject->slices) {
		lm_str name = trace->slices.name[*slice];
		if (seen[name] || lm_slice_utid(trace, *slice) == LM_NONE)
			continue;
		seen[name] = true;
		struct lm_span text = lm_str_span(trace->strings, name);
		has[LM_DATA_SLICES] |= !binder || trace->slices.category[*slice] != binder ||
				       !lm_span_starts(text, "binder ");
		has[LM_DATA_COMPOSABLES] |= lm_is_composable(text);
	}
}

/* Android 12 added ANR records, and the vsync id in doFrame's name. */
static bool is_before_android_12(const struct lm_trace *trace)
{
	uint32_t row = lm_source_metadata(trace->source, "android_sdk_version");
	if (row != LM_NONE && trace->source->metadata.int_value[row] > 0)
		return trace->source->metadata.int_value[row] < 31;
	return lm_strings_find(trace->strings, lm_span_of("Choreographer#doFrame"));
}

bool lm_is_android(const struct lm_subject *subject)
{
	const struct lm_source *source = subject->trace->source;
	bool found = source->packages.table.count ||
		     source->requests[LM_REQUEST_ATRACE_APP].count ||
		     source->requests[LM_REQUEST_ATRACE_CATEGORY].count ||
		     lm_source_metadata(source, "android_sdk_version") != LM_NONE ||
		     lm_source_metadata(source, "android_build_fingerprint") != LM_NONE;
	lm_vec_for_each(const struct lm_process_load, process, &subject->processes) {
		struct lm_span name = lm_span_of(process->name);
		found |= lm_span_is(name, "system_server") ||
			 lm_span_ends(name, "surfaceflinger") ||
			 lm_span_starts_any(name, LM_WORDS("zygote", "/system/bin/", "com.")) ||
			 lm_span_is(name, "atrace") || lm_span_is(name, "adbd");
	}
	return found;
}

bool lm_recorded_find(const struct lm_subject *subject, struct lm_recorded *ret)
{
	const struct lm_trace *trace = subject->trace;
	size_t strings = lm_strings_count(trace->strings);
	bool *seen = calloc(2 * strings, sizeof(*seen));
	if (!seen)
		return false;
	*ret = (struct lm_recorded){ 0 };
	bool *has = ret->has;
	read_config(trace->source, has);
	read_states(&trace->thread_states, has);
	read_counters(trace, has);
	has[LM_DATA_WAKERS] = has[LM_DATA_SCHED] && trace->event_counts[LM_EVENT_WAKING];
	has[LM_DATA_FRAMES] |= subject->frames.list.count > 0;
	has[LM_DATA_MAIN_THREAD] = subject->process && subject->process->main_utid != LM_NONE;
	read_all_slices(trace, seen, has);
	has[LM_DATA_AM] |= has[LM_DATA_ANRS];
	has[LM_DATA_ANRS] |= has[LM_DATA_AM] && !is_before_android_12(trace) &&
			     !lm_strings_find(trace->strings, lm_span_of(LM_REDACTED_PROCESSES));
	read_own_slices(subject, seen + strings, has);
	ret->is_android = lm_is_android(subject);
	for (enum lm_data kind = 0; kind < LM_DATA_KINDS; kind++)
		ret->is_android |= has[kind] && lm_data_infos[kind].is_android_only;
	free(seen);
	return true;
}
