#include "anr/anr_report.h"

#include <inttypes.h>

#include "base/version.h"
#include "retrace/retraced.h"

#define ANR_SCHEMA 1

static const char *const format_names[LM_DUMP_FORMATS] = { "art", "crashlytics", "play",
							   "wait_channels", "stack" };

static json_t *make_id(int64_t id)
{
	return id == LM_NO_ID ? json_null() : json_integer(id);
}

static json_t *make_ordinal(int64_t number)
{
	return number > 0 ? json_integer(number) : json_null();
}

static json_t *make_frame(const struct lm_anr_stack_entry *entry)
{
	if (!entry)
		return json_null();
	if (!entry->java)
		return json_pack("{so sb so}", "symbol", lm_json_text(entry->symbol), "native",
				 true, "library", lm_json_text(entry->recorded->library));
	const struct lm_place *place = &entry->place;
	return json_pack("{so sb so so sb sb sb so}", "symbol", lm_json_text(entry->symbol),
			 "native", entry->recorded->java.line == LM_LINE_NATIVE, "file",
			 lm_json_text(entry->java->file), "line", make_ordinal(entry->java->line),
			 "ours", entry->is_ours, "retraced", entry->is_retraced, "inlined",
			 entry->is_inlined, "place",
			 place->file ? json_pack("{so so sb}", "file", lm_json_text(place->file),
						 "line", make_ordinal(place->line), "exact",
						 place->is_exact)
				     : json_null());
}

static json_t *make_reference(const struct lm_anr *anr, uint32_t place)
{
	const struct lm_dump_thread *thread = &anr->dump.threads.items[place];
	return json_pack("{so so}", "name", lm_json_text(thread->name), "tid",
			 make_id(thread->tid));
}

static json_t *make_thread(const struct lm_anr *anr, uint32_t place)
{
	if (place == LM_NONE)
		return json_null();
	const struct lm_dump_thread *thread = &anr->dump.threads.items[place];
	const struct lm_anr_stack *stack = &anr->stacks.items[place];
	json_t *made = make_reference(anr, place), *frames = json_array();
	lm_vec_for_each(const struct lm_anr_stack_entry, entry, &stack->entries)
		lm_json_push(&frames, make_frame(entry));
	int rank;
	lm_json_set(&made, "sys_tid", make_id(thread->sys_tid));
	lm_json_set(&made, "state", lm_json_text(thread->state));
	lm_json_set(&made, "at", make_frame(lm_anr_stack_telling(stack, &rank)));
	lm_json_set(&made, "top", make_frame(lm_anr_stack_top(stack)));
	lm_json_set(&made, "stack", frames);
	return made;
}

static json_t *make_threads(const struct lm_anr *anr, const uint32_t *places, size_t count)
{
	json_t *threads = json_array();
	for (size_t i = 0; i < count; i++)
		lm_json_push(&threads, make_thread(anr, places[i]));
	return threads;
}

static json_t *make_holder(const struct lm_anr *anr, const struct lm_lock *lock, int64_t named_tid)
{
	if (lock->holder != LM_NONE)
		return make_reference(anr, lock->holder);
	return named_tid == LM_NO_ID ? json_null()
				     : json_pack("{sn so}", "name", "tid", make_id(named_tid));
}

static json_t *make_lock(const struct lm_anr *anr, uint32_t place)
{
	const struct lm_lock *lock = &anr->chains.locks.items[place];
	const struct lm_lock_note *note = &anr->dump.threads.items[*lock->waiters.items].wanted;
	const struct lm_monitor *monitor = &anr->monitors.items[place];
	return json_pack("{so so so so so so}", "address",
			 note->address
				 ? json_sprintf("0x%0*" PRIx64, note->address_digits, note->address)
				 : json_null(),
			 "class", lm_json_text(monitor->class_name), "probable_class",
			 lm_json_text(monitor->guess), "holder",
			 make_holder(anr, lock, note->verb ? note->holder : LM_NO_ID), "taken_at",
			 make_frame(monitor->taken_at), "waiters",
			 make_threads(anr, lock->waiters.items, lock->waiters.count));
}

static json_t *make_chain(const struct lm_anr *anr, const struct lm_chain *chain)
{
	json_t *locks = json_array(), *links = json_array(), *queued = json_array();
	lm_vec_for_each(const uint32_t, lock, &chain->locks) {
		lm_json_push(&locks, make_lock(anr, *lock));
		lm_vec_for_each(const uint32_t, waiter, &anr->chains.locks.items[*lock].waiters) {
			const struct lm_chain_member *member = &anr->chains.members.items[*waiter];
			if (!member->is_deadlocked)
				lm_json_push(member->is_holder ? &links : &queued,
					     make_reference(anr, *waiter));
		}
	}
	return json_pack("{sb sb so so so so so}", "blocks_main", chain->blocks_main, "inferred",
			 chain->is_inferred, "queued", queued, "links", links, "root",
			 make_thread(anr, chain->root), "deadlock",
			 make_threads(anr, chain->cycle.items, chain->cycle.count), "locks", locks);
}

static json_t *make_chains(const struct lm_anr *anr)
{
	json_t *chains = json_array();
	lm_vec_for_each(const struct lm_chain, chain, &anr->chains.chains)
		lm_json_push(&chains, make_chain(anr, chain));
	return chains;
}

static json_t *make_main(const struct lm_anr *anr)
{
	json_t *main = make_thread(anr, anr->main);
	if (anr->main != LM_NONE)
		lm_json_set(&main, "idle", json_boolean(anr->main_is_idle));
	return main;
}

static json_t *make_cpu(const struct lm_dump *dump)
{
	json_t *rows = json_array();
	lm_vec_for_each(const struct lm_cpu_row, row, &dump->cpu)
		lm_json_push(&rows,
			     json_pack("{so so so so}", "name", lm_json_text(row->name), "pid",
				       make_id(row->pid), "percent", lm_json_count(row->percent),
				       "detail", lm_json_text(row->detail)));
	return rows;
}

static json_t *make_other_entries(const struct lm_dump *dump)
{
	json_t *rows = json_array();
	lm_vec_for_each(const struct lm_anr_identity, other, &dump->others)
		lm_json_push(&rows,
			     json_pack("{so so so so so}", "entry", make_ordinal(other->number),
				       "process", lm_json_text(other->process), "pid",
				       make_id(other->pid), "time", lm_json_text(other->time),
				       "reason", lm_json_text(other->reason)));
	return rows;
}

static json_t *make_other_processes(const struct lm_dump *dump)
{
	json_t *rows = json_array();
	lm_vec_for_each(const struct lm_anr_identity, other, &dump->other_processes)
		lm_json_push(&rows, json_pack("{so so}", "name", lm_json_text(other->process),
					      "pid", make_id(other->pid)));
	return rows;
}

static void add_remark(json_t **remarks, const char *id, const char *text)
{
	lm_json_push(remarks, lm_json_warning(id, lm_json_text(text)));
}

static json_t *make_warnings(const struct lm_anr *anr)
{
	json_t *warnings = json_array();
	lm_vec_for_each(const struct lm_warning, warning, &anr->warnings)
		add_remark(&warnings, warning->id, warning->text);
	return warnings;
}

static json_t *make_unknowns(const struct lm_anr *anr)
{
	json_t *unknowns = json_array();
	if (!anr->dump.shown.reason)
		add_remark(
			&unknowns, "reason",
			"The reason for the ANR: the file has no Subject line. The device's drop "
			"box record has one.");
	if (anr->main == LM_NONE)
		add_remark(&unknowns, "main", "What the main thread did: the file leaves it out.");
	if (anr->dump.format == LM_DUMP_STACK)
		add_remark(
			&unknowns, "threads",
			"What the other threads did: the file has only the main thread's stack.");
	if (!anr->dump.has_lock_notes)
		add_remark(&unknowns, "holders",
			   "Who holds which lock: the file has no lock notes.");
	if (!anr->has_java_frames && anr->dump.threads.count)
		add_remark(&unknowns, "java",
			   "Which Java or Kotlin code ran: the file has only native frames.");
	add_remark(&unknowns, "durations",
		   "Durations: a dump is one moment, taken after the timeout. A trace shows how "
		   "long each step took.");
	return unknowns;
}

int lm_anr_report_create(const struct lm_anr *anr, struct lm_error *err, json_t **ret)
{
	const struct lm_dump *dump = &anr->dump;
	json_t *report = json_pack("{si ss ss ss}", "schema", ANR_SCHEMA, "kind", "anr", "version",
				   LM_VERSION, "format", format_names[dump->format]);
	lm_json_set(&report, "process",
		    json_pack("{so so}", "name", lm_json_text(dump->shown.process), "pid",
			      make_id(dump->shown.pid)));
	lm_json_set(&report, "reason", lm_json_text(dump->shown.reason));
	lm_json_set(&report, "time", lm_json_text(dump->shown.time));
	lm_json_set(&report, "entry", make_ordinal(dump->shown.number));
	lm_json_set(&report, "other_entries", make_other_entries(dump));
	lm_json_set(&report, "other_processes", make_other_processes(dump));
	lm_json_set(&report, "warnings", make_warnings(anr));
	lm_json_set(&report, "threads", json_integer((json_int_t)dump->threads.count));
	lm_json_set(&report, "lock_notes", json_boolean(dump->has_lock_notes));
	lm_json_set(&report, "own_frames", json_boolean(anr->has_own_frames));
	lm_json_set(&report, "retraced", lm_report_retraced(&anr->retrace, anr->mapping));
	lm_json_set(&report, "chains", make_chains(anr));
	lm_json_set(&report, "main", make_main(anr));
	lm_json_set(&report, "working", make_threads(anr, anr->working.items, anr->working.count));
	lm_json_set(&report, "cpu", make_cpu(dump));
	lm_json_set(&report, "set_aside",
		    json_pack("{sI sI sI sI}", "idle_threads", (json_int_t)anr->idle_count,
			      "processes", (json_int_t)dump->other_processes.count, "entries",
			      (json_int_t)dump->other_entries, "unread_lines",
			      (json_int_t)dump->unread_lines));
	lm_json_set(&report, "cannot_tell", make_unknowns(anr));
	return lm_json_return(report, err, ret);
}
