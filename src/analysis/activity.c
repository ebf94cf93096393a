#include "analysis/activity.h"

#include <stdlib.h>

#include "base/duration.h"
#include "base/sort.h"

#define LONGEST_KERNEL_NAME 15
#define KTHREADD 2

/* clang-format off */
static const char *const system_names[] = {
	/* Android. A trace without a process list has only the bare names. */
	"/system/*", "/system_ext/*", "/vendor/*", "/apex/*", "system_server", "surfaceflinger",
	"zygote*", "com.android.systemui", "ndroid.systemui", "adbd", "logd", "servicemanager",
	"android.hardware.*", "vendor.*", "*[Ww]allpaper*",
	LM_REDACTED_PROCESSES,
	/* Linux. */
	"init", "*/init", "systemd*", "*/systemd*", "sshd",
	/* The recorders, and what lists processes for them. */
	"ps", "killall", "pkill", "pidof", "traced*", "perfetto", "atrace", "trace-cmd", "*/trace-cmd",
	/* Kernel threads, where the trace does not say who started them. */
	"swapper*", "kthreadd", "kworker/*", "ksoftirqd/*", "migration/*", "watchdog/*", "cpuhp/*",
	"irq/*", "jbd2/*", "rcu_*", "rcu[a-z]/*", "rcuo[a-z]/*", "kswapd*", "kcompactd*", "khugepaged",
	"sugov:*", "kschedfreq:*", "cfinteractive", "mmcqd/*", "dhd_*",
};
/* clang-format on */

bool lm_name_is_tail_of(const char *name, const char *full_name)
{
	return strlen(name) == LONGEST_KERNEL_NAME && lm_span_ends(lm_span_of(full_name), name);
}

bool lm_name_is_head_of(const char *name, const char *full_name)
{
	return strlen(name) == LONGEST_KERNEL_NAME && lm_span_starts(lm_span_of(full_name), name);
}

static bool matches_any(const char *const *globs, size_t count, const char *name)
{
	for (size_t i = 0; name && i < count; i++)
		if (sqlite3_strglob(globs[i], name) == 0)
			return true;
	return false;
}

/* The program's name, and those of the threads that liblagmap starts. */
static bool is_tracers_name(const char *name)
{
	static const char *const names[] = { "lagmap",	    "*/lagmap",	 "lagmap-control",
					     "lagmap-exit", "lagmap-rt", "lagmap-tags" };
	return matches_any(names, LM_COUNT(names), name);
}

/* In a container, its pid is some other program's. */
bool lm_is_child_of_kthreadd(const struct lm_trace *trace, uint32_t upid)
{
	uint32_t parent = upid == LM_NONE ? LM_NONE : trace->processes.parent_upid[upid];
	if (parent == LM_NONE || trace->processes.pid[parent] != KTHREADD)
		return false;
	struct lm_span name = lm_str_span(trace->strings, trace->processes.name[parent]);
	return !name.size || lm_span_find(name, "kthreadd");
}

static bool is_system(const struct lm_trace *trace, const struct lm_process_load *process)
{
	if (process->is_tracer || process->pid == 0 ||
	    lm_is_child_of_kthreadd(trace, process->upid))
		return true;
	return matches_any(system_names, LM_COUNT(system_names), process->name);
}

/* The process whose async sections a track holds, or LM_NONE. */
static uint32_t async_owner(const struct lm_trace *trace, uint32_t track)
{
	struct lm_span type = lm_str_span(trace->strings, trace->tracks.type[track]);
	return lm_span_ends(type, "_frame_timeline") ? LM_NONE : trace->tracks.upid[track];
}

static void count_running(struct lm_subject *subject)
{
	const struct lm_trace *trace = subject->trace;
	const struct lm_thread_states *states = &trace->thread_states;
	lm_str running = lm_strings_find(trace->strings, lm_span_of("Running"));
	for (uint32_t row = 0; running && row < states->table.count; row++) {
		int64_t dur = states->dur[row];
		if (LM_UNLIKELY(dur < 0))
			dur = trace->end_ts - states->ts[row];
		/* Without a branch, which would be guessed wrong for every third row. */
		int64_t *sum = &subject->threads.items[states->utid[row]].running;
		*sum = lm_add_time(*sum, LM_MAX(dur, 0) * (states->state[row] == running));
	}
	for (uint32_t row = 0; trace->sample_period && row < trace->samples.table.count; row++)
		subject->threads.items[trace->samples.utid[row]].running +=
			trace->samples.on_cpu[row] * trace->sample_period;
}

static bool count_slices(struct lm_subject *subject)
{
	const struct lm_trace *trace = subject->trace;
	uint32_t *counts = calloc(trace->tracks.table.count + 1, sizeof(*counts));
	if (!counts)
		return false;
	for (uint32_t slice = 0; slice < trace->slices.table.count; slice++)
		counts[trace->slices.track_id[slice]]++;
	for (uint32_t track = 0; track < trace->tracks.table.count; track++) {
		uint32_t utid = trace->tracks.utid[track], upid = async_owner(trace, track);
		if (utid != LM_NONE)
			subject->threads.items[utid].slices += counts[track];
		else if (upid != LM_NONE)
			subject->processes.items[upid].async_slices += counts[track];
	}
	free(counts);
	return true;
}

/* Until they are ranked, `processes` are in the order of upid and threads without one follow. */
static bool add_thread(struct lm_subject *subject, uint32_t utid)
{
	const struct lm_threads *threads = &subject->trace->threads;
	struct lm_thread_load *thread = &subject->threads.items[utid];
	thread->process = threads->upid[utid];
	if (thread->process == LM_NONE) {
		thread->process = (uint32_t)subject->processes.count;
		struct lm_process_load alone = { .pid = threads->tid[utid],
						 .upid = LM_NONE,
						 .main_utid = LM_NONE };
		if (!lm_vec_append(&subject->processes, alone))
			return false;
	}
	struct lm_process_load *process = &subject->processes.items[thread->process];
	process->running = lm_add_time(process->running, thread->running);
	process->slices += thread->slices;
	if (threads->tid[utid] != process->pid)
		return true;
	const struct lm_thread_load *rival =
		process->main_utid == LM_NONE ? NULL : &subject->threads.items[process->main_utid];
	if (!rival || thread->slices > rival->slices ||
	    (!rival->slices && thread->running > rival->running))
		process->main_utid = utid;
	return true;
}

/* The kernel numbers a main thread by its process, so in its traces a silent one was merely idle.
 * Other writers need not, and then the thread that the model made for the pid is empty. In its
 * place stands the thread with most slices of those that are called something like "main". */
static void find_renumbered_main_threads(struct lm_subject *subject)
{
	const struct lm_trace *trace = subject->trace;
	if (trace->thread_states.table.count || trace->event_counts[LM_EVENT_MARKER])
		return;
	const struct lm_thread_load *threads = subject->threads.items;
	lm_vec_for_each(struct lm_process_load, process, &subject->processes) {
		uint32_t utid = process->main_utid;
		if (process->upid != LM_NONE && utid != LM_NONE && !threads[utid].slices &&
		    !trace->threads.name[utid])
			process->main_utid = LM_NONE;
	}
	for (uint32_t utid = 0; utid < subject->threads.count; utid++) {
		struct lm_process_load *process = &subject->processes.items[threads[utid].process];
		const char *name = lm_str_text(trace->strings, trace->threads.name[utid]);
		uint32_t rival = process->main_utid;
		if (name && strcasestr(name, "main") &&
		    (rival == LM_NONE || (trace->threads.tid[rival] != process->pid &&
					  threads[utid].slices > threads[rival].slices)))
			process->main_utid = utid;
	}
}

/* Java's launcher only waits, for a second thread that runs main(). Alone of the threads that run
 * Java code, that one keeps the launcher's name, or gets another once main() has returned. */
static void find_java_main_threads(struct lm_subject *subject)
{
	const struct lm_trace *trace = subject->trace;
	const struct lm_thread_load *threads = subject->threads.items;
	for (uint32_t utid = 0; utid < subject->threads.count; utid++) {
		struct lm_process_load *process = &subject->processes.items[threads[utid].process];
		struct lm_span name = lm_str_span(trace->strings, trace->threads.name[utid]);
		if (threads[utid].slices &&
		    (lm_span_is(name, "java") || lm_span_is(name, "DestroyJavaVM")) &&
		    (process->main_utid == LM_NONE || !threads[process->main_utid].slices))
			process->main_utid = utid;
	}
}

static void set_tracers_threads_aside(struct lm_subject *subject)
{
	const struct lm_trace *trace = subject->trace;
	for (uint32_t utid = 0; utid < subject->threads.count; utid++) {
		struct lm_thread_load *thread = &subject->threads.items[utid];
		struct lm_process_load *process = &subject->processes.items[thread->process];
		thread->is_tracer =
			!process->is_tracer && utid != process->main_utid && !thread->slices &&
			is_tracers_name(lm_str_text(trace->strings, trace->threads.name[utid]));
		if (thread->is_tracer)
			process->running = LM_MAX(process->running - thread->running, 0);
	}
}

static int compare_loads(const void *left, const void *right)
{
	const struct lm_process_load *a = left, *b = right;
	int64_t slices = ((int64_t)b->slices + b->async_slices) - a->slices - a->async_slices;
	int64_t order = b->running != a->running ? b->running - a->running
			: slices		 ? slices
			: a->upid != b->upid	 ? (int64_t)a->upid - b->upid
						 : (int64_t)a->main_utid - b->main_utid;
	return LM_ORDER(order, 0);
}

/* Sorts the processes and points the threads at their new places. */
static bool rank(struct lm_subject *subject)
{
	const struct lm_trace *trace = subject->trace;
	uint32_t *places = calloc(trace->processes.table.count + 1, sizeof(*places));
	if (!places)
		return false;
	lm_vec_sort(&subject->processes, compare_loads);
	for (uint32_t place = 0; place < subject->processes.count; place++) {
		const struct lm_process_load *process = &subject->processes.items[place];
		if (process->upid != LM_NONE)
			places[process->upid] = place;
		else
			subject->threads.items[process->main_utid].process = place;
	}
	for (uint32_t utid = 0; utid < subject->threads.count; utid++)
		if (trace->threads.upid[utid] != LM_NONE)
			subject->threads.items[utid].process = places[trace->threads.upid[utid]];
	free(places);
	return true;
}

bool lm_activity_count(struct lm_subject *subject)
{
	const struct lm_trace *trace = subject->trace;
	for (uint32_t utid = 0; utid < trace->threads.table.count; utid++)
		if (!lm_vec_push(&subject->threads))
			return false;
	for (uint32_t upid = 0; upid < trace->processes.table.count; upid++) {
		struct lm_process_load process = {
			.name = lm_str_text(trace->strings, trace->processes.name[upid]),
			.pid = trace->processes.pid[upid],
			.upid = upid,
			.main_utid = LM_NONE,
		};
		if (!lm_vec_append(&subject->processes, process))
			return false;
	}
	count_running(subject);
	if (!count_slices(subject))
		return false;
	for (uint32_t utid = 0; utid < subject->threads.count; utid++)
		if (!add_thread(subject, utid))
			return false;
	find_renumbered_main_threads(subject);
	find_java_main_threads(subject);
	lm_vec_for_each(struct lm_process_load, process, &subject->processes) {
		if ((!process->name || !*process->name) && process->main_utid != LM_NONE)
			process->name = lm_str_text(trace->strings,
						    trace->threads.name[process->main_utid]);
		process->is_tracer = is_tracers_name(process->name);
		process->is_system = is_system(trace, process);
	}
	set_tracers_threads_aside(subject);
	return rank(subject);
}

bool lm_activity_list_slices(struct lm_subject *subject)
{
	const struct lm_trace *trace = subject->trace;
	const struct lm_process_load *process = subject->process;
	bool *is_ours = calloc(trace->tracks.table.count + 1, sizeof(*is_ours));
	/* The loop below writes one place past the slices that it keeps. */
	if (!is_ours || !lm_vec_reserve(&subject->slices,
					(size_t)process->slices + process->async_slices + 1)) {
		free(is_ours);
		return false;
	}
	for (uint32_t track = 0; track < trace->tracks.table.count; track++) {
		uint32_t utid = trace->tracks.utid[track];
		is_ours[track] = utid != LM_NONE
					 ? lm_subject_has_thread(subject, utid)
					 : process->upid != LM_NONE &&
						   async_owner(trace, track) == process->upid;
	}
	size_t count = 0;
	for (uint32_t slice = 0; slice < trace->slices.table.count; slice++) {
		subject->slices.items[count] = slice;
		count += is_ours[trace->slices.track_id[slice]];
	}
	subject->slices.count = count;
	free(is_ours);
	return true;
}
