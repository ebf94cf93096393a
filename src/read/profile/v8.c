/* v8.c - V8's CPU profiles: a .cpuprofile, and the Profile and ProfileChunk events of Chrome JSON.
 *
 * Both are a tree of nodes and a list of samples, each a node and the time since the one before.
 * A node names either its parent or its children. A chunk adds to the tree of the ones before it.
 */
#include "base/sort.h"
#include "read/formats.h"
#include "read/json/record.h"
#include "read/profile/profile.h"

struct node {
	int64_t id;
	uint32_t frame; /* LM_NONE for the root */
	uint32_t callsite;
	bool is_visited, is_idle;
};

struct thread {
	int32_t tid, pid;
	int64_t now;
	int64_t latest; /* samples may be out of order, and no time is to count twice */
};

struct v8_pass {
	struct lm_profile *profile;
	LM_VEC(struct thread) threads;
	struct lm_map thread_ids; /* by pid and the profile's id */
	LM_VEC(struct node) nodes;
	struct lm_map node_ids, parent_ids; /* both by thread and a node's id */
	LM_VEC(uint32_t) path;
	struct lm_buf scratch;
};

/* Of an object that may be cut short: a member that is cut comes with what there is of it. */
static struct lm_json_value member_of(const struct lm_json_value *object, const char *wanted)
{
	struct lm_json_value key, value;
	if (object->type != LM_JSON_OBJECT)
		return (struct lm_json_value){ 0 };
	for (struct lm_json json = lm_json_enter(object); lm_json_key(&json, &key);) {
		char first = lm_json_peek(&json);
		struct lm_span rest = lm_span_between(json.at, json.end);
		bool is_whole = lm_json_value(&json, &value);
		if (lm_span_is(key.text, wanted) && is_whole)
			return value;
		if (lm_span_is(key.text, wanted) && first == '[')
			return (struct lm_json_value){ rest, .type = LM_JSON_ARRAY };
		if (!is_whole)
			break;
	}
	return (struct lm_json_value){ 0 };
}

static struct lm_json elements_of(const struct lm_json_value *object, const char *key)
{
	struct lm_json_value array = member_of(object, key);
	return array.type == LM_JSON_ARRAY ? lm_json_enter(&array) : lm_json_open(lm_span_of("]"));
}

/* A number that the end of the bytes may have cut does not count. */
static bool next_element(struct lm_json *json, struct lm_json_value *ret)
{
	return lm_json_element(json) && lm_json_value(json, ret) &&
	       (json->at < json->end || ret->type >= LM_JSON_STRING);
}

static int64_t integer_of(struct lm_json_value value)
{
	return value.type == LM_JSON_INTEGER ? value.integer : -1;
}

static struct lm_json_value whole_object(struct lm_span bytes)
{
	struct lm_json json = lm_json_open(bytes);
	enum lm_json_type type = lm_json_peek(&json) == '{' ? LM_JSON_OBJECT : LM_JSON_ABSENT;
	return (struct lm_json_value){ lm_span_between(json.at, json.end), .type = type };
}

bool lm_v8_detect(struct lm_span bytes)
{
	struct lm_json_value head =
		whole_object((struct lm_span){ bytes.at, LM_MIN(bytes.size, 4096) });
	struct lm_json_value nodes = member_of(&head, "nodes");
	return nodes.type == LM_JSON_ARRAY && lm_span_find(nodes.text, "\"callFrame\"");
}

static lm_str text_of(struct v8_pass *pass, const struct lm_json_value *object, const char *key)
{
	struct lm_json_value value = lm_json_find(object, key);
	return lm_profile_intern(pass->profile, value.type == LM_JSON_STRING
							? lm_json_text(&value, &pass->scratch)
							: lm_span_of(""));
}

/* Its place in the script, counted from 0, tells it from other functions of its name. */
static uint32_t frame_of(struct v8_pass *pass, const struct lm_json_value *call, lm_str name)
{
	struct lm_stacks *stacks = &pass->profile->source->stacks;
	struct lm_mapping script = { .name = text_of(pass, call, "url") };
	int32_t line = (int32_t)(integer_of(lm_json_find(call, "lineNumber")) % INT32_MAX);
	int32_t column = (int32_t)integer_of(lm_json_find(call, "columnNumber"));
	int64_t place =
		line < 0 ? 0 : (int64_t)lm_pair((uint32_t)line, (uint32_t)LM_MAX(column, 0));
	uint32_t frame = lm_stacks_frame(stacks, lm_stacks_mapping(stacks, &script), place, name);
	if (!stacks->failed && line >= 0)
		lm_stacks_place(stacks, frame,
				&(struct lm_stack_place){ stacks->frames.name[frame], script.name,
							  line + 1 },
				1);
	return frame;
}

static void read_node(struct v8_pass *pass, uint32_t thread, const struct lm_json_value *object)
{
	struct lm_profile *profile = pass->profile;
	struct lm_json_value call = lm_json_find(object, "callFrame"), child;
	lm_str name = text_of(pass, &call, "functionName");
	struct lm_span text = lm_str_span(profile->source->strings, name);
	if (!text.size)
		name = lm_profile_intern(profile, lm_span_of("(anonymous)"));
	struct node node = { integer_of(lm_json_find(object, "id")),
			     lm_span_is(text, "(root)") ? LM_NONE : frame_of(pass, &call, name),
			     LM_NONE, .is_idle = lm_span_is(text, "(idle)") };
	int64_t parent = integer_of(lm_json_find(object, "parent"));
	if (node.id < 0 || node.id >= LM_NONE)
		return;
	profile->failed |= !lm_vec_append(&pass->nodes, node) ||
			   !lm_map_put(&pass->node_ids, thread, (uint64_t)node.id,
				       (uint32_t)pass->nodes.count - 1);
	if (parent >= 0 && parent < LM_NONE)
		profile->failed |=
			!lm_map_put(&pass->parent_ids, thread, (uint64_t)node.id, (uint32_t)parent);
	for (struct lm_json json = elements_of(object, "children"); next_element(&json, &child);)
		profile->failed |= !lm_map_put(&pass->parent_ids, thread,
					       (uint64_t)integer_of(child), (uint32_t)node.id);
}

/* A loop of parents is broken where it closes. */
static uint32_t callsite_of(struct v8_pass *pass, uint32_t thread, uint32_t at)
{
	struct lm_stacks *stacks = &pass->profile->source->stacks;
	struct node *nodes = pass->nodes.items;
	while (at != LM_NONE && !nodes[at].is_visited) {
		nodes[at].is_visited = true;
		pass->profile->failed |= !lm_vec_append(&pass->path, at);
		at = lm_map_get(&pass->node_ids, thread,
				lm_map_get(&pass->parent_ids, thread, (uint64_t)nodes[at].id));
	}
	uint32_t callsite = at == LM_NONE ? LM_NONE : nodes[at].callsite;
	while (pass->path.count) {
		struct node *node = &nodes[pass->path.items[--pass->path.count]];
		if (node->frame != LM_NONE && !stacks->failed)
			callsite = lm_stacks_callsite(stacks, callsite, node->frame);
		node->callsite = callsite;
	}
	return callsite;
}

/* `tree` has the nodes and samples, and `timing` the times. */
static void read_samples(struct v8_pass *pass, uint32_t position, const struct lm_json_value *tree,
			 const struct lm_json_value *timing)
{
	struct lm_profile *profile = pass->profile;
	struct thread *thread = &pass->threads.items[position];
	struct lm_json_value value, delta;
	for (struct lm_json json = elements_of(tree, "nodes"); next_element(&json, &value);)
		read_node(pass, position, &value);
	struct lm_json deltas = elements_of(timing, "timeDeltas");
	bool has_times = true;
	for (struct lm_json json = elements_of(tree, "samples"); next_element(&json, &value);) {
		int64_t step = 0;
		has_times = has_times && next_element(&deltas, &delta) &&
			    lm_json_time(&delta, &step) &&
			    !__builtin_add_overflow(thread->now, step, &thread->now);
		if (!has_times) {
			lm_profile_count(profile, LM_STAT_JSON_UNTIMED);
			continue;
		}
		uint32_t at = lm_map_get(&pass->node_ids, position, (uint64_t)integer_of(value));
		if (at == LM_NONE)
			lm_profile_count(profile, LM_STAT_STACK_ERRORS);
		uint64_t weight = thread->now > thread->latest
					  ? (uint64_t)thread->now - (uint64_t)thread->latest
					  : 1;
		thread->latest = LM_MAX(thread->latest, thread->now);
		struct lm_event *event = lm_profile_sample(
			profile, (uint64_t)thread->now, thread->tid, thread->pid,
			lm_profile_intern(profile, lm_span_of("wall-clock")), weight);
		event->sample.callsite = callsite_of(pass, position, at);
		event->sample.is_aside = at != LM_NONE && pass->nodes.items[at].is_idle;
	}
}

/* False when out of memory. */
static bool add_thread(struct v8_pass *pass, struct thread thread,
		       const struct lm_json_value *timing)
{
	struct lm_json_value start = member_of(timing, "startTime");
	lm_json_time(&start, &thread.now);
	thread.latest = thread.now;
	pass->profile->failed |= !lm_vec_append(&pass->threads, thread);
	return !pass->profile->failed;
}

static int32_t task_of(const struct lm_json_record *record, enum lm_json_field field)
{
	int64_t id = 0;
	const struct lm_json_value *value = lm_json_field(record, field);
	return value->type && lm_span_to_int(value->text, &id) && id < INT32_MAX ? (int32_t)id : 0;
}

/* Chunks are written by the profiler's thread; the first event is the profiled one's. */
static void read_event(struct v8_pass *pass, const struct lm_json_record *record, int64_t ts)
{
	struct lm_json_value data = lm_json_find(lm_json_field(record, LM_JSON_ARGS), "data");
	struct thread thread = { task_of(record, LM_JSON_TID), task_of(record, LM_JSON_PID), ts };
	uint64_t id = lm_hash_bytes(lm_json_field(record, LM_JSON_ID)->text);
	uint32_t at = lm_map_get(&pass->thread_ids, (uint32_t)thread.pid, id);
	if (lm_span_is(lm_json_field(record, LM_JSON_NAME)->text, "Profile")) {
		if (!add_thread(pass, thread, &data))
			return;
		at = (uint32_t)pass->threads.count - 1;
		pass->profile->failed |=
			!lm_map_put(&pass->thread_ids, (uint32_t)thread.pid, id, at);
	}
	struct lm_json_value tree = lm_json_find(&data, "cpuProfile");
	if (at == LM_NONE)
		lm_profile_count(pass->profile, LM_STAT_JSON_INCOMPLETE);
	else
		read_samples(pass, at, &tree, &data);
}

static void read_events(struct v8_pass *pass, struct lm_json json)
{
	const char *start = json.at;
	LM_VEC(struct lm_keyed) events = { 0 }; /* times and places */
	struct lm_json_record record;
	while (lm_json_element(&json)) {
		struct lm_keyed event = { .value = (uint64_t)(json.at - start) };
		if (!lm_json_record_read(&json, &record))
			break;
		if (lm_span_is(lm_json_field(&record, LM_JSON_PH)->text, "P") &&
		    lm_span_starts(lm_json_field(&record, LM_JSON_NAME)->text, "Profile") &&
		    lm_json_time(lm_json_field(&record, LM_JSON_TS), &event.key))
			pass->profile->failed |= !lm_vec_append(&events, event);
	}
	pass->profile->failed |= !lm_sort_keyed(events.items, events.count);
	lm_vec_for_each(const struct lm_keyed, event, &events) {
		json = lm_json_open(lm_span_between(start + event->value, json.end));
		lm_json_record_read(&json, &record);
		read_event(pass, &record, event->key);
	}
	lm_vec_deinit(&events);
}

static int parse(struct lm_profile *profile, struct lm_error *err)
{
	struct v8_pass pass = { profile };
	struct lm_json_value top = whole_object(profile->bytes), whole;
	struct lm_json json = lm_json_open(profile->bytes);
	if (lm_v8_detect(profile->bytes)) {
		if (!lm_json_value(&json, &whole))
			lm_profile_count(profile, LM_STAT_TRUNCATED);
		else if (!member_of(&top, "samples").type)
			return lm_fail(err, LM_EINPUT,
				       "%s: is a V8 profile without \"samples\"; record it again "
				       "with samples, as node --cpu-prof does",
				       profile->name);
		lm_profile_name_thread(profile, 0, 1, 1,
				       lm_profile_intern(profile, lm_span_of("JavaScript")));
		if (add_thread(&pass, (struct thread){ 1, 1 }, &top))
			read_samples(&pass, 0, &top, &top);
	} else if (member_of(&top, "traceEvents").type) {
		read_events(&pass, elements_of(&top, "traceEvents"));
	} else {
		lm_json_take(&json, '[');
		read_events(&pass, json);
	}
	profile->failed |= pass.scratch.failed;
	lm_vec_deinit(&pass.threads);
	lm_vec_deinit(&pass.nodes);
	lm_vec_deinit(&pass.path);
	lm_map_deinit(&pass.thread_ids);
	lm_map_deinit(&pass.node_ids);
	lm_map_deinit(&pass.parent_ids);
	lm_buf_deinit(&pass.scratch);
	return 0;
}

int lm_v8_open(struct lm_source *source, const struct lm_input *input, struct lm_span bytes,
	       struct lm_error *err)
{
	return lm_profile_open("v8", parse, source, input, bytes, err);
}
