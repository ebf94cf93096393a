#include "report/why_words.h"

#include <math.h>

#include "analysis/why/clues.h"
#include "render/code_cell.h"

#define NAMES_SHOWN 2
#define LONGEST_NAME 60
#define HOPS_SHOWN 6
#define NEARLY_ALL_PCT 80

#define NICE_0 120

static bool is(const json_t *object, const char *key, const char *value)
{
	return lm_json_is(object, key, value);
}

void lm_put_duration(struct lm_buf *out, double ms)
{
	if (fabs(ms) >= 9995)
		lm_buf_printf(out, "%.1f s", ms / 1000);
	else if (fabs(ms) >= 999.5)
		lm_buf_printf(out, "%.2f s", ms / 1000);
	else
		lm_buf_printf(out, "%.*f ms", fabs(ms) >= 9.95 ? 0 : fabs(ms) >= 0.995 ? 1 : 2, ms);
}

static void put_duration_at(struct lm_buf *out, const char *before, const json_t *object,
			    const char *key)
{
	lm_buf_puts(out, before);
	lm_put_duration(out, lm_json_number_at(object, key));
}

/* A long one loses its middle, since either end may tell it from its neighbours. */
static void put_name(struct lm_buf *out, struct lm_span name)
{
	if (name.size <= LONGEST_NAME) {
		lm_buf_append(out, name);
		return;
	}
	size_t head = LONGEST_NAME * 2 / 3, tail = name.size - LONGEST_NAME / 3;
	while (head && (name.at[head] & 0xc0) == 0x80)
		head--;
	while (tail < name.size && (name.at[tail] & 0xc0) == 0x80)
		tail++;
	lm_buf_printf(out, "%.*s…%.*s", (int)head, name.at, LM_SPAN_ARG(lm_span_after(name, tail)));
}

/* The kernel keeps 15 characters of a name, so a main thread goes by its process's. */
static void put_thread(struct lm_buf *out, const json_t *who, const json_t *answer)
{
	const char *thread = lm_json_text_at(who, "thread"),
		   *process = lm_json_text_at(who, "process");
	double pid = lm_json_number_at(who, "pid");
	process = process && *process == '/' ? strrchr(process, '/') + 1 : process;
	bool is_foreign = process && (!answer || pid != lm_json_number_at(answer, "pid"));
	bool is_main = thread && pid == lm_json_number_at(who, "tid");
	bool is_cut = is_main && process && strlen(thread) == 15 && strlen(process) > 15;
	if (answer && !is_foreign && is_main && (is_cut || strpbrk(thread, ".("))) {
		lm_buf_puts(out, "the main thread");
	} else if (is_cut || (is_foreign && thread && strcmp(thread, process) == 0)) {
		put_name(out, lm_span_of(process));
	} else {
		lm_buf_puts(out, thread ? thread : "an unknown thread");
		lm_buf_puts(out, is_foreign ? " of " : "");
		put_name(out, lm_span_of(is_foreign ? process : NULL));
	}
}

void lm_put_episode(struct lm_buf *out, const json_t *answer)
{
	const char *name = lm_json_text_at(answer, "name");
	bool is_late = is(answer, "episode", "late_frame") || is(answer, "episode", "late_cycle") ||
		       is(answer, "episode", "missed_block");
	bool is_freeze = is(answer, "episode", "freeze");
	lm_buf_puts(out,
		    is_freeze ? "freeze: "
		    : is(answer, "episode", "late_cycle") && json_object_get(answer, "slice_id")
			    ? "a cycle of "
			    : "");
	put_name(out, lm_span_of(name ? name : "the stretch"));
	lm_buf_puts(out, is(answer, "episode", "launch") ? " of " : " on ");
	put_thread(out, answer, NULL);
	if (lm_json_number_at(answer, "tid") >= 0 &&
	    !lm_span_find(lm_span_of(lm_json_text_at(answer, "thread")), "tid "))
		lm_buf_printf(out, " (tid %.0f)", lm_json_number_at(answer, "tid"));
	if (is_late)
		put_duration_at(out,
				is(answer, "episode", "missed_block") ? " missed its deadline by "
								      : " was ",
				answer, "lost_ms");
	lm_buf_puts(out, !is_late				 ? " took "
			 : is(answer, "episode", "missed_block") ? ": it took "
								 : " late: it took ");
	lm_buf_puts(out, lm_json_flag_at(answer, "unfinished") ? "at least " : "");
	lm_put_duration(out, lm_json_number_at(answer, "dur") / 1e6);
	lm_buf_printf(out, " at %.3f s", lm_json_number_at(answer, "at_ms") / 1000);
	if (lm_json_number_at(answer, "usual_ms") > 0)
		put_duration_at(out, "; it usually takes ", answer, "usual_ms");
	if (lm_json_number_at(answer, "full_display_ms") > 0)
		put_duration_at(out, "; full display came after ", answer, "full_display_ms");
}

static void put_places(struct lm_buf *out, const json_t *places)
{
	size_t before = out->size;
	lm_buf_puts(out, " (");
	size_t opened = out->size;
	lm_code_cell_put(out, places);
	if (out->size == opened)
		out->size = before;
	else
		lm_buf_putc(out, ')');
}

/* The section that has the place is shown too, however far out it is. */
void lm_put_stack(struct lm_buf *out, const json_t *stack, const json_t *places)
{
	const json_t *place = json_array_get(places, 0);
	const char *placed =
		is(place, "role", "location") ? lm_json_text_at(place, "symbol") : NULL;
	const char *shown[NAMES_SHOWN];
	size_t count = 0;
	bool has_place = false;
	for (size_t i = json_array_size(stack); i--;) {
		const char *name = json_string_value(json_array_get(stack, i));
		if (!name ||
		    (lm_is_plumbing(lm_span_of(name)) && !lm_span_starts(lm_span_of(name), "sys_")))
			continue;
		bool is_placed = placed && !has_place && lm_span_starts(lm_span_of(name), placed);
		has_place |= is_placed;
		count -= is_placed && count == NAMES_SHOWN;
		if (count < NAMES_SHOWN)
			shown[count++] = name;
	}
	bool is_done = false;
	while (count--) {
		put_name(out, lm_span_of(shown[count]));
		if (count && placed && !is_done && !lm_span_starts(lm_span_of(shown[0]), placed) &&
		    (is_done = lm_span_starts(lm_span_of(shown[count]), placed)))
			put_places(out, places);
		lm_buf_puts(out, count ? " › " : "");
	}
	if (!is_done)
		put_places(out, places);
}

/* The first whose kind and reason fit. `%` stands for the detail, and needs one. */
static const struct {
	const char *kind, *reason, *words;
} phrases[] = {
	{ "running", NULL, "ran" },
	{ "memory", "page_faults", "took page faults" },
	{ "memory", "compaction", "compacted memory" },
	{ "memory", NULL, "was held up reclaiming memory" },
	{ "interrupt", NULL, "lost its CPU to the interrupt handler %" },
	{ "interrupt", NULL, "lost its CPU to interrupts" },
	{ "throttled", "real_time_limit",
	  "was throttled by the real-time limit (sched_rt_runtime_us)" },
	{ "throttled", NULL, "was throttled by its cgroup's CPU quota" },
	{ "wakeup", NULL, "waited for an idle CPU to take it" },
	{ "gpu", NULL, "waited for the GPU" },
	{ "io", NULL, "waited for storage (%)" },
	{ "io", NULL, "waited for storage" },
	{ "sleep", "idle", "was idle, waiting for work" },
	{ "sleep", "deadlock", "was deadlocked: the lock's owner is among those waiting for it" },
	{ "sleep", "timer", "slept until a timer expired" },
	{ "sleep", "network", "waited for the network" },
	{ "sleep", "device", "waited for a device (%)" },
	{ "sleep", NULL, "slept until a timeout or an interrupt (%)" },
	{ "sleep", NULL, "slept until a timeout or an interrupt" },
	{ "kernel", NULL, "was blocked in the kernel (%)" },
	{ "kernel", "timer", "was blocked in the kernel until a timer expired" },
	{ "kernel", NULL, "was blocked in the kernel" },
	{ "unknown", "no_scheduler_events", "ran or waited" },
	{ "unknown", "no_wakeup_events", "slept, and the trace does not say for whom" },
	{ "unknown", "not_woken", "slept, and nothing woke it before the trace ended" },
	{ "unknown", "lost_events", "cannot be followed: events were lost" },
	{ "unknown", "display", "had drawn, and the system was yet to show the frame" },
	{ "unknown", NULL, "cannot be followed: the trace does not cover it" },
};

static void put_phrase(struct lm_buf *out, const json_t *cause)
{
	const char *detail = lm_json_text_at(cause, "detail");
	for (size_t i = 0; i < LM_COUNT(phrases); i++) {
		struct lm_span rest = lm_span_of(phrases[i].words),
			       words = lm_span_split(&rest, '%');
		if (!is(cause, "kind", phrases[i].kind) || (rest.at && !detail) ||
		    (phrases[i].reason && !is(cause, "reason", phrases[i].reason)))
			continue;
		struct lm_span name = lm_span_of(rest.at ? detail : NULL);
		if (lm_span_ends(name, ")") && lm_span_skip(&name, "IRQ ("))
			name.size--;
		lm_buf_printf(out, " %.*s%.*s%.*s", LM_SPAN_ARG(words), LM_SPAN_ARG(name),
			      LM_SPAN_ARG(rest));
		return;
	}
}

static const json_t *last_hop(const json_t *cause)
{
	const json_t *via = json_object_get(cause, "via");
	return json_array_get(via, json_array_size(via) - 1);
}

void lm_put_function(struct lm_buf *out, const json_t *function)
{
	const char *caller = lm_json_text_at(function, "caller"),
		   *callee = lm_json_text_at(function, "callee");
	put_name(out, lm_span_of(caller));
	lm_buf_puts(out, caller ? " › " : "");
	put_name(out, lm_span_of(lm_json_text_at(function, "name")));
	put_places(out, json_object_get(function, "places"));
	lm_buf_puts(out, callee ? " › " : "");
	put_name(out, lm_span_of(callee));
}

/* A function has its own place. */
static json_t *places_but_sampled(const json_t *cause)
{
	json_t *places = json_array();
	lm_json_for_each(item, json_object_get(cause, "places"))
		if (!is(item, "role", "sampled"))
			lm_json_push(&places, json_incref(item));
	return places;
}

void lm_put_cause(struct lm_buf *out, const json_t *cause, const json_t *answer)
{
	const char *halt = is(cause, "reason", "frozen")   ? "frozen"
			   : is(cause, "reason", "traced") ? "stopped in a debugger"
							   : "stopped";
	put_thread(out, cause, answer);
	if (is(cause, "kind", "cpu_contention")) {
		double cpu = lm_json_number_at(cause, "cpu");
		lm_buf_printf(out, isnan(cpu) ? " held the CPU" : " held CPU %.0f", cpu);
	} else if (is(cause, "kind", "stopped") && is(last_hop(cause), "link", "stop")) {
		lm_buf_puts(out, " kept ");
		put_thread(out, last_hop(cause), answer);
		lm_buf_printf(out, " %s", halt);
	} else if (is(cause, "kind", "stopped")) {
		lm_buf_printf(out, " was %s", halt);
	} else {
		put_phrase(out, cause);
	}
	if (is(cause, "kind", "running") && lm_json_text_at(cause, "core"))
		lm_buf_printf(out, " on a %s core", lm_json_text_at(cause, "core"));
	if (lm_json_number_at(cause, "mhz") > 0)
		lm_buf_printf(out, " at %.1f GHz", lm_json_number_at(cause, "mhz") / 1000);

	const json_t *function = json_array_get(json_object_get(cause, "functions"), 0);
	double pct = 100 * lm_json_number_at(function, "ms") / lm_json_number_at(cause, "ms");
	size_t before = out->size;
	lm_buf_puts(out, ", in ");
	size_t opened = out->size;
	json_t *places = function ? places_but_sampled(cause)
				  : json_incref(json_object_get(cause, "places"));
	lm_put_stack(out, json_object_get(cause, "stack"), places);
	out->failed |= function && !places;
	json_decref(places);
	bool has_section = out->size > opened;
	if (!has_section)
		out->size = before;
	if (!function)
		return;
	lm_buf_puts(out, has_section ? ": " : ", ");
	if (pct < LM_ONE_FUNCTION_PCT)
		lm_buf_printf(out, "%.0f%% of it ", pct);
	lm_buf_puts(out, has_section && !(pct < LM_ONE_FUNCTION_PCT) ? "" : "in ");
	lm_put_function(out, function);
}

void lm_put_wait(struct lm_buf *out, const json_t *cause, const json_t *process)
{
	double pct = lm_json_number_at(cause, "pct");
	if (pct < NEARLY_ALL_PCT)
		lm_buf_printf(out, "%.0f%% of the wait: ", pct);
	else if (last_hop(cause))
		lm_buf_puts(out, "waited as ");
	json_t *brief = lm_json_copy(cause);
	json_object_del(brief, "core");
	json_object_del(brief, "mhz");
	struct lm_buf words = { .failed = !brief };
	if (last_hop(cause))
		lm_put_cause(&words, brief, process);
	else
		put_phrase(&words, cause);
	lm_buf_append(out, lm_span_trim(lm_buf_span(&words)));
	out->failed |= words.failed;
	lm_buf_deinit(&words);
	json_decref(brief);
}

/* What a thread did about the next, which is named after these words. */
static void put_link(struct lm_buf *out, const json_t *hop)
{
	const char *interface = lm_json_text_at(hop, "interface");
	if (is(hop, "link", "binder") && interface) {
		lm_buf_puts(out, " called ");
		put_name(out, lm_method_of(lm_span_of(interface)));
		lm_buf_puts(out, " on ");
		return;
	}
	lm_buf_puts(out, is(hop, "link", "binder")	  ? " made a binder call to "
			 : is(hop, "link", "lock")	  ? " waited for a lock held by "
			 : is(hop, "link", "gc")	  ? " waited for garbage collection by "
			 : is(hop, "link", "frame")	  ? " handed the frame to "
			 : lm_json_flag_at(hop, "unborn") ? " was yet to be started by "
			 : is(hop, "link", "child")	  ? " waited for its child "
							  : " waited for ");
}

static void put_where(struct lm_buf *out, const json_t *hop, const char *section)
{
	const json_t *function = json_object_get(hop, "function");
	if (!section && !function)
		return;
	lm_buf_puts(out, ", in ");
	put_name(out, lm_span_of(section));
	if (section && !is(hop, "link", "lock"))
		put_places(out, json_object_get(hop, "places"));
	lm_buf_puts(out, section && function ? ": " : "");
	lm_put_function(out, function);
	lm_buf_putc(out, ',');
}

void lm_put_way(struct lm_buf *out, const json_t *cause, const json_t *answer)
{
	const json_t *via = json_object_get(cause, "via"), *first = json_array_get(via, 0);
	size_t count = json_array_size(via);
	if (!count || (count == 1 && is(first, "link", "stop")))
		return;
	put_thread(out, first, answer);
	for (size_t i = 0; i < count; i++) {
		const json_t *hop = json_array_get(via, i);
		lm_buf_puts(out, i ? ", which" : "");
		put_where(out, hop, i ? NULL : lm_json_text_at(hop, "section"));
		if (is(hop, "link", "cpu") || is(hop, "link", "stop")) {
			lm_buf_puts(out, is(hop, "link", "cpu") ? " was ready but had no CPU"
								: " was stopped");
			return;
		}
		if (count > HOPS_SHOWN && i == HOPS_SHOWN / 2) {
			double more = (double)(count - HOPS_SHOWN) +
				      fmax(lm_json_number_at(cause, "hops_left_out"), 0);
			lm_buf_printf(out, " waited, through %.0f more thread%s, for ", more,
				      more > 1 ? "s" : "");
			i += count - HOPS_SHOWN;
		} else {
			put_link(out, hop);
		}
		put_thread(out, i + 1 < count ? json_array_get(via, i + 1) : cause, hop);
		if (is(hop, "link", "lock"))
			put_places(out, json_object_get(hop, "places"));
	}
	const json_t *waker = json_object_get(last_hop(cause), "woken_in");
	if (waker && !json_object_get(cause, "functions")) {
		lm_buf_puts(out, ", which woke it in ");
		lm_put_function(out, waker);
	}
}

static void put_priority(struct lm_buf *out, const char *before, const json_t *who)
{
	double priority = lm_json_number_at(who, "priority");
	lm_buf_puts(out, before);
	put_thread(out, who, who);
	if (priority < 0)
		lm_buf_puts(out, " is a deadline task");
	else if (priority < LM_FIRST_NORMAL_PRIORITY)
		lm_buf_printf(out, " is real-time %.0f", LM_FIRST_NORMAL_PRIORITY - 1 - priority);
	else
		lm_buf_printf(out, priority == NICE_0 ? " is normal" : " is nice %.0f",
			      priority - NICE_0);
}

void lm_put_inversion(struct lm_buf *out, const json_t *cause)
{
	const json_t *via = json_object_get(cause, "via"), *urgent = NULL;
	for (size_t i = 0; i + 1 < json_array_size(via); i++)
		if (lm_json_number_at(json_array_get(via, i), "priority") <
		    lm_json_number_at(urgent ? urgent : cause, "priority"))
			urgent = json_array_get(via, i);
	if (!is(cause, "reason", "priority_inversion") || !urgent ||
	    isnan(lm_json_number_at(last_hop(cause), "priority")))
		return;
	put_priority(out, "priority inversion: ", urgent);
	put_priority(out, ", ", cause);
	put_priority(out, ", ", last_hop(cause));
}
