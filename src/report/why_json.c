#include "report/why_json.h"

#include "base/duration.h"
#include "base/version.h"

#define USUAL_CAUSES 3
#define RECENT_CAUSES 64

/* To the microsecond, so that causes add up. */
static json_t *make_ms(int64_t ns)
{
	return json_real(lm_ms((double)ns));
}

/* An absent key is one that does not apply, which keeps thousands of causes small. */
static void set_text(json_t **object, const char *key, const char *text)
{
	if (text)
		lm_json_set(object, key, lm_json_text(text));
}

static void set_integer(json_t **object, const char *key, bool applies, int64_t value)
{
	if (applies)
		lm_json_set(object, key, json_integer(value));
}

static void set_who(json_t **object, struct lm_who who)
{
	lm_json_set(object, "thread", lm_json_text(who.thread));
	lm_json_set(object, "tid", who.thread ? json_integer(who.tid) : json_null());
	lm_json_set(object, "process", lm_json_text(who.process));
	set_integer(object, "pid", who.pid, who.pid);
}

static json_t *make_names(struct lm_names_list names)
{
	json_t *made = json_array();
	for (size_t i = 0; i < names.count; i++)
		lm_json_push(&made, lm_json_text(names.items[i]));
	return made;
}

const char *const lm_function_keys[LM_FUNCTION_ROLES] = { "name", "caller", "callee" };

static json_t *make_function(const struct lm_hot_function *function)
{
	json_t *made = json_object(), *places = json_array();
	for (size_t role = 0; role < LM_FUNCTION_ROLES; role++)
		set_text(&made, lm_function_keys[role], function->names[role].shown);
	set_text(&made, "library",
		 function->library && *function->library ? function->library : NULL);
	if (function->file)
		lm_json_push(&places,
			     json_pack("{ss so so so sb sb}", "role", "location", "symbol",
				       lm_json_text(function->names->shown), "file",
				       lm_json_text(function->file), "line",
				       function->line ? json_integer(function->line) : json_null(),
				       "exact", true, "retraced", false));
	lm_json_set(&made, "places", places);
	return made;
}

json_t *lm_why_functions(const struct lm_cause *cause, double ms)
{
	json_t *functions = json_array();
	for (size_t i = 0; i < cause->function_count; i++) {
		json_t *made = make_function(&cause->functions[i]);
		lm_json_set(&made, "ms", make_ms(llround(1e6 * ms * cause->functions[i].share)));
		lm_json_push(&functions, made);
	}
	return functions;
}

static json_t *make_hop(const struct lm_hop *hop)
{
	json_t *made = json_object();
	set_who(&made, hop->who);
	set_text(&made, "link", lm_link_names[hop->link]);
	if (hop->link == LM_LINK_BIRTH)
		lm_json_set(&made, "unborn", json_true());
	set_text(&made, "section", hop->section);
	set_text(&made, "interface", hop->interface);
	set_text(&made, "lock", hop->lock);
	set_integer(&made, "priority", hop->priority != LM_NULL_I16, hop->priority);
	lm_json_set(&made, "places", json_array());
	if (hop->function)
		lm_json_set(&made, "function", make_function(hop->function));
	if (hop->woken_in)
		lm_json_set(&made, "woken_in", make_function(hop->woken_in));
	return made;
}

/* Kept strings are copied once, so their addresses tell them apart. */
static bool are_alike(const struct lm_hop *a, const struct lm_hop *b)
{
	return a->who.tid == b->who.tid && a->who.pid == b->who.pid &&
	       a->who.thread == b->who.thread && a->who.process == b->who.process &&
	       a->link == b->link && a->priority == b->priority && a->section == b->section &&
	       a->interface == b->interface && a->lock == b->lock && !a->origin.path &&
	       !b->origin.path && !a->function && !b->function && !a->woken_in && !b->woken_in;
}

/* The ways of an answer's causes mostly begin alike, and making their hops anew would be half of
 * the work on a document. NULL if no recent cause has this one. */
static json_t *earlier_hop(const struct lm_placing_job *job, const struct lm_cause *cause,
			   size_t place)
{
	for (size_t back = 1; back <= LM_MIN(job->causes.count, RECENT_CAUSES); back++) {
		const struct lm_listed_cause *other = &job->causes.items[job->causes.count - back];
		if (place < other->cause->hop_count &&
		    are_alike(&other->cause->via[place], &cause->via[place]))
			return json_array_get(json_object_get(other->json, "via"), place);
	}
	return NULL;
}

static json_t *make_via(const struct lm_placing_job *job, struct lm_listed_cause *listed)
{
	_Static_assert(LM_MOST_HOPS <= 32, "each hop needs a bit of shared_hops");
	json_t *via = json_array();
	for (size_t i = 0; i < listed->cause->hop_count; i++) {
		json_t *shared = earlier_hop(job, listed->cause, i);
		listed->shared_hops |= (uint32_t)(shared != NULL) << i;
		lm_json_push(&via, shared ? json_incref(shared) : make_hop(&listed->cause->via[i]));
	}
	return via;
}

static json_t *make_sections(const struct lm_cause *cause)
{
	json_t *sections = json_array();
	for (size_t i = 0; i < cause->section_count; i++)
		lm_json_push(&sections,
			     json_pack("{so so}", "stack", make_names(cause->sections[i].stack),
				       "self_ms", make_ms(cause->sections[i].dur)));
	return sections;
}

json_t *lm_why_cause(const struct lm_cause *cause, struct lm_placing_job *job)
{
	json_t *made = json_object();
	set_text(&made, "kind", lm_cause_kind_names[cause->kind]);
	lm_json_set(&made, "ms", make_ms(cause->dur));
	set_who(&made, cause->who);
	set_text(&made, "reason", lm_reason_names[cause->reason]);
	set_text(&made, "detail", cause->detail);
	set_integer(&made, "cpu", cause->cpu >= 0, cause->cpu);
	set_text(&made, "core", cause->core);
	set_integer(&made, "mhz", cause->mhz > 0 && cause->mhz < 1e9,
		    cause->mhz < 1e9 ? llround(cause->mhz) : 0);
	set_integer(&made, "priority", cause->priority != LM_NULL_I16, cause->priority);
	lm_json_set(&made, "stack", make_names(cause->stack));
	lm_json_set(&made, "frames", json_array());
	lm_json_set(&made, "places", json_array());
	if (cause->section_count)
		lm_json_set(&made, "sections", make_sections(cause));
	if (cause->function_count)
		lm_json_set(&made, "functions", lm_why_functions(cause, (double)cause->dur / 1e6));
	struct lm_listed_cause listed = { made, cause };
	lm_json_set(&made, "via", make_via(job, &listed));
	set_integer(&made, "hops_left_out", cause->hops_left_out, (int64_t)cause->hops_left_out);
	if (made && !lm_vec_append(&job->causes, listed)) {
		json_decref(made);
		return NULL;
	}
	return json_incref(made);
}

/* Those of a twentieth of the whole, and smaller ones while a fifth is left; and the last. */
static size_t count_shown(const struct lm_account *account, size_t most)
{
	size_t count = 0;
	for (int64_t rest = account->dur; count < LM_MIN(account->causes.count, most); count++) {
		int64_t dur = account->causes.items[count].dur;
		if (count && dur < account->dur / (rest > account->dur / 5 ? 50 : 20))
			break;
		rest -= dur;
	}
	return count + 1 >= account->causes.count ? account->causes.count : count;
}

static void set_causes(json_t **object, const struct lm_account *account, size_t count,
		       struct lm_placing_job *job)
{
	json_t *causes = json_array();
	int64_t rest = account->dur;
	for (size_t i = 0; i < count; i++) {
		lm_json_push(&causes, lm_why_cause(&account->causes.items[i], job));
		rest -= account->causes.items[i].dur;
	}
	lm_json_set(object, "causes", causes);
	if (count < account->causes.count)
		lm_json_set(object, "other_causes",
			    json_pack("{sI so}", "count",
				      (json_int_t)(account->causes.count - count), "ms",
				      make_ms(rest)));
}

static json_t *make_beat(const struct lm_beat *beat)
{
	return json_pack("{so so so so sI sI}", "period_ms", make_ms(beat->period), "p90_ms",
			 make_ms(beat->p90), "p99_ms", make_ms(beat->p99), "max_ms",
			 make_ms(beat->max), "count", (json_int_t)beat->cycles, "late",
			 (json_int_t)beat->late);
}

json_t *lm_why_answer(const struct lm_explanation *explanation, const struct lm_explained *answer,
		      bool is_brief, struct lm_placing_job *job)
{
	const struct lm_account *slow = &answer->slow, *usual = &answer->usual;
	json_t *made = json_object();
	set_text(&made, "episode", lm_episode_kind_names[answer->kind]);
	lm_json_set(&made, "name", lm_json_text(answer->name));
	set_integer(&made, "id", answer->id != LM_NULL_I64, answer->id);
	set_integer(&made, "slice_id", answer->slice != LM_NONE, answer->slice);
	set_who(&made, answer->who);
	lm_json_set(&made, "ts", json_integer(slow->ts));
	lm_json_set(&made, "dur", json_integer(slow->dur));
	lm_json_set(&made, "at_ms", make_ms(slow->ts - explanation->start_ts));
	if (answer->is_unfinished)
		lm_json_set(&made, "unfinished", json_true());
	lm_json_set(&made, "usual_ms", usual->dur ? make_ms(usual->dur) : json_null());
	lm_json_set(&made, "lost_ms", make_ms(answer->lost));
	if (answer->full_display)
		lm_json_set(&made, "full_display_ms", make_ms(answer->full_display));
	if (answer->beat.period)
		lm_json_set(&made, "cycles", make_beat(&answer->beat));
	set_causes(&made, slow, is_brief ? count_shown(slow, LM_CAUSES_SHOWN) : slow->causes.count,
		   job);
	if (usual->dur) {
		json_t *beside = json_pack("{sI sI}", "ts", (json_int_t)usual->ts, "dur",
					   (json_int_t)usual->dur);
		set_causes(&beside, usual, LM_MIN(count_shown(usual, USUAL_CAUSES), USUAL_CAUSES),
			   job);
		lm_json_set(&made, "usual", beside);
	}
	return made;
}

enum lack {
	LACKS_SCHEDULER,
	LACKS_WAKEUPS,
	LACKS_EVENTS,
	LACKS_KERNEL_DETAIL,
	LACKS_CLOCK,
	LACKS
};

static const struct {
	const char *missing, *on_linux, *on_android;
} lacks[LACKS] = {
	{ "no scheduler events, so running cannot be told from waiting",
	  "record the kernel too: sudo lagmap record -- PROGRAM",
	  "record the kernel events sched/sched_switch and sched/sched_waking" },
	{ "no wakeup events, so only binder calls, locks and flows lead to other threads",
	  "add the preset sched: lagmap record -e sched,irq",
	  "record the kernel event sched/sched_waking" },
	{ "kernel events were lost", "give lagmap record a larger --buffer, or fewer events",
	  "raise ftrace_config's buffer_size_kb, or record fewer categories" },
	{ "nothing says what the kernel waited for",
	  "add the presets memory, cgroup and syscalls: lagmap record -e "
	  "sched,irq,memory,cgroup,syscalls",
	  "record the kernel event sched/sched_blocked_reason, on a userdebug build" },
	{ "missed blocks are stamped on another clock than the trace, and cannot be placed",
	  "stamp them with CLOCK_BOOTTIME; lagmap lifecycle lists them",
	  "stamp them with CLOCK_BOOTTIME; lagmap lifecycle lists them" },
};

static enum lack lack_of(const struct lm_cause *cause)
{
	if (cause->kind == LM_CAUSE_KERNEL)
		return cause->detail ? LACKS : LACKS_KERNEL_DETAIL;
	return cause->reason == LM_REASON_NO_SCHEDULER ? LACKS_SCHEDULER
	       : cause->reason == LM_REASON_NO_WAKEUPS ? LACKS_WAKEUPS
	       : cause->reason == LM_REASON_LOST       ? LACKS_EVENTS
						       : LACKS;
}

json_t *lm_why_missing(const struct lm_explanation *explanation)
{
	bool is_lacking[LACKS + 1] = { [LACKS_CLOCK] = explanation->has_unplaced_misses };
	lm_vec_for_each(const struct lm_explained, answer, &explanation->answers)
		for (size_t i = 0; i < count_shown(&answer->slow, LM_CAUSES_SHOWN); i++)
			is_lacking[lack_of(&answer->slow.causes.items[i])] |=
				answer->slow.causes.items[i].dur >= answer->slow.dur / 20;
	is_lacking[LACKS_WAKEUPS] |= explanation->lacks_wakeups;
	json_t *missing = json_array();
	for (enum lack lack = 0; lack < LACKS; lack++)
		if (is_lacking[lack])
			lm_json_push(&missing,
				     json_pack("{ss ss}", "missing", lacks[lack].missing,
					       "how_to_record",
					       explanation->is_android ? lacks[lack].on_android
								       : lacks[lack].on_linux));
	return missing;
}

int lm_why_document(const struct lm_subject *subject, const struct lm_catalog *catalog,
		    const struct lm_explanation *explanation, bool stands_in, bool is_brief,
		    struct lm_error *err, json_t **ret)
{
	const struct lm_source *source = subject->trace->source;
	struct lm_placing_job job = { catalog, NULL, subject->process->name,
				      source->methods.methods.count };
	json_t *answers = json_array();
	lm_vec_for_each(const struct lm_explained, answer, &explanation->answers)
		lm_json_push(&answers, lm_why_answer(explanation, answer, is_brief, &job));
	json_t *document = json_pack(
		"{si ss ss so s[] so so sI sb so}", "schema", LM_WHY_SCHEMA, "kind", "why",
		"version", LM_VERSION, "trace", lm_json_text(source->name), "warnings", "data_loss",
		lm_report_losses_of(source), "missing", lm_why_missing(explanation), "episodes",
		(json_int_t)(stands_in ? 0 : explanation->episode_count), "stands_in", stands_in,
		"answers", answers);
	if (explanation->longer_dur)
		lm_json_set(&document, "longer_section",
			    json_pack("{so so}", "name", lm_json_text(explanation->longer_name),
				      "ms", make_ms(explanation->longer_dur)));
	int rc = document ? lm_report_place(&job, document, err) : lm_fail_memory(err);
	lm_placing_job_deinit(&job);
	if (rc)
		json_decref(document);
	else
		*ret = document;
	return rc;
}
