#include "read/json/task_names.h"

#include "base/map.h"

/* Far above any real pid. */
#define FIRST_INVENTED_ID 1000000001

struct numbering {
	struct lm_strings *strings;
	struct lm_emitter *names;
	struct lm_map numbers;	/* by text */
	struct lm_map named;	/* the (pid, tid) pairs that have had their events */
	struct lm_map mains;	/* the pids whose thread of that tid is in use */
	struct lm_map pids;	/* by tid */
	int32_t zero, invented; /* `zero` is how tid 0 is emitted */
	bool failed;
};

/* Text that is a number stands for that number. */
static int32_t number_of(struct numbering *numbering, int32_t id)
{
	if (id >= 0)
		return id;
	lm_str text = (lm_str)-id;
	int64_t number = lm_map_get(&numbering->numbers, text, 0);
	if (number != LM_NONE)
		return (int32_t)number;
	if (!lm_span_to_int(lm_str_span(numbering->strings, text), &number) || number <= 0 ||
	    number > INT32_MAX)
		number = FIRST_INVENTED_ID + numbering->invented++;
	numbering->failed |= !lm_map_put(&numbering->numbers, text, 0, (uint32_t)number);
	return (int32_t)number;
}

/* At time 0 and ahead of the file's events, so that a name given as metadata replaces it. */
static struct lm_event *emit_name(struct numbering *numbering, const struct lm_event *origin,
				  enum lm_event_kind kind, int32_t id)
{
	struct lm_event *event = lm_emit(numbering->names);
	event->pid = origin->pid;
	event->tid = origin->tid;
	event->name = (lm_str)-id;
	event->cpu = LM_NO_CPU;
	event->kind = (uint8_t)kind;
	return event;
}

static void number_task(struct numbering *numbering, struct lm_event *event)
{
	int32_t pid = event->pid, tid = event->tid;
	if (!pid && event->kind == LM_EVENT_SAMPLE) {
		uint32_t known =
			lm_map_get(&numbering->pids, (uint32_t)number_of(numbering, tid), 0);
		pid = event->pid = known == LM_NONE ? tid : (int32_t)known;
	}
	if (pid >= 0 && tid >= 0)
		return;
	event->pid = number_of(numbering, pid);
	/* Where no other thread claims that place, thread 0 is the main one. */
	if (tid == numbering->zero &&
	    lm_map_get(&numbering->mains, (uint32_t)event->pid, 0) == LM_NONE)
		tid = event->pid;
	event->tid = number_of(numbering, tid);
	if (lm_map_get(&numbering->named, (uint32_t)pid, (uint32_t)tid) != LM_NONE)
		return;

	if (pid < 0) {
		struct lm_event *process = emit_name(numbering, event, LM_EVENT_PROCESS, pid);
		process->process.parent_pid = process->process.uid = -1;
		process->process.rank = LM_RANK_SYSTEM;
	}
	if (tid < 0)
		emit_name(numbering, event, LM_EVENT_THREAD, tid);
	numbering->failed |= !lm_map_put(&numbering->named, (uint32_t)pid, (uint32_t)tid, 0);
}

static void note_task(struct numbering *numbering, const struct lm_event *event)
{
	int32_t pid = number_of(numbering, event->pid);
	if (!pid || event->tid == numbering->zero)
		return;
	int32_t tid = number_of(numbering, event->tid);
	bool uses_thread = (event->kind >= LM_EVENT_BEGIN && event->kind <= LM_EVENT_INSTANT) ||
			   event->kind == LM_EVENT_SAMPLE ||
			   (event->kind == LM_EVENT_THREAD && event->name);
	numbering->failed |=
		!lm_map_put(&numbering->pids, (uint32_t)tid, 0, (uint32_t)pid) ||
		(uses_thread && tid == pid && !lm_map_put(&numbering->mains, (uint32_t)pid, 0, 0));
}

bool lm_json_number_tasks(struct lm_backlog *backlogs, size_t count, struct lm_strings *strings,
			  struct lm_emitter *names)
{
	struct numbering numbering = { .strings = strings, .names = names };
	numbering.zero = -(int32_t)lm_intern_text(strings, "0");
	const struct lm_event *before = NULL;
	lm_backlogs_for_each(event, backlogs, count) {
		if (!before || before->pid != event->pid || before->tid != event->tid ||
		    before->kind != event->kind || event->kind == LM_EVENT_THREAD)
			note_task(&numbering, event);
		before = event;
	}
	lm_backlogs_for_each(event, backlogs, count)
		number_task(&numbering, event);
	lm_map_deinit(&numbering.mains);
	lm_map_deinit(&numbering.pids);
	lm_map_deinit(&numbering.numbers);
	lm_map_deinit(&numbering.named);
	return !numbering.failed;
}
