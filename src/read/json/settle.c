#include "read/json/settle.h"

#include "base/map.h"

/* Far above any real pid. */
#define FIRST_INVENTED_ID 1000000001

typedef bool visit_fn(void *context, struct lm_event *event);

static bool visit_all(struct lm_backlog *backlogs, size_t count, visit_fn *visit, void *context)
{
	for (size_t i = 0; i < count; i++)
		lm_vec_for_each(struct lm_backlog_chunk, chunk, &backlogs[i].chunks)
			for (size_t j = 0; j < chunk->count; j++)
				if (!visit(context, &chunk->events[j]))
					return false;
	return true;
}

struct numbering {
	struct lm_strings *strings;
	struct lm_emitter *names;
	struct lm_map numbers; /* by text */
	struct lm_map named;   /* the (pid, tid) pairs that have had their events */
	int32_t invented;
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

static bool number_task(void *context, struct lm_event *event)
{
	struct numbering *numbering = context;
	int32_t pid = event->pid, tid = event->tid;
	if (pid >= 0 && tid >= 0)
		return true;
	event->pid = number_of(numbering, pid);
	event->tid = number_of(numbering, tid);
	if (lm_map_get(&numbering->named, (uint32_t)pid, (uint32_t)tid) != LM_NONE)
		return !numbering->failed;

	if (pid < 0) {
		struct lm_event *process = emit_name(numbering, event, LM_EVENT_PROCESS, pid);
		process->process.parent_pid = process->process.uid = -1;
		process->process.rank = LM_RANK_SYSTEM;
	}
	if (tid < 0)
		emit_name(numbering, event, LM_EVENT_THREAD, tid);
	return lm_map_put(&numbering->named, (uint32_t)pid, (uint32_t)tid, 0) && !numbering->failed;
}

bool lm_json_number_tasks(struct lm_backlog *backlogs, size_t count, struct lm_strings *strings,
			  struct lm_emitter *names)
{
	struct numbering numbering = { .strings = strings, .names = names };
	bool is_done = visit_all(backlogs, count, number_task, &numbering);
	lm_map_deinit(&numbering.numbers);
	lm_map_deinit(&numbering.named);
	return is_done;
}

/* A thread's latest begins, all of one time, that no end has followed yet. */
struct fresh_begins {
	int64_t ts;
	size_t count;
};

struct marking {
	struct lm_map positions; /* by (pid, tid) */
	LM_VEC(struct fresh_begins) threads;
};

static bool mark_empty_slice(void *context, struct lm_event *event)
{
	if (event->kind != LM_EVENT_BEGIN && event->kind != LM_EVENT_END)
		return true;
	struct marking *marking = context;
	uint32_t pid = (uint32_t)event->pid, tid = (uint32_t)event->tid;
	uint32_t position = lm_map_get(&marking->positions, pid, tid);
	if (position == LM_NONE) {
		position = (uint32_t)marking->threads.count;
		if (!lm_vec_push(&marking->threads) ||
		    !lm_map_put(&marking->positions, pid, tid, position))
			return false;
	}

	struct fresh_begins *begins = &marking->threads.items[position];
	if (begins->ts != event->ts)
		*begins = (struct fresh_begins){ event->ts, 0 };
	if (event->kind == LM_EVENT_BEGIN) {
		begins->count++;
	} else if (begins->count) {
		begins->count--;
		event->flags |= LM_EVENT_ENDS_AT_ONCE;
	}
	return true;
}

bool lm_json_mark_empty_slices(struct lm_backlog *backlogs, size_t count)
{
	struct marking marking = { 0 };
	bool is_done = visit_all(backlogs, count, mark_empty_slice, &marking);
	lm_map_deinit(&marking.positions);
	lm_vec_deinit(&marking.threads);
	return is_done;
}
