#include "read/profile/profile.h"

#include <stdlib.h>

/* How well an event stands for CPU time. */
enum fitness {
	FIT_NOT,
	FIT_LOOSELY,
	FIT_CYCLES,
	FIT_CLOCK,
};

/* After a colon, modifiers are a few letters, and a tracepoint's name is a word. */
struct lm_span lm_profile_tracepoint(struct lm_span event)
{
	lm_span_split(&event, ':');
	event = lm_span_split(&event, '/');
	event = lm_span_split(&event, ':');
	for (size_t i = 0; i < event.size; i++)
		if (!strchr("ukhIGHpPSDWebR", event.at[i]))
			return event;
	return (struct lm_span){ 0 };
}

static enum fitness fitness_of(struct lm_span name)
{
	if (lm_profile_tracepoint(name).at)
		return FIT_NOT;
	if (!name.size || lm_span_find(name, "cpu-clock") || lm_span_find(name, "task-clock"))
		return FIT_CLOCK;
	if (lm_span_find(name, "cycles") && !lm_span_find(name, "stall") &&
	    !lm_span_find(name, "ref-") && !lm_span_find(name, "bus-"))
		return FIT_CYCLES;
	/* Faults and switches are counted, and say nothing of time. */
	struct lm_span rest = name, bare = lm_span_split(&rest, ':');
	return lm_span_find(name, "faults") || lm_span_find(name, "switches") ||
			       lm_span_is(bare, "cs") || lm_span_starts(name, "cs/") ||
			       lm_span_find(name, "migrations") || lm_span_is(name, "offcpu-time")
		       ? FIT_NOT
		       : FIT_LOOSELY;
}

/* Samples of different events do not add up, so those of one say where the CPU's time went. The
 * kinds of core in a hybrid CPU each have their own event for cycles. */
static void choose_cpu_event(struct lm_profile *profile)
{
	struct lm_map fitnesses = { 0 };
	uint32_t best = FIT_NOT;
	lm_str chosen = LM_STR_NULL;
	lm_backlog_close(&profile->backlog);
	lm_backlogs_for_each(event, &profile->backlog, 1) {
		if (event->kind != LM_EVENT_SAMPLE ||
		    lm_map_get(&fitnesses, event->name, 0) != LM_NONE)
			continue;
		uint32_t fitness = fitness_of(lm_str_span(profile->source->strings, event->name));
		profile->failed |= !lm_map_put(&fitnesses, event->name, 0, fitness);
		if (fitness > best) {
			best = fitness;
			chosen = event->name;
		}
	}
	lm_backlogs_for_each(event, &profile->backlog, 1) {
		if (event->kind == LM_EVENT_SAMPLE && (!best || event->name != chosen))
			event->sample.is_aside |=
				best != FIT_CYCLES ||
				lm_map_get(&fitnesses, event->name, 0) != FIT_CYCLES;
	}
	lm_map_deinit(&fitnesses);
}

static int read_events(struct lm_reader *base, struct lm_sink *sink, struct lm_error *err)
{
	struct lm_profile_reader *reader = (struct lm_profile_reader *)base;
	struct lm_profile *profile = calloc(1, sizeof(*profile));
	if (!profile)
		return lm_fail_memory(err);
	profile->source = reader->source;
	profile->name = lm_input_name(reader->input);
	profile->bytes = reader->bytes;
	profile->reader = base;
	lm_backlog_init(&profile->backlog);
	lm_kernel_decoder_init(&profile->kernel, reader->source, &profile->backlog.emitter);
	lm_kernel_decoder_take_system(&profile->kernel);
	int rc = reader->parse(profile, err);
	lm_kernel_decoder_deinit(&profile->kernel);
	lm_input_release(reader->input, reader->bytes);
	choose_cpu_event(profile);
	lm_kernel_adopt_wakeups(&profile->backlog, 1);
	if (!rc && (profile->failed || reader->source->stacks.failed))
		rc = lm_fail_memory(err);
	if (!rc)
		rc = lm_backlog_deliver(&profile->backlog, 1, sink, err);
	lm_backlog_deinit(&profile->backlog);
	lm_vec_deinit(&profile->frames);
	lm_vec_deinit(&profile->states);
	lm_map_deinit(&profile->latest_states);
	free(profile);
	return rc;
}

static void destroy(struct lm_reader *base)
{
	free(base);
}

void lm_profile_reader_init(struct lm_profile_reader *reader, const char *format,
			    lm_profile_parse_fn *parse, struct lm_source *source,
			    const struct lm_input *input, struct lm_span bytes)
{
	*reader = (struct lm_profile_reader){
		{ format, read_events, .destroy = destroy }, source, input, bytes, parse
	};
}

int lm_profile_open(const char *format, lm_profile_parse_fn *parse, struct lm_source *source,
		    const struct lm_input *input, struct lm_span bytes, struct lm_error *err)
{
	struct lm_profile_reader *reader = malloc(sizeof(*reader));
	if (!reader)
		return lm_fail_memory(err);
	lm_profile_reader_init(reader, format, parse, source, input, bytes);
	return lm_source_add_reader(source, &reader->base, err);
}

struct lm_event *lm_profile_emit(struct lm_profile *profile, enum lm_event_kind kind, uint64_t ts,
				 int32_t tid, int32_t pid)
{
	bool is_possible = ts <= LM_LATEST_TIME;
	if (!is_possible)
		lm_profile_count(profile, LM_STAT_BAD_TIMESTAMPS);
	struct lm_event *event =
		is_possible ? lm_emit(&profile->backlog.emitter) : &profile->backlog.discarded;
	*event = (struct lm_event){ .ts = is_possible ? (int64_t)ts : 0,
				    .tid = LM_MAX(tid, 0),
				    .pid = LM_MAX(pid, 0),
				    .cpu = LM_NO_CPU,
				    .kind = (uint8_t)kind };
	return event;
}

void lm_profile_name_thread(struct lm_profile *profile, uint64_t ts, int32_t tid, int32_t pid,
			    lm_str name)
{
	if (tid <= 0)
		return;
	struct lm_event *event = lm_profile_emit(profile, LM_EVENT_THREAD, ts, tid, pid);
	event->pid = pid > 0 ? pid : -1;
	event->name = name;
	event->thread.rank = LM_RANK_KERNEL;
	if (tid != pid)
		return;
	event = lm_profile_emit(profile, LM_EVENT_PROCESS, ts, tid, pid);
	event->name = name;
	event->process.parent_pid = event->process.uid = -1;
	event->process.rank = LM_RANK_KERNEL;
}

struct lm_event *lm_profile_enter_state(struct lm_profile *profile, uint64_t ts, int32_t tid,
					int32_t pid, uint16_t cpu, const char *state)
{
	if (tid <= 0)
		return NULL;
	struct lm_event *event = lm_profile_emit(profile, LM_EVENT_STATE, ts, tid, pid);
	event->name = lm_profile_intern(profile, lm_span_of(state));
	event->cpu = cpu;
	event->state.dur = -1;
	event->state.io_wait = -1;
	if (event == &profile->backlog.discarded)
		return NULL;
	uint32_t latest = lm_map_get(&profile->latest_states, (uint32_t)tid, 0);
	if (latest == LM_NONE) {
		profile->failed |= !lm_vec_append(&profile->states, event) ||
				   !lm_map_put(&profile->latest_states, (uint32_t)tid, 0,
					       (uint32_t)profile->states.count - 1);
		return event;
	}
	struct lm_event *before = profile->states.items[latest];
	before->state.dur = LM_MAX(event->ts - before->ts, 0);
	profile->states.items[latest] = event;
	return event;
}

uint32_t lm_profile_module(struct lm_profile *profile, struct lm_span name)
{
	struct lm_mapping mapping = { .name = lm_profile_intern(profile, name) };
	return lm_stacks_mapping(&profile->source->stacks, &mapping);
}

uint32_t lm_profile_take_stack(struct lm_profile *profile)
{
	struct lm_stacks *stacks = &profile->source->stacks;
	uint32_t callsite = LM_NONE;
	while (profile->frames.count && !stacks->failed)
		callsite = lm_stacks_callsite(stacks, callsite,
					      profile->frames.items[--profile->frames.count]);
	profile->frames.count = 0;
	return stacks->failed ? LM_NONE : callsite;
}

struct lm_event *lm_profile_sample(struct lm_profile *profile, uint64_t ts, int32_t tid,
				   int32_t pid, lm_str event, uint64_t weight)
{
	struct lm_event *sample = lm_profile_emit(profile, LM_EVENT_SAMPLE, ts, tid, pid);
	sample->name = event;
	sample->sample.callsite = lm_profile_take_stack(profile);
	sample->sample.weight = (int64_t)LM_MIN(weight, INT64_MAX);
	return sample;
}

bool lm_profile_measures_time(struct lm_span event)
{
	return fitness_of(event) != FIT_NOT;
}

bool lm_profile_take_line(struct lm_profile *profile, struct lm_span *text, struct lm_span *ret)
{
	struct lm_span line = lm_span_split(text, '\n');
	while (line.size && (unsigned char)line.at[line.size - 1] <= ' ')
		line.size--;
	/* These end a call of function_graph, so its last line needs no line end. */
	bool is_whole = text->at || lm_span_ends(line, "}") || lm_span_ends(line, ";");
	if (!is_whole && line.size)
		lm_stats_set(&profile->source->stats, LM_STAT_TRUNCATED, LM_NO_INDEX, 1);
	*ret = line;
	return is_whole;
}

void lm_profile_report_lines(struct lm_profile *profile, const struct lm_bad_lines *bad)
{
	if (!bad->count)
		return;
	int32_t number = 0;
	for (struct lm_span before = lm_span_between(profile->bytes.at, bad->first);
	     before.at && number < INT32_MAX; lm_span_split(&before, '\n'))
		number++;
	lm_stats_add(&profile->source->stats, LM_STAT_BAD_LINES, number, bad->count);
}

bool lm_profile_time(struct lm_span text, uint64_t unit, uint64_t *ret)
{
	uint64_t time;
	if (!lm_span_to_uint(lm_span_split(&text, '.'), &time) || time >= LM_LATEST_TIME / unit)
		return false;
	time *= unit;
	for (size_t i = 0; i < text.size; i++) {
		unsigned digit = (unsigned)(text.at[i] - '0');
		if (digit > 9)
			return false;
		unit /= 10;
		time += digit * unit;
	}
	*ret = time;
	return true;
}
