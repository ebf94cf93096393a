/* trackers.h - what the trackers offer each other and the sink. */
#ifndef LM_TRACKERS_H
#define LM_TRACKERS_H

#include "model/model.h"

/* model.c */

/* The thread that emitted a kernel event, which is named and counted on the way. */
uint32_t lm_emitter_of(struct lm_model *model, const struct lm_event *event);

/* The handlers of read/rules/events.def, in whichever file tracks their subject. */
#define LM_KERNEL_EVENT(kind, member, tracepoints, print_fmt, fields) \
	void lm_on_##member(struct lm_model *model, const struct lm_event *event, uint32_t emitter);
#include "read/rules/events.def"
#undef LM_KERNEL_EVENT

/* thread_ids.c. The kernel reuses tids and pids; a utid or upid is one thread or process for good.
 */

/* Adds the idle task as row 0 of both tables. Unless `has_kernel`, tid 0 is a tid like another. */
void lm_threads_start(struct lm_model *model, bool has_kernel);

/* The newest live thread with this tid, or LM_NONE. */
uint32_t lm_thread_find(struct lm_model *model, int32_t tid);
bool lm_thread_is_alive(const struct lm_model *model, uint32_t utid);

/* For the two functions below. */
uint32_t lm_thread_resolve(struct lm_model *model, int32_t tid);
uint32_t lm_thread_resolve_in(struct lm_model *model, int32_t tid, int32_t pid);

/* The newest live thread with this tid, or a new one with no process. */
static inline uint32_t lm_thread_by_tid(struct lm_model *model, int32_t tid)
{
	const struct lm_tid_entry *entry = &model->tid_cache[(uint32_t)tid % LM_TID_CACHE];
	if (LM_LIKELY(entry->tid == tid && entry->epoch == model->epoch))
		return entry->utid;
	return lm_thread_resolve(model, tid);
}

/* The same among the threads of this pid and those with no process, which then joins it. */
static inline uint32_t lm_thread_in(struct lm_model *model, int32_t tid, int32_t pid)
{
	const struct lm_tid_entry *entry = &model->tid_cache[(uint32_t)tid % LM_TID_CACHE];
	if (LM_LIKELY(entry->tid == tid && entry->epoch == model->epoch && pid &&
		      entry->pid == pid))
		return entry->utid;
	return lm_thread_resolve_in(model, tid, pid);
}

/* The current process with this pid, or a new one together with its main thread. */
uint32_t lm_process_by_pid(struct lm_model *model, int32_t pid);

/* Whether a pid that the process `writer` gives as its own can only be from a PID namespace: below
 * 300 the host has init and the kernel's threads. */
static inline bool lm_pid_is_inner(int32_t pid, int32_t writer)
{
	return pid > 0 && pid < 300 && writer >= 300;
}

/* New rows that displace any with the same id. `ts` may be LM_NULL_I64. */
uint32_t lm_thread_start(struct lm_model *model, int32_t tid, int64_t ts);
uint32_t lm_process_start(struct lm_model *model, int32_t pid, int64_t ts);

/* For the function below: the process follows the name that its main thread is seen to have. */
void lm_thread_settle_doubt(struct lm_model *model, uint32_t utid, lm_str comm);

static inline void lm_thread_name(struct lm_model *model, uint32_t utid, lm_str name,
				  enum lm_name_rank rank)
{
	if ((rank == LM_RANK_KERNEL || rank == LM_RANK_TREE) &&
	    LM_UNLIKELY(model->threads.items[utid].comm_in_doubt))
		lm_thread_settle_doubt(model, utid, name);
	if (name && rank >= model->threads.items[utid].name_rank) {
		model->trace->threads.name[utid] = name;
		model->threads.items[utid].name_rank = (uint8_t)rank;
	}
}

void lm_threads_on_new(struct lm_model *model, const struct lm_event *event, uint32_t emitter);
void lm_threads_on_rename(struct lm_model *model, const struct lm_event *event);
void lm_threads_on_free(struct lm_model *model, const struct lm_event *event);
void lm_threads_on_process(struct lm_model *model, const struct lm_event *event);
void lm_threads_on_thread(struct lm_model *model, const struct lm_event *event);

/* exits.c */

static inline void lm_exits_on_switch(struct lm_model *model, int64_t ts, uint32_t utid,
				      lm_str state)
{
	const lm_str *words = model->words;
	if (LM_UNLIKELY(state == words[LM_WORD_DEAD] || state == words[LM_WORD_ZOMBIE] ||
			state == words[LM_WORD_DYING]))
		model->threads.items[utid].exit_ts = ts;
}

/* Call after the last event: a process ends with the last of its threads. */
void lm_exits_settle(struct lm_model *model);

/* After that, when the owner of what began at `begin` ended, or INT64_MAX. The owner is the thread,
 * or if that is LM_NONE the process. */
int64_t lm_exits_end_of(const struct lm_model *model, uint32_t utid, uint32_t upid, int64_t begin);

/* tracks.c */

/* Always a new row. */
uint32_t lm_track_add(struct lm_model *model, const struct lm_track_key *key);

/* The track with this key, added if it is new. A type must keep to one scope. */
uint32_t lm_track_get(struct lm_model *model, const struct lm_track_key *key);

/* A key that stands for this track alone. */
struct lm_track_key lm_track_key_of(const struct lm_model *model, uint32_t track);

static inline uint32_t lm_track_of_thread(struct lm_model *model, uint32_t utid)
{
	if (LM_UNLIKELY(model->threads.items[utid].track == LM_NONE))
		model->threads.items[utid].track = lm_track_add(
			model, &(struct lm_track_key){ model->words[LM_WORD_THREAD_TRACK], 0, utid,
						       LM_SCOPE_THREAD });
	return model->threads.items[utid].track;
}

enum lm_lane_use {
	LM_LANE_BEGIN,	    /* one more is open */
	LM_LANE_BEGIN_ONCE, /* one is open, however often it begins */
	LM_LANE_END,
	LM_LANE_TOUCH,
};

/* The set of lanes with this key, added if it is new; LM_NONE when out of memory. */
uint32_t lm_lane_set_get(struct lm_model *model, const struct lm_track_key *key);

/* The track of the lane that last held the cookie, else the first idle one, else a new one called
 * `name`. */
uint32_t lm_lane_get(struct lm_model *model, uint32_t set, int64_t cookie, enum lm_lane_use use,
		     lm_str name);

/* Notes that the event adds to the slice that is open under this cookie. */
static inline void lm_lane_amend(struct lm_model *model, uint32_t set, int64_t cookie)
{
	uint32_t track = lm_lane_get(model, set, cookie, LM_LANE_TOUCH, LM_STR_NULL);
	model->amended_slice = model->tracks.items[track].top;
}

/* Lets a lane go by another cookie, which no open lane may have. */
void lm_lane_rename(struct lm_model *model, uint32_t set, int64_t cookie, int64_t new_cookie);

/* slices.c. These return the slice, or LM_NONE if there is none. */

struct lm_slice_label {
	lm_str name, category;
};

#define LM_ANY_SLICE ((struct lm_slice_label){ 0 })

/* A `dur` of LM_OPEN leaves the slice open. */
uint32_t lm_slice_add(struct lm_model *model, uint32_t track, int64_t ts, int64_t dur,
		      struct lm_slice_label label);

/* Puts a row on a track's stack again, where it must fit. */
void lm_slice_restack(struct lm_model *model, uint32_t track, uint32_t slice);

/* Whether a slice would lie inside whatever is on the track's stack, and not too deep. */
bool lm_slice_fits(struct lm_model *model, uint32_t track, int64_t ts, int64_t dur);

/* The innermost slice on the stack that has not ended before `ts`. */
uint32_t lm_slice_around(const struct lm_model *model, uint32_t track, int64_t ts);

/* The innermost open slice that has the label's name and category, where it gives them. */
uint32_t lm_slice_find_open(const struct lm_model *model, uint32_t track,
			    struct lm_slice_label label);
uint32_t lm_slice_end(struct lm_model *model, uint32_t track, int64_t ts,
		      struct lm_slice_label label);

/* For a lane, which holds one slice at a time: leaves any that is open without an end. */
static inline void lm_slice_abandon(struct lm_model *model, uint32_t track)
{
	model->tracks.items[track].top = LM_NONE;
}

/* Accepts LM_NONE for the slice. */
void lm_slice_add_args(struct lm_model *model, uint32_t slice, enum lm_args_kind kind,
		       uint64_t value);

/* overlaps.c */

/* As lm_slice_add, but on an extra track if it crosses the end of a slice on this one. */
uint32_t lm_overlaps_add(struct lm_model *model, uint32_t track, int64_t ts, int64_t dur,
			 struct lm_slice_label label);

/* As lm_slice_around, with the extra tracks. */
uint32_t lm_overlaps_around(const struct lm_model *model, uint32_t track, int64_t ts);
void lm_overlaps_finish(struct lm_model *model);

/* sched.c */

/* Only names the threads of a switch or a waking. */
void lm_sched_name_tasks(struct lm_model *model, const struct lm_event *event);

void lm_sched_on_switch(struct lm_model *model, const struct lm_event *event);
void lm_sched_on_cpu_task(struct lm_model *model, const struct lm_event *event);
void lm_sched_on_waking(struct lm_model *model, const struct lm_event *event, uint32_t waker);
void lm_sched_on_blocked(struct lm_model *model, const struct lm_event *event);
void lm_sched_on_state(struct lm_model *model, const struct lm_event *event);
void lm_sched_on_birth(struct lm_model *model, int64_t ts, uint32_t utid, uint32_t parent);

/* counter_samples.c. The key's `is_counter` is implied. */

void lm_counter_add(struct lm_model *model, int64_t ts, uint32_t track, double value);
void lm_counter_put(struct lm_model *model, int64_t ts, struct lm_track_key *key, double value);
void lm_counters_on_gauge(struct lm_model *model, const struct lm_event *event);
void lm_counters_on_rss(struct lm_model *model, const struct lm_event *event, uint32_t emitter);
void lm_counters_finish(struct lm_model *model);

/* The name and the owner of a sample's counter, before lm_counters_finish. */
struct lm_track_key lm_counter_key(const struct lm_model *model, uint32_t sample);

/* meters.c */

/* Adds notes, if there are any, to an arg set. */
void lm_model_note(struct lm_model *model, uint32_t *set, lm_str notes);

/* As lm_track_get, for a key whose variant is the track's dimensions. */
uint32_t lm_track_with(struct lm_model *model, const struct lm_track_key *key);

void lm_meters_on_sample(struct lm_model *model, const struct lm_event *event, uint32_t track);
void lm_meters_on_gpu_gauge(struct lm_model *model, const struct lm_event *event);

/* lanes.c, storage.c, logs.c and machine.c */

void lm_lanes_on_event(struct lm_model *model, const struct lm_event *event);
void lm_storage_on_event(struct lm_model *model, const struct lm_event *event, uint32_t emitter);

/* Call while the thread is still asleep. */
void lm_storage_on_waking(struct lm_model *model, const struct lm_event *event, uint32_t utid,
			  uint32_t waker);

void lm_logs_on_line(struct lm_model *model, const struct lm_event *event);
void lm_machine_finish(struct lm_model *model);

/* marker_slices.c */

/* Only learns from a marker which process its writer is in. */
void lm_markers_name_writer(struct lm_model *model, const struct lm_event *event, uint32_t emitter);

void lm_markers_on_marker(struct lm_model *model, const struct lm_event *event, uint32_t emitter);
void lm_markers_on_section(struct lm_model *model, const struct lm_event *event, uint32_t emitter);

/* binder.c */

void lm_binder_on_event(struct lm_model *model, const struct lm_event *event, uint32_t emitter);

/* flows.c */

void lm_flow_add(struct lm_model *model, uint32_t slice_out, uint32_t slice_in);

/* `track` matters only to the steps that bind to a track. */
void lm_flows_on_event(struct lm_model *model, const struct lm_event *event, uint32_t track);
void lm_flows_on_slice(struct lm_model *model, uint32_t track, uint32_t slice);

/* frame_timeline.c */

void lm_frames_on_begin(struct lm_model *model, const struct lm_event *event);
void lm_frames_on_end(struct lm_model *model, const struct lm_event *event);

/* described_tracks.c. `track` is as in events: a position in the source's tracks plus one. */

/* Settles whose the track is. */
struct lm_described_work *lm_described_resolve(struct lm_model *model, uint32_t track);

/* The row for an event on the track, which gets the event's name if it has none of its own. */
uint32_t lm_described_track(struct lm_model *model, uint32_t track, enum lm_lane_use use,
			    lm_str event_name);

/* Gives the tracks the arguments that their descriptors had. */
void lm_described_finish(struct lm_model *model);

/* track_events.c */

void lm_track_events_on_event(struct lm_model *model, const struct lm_event *event);

/* kernel_events.c */

/* Notes that, from the current kernel event on, the thread's tid means this thread. */
void lm_emitter_log_add(struct lm_model *model, uint32_t utid);

#endif
