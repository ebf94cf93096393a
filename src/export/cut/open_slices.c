#include "export/cut/open_slices.h"

#include "wire/binder.h"

struct lm_open_slice {
	struct lm_found_slice slice;
	struct stack_key {
		uint64_t a, b;
	} key;
	uint32_t below;	  /* or the next free entry; LM_NONE for none */
	uint32_t depth;	  /* from 1; 0 while the entry is free */
	int64_t deadline; /* the end of the innermost complete slice that it is, or lies in */
	bool is_reported; /* a complete slice, which stays only to bound those in it */
};

struct lm_pending_send {
	uint64_t number;
	bool is_reply, is_one_way;
};

enum stack_kind {
	ON_THREAD,
	ON_DESCRIBED_TRACK,
	ON_CPU_TRACK,
	BY_NAME_AND_COOKIE,
	BY_TRACK_AND_COOKIE,
	BY_ASYNC_ID,
	BY_FRAME_COOKIE,
	STACK_KINDS,
};

/* One event, on its way through the functions below. */
struct step {
	struct lm_open_slices *slices;
	const struct lm_event *event;
	uint64_t number, send;
	struct lm_owner owner;
	struct stack_key key;
};

void lm_open_slices_init(struct lm_open_slices *slices, const struct lm_model *model,
			 void (*report)(void *context, const struct lm_found_slice *slice),
			 void *context)
{
	*slices = (struct lm_open_slices){ model, report, context, .first_free = LM_NONE };
}

void lm_open_slices_deinit(struct lm_open_slices *slices)
{
	lm_vec_deinit(&slices->entries);
	lm_map_deinit(&slices->tops);
	lm_vec_deinit(&slices->sends);
	lm_vec_deinit(&slices->free_sends);
	lm_map_deinit(&slices->sends_by_id);
}

static struct stack_key key_of(enum stack_kind kind, uint32_t owner, lm_str name, int64_t id)
{
	return (struct stack_key){ lm_pair(owner * STACK_KINDS + kind, name), (uint64_t)id };
}

static struct lm_open_slice *entry_at(const struct lm_open_slices *slices, uint32_t at)
{
	return at == LM_NONE ? NULL : &slices->entries.items[at];
}

static struct lm_open_slice *top_of(const struct step *step)
{
	return entry_at(step->slices, lm_map_get(&step->slices->tops, step->key.a, step->key.b));
}

static void set_top(struct lm_open_slices *slices, struct stack_key key, uint32_t top)
{
	if (top == LM_NONE)
		lm_map_take(&slices->tops, key.a, key.b);
	else
		slices->failed |= !lm_map_put(&slices->tops, key.a, key.b, top);
}

/* Beside each stack is one of the slices that were cut short, whose own end may yet come. */
static struct stack_key beside(struct stack_key key)
{
	return (struct stack_key){ key.a ^ (uint64_t)1 << 63, key.b };
}

/* The entry must be off its stack. */
static void finish(const struct step *step, struct lm_open_slice *entry, int64_t end_ts,
		   const struct lm_event *end)
{
	struct lm_open_slices *slices = step->slices;
	entry->slice.end = end;
	entry->slice.end_ts = end_ts;
	entry->slice.end_number = step->number;
	entry->slice.end_send = end ? step->send : 0;
	if (!entry->is_reported)
		slices->report(slices->context, &entry->slice);
	entry->depth = 0;
	entry->below = slices->first_free;
	slices->first_free = (uint32_t)(entry - slices->entries.items);
}

static void pop(const struct step *step, struct lm_open_slice *top, int64_t end_ts,
		const struct lm_event *end)
{
	struct lm_open_slices *slices = step->slices;
	set_top(slices, top->key, top->below);
	if (end || top->is_reported) {
		finish(step, top, end_ts, end);
		return;
	}
	struct stack_key key = beside(top->key);
	top->deadline = end_ts;
	top->below = lm_map_get(&slices->tops, key.a, key.b);
	set_top(slices, key, (uint32_t)(top - slices->entries.items));
	/* Like the model, it waits for the latest ones only. */
	for (int count = 1; top->below != LM_NONE; count++) {
		struct lm_open_slice *next = entry_at(slices, top->below);
		if (count == LM_MOST_DEPTH) {
			top->below = LM_NONE;
			finish(step, next, next->deadline, NULL);
		} else {
			top = next;
		}
	}
}

/* The top of the stack, once what had to end before `ts` is gone. */
static struct lm_open_slice *top_at(const struct step *step, int64_t ts)
{
	struct lm_open_slice *top;
	while ((top = top_of(step)) && top->deadline < ts && !step->slices->failed)
		pop(step, top, top->deadline, NULL);
	return top;
}

static struct lm_found_slice starting(const struct step *step, lm_str name, lm_str category)
{
	return (struct lm_found_slice){
		.begin = { *step->event, step->number },
		.begin_send = step->send,
		.name = name,
		.category = category,
		.owner = step->owner,
	};
}

/* NULL if the stack is full. */
static struct lm_open_slice *push(const struct step *step, lm_str name, lm_str category)
{
	struct lm_open_slices *slices = step->slices;
	const struct lm_open_slice *top = top_at(step, step->event->ts + 1);
	if (top && top->depth == LM_MOST_DEPTH)
		return NULL;
	struct lm_open_slice entry = {
		.slice = starting(step, name, category),
		.key = step->key,
		.below = top ? (uint32_t)(top - slices->entries.items) : LM_NONE,
		.depth = top ? top->depth + 1 : 1,
		.deadline = top ? top->deadline : LM_NEVER,
	};
	uint32_t at = slices->first_free;
	if (at != LM_NONE)
		slices->first_free = slices->entries.items[at].below;
	else if (lm_vec_push(&slices->entries))
		at = (uint32_t)slices->entries.count - 1;
	if (at == LM_NONE || !lm_map_put(&slices->tops, step->key.a, step->key.b, at)) {
		slices->failed = true;
		return NULL;
	}
	slices->entries.items[at] = entry;
	return &slices->entries.items[at];
}

static bool begin(const struct step *step, lm_str name, lm_str category)
{
	push(step, name, category);
	return true;
}

/* A slice that is one event. */
static bool whole(const struct step *step, lm_str name, lm_str category, int64_t dur)
{
	struct lm_found_slice slice = starting(step, name, category);
	slice.end_ts = step->event->ts + dur;
	slice.is_whole = true;
	step->slices->report(step->slices->context, &slice);
	return true;
}

static bool complete(const struct step *step)
{
	const struct lm_event *event = step->event;
	if (event->slice.dur < 0)
		return begin(step, event->name, event->slice.category);
	int64_t end_ts = event->ts + event->slice.dur;
	const struct lm_open_slice *top = top_at(step, event->ts + 1);
	struct lm_open_slice *entry = !top || end_ts <= top->deadline ? push(step, 0, 0) : NULL;
	if (entry) {
		entry->deadline = end_ts;
		entry->is_reported = true;
	}
	return whole(step, event->name, event->slice.category, event->slice.dur);
}

static bool may_end(const struct lm_open_slice *entry, lm_str name, lm_str category)
{
	return !entry->is_reported && (!category || category == entry->slice.category) &&
	       (!name || !entry->slice.name || name == entry->slice.name);
}

static struct lm_open_slice *find_open(const struct step *step, lm_str name, lm_str category)
{
	struct lm_open_slice *entry = top_at(step, step->event->ts);
	while (entry && !may_end(entry, name, category))
		entry = entry_at(step->slices, entry->below);
	return entry;
}

/* Ends the latest such slice that was cut short, if it began after the event of this number. */
static bool end_cut(const struct step *step, lm_str name, lm_str category, uint64_t after)
{
	struct lm_open_slices *slices = step->slices;
	struct stack_key key = beside(step->key);
	uint32_t top = lm_map_get(&slices->tops, key.a, key.b), *latest = NULL;
	for (uint32_t *link = &top; *link != LM_NONE; link = &entry_at(slices, *link)->below) {
		const struct lm_open_slice *entry = entry_at(slices, *link);
		if (entry->slice.begin.number > after && may_end(entry, name, category)) {
			after = entry->slice.begin.number;
			latest = link;
		}
	}
	if (!latest)
		return false;
	struct lm_open_slice *entry = entry_at(slices, *latest);
	*latest = entry->below;
	set_top(slices, key, top);
	finish(step, entry, step->event->ts, step->event);
	return true;
}

/* What is still open inside the slice is cut short. */
static bool end(const struct step *step, lm_str name, lm_str category)
{
	struct lm_open_slice *entry = find_open(step, name, category), *top = NULL;
	if (end_cut(step, name, category, entry ? entry->slice.begin.number : 0))
		return true;
	while (entry && top != entry && !step->slices->failed) {
		top = top_of(step);
		pop(step, top, step->event->ts, top == entry ? step->event : NULL);
	}
	return entry;
}

static bool on_marker(struct step *step)
{
	const struct lm_marker_event *marker = &step->event->kernel.marker;
	uint32_t upid = step->owner.upid;
	if (marker->phase == 'S' || marker->phase == 'F')
		step->key = key_of(BY_NAME_AND_COOKIE, upid, marker->name, marker->cookie);
	else if (marker->phase == 'G' || marker->phase == 'H')
		step->key = key_of(BY_TRACK_AND_COOKIE, upid, marker->track, marker->cookie);
	switch (marker->phase) {
	case 'S':
		return top_of(step) || begin(step, marker->name, LM_STR_NULL);
	case 'B':
	case 'G':
		return begin(step, marker->name, LM_STR_NULL);
	case 'E':
	case 'F':
	case 'H':
		return end(step, LM_STR_NULL, LM_STR_NULL);
	case 'I':
	case 'N':
		return whole(step, marker->name, LM_STR_NULL, 0);
	default:
		return false;
	}
}

static bool on_section(struct step *step)
{
	const struct lm_section *section = &step->event->kernel.section;
	if (step->event->kind == LM_EVENT_SECTION_INSTANT)
		return whole(step, section->name, section->category, 0);
	if (section->track)
		step->key = key_of(ON_CPU_TRACK, 0, section->track, step->owner.utid);
	return (step->event->kind == LM_EVENT_SECTION_BEGIN ? begin : end)(step, section->name,
									   section->category);
}

static void remember_send(const struct step *step)
{
	struct lm_open_slices *slices = step->slices;
	uint32_t id = (uint32_t)step->event->kernel.binder.id;
	uint32_t at = lm_map_get(&slices->sends_by_id, id, 0);
	if (at == LM_NONE && slices->free_sends.count)
		at = slices->free_sends.items[--slices->free_sends.count];
	if (at == LM_NONE && lm_vec_push(&slices->sends))
		at = (uint32_t)slices->sends.count - 1;
	if (at == LM_NONE || !lm_map_put(&slices->sends_by_id, id, 0, at)) {
		slices->failed = true;
		return;
	}
	slices->sends.items[at] =
		(struct lm_pending_send){ step->number, step->event->kind == LM_EVENT_BINDER_REPLY,
					  step->event->kernel.binder.flags & LM_BINDER_ONE_WAY };
}

static bool on_receipt(struct step *step)
{
	struct lm_open_slices *slices = step->slices;
	const lm_str *words = slices->model->words;
	uint32_t at = lm_map_take(&slices->sends_by_id, (uint32_t)step->event->kernel.binder.id, 0);
	if (at == LM_NONE)
		return false;
	slices->failed |= !lm_vec_append(&slices->free_sends, at);
	const struct lm_pending_send *send = &slices->sends.items[at];
	step->send = send->number;
	if (send->is_reply)
		return end(step, LM_STR_NULL, LM_STR_NULL);
	if (send->is_one_way)
		return whole(step, words[LM_WORD_BINDER_RECEIVE], words[LM_WORD_BINDER], 0);
	return begin(step, words[LM_WORD_BINDER_REPLY], words[LM_WORD_BINDER]);
}

static bool add_detail(const struct step *step, lm_str name)
{
	struct lm_open_slice *entry = find_open(step, name, LM_STR_NULL);
	if (!entry || entry->slice.detail.number)
		return false;
	entry->slice.detail = (struct lm_numbered_event){ *step->event, step->number };
	return true;
}

/* Waiting for binder's lock and holding it count as one slice here, with the turn as a detail. */
static bool on_binder(struct step *step)
{
	const lm_str *words = step->slices->model->words;
	lm_str binder = words[LM_WORD_BINDER];
	switch (step->event->kind) {
	case LM_EVENT_BINDER_CALL:
		remember_send(step);
		if (step->event->kernel.binder.flags & LM_BINDER_ONE_WAY)
			return whole(step, words[LM_WORD_BINDER_SEND], binder, 0);
		return begin(step, words[LM_WORD_BINDER_CALL], binder);
	case LM_EVENT_BINDER_REPLY:
		remember_send(step);
		return end(step, LM_STR_NULL, LM_STR_NULL);
	case LM_EVENT_BINDER_RECEIVED:
		return on_receipt(step);
	case LM_EVENT_BINDER_BUFFER:
		return add_detail(step, words[LM_WORD_BINDER_CALL]);
	case LM_EVENT_BINDER_RETURN: {
		const struct lm_open_slice *top = top_of(step);
		return lm_binder_is_failure(step->event->kernel.binder.code) && top &&
		       top->slice.name == words[LM_WORD_BINDER_CALL] &&
		       end(step, top->slice.name, binder);
	}
	case LM_EVENT_BINDER_LOCK:
		return begin(step, words[LM_WORD_BINDER_WAITING], binder);
	case LM_EVENT_BINDER_LOCKED:
		return add_detail(step, words[LM_WORD_BINDER_WAITING]);
	case LM_EVENT_BINDER_UNLOCK:
		return end(step, words[LM_WORD_BINDER_WAITING], binder);
	default:
		return false;
	}
}

static bool on_track_event(struct step *step)
{
	const struct lm_event *event = step->event;
	if (event->slice.track) {
		const struct lm_described_track *track =
			&step->slices->model->trace->source->tracks.items[event->slice.track - 1];
		if (track->scope != LM_SCOPE_THREAD || track->is_separate)
			step->key = key_of(ON_DESCRIBED_TRACK, 0, 0, event->slice.track);
	}
	if (event->kind == LM_EVENT_COMPLETE)
		return complete(step);
	if (event->kind == LM_EVENT_INSTANT)
		return whole(step, event->name, event->slice.category, 0);
	if (event->kind == LM_EVENT_BEGIN)
		return begin(step, event->name, event->slice.category);
	return end(step, event->name, event->slice.category) || end(step, event->name, 0) ||
	       (find_open(step, 0, 0) && end(step, 0, 0));
}

static bool on_async(struct step *step)
{
	const struct lm_event *event = step->event;
	if (event->kind == LM_EVENT_ASYNC_INSTANT)
		return whole(step, event->name, event->async.category, 0);
	uint32_t process = event->async.is_local ? step->owner.upid + 1 : 0;
	step->key = key_of(BY_ASYNC_ID, process, event->async.id_scope, event->async.id);
	return (event->kind == LM_EVENT_ASYNC_BEGIN ? begin : end)(step, event->name,
								   event->async.category);
}

static bool on_frame(struct step *step)
{
	step->key = key_of(BY_FRAME_COOKIE, 0, 0, step->event->frame.cookie);
	return (step->event->kind == LM_EVENT_FRAME_BEGIN ? begin : end)(step, 0, 0);
}

bool lm_open_slices_take(struct lm_open_slices *slices, const struct lm_event *event,
			 uint64_t number, struct lm_owner owner)
{
	if (event->flags & LM_EVENT_EARLY)
		return false;
	struct step step = { slices, event, number, 0, owner, key_of(ON_THREAD, 0, 0, owner.utid) };
	switch (event->kind) {
	case LM_EVENT_MARKER:
		return on_marker(&step);
	case LM_EVENT_SECTION_BEGIN:
	case LM_EVENT_SECTION_END:
	case LM_EVENT_SECTION_INSTANT:
		return on_section(&step);
	case LM_EVENT_BEGIN:
	case LM_EVENT_END:
	case LM_EVENT_COMPLETE:
	case LM_EVENT_INSTANT:
		return on_track_event(&step);
	case LM_EVENT_ASYNC_BEGIN:
	case LM_EVENT_ASYNC_END:
	case LM_EVENT_ASYNC_INSTANT:
		return on_async(&step);
	case LM_EVENT_FRAME_BEGIN:
	case LM_EVENT_FRAME_END:
		return on_frame(&step);
	default:
		return lm_event_is_binder(event) && on_binder(&step);
	}
}

void lm_open_slices_finish(struct lm_open_slices *slices)
{
	lm_vec_for_each(struct lm_open_slice, entry, &slices->entries) {
		if (!entry->depth || entry->is_reported)
			continue;
		entry->slice.end_ts = entry->deadline;
		slices->report(slices->context, &entry->slice);
	}
}
