/* storage.c - requests to storage as slices, and the sleeps that their completion ends.
 *
 * Each device has lanes for each layer, and a request holds one from its first event to its last.
 */
#include <stdio.h>
#include <sys/sysmacros.h>

#include "model/trackers.h"
#include "read/kernel.h"
#include "read/notes.h"

#define SECTOR_SIZE 512

/* No device has so many under way: their completions are not being recorded. */
#define MOST_LANES 4096

/* From a completion to the wakeup that it causes: in the same handler, and through the workers that
 * decrypt or verify what was read. */
#define HANDLER_NS 500000
#define WORKER_NS 2000000

/* In `requests`, an open one is its row and the latest of its steps. */
#define STEP_BITS 2

/* First halves of keys in `completions`: the latest request of a thread, and that on a CPU. */
enum {
	BY_THREAD,
	BY_CPU
};

static const char *const layers[] = { "block", "ext4", "f2fs", "android_fs", "mmc", "ufs" };
static const char *const operations[] = { "read",    "write", "flush", "discard",
					  "command", "fsync", "gc" };

static lm_str device_name(struct lm_strings *strings, const struct lm_request_event *io)
{
	if (io->layer >= LM_IO_ANDROID_FS)
		return io->device;
	return lm_intern_printf(strings, "%u,%u", io->device >> LM_MINOR_BITS,
				io->device % (1 << LM_MINOR_BITS));
}

/* Perfetto's queries know UFS commands by their tag's track. A set's description is its device. */
static uint32_t lanes_of(struct lm_model *model, const struct lm_request_event *io)
{
	struct lm_source *source = model->trace->source;
	uint64_t kind = lm_pair(LM_NONE, io->layer);
	uint64_t which = lm_pair(io->device, io->layer == LM_IO_UFS ? (uint32_t)io->id : 0);
	uint32_t set = lm_map_get(&model->requests, kind, which);
	if (set != LM_NONE)
		return set;
	lm_str device = device_name(source->strings, io);
	struct lm_track_key key = {
		lm_intern_printf(source->strings, "%s_io", layers[io->layer]),
		lm_intern_printf(source->strings, "%s%s%.*s", layers[io->layer], device ? " " : "",
				 LM_SPAN_ARG(lm_str_span(source->strings, device))),
		.scope = LM_SCOPE_GLOBAL,
		.variant = device,
	};
	if (io->layer == LM_IO_UFS) {
		key.type = lm_intern_text(source->strings, "ufs_command_tag");
		key.name = lm_intern_printf(source->strings, "io.ufs.command.tag[%03u]",
					    (uint32_t)io->id);
	}
	set = lm_lane_set_get(model, &key);
	if (set != LM_NONE)
		lm_model_put(model, &model->requests, kind, which, set);
	return set;
}

static bool is_full(const struct lm_lane_set *set)
{
	bool is_taken = set->lanes.count >= MOST_LANES;
	for (size_t i = 0; is_taken && i < set->idle.count; i++)
		is_taken = !set->idle.items[i];
	return is_taken;
}

static void give_up_a_lane(struct lm_model *model, uint32_t set, uint32_t turn)
{
	struct lm_lane lane = model->lane_sets.items[set].lanes.items[turn % MOST_LANES];
	lm_map_take(&model->requests, set, (uint64_t)lane.cookie);
	lm_slice_abandon(model, lm_lane_get(model, set, lane.cookie, LM_LANE_END, LM_STR_NULL));
}

static uint32_t begin(struct lm_model *model, const struct lm_event *event, uint32_t set,
		      uint32_t emitter)
{
	const struct lm_request_event *io = &event->kernel.request;
	struct lm_trace *trace = model->trace;
	struct lm_io_requests *requests = &trace->io_requests;
	struct lm_track_key key = model->lane_sets.items[set].key;
	if (is_full(&model->lane_sets.items[set]))
		give_up_a_lane(model, set, requests->table.count);
	uint32_t track = lm_lane_get(model, set, io->id, LM_LANE_BEGIN_ONCE, key.name);
	if (io->layer == LM_IO_BLOCK && !trace->tracks.dimensions[track])
		trace->tracks.dimensions[track] =
			LM_NOTES(trace->source,
				 LM_NOTE_INT("block_device",
					     (int64_t)makedev(io->device >> LM_MINOR_BITS,
							      io->device % (1 << LM_MINOR_BITS))));
	lm_slice_abandon(model, track);
	uint32_t slice =
		lm_slice_add(model, track, event->ts, LM_OPEN, (struct lm_slice_label){ io->name });
	lm_slice_add_args(model, slice, LM_ARGS_SOURCE, event->args);

	uint32_t row = lm_model_row(model, &requests->table);
	bool is_nobodys = emitter == LM_IDLE || event->kernel.common_flags & LM_IN_INTERRUPT;
	requests->ts[row] = event->ts;
	requests->dur[row] = LM_OPEN;
	requests->queued_dur[row] = LM_NULL_I64;
	requests->slice_id[row] = slice;
	requests->utid[row] = is_nobodys ? LM_NONE : emitter;
	requests->layer[row] = lm_intern_text(trace->strings, layers[io->layer]);
	requests->device[row] = key.variant;
	return row;
}

/* Until a request is issued, others may be merged into it. */
static void advance(struct lm_model *model, const struct lm_event *event, uint32_t set,
		    uint32_t open, uint32_t emitter)
{
	const struct lm_request_event *io = &event->kernel.request;
	struct lm_io_requests *requests = &model->trace->io_requests;
	bool is_new = open == LM_NONE || open % (1 << STEP_BITS) >= io->step;
	uint32_t row = is_new ? begin(model, event, set, emitter) : open >> STEP_BITS;
	if (!is_new && io->step == LM_IO_ISSUED)
		requests->queued_dur[row] = event->ts - requests->ts[row];
	requests->operation[row] = lm_intern_text(model->trace->strings, operations[io->operation]);
	requests->bytes[row] = io->bytes ? (int64_t)io->bytes : LM_NULL_I64;
	requests->sector[row] =
		io->layer == LM_IO_BLOCK && io->id != LM_NO_SECTOR ? io->id : LM_NULL_I64;
	lm_model_put(model, &model->requests, set, (uint64_t)io->id, row << STEP_BITS | io->step);
}

/* The request that followed these sectors begins with them from now on. */
static void prefix(struct lm_model *model, const struct lm_request_event *io, uint32_t set)
{
	uint64_t before = (uint64_t)io->id + io->bytes / SECTOR_SIZE;
	if (lm_map_get(&model->requests, set, before) == LM_NONE ||
	    lm_map_get(&model->requests, set, (uint64_t)io->id) != LM_NONE)
		return;
	lm_model_put(model, &model->requests, set, (uint64_t)io->id,
		     lm_map_take(&model->requests, set, before));
	lm_lane_rename(model, set, (int64_t)before, io->id);
	lm_lane_amend(model, set, io->id);
}

/* Such as "4 kB read on 259,0". */
static lm_str request_in_words(struct lm_trace *trace, uint32_t row)
{
	const struct lm_io_requests *requests = &trace->io_requests;
	char size[32] = "";
	int64_t bytes = requests->bytes[row];
	if (bytes > 0)
		snprintf(size, sizeof(size), bytes % 1024 ? "%u B " : "%u kB ",
			 (uint32_t)(bytes % 1024 ? bytes : bytes / 1024));
	struct lm_span device = lm_str_span(trace->strings, requests->device[row]);
	return lm_intern_printf(trace->strings, "%s%.*s%s%.*s", size,
				LM_SPAN_ARG(lm_str_span(trace->strings, requests->operation[row])),
				device.size ? " on " : "", LM_SPAN_ARG(device));
}

static void add_wait(struct lm_model *model, uint32_t state, uint32_t request, bool is_own)
{
	struct lm_io_waits *waits = &model->trace->io_waits;
	uint32_t row = lm_model_row(model, &waits->table);
	waits->thread_state_id[row] = state;
	waits->request_id[row] = request;
	waits->request[row] = request_in_words(model->trace, request);
	waits->is_own[row] = is_own;
}

/* The letter of the sleep that a thread has not run since, or 0. */
static char sleep_of(const struct lm_model *model, uint32_t utid)
{
	uint32_t row = model->threads.items[utid].blocked;
	const char *state = row == LM_NONE ? NULL
					   : lm_str_text(model->trace->strings,
							 model->trace->thread_states.state[row]);
	return state && (*state == 'D' || *state == 'S') ? *state : '\0';
}

/* block_io_done comes after the wakeup, and block_rq_complete before. */
static void note_completion(struct lm_model *model, const struct lm_event *event, uint32_t row,
			    uint32_t emitter)
{
	const struct lm_thread_states *states = &model->trace->thread_states;
	uint32_t owner = model->trace->io_requests.utid[row];
	model->latest_completion = event->ts + WORKER_NS;
	lm_model_put(model, &model->completions, BY_CPU, lm_pair(event->cpu, emitter), row);
	if (owner == LM_NONE || !sleep_of(model, owner))
		return;
	const struct lm_thread_work *thread = &model->threads.items[owner];
	if (thread->state == thread->blocked)
		lm_model_put(model, &model->completions, BY_THREAD, owner, row);
	else if (states->waker_utid[thread->state] == emitter &&
		 event->ts - states->ts[thread->state] <= HANDLER_NS &&
		 lm_span_is(lm_str_span(model->trace->strings, event->name), "block_io_done"))
		add_wait(model, thread->blocked, row, true);
}

static void end(struct lm_model *model, const struct lm_event *event, uint32_t set,
		uint32_t emitter)
{
	const struct lm_request_event *io = &event->kernel.request;
	struct lm_io_requests *requests = &model->trace->io_requests;
	int64_t id = io->id;
	uint32_t open = lm_map_take(&model->requests, set, (uint64_t)id);
	/* block_io_done gives no length, so it cannot tell sector 0 from none. */
	if (open == LM_NONE && id == LM_NO_SECTOR && io->operation != LM_IO_FLUSH)
		open = lm_map_take(&model->requests, set, (uint64_t)(id = 0));
	if (open == LM_NONE)
		return;
	uint32_t row = open >> STEP_BITS;
	lm_slice_end(model, lm_lane_get(model, set, id, LM_LANE_END, LM_STR_NULL), event->ts,
		     LM_ANY_SLICE);
	requests->dur[row] = event->ts - requests->ts[row];
	if (io->layer == LM_IO_BLOCK || io->layer >= LM_IO_MMC)
		note_completion(model, event, row, emitter);
}

void lm_storage_on_event(struct lm_model *model, const struct lm_event *event, uint32_t emitter)
{
	const struct lm_request_event *io = &event->kernel.request;
	uint32_t set = lanes_of(model, io);
	if (set == LM_NONE)
		return;
	uint32_t open = lm_map_get(&model->requests, set, (uint64_t)io->id);
	if (open != LM_NONE && io->step != LM_IO_DONE && io->step != LM_IO_PREFIXED)
		lm_lane_amend(model, set, io->id);
	if (io->step == LM_IO_DONE)
		end(model, event, set, emitter);
	else if (io->step == LM_IO_PREFIXED)
		prefix(model, io, set);
	else if (io->step != LM_IO_REQUEUED)
		advance(model, event, set, open, emitter);
	else if (open != LM_NONE)
		lm_model_put(model, &model->requests, set, (uint64_t)io->id,
			     open >> STEP_BITS << STEP_BITS | LM_IO_MADE);
}

static bool ended_within(const struct lm_model *model, uint32_t row, int64_t from, int64_t ts,
			 int64_t delay)
{
	const struct lm_io_requests *requests = &model->trace->io_requests;
	int64_t end = row == LM_NONE ? INT64_MIN : requests->ts[row] + requests->dur[row];
	return end >= from && end >= ts - delay;
}

void lm_storage_on_waking(struct lm_model *model, const struct lm_event *event, uint32_t utid,
			  uint32_t waker)
{
	uint32_t state = model->threads.items[utid].blocked;
	char sleep = sleep_of(model, utid);
	if (!sleep)
		return;
	int64_t from = model->trace->thread_states.ts[state];
	uint32_t own = lm_map_take(&model->completions, BY_THREAD, utid);
	uint32_t here = lm_map_get(&model->completions, BY_CPU, lm_pair(event->cpu, waker));
	bool is_here = ended_within(model, here, from, event->ts, HANDLER_NS);
	if (ended_within(model, own, from, event->ts, sleep == 'D' ? WORKER_NS : HANDLER_NS) &&
	    (sleep == 'D' || is_here))
		add_wait(model, state, own, true);
	else if (is_here && sleep == 'D')
		add_wait(model, state, here, false);
}
