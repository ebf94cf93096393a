#include "export/cut/name_edges.h"

/* The rename of a main thread also renames its process, which must then be named again. */
struct lm_kept_rename {
	struct lm_mention at;
	uint32_t upid;
};

void lm_name_edges_deinit(struct lm_name_edges *edges)
{
	lm_vec_deinit(&edges->renames);
	lm_vec_deinit(&edges->is_absent);
	lm_vec_deinit(&edges->is_process_absent);
}

static void note_rename(struct lm_name_edges *edges, const struct lm_event *event)
{
	const struct lm_threads *threads = &edges->listener->trace->threads;
	uint32_t utid = lm_thread_find(edges->listener->model, event->kernel.task.tid);
	if (utid == LM_NONE || threads->is_main_thread[utid] != true)
		return;
	struct lm_kept_rename rename = { { event->ts, edges->listener->number },
					 threads->upid[utid] };
	edges->clip->failed |= !lm_vec_append(&edges->renames, rename);
}

bool lm_name_edges_take(struct lm_name_edges *edges, const struct lm_event *event)
{
	if (event->ts <= edges->clip->from)
		edges->last_before = edges->listener->number;
	switch (event->kind) {
	case LM_EVENT_TASK_RENAME:
	case LM_EVENT_TASK_FREE:
		if (event->ts <= edges->clip->from || event->ts >= edges->clip->to)
			return true;
		lm_clip_keep(edges->clip, event, edges->listener->number);
		if (event->kind == LM_EVENT_TASK_RENAME)
			note_rename(edges, event);
		return true;
	case LM_EVENT_THREAD:
		return !event->thread.log_priority;
	case LM_EVENT_PROCESS:
	case LM_EVENT_TRACK:
		return true;
	default:
		return false;
	}
}

/* Threads of different processes may share a tid for good, as they do in JSON traces. */
static bool displaces(const struct lm_listener *listener, uint32_t newer, uint32_t older)
{
	return listener->trace->threads.start_ts[newer] != LM_NULL_I64 ||
	       !lm_thread_is_alive(listener->model, older);
}

static bool find_absent_threads(struct lm_name_edges *edges)
{
	const struct lm_listener *listener = edges->listener;
	const struct lm_threads *threads = &listener->trace->threads;
	bool *is_absent = edges->is_absent.items, is_fine = true;
	struct lm_map holders = { 0 };
	for (uint32_t utid = 0; is_fine && utid < threads->table.count; utid++) {
		uint32_t older = lm_map_get(&holders, (uint32_t)threads->tid[utid], 0);
		int64_t ts = listener->mentions.items[utid].ts;
		is_absent[utid] = ts >= edges->clip->to &&
				  (older != LM_NONE || threads->start_ts[utid] != LM_NULL_I64);
		if (older != LM_NONE && ts <= edges->clip->from && displaces(listener, utid, older))
			is_absent[older] = true;
		is_fine = lm_map_put(&holders, (uint32_t)threads->tid[utid], 0, utid);
	}
	lm_map_deinit(&holders);
	return is_fine;
}

static bool find_absent(struct lm_name_edges *edges)
{
	const struct lm_trace *trace = edges->listener->trace;
	if (!lm_vec_reserve(&edges->is_absent, trace->threads.table.count) ||
	    !lm_vec_reserve(&edges->is_process_absent, trace->processes.table.count) ||
	    !find_absent_threads(edges))
		return false;
	memset(edges->is_process_absent.items, true, trace->processes.table.count);
	for (uint32_t utid = 0; utid < trace->threads.table.count; utid++)
		if (trace->threads.is_main_thread[utid] == true && !edges->is_absent.items[utid])
			edges->is_process_absent.items[trace->threads.upid[utid]] = false;
	return true;
}

bool lm_name_edges_has(const struct lm_name_edges *edges, struct lm_owner owner)
{
	uint32_t upid = lm_listener_process(edges->listener, owner);
	return (owner.utid == LM_NONE || !edges->is_absent.items[owner.utid]) &&
	       (upid == LM_NONE || !edges->is_process_absent.items[upid]);
}

static void keep_process(struct lm_name_edges *edges, uint32_t upid, struct lm_mention at)
{
	const struct lm_processes *processes = &edges->listener->trace->processes;
	uint32_t parent = processes->parent_upid[upid];
	bool has_parent = parent != LM_NONE && !edges->is_process_absent.items[parent];
	bool is_selected = lm_selection_has_process(edges->selection, upid);
	struct lm_event event = {
		.ts = at.ts,
		.kind = LM_EVENT_PROCESS,
		.pid = processes->pid[upid],
		.name = processes->name[upid],
		.process = {
			.start_ts = LM_MAX(processes->start_ts[upid], 0),
			.parent_pid = has_parent ? processes->pid[parent] : -1,
			.uid = LM_MAX(processes->uid[upid], -1),
			.cmdline = is_selected ? processes->cmdline[upid] : LM_STR_NULL,
			.rank = LM_RANK_SYSTEM,
		},
	};
	lm_clip_keep(edges->clip, &event, at.number);
}

static void keep_thread(struct lm_name_edges *edges, uint32_t utid)
{
	const struct lm_trace *trace = edges->listener->trace;
	struct lm_mention at = edges->listener->mentions.items[utid];
	if (at.ts <= edges->clip->from || at.ts >= edges->clip->to)
		at = (struct lm_mention){ LM_MAX(edges->clip->from, 0), LM_AT_START };
	uint32_t upid = trace->threads.upid[utid];
	struct lm_event event = {
		.ts = at.ts,
		.kind = LM_EVENT_THREAD,
		.tid = trace->threads.tid[utid],
		.pid = upid == LM_NONE ? -1 : trace->processes.pid[upid],
		.name = trace->threads.name[utid],
		.thread.rank = LM_RANK_SYSTEM,
	};
	lm_clip_keep(edges->clip, &event, at.number);
	if (trace->threads.is_main_thread[utid] == true)
		keep_process(edges, upid, at);
}

/* Main threads go last, because their end hides the other threads of their process. */
static void keep_earlier_ends(struct lm_name_edges *edges, bool of_main_threads)
{
	const struct lm_trace *trace = edges->listener->trace;
	const struct lm_threads *threads = &trace->threads;
	struct lm_event event = {
		.ts = edges->clip->from,
		.kind = LM_EVENT_TASK_FREE,
		.name = lm_intern_text(trace->strings, "sched_process_free"),
	};
	for (uint32_t utid = 1; utid < threads->table.count; utid++) {
		if (threads->end_ts[utid] == LM_NULL_I64 || threads->end_ts[utid] > event.ts ||
		    (threads->is_main_thread[utid] == true) != of_main_threads ||
		    !lm_name_edges_has(edges, (struct lm_owner){ utid }))
			continue;
		event.kernel.task.tid = threads->tid[utid];
		event.kernel.task.comm = threads->name[utid];
		lm_clip_keep(edges->clip, &event, edges->last_before);
	}
}

void lm_name_edges_finish(struct lm_name_edges *edges)
{
	if (!find_absent(edges)) {
		edges->clip->failed = true;
		return;
	}
	for (uint32_t utid = 1; utid < edges->listener->trace->threads.table.count; utid++)
		if (lm_name_edges_has(edges, (struct lm_owner){ utid }))
			keep_thread(edges, utid);
	lm_vec_for_each(const struct lm_kept_rename, rename, &edges->renames)
		keep_process(edges, rename->upid, rename->at);
}

void lm_name_edges_keep_earlier_ends(struct lm_name_edges *edges)
{
	keep_earlier_ends(edges, false);
	keep_earlier_ends(edges, true);
}
