/* frame_timeline.c - SurfaceFlinger's frame timeline: when each frame was due, and what became of
 * it. */
#include <inttypes.h>

#include "model/trackers.h"

#define LONGEST_REPEAT_NS 1000000000

enum jank {
	JANK_NONE = 1,
	JANK_OF_DISPLAY = 2 | 4 | 8 | 16 | 32,
	JANK_OF_APP = 64 | 256 | 4096,
	JANK_BUFFER_STUFFING = 128,
	JANK_DISPLAY_STUFFING = 512,
	JANK_DROPPED = 1024,
	JANK_NON_ANIMATING = 2048,
	JANK_DISPLAY_OFF = 8192,
	JANK_POWER_MODE_CHANGE = 32768,
};

#define PRESENT_DROPPED 4

static const struct {
	uint32_t bit;
	const char *name;
} jank_reasons[] = {
	{ 2, "SurfaceFlinger Scheduling" },
	{ 4, "Prediction Error" },
	{ 8, "Display HAL" },
	{ 16, "SurfaceFlinger CPU Deadline Missed" },
	{ 32, "SurfaceFlinger GPU Deadline Missed" },
	{ 64, "App Deadline Missed" },
	{ 4096, "App Resynced Jitter" },
	{ 128, "Buffer Stuffing" },
	{ 256, "Unknown Jank" },
	{ 512, "SurfaceFlinger Stuffing" },
	{ 1024, "Dropped Frame" },
	{ 2048, "Non Animating" },
	{ 8192, "Display not ON" },
	{ 16384, "ModeChange in progress" },
	{ 32768, "PowerModeChange in progress" },
};

static bool is_surface(const struct lm_frame_event *frame)
{
	return frame->kind >= LM_FRAME_EXPECTED_SURFACE;
}

static bool is_actual(const struct lm_frame_event *frame)
{
	return frame->kind == LM_FRAME_ACTUAL_DISPLAY || frame->kind == LM_FRAME_ACTUAL_SURFACE;
}

static lm_str jank_name(struct lm_model *model, uint32_t jank)
{
	lm_str name = lm_map_get(&model->jank_names, jank, 0);
	if (name != LM_NONE)
		return name;
	struct lm_buf text = { 0 };
	lm_buf_puts(&text, !jank ? "Unspecified" : jank == JANK_NONE ? "None" : "");
	for (size_t i = 0; i < LM_COUNT(jank_reasons); i++)
		if (jank & jank_reasons[i].bit)
			lm_buf_printf(&text, "%s%s", text.size ? ", " : "", jank_reasons[i].name);
	name = lm_intern(model->trace->strings, lm_buf_span(&text));
	lm_model_kept(model, !text.failed);
	lm_buf_deinit(&text);
	lm_model_put(model, &model->jank_names, jank, 0, name);
	return name;
}

static const char *jank_tag(const struct lm_frame_event *frame)
{
	uint32_t jank = frame->jank_type;
	if (!jank)
		return "Unspecified";
	if (is_surface(frame) && (jank & JANK_OF_APP))
		return "Self Jank";
	if (jank & JANK_OF_DISPLAY)
		return is_surface(frame) ? "Other Jank" : "Self Jank";
	if (is_surface(frame) && jank == JANK_BUFFER_STUFFING)
		return "Buffer Stuffing";
	if (jank == JANK_DISPLAY_STUFFING)
		return "SurfaceFlinger Stuffing";
	if (is_surface(frame) ? frame->present_type == PRESENT_DROPPED : jank == JANK_DROPPED)
		return "Dropped Frame";
	if (jank == JANK_NON_ANIMATING || jank == JANK_DISPLAY_OFF ||
	    jank == JANK_POWER_MODE_CHANGE)
		return "Non-perceivable Jank";
	return "No Jank";
}

static void describe_outcome(struct lm_model *model, const struct lm_frame_event *frame,
			     uint32_t row)
{
	static const char *const presents[8] = { "Unspecified Present", "On-time Present",
						 "Late Present",	"Early Present",
						 "Dropped Frame",	"Unknown Present" };
	static const char *const predictions[4] = { "Unspecified Prediction", "Valid Prediction",
						    "Expired Prediction", "Unknown Prediction" };
	static const char *const severities[4] = { "Unknown", "None", "Partial", "Full" };

	struct lm_strings *strings = model->trace->strings;
	struct lm_frames *frames = &model->trace->actual_frames;
	const char *present = presents[frame->present_type];
	unsigned severity = frame->has_severity ? frame->severity : frame->jank_type == JANK_NONE;
	frames->present_type[row] = lm_intern_text(strings, present ? present : presents[0]);
	frames->on_time_finish[row] = frame->on_time_finish;
	frames->gpu_composition[row] = frame->gpu_composition;
	frames->jank_type[row] = jank_name(model, frame->jank_type);
	frames->jank_severity_type[row] = lm_intern_text(strings, severities[severity]);
	frames->prediction_type[row] = lm_intern_text(strings, predictions[frame->prediction_type]);
	frames->jank_tag[row] = lm_intern_text(strings, jank_tag(frame));
	frames->jank_score[row] = frame->jank_score;
}

/* A display frame gets a flow from each surface frame that was composed into it. */
static void link_surfaces(struct lm_model *model, const struct lm_frame_event *frame, uint32_t row)
{
	const uint32_t *slice_ids = model->trace->actual_frames.slice_id;
	uint64_t token = (uint64_t)(is_surface(frame) ? frame->display_token : frame->token);
	uint32_t earlier = lm_map_take(&model->latest_surfaces, token, 0);
	if (!lm_model_kept(model, lm_vec_append(&model->earlier_surfaces, earlier)) ||
	    model->failed)
		return;
	if (is_surface(frame)) {
		lm_model_put(model, &model->latest_surfaces, token, 0, row);
		return;
	}
	for (; earlier != LM_NONE; earlier = model->earlier_surfaces.items[earlier])
		lm_flow_add(model, slice_ids[earlier], slice_ids[row]);
}

/* Each layer of a frame announces the same expectation. A token that comes again much later is
 * another frame's, as where recordings were joined. */
static bool is_repeat(struct lm_model *model, const struct lm_event *event, uint32_t upid)
{
	if (event->frame.kind != LM_FRAME_EXPECTED_SURFACE)
		return false;
	const struct lm_trace *trace = model->trace;
	const struct lm_frames *expected = &trace->expected_frames;
	uint64_t token = (uint64_t)event->frame.token;
	uint32_t row = lm_map_get(&model->expected_tokens, upid, token);
	if (row < expected->table.count &&
	    event->ts - trace->slices.ts[expected->slice_id[row]] <= LONGEST_REPEAT_NS)
		return true;
	lm_model_put(model, &model->expected_tokens, upid, token, expected->table.count);
	return false;
}

void lm_frames_on_begin(struct lm_model *model, const struct lm_event *event)
{
	struct lm_trace *trace = model->trace;
	const struct lm_frame_event *frame = &event->frame;
	struct lm_track_key key = {
		model->words[is_actual(frame) ? LM_WORD_ACTUAL_FRAMES_TRACK
					      : LM_WORD_EXPECTED_FRAMES_TRACK],
		model->words[is_actual(frame) ? LM_WORD_ACTUAL_FRAMES : LM_WORD_EXPECTED_FRAMES],
		lm_process_by_pid(model, event->pid),
		LM_SCOPE_PROCESS,
	};
	uint32_t set = lm_lane_set_get(model, &key);
	if (set == LM_NONE || is_repeat(model, event, key.owner))
		return;
	lm_model_put(model, &model->frame_cookies, (uint64_t)frame->cookie, 0, set);

	struct lm_slice_label label = { lm_intern_printf(trace->strings, "%" PRId64,
							 frame->token) };
	uint32_t track = lm_lane_get(model, set, frame->cookie, LM_LANE_BEGIN, key.name);
	uint32_t slice = lm_slice_add(model, track, event->ts, LM_OPEN, label);
	if (slice == LM_NONE)
		return;

	struct lm_frames *frames =
		is_actual(frame) ? &trace->actual_frames : &trace->expected_frames;
	uint32_t row = lm_table_add_null(&frames->table);
	lm_model_kept(model, !frames->table.failed);
	frames->slice_id[row] = slice;
	frames->upid[row] = key.owner;
	frames->layer_name[row] = event->name;
	frames->display_frame_token[row] = is_surface(frame) ? frame->display_token : frame->token;
	frames->surface_frame_token[row] = is_surface(frame) ? frame->token : LM_NULL_I64;
	lm_slice_add_args(model, slice, LM_ARGS_FRAME, lm_pair(is_actual(frame), row));
	if (is_actual(frame)) {
		describe_outcome(model, frame, row);
		link_surfaces(model, frame, row);
	}
}

void lm_frames_on_end(struct lm_model *model, const struct lm_event *event)
{
	uint32_t set = lm_map_take(&model->frame_cookies, (uint64_t)event->frame.cookie, 0);
	if (set == LM_NONE)
		return;
	uint32_t track = lm_lane_get(model, set, event->frame.cookie, LM_LANE_END,
				     model->lane_sets.items[set].key.name);
	lm_slice_end(model, track, event->ts, LM_ANY_SLICE);
}
