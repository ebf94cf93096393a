/* sched.c - who ran on each CPU, and what state each thread was in. */
#include "model/trackers.h"

static uint32_t add_state(struct lm_model *model, int64_t ts, uint32_t utid, lm_str state)
{
	struct lm_thread_states *states = &model->trace->thread_states;
	uint32_t row = lm_model_row(model, &states->table);
	states->ts[row] = ts;
	states->dur[row] = LM_OPEN;
	states->cpu[row] = LM_NULL_I16;
	states->utid[row] = utid;
	states->state[row] = state;
	states->io_wait[row] = LM_NULL_I8;
	states->waker_utid[row] = LM_NONE;
	states->waker_id[row] = LM_NONE;
	states->irq_context[row] = LM_NULL_I8;
	return row;
}

static uint32_t add_run(struct lm_model *model, int64_t ts, uint16_t cpu, uint32_t utid,
			int16_t priority)
{
	struct lm_sched *sched = &model->trace->sched;
	uint32_t row = lm_model_row(model, &sched->table);
	sched->ts[row] = ts;
	sched->dur[row] = LM_OPEN;
	sched->cpu[row] = (int16_t)cpu;
	sched->utid[row] = utid;
	sched->end_state[row] = LM_STR_NULL;
	sched->priority[row] = priority;
	return row;
}

static void close_state(struct lm_model *model, uint32_t row, int64_t ts)
{
	struct lm_thread_states *states = &model->trace->thread_states;
	if (row != LM_NONE)
		states->dur[row] = ts - states->ts[row];
}

static bool is_in(const struct lm_model *model, uint32_t row, enum lm_word state)
{
	return row != LM_NONE && model->trace->thread_states.state[row] == model->words[state];
}

static void leave_cpu(struct lm_model *model, int64_t ts, uint32_t utid, lm_str state)
{
	struct lm_thread_work *thread = &model->threads.items[utid];
	/* If it was not running, events were lost, and nobody knows when its last state ended. */
	if (is_in(model, thread->state, LM_WORD_RUNNING))
		close_state(model, thread->state, ts);
	thread->state = add_state(model, ts, utid, state);
	lm_exits_on_switch(model, ts, utid, state);
	if (state != model->words[LM_WORD_RUNNABLE])
		thread->blocked = thread->state;
}

static void take_cpu(struct lm_model *model, int64_t ts, uint32_t utid, uint16_t cpu)
{
	struct lm_thread_work *thread = &model->threads.items[utid];
	close_state(model, thread->state, ts);
	thread->state = add_state(model, ts, utid, model->words[LM_WORD_RUNNING]);
	thread->blocked = LM_NONE;
	model->trace->thread_states.cpu[thread->state] = (int16_t)cpu;
}

void lm_sched_on_cpu_task(struct lm_model *model, const struct lm_event *event)
{
	uint32_t next = lm_thread_by_tid(model, event->kernel.sched_switch.next_tid);
	lm_thread_name(model, next, event->kernel.sched_switch.next_comm, LM_RANK_KERNEL);
	model->cpus[event->cpu].utid = next;
}

/* Returns the thread that leaves the CPU. */
static inline uint32_t name_switched(struct lm_model *model, const struct lm_event *event)
{
	uint32_t prev = model->cpus[event->cpu].utid;
	lm_sched_on_cpu_task(model, event);
	if (!(event->flags & LM_EVENT_COMPACT) || prev == LM_NONE) {
		prev = lm_thread_by_tid(model, event->kernel.sched_switch.prev_tid);
		lm_thread_name(model, prev, event->kernel.sched_switch.prev_comm, LM_RANK_KERNEL);
	}
	return prev;
}

static inline uint32_t name_woken(struct lm_model *model, const struct lm_event *event)
{
	uint32_t utid = lm_thread_by_tid(model, event->kernel.task.tid);
	if (!(event->flags & LM_EVENT_COMPACT))
		lm_thread_name(model, utid, event->kernel.task.comm, LM_RANK_KERNEL);
	return utid;
}

void lm_sched_name_tasks(struct lm_model *model, const struct lm_event *event)
{
	(event->kind == LM_EVENT_SWITCH ? name_switched : name_woken)(model, event);
}

void lm_sched_on_switch(struct lm_model *model, const struct lm_event *event)
{
	struct lm_trace *trace = model->trace;
	struct lm_cpu_work *cpu = &model->cpus[event->cpu];
	int32_t prev_tid = event->kernel.sched_switch.prev_tid;
	lm_str state = event->kernel.sched_switch.prev_state;
	if (!state)
		lm_model_count(model, LM_STAT_BAD_TASK_STATE);

	uint32_t prev = cpu->utid;
	if (cpu->sched != LM_NONE && trace->threads.tid[prev] == prev_tid) {
		trace->sched.dur[cpu->sched] = event->ts - trace->sched.ts[cpu->sched];
		trace->sched.end_state[cpu->sched] = state;
	} else if (cpu->sched != LM_NONE) {
		lm_model_count(model, LM_STAT_MISMATCHED_SWITCH);
	}
	prev = name_switched(model, event);

	cpu->sched = add_run(model, event->ts, event->cpu, cpu->utid,
			     event->kernel.sched_switch.next_prio);
	if (prev != LM_IDLE)
		leave_cpu(model, event->ts, prev, state);
	if (cpu->utid != LM_IDLE)
		take_cpu(model, event->ts, cpu->utid, event->cpu);
}

static void make_runnable(struct lm_model *model, int64_t ts, uint32_t utid, uint32_t waker,
			  int8_t irq_context)
{
	struct lm_thread_states *states = &model->trace->thread_states;
	uint32_t waker_row = model->threads.items[waker].state;
	uint32_t row = add_state(model, ts, utid, model->words[LM_WORD_RUNNABLE]);
	states->waker_utid[row] = waker;
	states->irq_context[row] = irq_context;
	if (is_in(model, waker_row, LM_WORD_RUNNING))
		states->waker_id[row] = waker_row;
	model->threads.items[utid].state = row;
}

void lm_sched_on_waking(struct lm_model *model, const struct lm_event *event, uint32_t waker)
{
	uint32_t utid = name_woken(model, event);
	if (utid == LM_IDLE)
		return;

	int8_t irq_context = event->flags & LM_EVENT_HAS_FLAGS
				     ? !!(event->kernel.common_flags & LM_IN_INTERRUPT)
				     : LM_NULL_I8;
	uint32_t last = model->threads.items[utid].state;
	if (!is_in(model, last, LM_WORD_RUNNING) && !is_in(model, last, LM_WORD_RUNNABLE)) {
		if (LM_UNLIKELY(event->ts < model->latest_completion))
			lm_storage_on_waking(model, event, utid, waker);
		close_state(model, last, event->ts);
		make_runnable(model, event->ts, utid, waker, irq_context);
		return;
	}
	struct lm_spurious_wakeups *spurious = &model->trace->spurious_wakeups;
	uint32_t row = lm_model_row(model, &spurious->table);
	spurious->ts[row] = event->ts;
	spurious->thread_state_id[row] = last;
	spurious->irq_context[row] = irq_context;
	spurious->utid[row] = utid;
	spurious->waker_utid[row] = waker;
}

void lm_sched_on_birth(struct lm_model *model, int64_t ts, uint32_t utid, uint32_t parent)
{
	make_runnable(model, ts, utid, parent, 0);
}

static void set_blocked_function(struct lm_model *model, uint32_t row, lm_str function)
{
	struct lm_thread_states *states = &model->trace->thread_states;
	if (function &&
	    (states->blocked_function ||
	     lm_model_kept(model, lm_table_enable(&states->table, &states->blocked_function))))
		states->blocked_function[row] = function;
}

void lm_sched_on_blocked(struct lm_model *model, const struct lm_event *event)
{
	uint32_t utid = lm_thread_by_tid(model, event->kernel.blocked.tid);
	uint32_t row = model->threads.items[utid].blocked;
	if (row == LM_NONE)
		return;
	model->trace->thread_states.io_wait[row] = event->kernel.blocked.io_wait;
	set_blocked_function(model, row, event->kernel.blocked.function);
}

void lm_sched_on_state(struct lm_model *model, const struct lm_event *event)
{
	struct lm_thread_states *states = &model->trace->thread_states;
	uint32_t utid = lm_thread_in(model, event->tid, event->pid);
	uint32_t row = add_state(model, event->ts, utid, event->name);
	states->dur[row] = event->state.dur;
	if (event->state.io_wait >= 0)
		states->io_wait[row] = event->state.io_wait;
	set_blocked_function(model, row, event->state.blocked_function);
	if (event->cpu != LM_NO_CPU) {
		states->cpu[row] = (int16_t)event->cpu;
		if (event->name == model->words[LM_WORD_RUNNING]) {
			uint32_t run = add_run(model, event->ts, event->cpu, utid, 0);
			model->trace->sched.dur[run] = event->state.dur;
		}
	}
	model->first_ts = LM_MIN(model->first_ts, event->ts);
	model->last_ts = LM_MAX(model->last_ts, event->ts + LM_MAX(event->state.dur, 0));
}
