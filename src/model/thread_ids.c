/* thread_ids.c - which thread and process a tid and a pid mean at each moment. */
#include "model/trackers.h"

#define CLONE_THREAD_FLAG 0x10000
#define ANDROID_UIDS_PER_USER 100000

static struct lm_tid_entry *cache_entry(struct lm_model *model, int32_t tid)
{
	return &model->tid_cache[(uint32_t)tid % LM_TID_CACHE];
}

static uint32_t remember(struct lm_model *model, uint32_t utid)
{
	const struct lm_trace *trace = model->trace;
	int32_t tid = trace->threads.tid[utid];
	uint32_t upid = trace->threads.upid[utid];
	int32_t pid = upid == LM_NONE ? 0 : trace->processes.pid[upid];
	*cache_entry(model, tid) = (struct lm_tid_entry){ tid, pid, utid, model->epoch };
	return utid;
}

static uint32_t newest(const struct lm_model *model, int32_t tid)
{
	return lm_map_get(&model->newest_by_tid, (uint32_t)tid, 0);
}

static void make_newest(struct lm_model *model, int32_t tid, uint32_t utid)
{
	cache_entry(model, tid)->epoch = 0;
	if (utid == LM_NONE) {
		lm_map_take(&model->newest_by_tid, (uint32_t)tid, 0);
		return;
	}
	lm_model_put(model, &model->newest_by_tid, (uint32_t)tid, 0, utid);
	struct lm_thread_work *threads = model->threads.items;
	threads[utid].newer = LM_NONE;
	if (threads[utid].older != LM_NONE)
		threads[threads[utid].older].newer = utid;
}

uint32_t lm_thread_start(struct lm_model *model, int32_t tid, int64_t ts)
{
	struct lm_threads *threads = &model->trace->threads;
	uint32_t utid = threads->table.count;
	struct lm_thread_work work = {
		.older = newest(model, tid),
		.sibling = utid,
		.orphan = LM_NONE,
		.track = LM_NONE,
		.state = LM_NONE,
		.blocked = LM_NONE,
		.binder_call = LM_NONE,
	};
	/* There is room for the idle task from the start, so that a failure can fall back on it. */
	if ((model->failed && utid != LM_IDLE) ||
	    !lm_model_kept(model, lm_vec_append(&model->threads, work) &&
					  lm_table_add_null(&threads->table) == utid))
		return LM_IDLE;
	threads->tid[utid] = tid;
	threads->start_ts[utid] = ts;
	threads->is_idle[utid] = utid == LM_IDLE;
	make_newest(model, tid, utid);
	return utid;
}

bool lm_thread_is_alive(const struct lm_model *model, uint32_t utid)
{
	const struct lm_threads *threads = &model->trace->threads;
	uint32_t upid = threads->upid[utid];
	return threads->end_ts[utid] == LM_NULL_I64 &&
	       (upid == LM_NONE || !model->processes.items[upid].is_gone);
}

uint32_t lm_thread_find(struct lm_model *model, int32_t tid)
{
	uint32_t first = newest(model, tid), utid = first;
	while (utid != LM_NONE && !lm_thread_is_alive(model, utid))
		utid = model->threads.items[utid].older;
	if (utid != first)
		make_newest(model, tid, utid);
	return utid;
}

uint32_t lm_thread_resolve(struct lm_model *model, int32_t tid)
{
	uint32_t utid = lm_thread_find(model, tid);
	return remember(model, utid != LM_NONE ? utid : lm_thread_start(model, tid, LM_NULL_I64));
}

/* What was waiting for this thread's process to be known is settled with it. */
static void attach(struct lm_model *model, uint32_t first, uint32_t upid)
{
	struct lm_trace *trace = model->trace;
	uint32_t utid = first;
	do {
		struct lm_thread_work *work = &model->threads.items[utid];
		trace->threads.upid[utid] = upid;
		trace->threads.is_main_thread[utid] =
			trace->threads.tid[utid] == trace->processes.pid[upid];
		lm_model_put(model, &model->by_tid_and_upid, (uint32_t)trace->threads.tid[utid],
			     upid, utid);
		cache_entry(model, trace->threads.tid[utid])->epoch = 0;
		for (; work->orphan != LM_NONE;
		     work->orphan = model->processes.items[work->orphan].next_orphan)
			trace->processes.parent_upid[work->orphan] = upid;
		utid = work->sibling;
	} while (utid != first);
}

/* The newest live thread with this tid if it is in no process, else the one in this process, which
 * becomes the newest. In JSON, thousands of processes may each have a thread 1. */
static uint32_t find_in(struct lm_model *model, int32_t tid, uint32_t upid)
{
	uint32_t first = lm_thread_find(model, tid);
	if (first == LM_NONE || model->trace->threads.upid[first] == LM_NONE)
		return first;
	uint32_t utid = lm_map_get(&model->by_tid_and_upid, (uint32_t)tid, upid);
	if (utid == LM_NONE || !lm_thread_is_alive(model, utid))
		return LM_NONE;
	if (utid != first) {
		struct lm_thread_work *threads = model->threads.items, *moved = &threads[utid];
		if (moved->newer != LM_NONE)
			threads[moved->newer].older = moved->older;
		if (moved->older != LM_NONE)
			threads[moved->older].newer = moved->newer;
		moved->older = first;
		make_newest(model, tid, utid);
	}
	return utid;
}

static uint32_t join(struct lm_model *model, int32_t tid, uint32_t upid)
{
	uint32_t utid = find_in(model, tid, upid);
	if (utid == LM_NONE)
		utid = lm_thread_start(model, tid, LM_NULL_I64);
	if (model->trace->threads.upid[utid] == LM_NONE)
		attach(model, utid, upid);
	return remember(model, utid);
}

uint32_t lm_thread_resolve_in(struct lm_model *model, int32_t tid, int32_t pid)
{
	return join(model, tid, lm_process_by_pid(model, pid));
}

static uint32_t add_process(struct lm_model *model, int32_t pid)
{
	struct lm_processes *processes = &model->trace->processes;
	uint32_t upid = processes->table.count;
	if (model->failed ||
	    !lm_model_kept(model, lm_vec_push(&model->processes) &&
					  lm_table_add_null(&processes->table) == upid))
		return 0;
	processes->pid[upid] = pid;
	lm_model_put(model, &model->by_pid, (uint32_t)pid, 0, upid);
	join(model, pid, upid);
	return upid;
}

uint32_t lm_process_by_pid(struct lm_model *model, int32_t pid)
{
	uint32_t upid = lm_map_get(&model->by_pid, (uint32_t)pid, 0);
	return upid != LM_NONE ? upid : add_process(model, pid);
}

static void retire_process(struct lm_model *model, int32_t pid)
{
	uint32_t upid = lm_map_take(&model->by_pid, (uint32_t)pid, 0);
	if (upid != LM_NONE) {
		model->processes.items[upid].is_gone = true;
		model->epoch++;
	}
}

uint32_t lm_process_start(struct lm_model *model, int32_t pid, int64_t ts)
{
	retire_process(model, pid);
	make_newest(model, pid, LM_NONE);
	lm_thread_start(model, pid, ts);
	uint32_t upid = add_process(model, pid);
	model->trace->processes.start_ts[upid] = ts;
	return upid;
}

void lm_threads_start(struct lm_model *model, bool has_kernel)
{
	model->epoch = 1;
	if (!lm_model_kept(model, lm_vec_reserve(&model->threads, 1)))
		return;
	add_process(model, 0);
	if (model->failed)
		return;
	if (has_kernel) {
		lm_thread_name(model, LM_IDLE, lm_intern_text(model->trace->strings, "swapper"),
			       LM_RANK_SYSTEM);
	} else {
		lm_map_take(&model->by_pid, 0, 0);
		make_newest(model, 0, LM_NONE);
	}
}

static void name_process(struct lm_model *model, uint32_t upid, lm_str name, enum lm_name_rank rank)
{
	if (name && rank >= model->processes.items[upid].name_rank) {
		model->trace->processes.name[upid] = name;
		model->processes.items[upid].name_rank = (uint8_t)rank;
	}
}

static uint32_t fork_process(struct lm_model *model, const struct lm_event *event, uint32_t parent)
{
	uint32_t upid = lm_process_start(model, event->kernel.task.tid, event->ts);
	name_process(model, upid, event->kernel.task.comm, LM_RANK_SYSTEM);
	uint32_t parent_upid = model->trace->threads.upid[parent];
	model->trace->processes.parent_upid[upid] = parent_upid;
	if (parent_upid == LM_NONE && !model->failed) {
		model->processes.items[upid].next_orphan = model->threads.items[parent].orphan;
		model->threads.items[parent].orphan = upid;
	}
	return lm_thread_by_tid(model, event->kernel.task.tid);
}

static uint32_t clone_thread(struct lm_model *model, const struct lm_event *event, uint32_t parent)
{
	uint32_t utid = lm_thread_start(model, event->kernel.task.tid, event->ts);
	uint32_t upid = model->trace->threads.upid[parent];
	if (model->failed)
		return utid;
	if (upid != LM_NONE) {
		attach(model, utid, upid);
		model->threads.items[utid].is_placed_by_marker =
			model->threads.items[parent].is_placed_by_marker;
	} else {
		model->threads.items[utid].sibling = model->threads.items[parent].sibling;
		model->threads.items[parent].sibling = utid;
	}
	return utid;
}

void lm_threads_on_new(struct lm_model *model, const struct lm_event *event, uint32_t emitter)
{
	if (!event->kernel.task.tid) /* a CPU coming online gets an idle task */
		return;
	uint32_t utid = event->kernel.task.clone_flags & CLONE_THREAD_FLAG
				? clone_thread(model, event, emitter)
				: fork_process(model, event, emitter);
	lm_thread_name(model, utid, event->kernel.task.comm, LM_RANK_KERNEL);
	lm_sched_on_birth(model, event->ts, utid, emitter);
}

void lm_thread_settle_doubt(struct lm_model *model, uint32_t utid, lm_str comm)
{
	uint32_t upid = model->trace->threads.upid[utid];
	if (comm)
		model->trace->processes.name[upid] =
			comm == model->threads.items[utid].comm_in_doubt
				? model->processes.items[upid].undoubted_name
				: comm;
}

void lm_threads_on_rename(struct lm_model *model, const struct lm_event *event)
{
	const struct lm_trace *trace = model->trace;
	uint32_t utid = lm_thread_by_tid(model, event->kernel.task.tid);
	uint32_t upid = trace->threads.upid[utid];
	struct lm_thread_work *thread = &model->threads.items[utid];
	lm_str comm = event->kernel.task.comm, old_comm = event->kernel.task.old_comm;
	if (trace->threads.is_main_thread[utid] == true && !old_comm) {
		thread->comm_in_doubt = LM_STR_NULL;
		name_process(model, upid, comm, LM_RANK_SYSTEM);
	} else if (trace->threads.is_main_thread[utid] == true && !thread->comm_in_doubt) {
		thread->comm_in_doubt = old_comm;
		model->processes.items[upid].undoubted_name = trace->processes.name[upid];
	}
	lm_thread_name(model, utid, comm, LM_RANK_KERNEL);
}

void lm_threads_on_free(struct lm_model *model, const struct lm_event *event)
{
	struct lm_trace *trace = model->trace;
	int32_t tid = event->kernel.task.tid;
	uint32_t utid = lm_thread_find(model, tid);
	if (utid == LM_NONE || utid == LM_IDLE)
		return;
	trace->threads.end_ts[utid] = event->ts;
	cache_entry(model, tid)->epoch = 0;
	if (trace->threads.is_main_thread[utid] == true) {
		trace->processes.end_ts[trace->threads.upid[utid]] = event->ts;
		retire_process(model, tid);
	}
}

/* A process tree often comes after a thread's first markers. If those gave a pid that no process
 * of the host is known by, it was an inner one, and the thread moves. */
static void correct_inner_pid(struct lm_model *model, int32_t tid, int32_t pid)
{
	struct lm_trace *trace = model->trace;
	uint32_t utid = lm_thread_find(model, tid);
	if (utid == LM_NONE || !model->threads.items[utid].is_placed_by_marker)
		return;
	model->threads.items[utid].is_placed_by_marker = false;
	uint32_t upid = trace->threads.upid[utid];
	int32_t inner = trace->processes.pid[upid];
	if (inner == pid || inner == tid ||
	    (trace->processes.name[upid] && !lm_pid_is_inner(inner, pid)))
		return;
	lm_map_take(&model->by_tid_and_upid, (uint32_t)tid, upid);
	cache_entry(model, tid)->epoch = 0;
	trace->threads.upid[utid] = LM_NONE;
	model->threads.items[utid].sibling = utid;
	upid = lm_process_by_pid(model, pid);
	join(model, tid, upid);
	model->processes.items[upid].inner_pid = inner;
}

void lm_threads_on_process(struct lm_model *model, const struct lm_event *event)
{
	struct lm_processes *processes = &model->trace->processes;
	int32_t parent_pid = event->process.parent_pid, uid = event->process.uid;
	if (event->process.rank == LM_RANK_SYSTEM)
		correct_inner_pid(model, event->pid, event->pid);
	uint32_t parent = parent_pid < 0 ? LM_NONE : lm_process_by_pid(model, parent_pid);
	uint32_t upid = lm_process_by_pid(model, event->pid);

	name_process(model, upid, event->name, event->process.rank);
	if (event->name && processes->name[upid] == event->name) {
		uint32_t main = lm_map_get(&model->by_tid_and_upid, (uint32_t)event->pid, upid);
		if (main != LM_NONE)
			model->threads.items[main].comm_in_doubt = LM_STR_NULL;
	}
	if (processes->parent_upid[upid] == LM_NONE)
		processes->parent_upid[upid] = parent;
	if (event->process.cmdline)
		processes->cmdline[upid] = event->process.cmdline;
	if (event->process.is_kernel)
		model->processes.items[upid].is_kernel = event->process.is_kernel;
	if ((event->process.start_ts || event->process.starts_at_boot) &&
	    processes->start_ts[upid] == LM_NULL_I64)
		processes->start_ts[upid] = event->process.start_ts;
	if (uid >= 0) {
		processes->uid[upid] = uid;
		processes->android_appid[upid] = uid % ANDROID_UIDS_PER_USER;
		processes->android_user_id[upid] = uid / ANDROID_UIDS_PER_USER;
	}
}

void lm_threads_on_thread(struct lm_model *model, const struct lm_event *event)
{
	if (event->pid > 0 &&
	    (event->thread.rank == LM_RANK_TREE || event->thread.rank == LM_RANK_SYSTEM))
		correct_inner_pid(model, event->tid, event->pid);
	uint32_t utid = event->pid < 0 ? lm_thread_by_tid(model, event->tid)
				       : lm_thread_in(model, event->tid, event->pid);
	lm_thread_name(model, utid, event->name, event->thread.rank);
}
