/* track_packets.c - slices and counters as track events. Each track is described before its first.
 */
#include "export/perfetto/writer.h"
#include "wire/location.h"
#include "wire/track_writer.h"

static uint64_t uuid_of(enum lm_perfetto_item kind, uint32_t id)
{
	return ((uint64_t)id + 1) * 4 + (kind - LM_ITEM_TRACK);
}

static uint64_t describe_owner(struct lm_perfetto *writer, uint32_t track, int64_t ts)
{
	const struct lm_trace *trace = writer->plan->trace;
	uint32_t utid = trace->tracks.utid[track], upid = trace->tracks.upid[track];
	if (utid == LM_NONE && upid == LM_NONE)
		return 0;
	bool is_thread = utid != LM_NONE;
	enum lm_perfetto_item kind = is_thread ? LM_ITEM_THREAD_TRACK : LM_ITEM_PROCESS_TRACK;
	struct lm_track_descriptor owner = {
		.kind = is_thread ? LM_TRACK_OF_THREAD : LM_TRACK_OF_PROCESS,
		.uuid = uuid_of(kind, is_thread ? utid : upid),
		.pid = is_thread ? lm_plan_pid(writer->plan, utid) : trace->processes.pid[upid],
		.tid = is_thread ? trace->threads.tid[utid] : 0,
	};
	if (lm_perfetto_is_new(writer, kind, is_thread ? utid : upid))
		lm_track_put_descriptor(&writer->packets, ts, &owner);
	return owner.uuid;
}

static void put_value(struct lm_buf *out, const struct lm_arg *value)
{
	static const enum lm_annotation_value fields[] = {
		[LM_ARG_INT] = LM_ANNOTATION_INT,	  [LM_ARG_UINT] = LM_ANNOTATION_UINT,
		[LM_ARG_STRING] = LM_ANNOTATION_STRING,	  [LM_ARG_REAL] = LM_ANNOTATION_DOUBLE,
		[LM_ARG_POINTER] = LM_ANNOTATION_POINTER, [LM_ARG_BOOL] = LM_ANNOTATION_BOOL,
		[LM_ARG_JSON] = LM_ANNOTATION_JSON,	  [LM_ARG_NULL] = LM_ANNOTATION_JSON,
	};
	uint32_t field = fields[value->type];
	if (value->type == LM_ARG_NULL)
		lm_pb_put_text(out, field, "null");
	else if (value->type == LM_ARG_STRING || value->type == LM_ARG_JSON)
		lm_pb_put_bytes(out, field, value->text);
	else if (value->type == LM_ARG_REAL)
		lm_pb_put_double(out, field, value->real);
	else
		lm_pb_put_int(out, field, value->integer);
}

/* Other readers pass over it, and show a plain counter. */
static void put_type(struct lm_perfetto *writer, uint32_t track)
{
	struct lm_plan *plan = writer->plan;
	const struct lm_tracks *tracks = &plan->trace->tracks;
	struct lm_buf *out = &writer->packets.bytes;
	size_t type = lm_pb_begin(out, LM_EXTRA_FIELD);
	lm_pb_put_bytes(out, LM_TRACK_TYPE_NAME, lm_plan_text(plan, tracks->type[track]));
	if (tracks->cpu[track] != LM_NULL_I16)
		lm_pb_put_int(out, LM_TRACK_TYPE_CPU, tracks->cpu[track]);
	lm_trace_unchecked_args(plan->listener.trace, tracks->dimension_arg_set_id[track],
				&plan->details.args);
	lm_plan_kept(plan, !plan->details.args.failed);
	lm_vec_for_each(const struct lm_arg, arg, &plan->details.args.args) {
		size_t dimension = lm_track_begin_annotation(out, LM_ANNOTATION_IN_EVENT, arg->key);
		put_value(out, arg);
		lm_pb_end(out, dimension);
	}
	lm_pb_end(out, type);
}

/* Returns the track's uuid. The reader of the input bounds how deep tracks nest. */
static uint64_t describe(struct lm_perfetto *writer, uint32_t track, int64_t ts)
{
	struct lm_plan *plan = writer->plan;
	const struct lm_tracks *tracks = &plan->trace->tracks;
	if (lm_plan_is_own_track(plan, track))
		return describe_owner(writer, track, ts);
	uint64_t uuid = uuid_of(LM_ITEM_TRACK, track);
	if (!lm_perfetto_is_new(writer, LM_ITEM_TRACK, track))
		return uuid;
	uint32_t parent = tracks->parent_id[track];
	struct lm_track_descriptor descriptor = {
		.kind = tracks->is_counter[track] == true ? LM_TRACK_OF_COUNTER
							  : LM_TRACK_OF_SLICES,
		.uuid = uuid,
		.parent_uuid = parent == LM_NONE ? describe_owner(writer, track, ts)
						 : describe(writer, parent, ts),
		.name = lm_plan_text(plan, tracks->name[track]),
		.unit = lm_plan_text(plan, tracks->unit[track]),
	};
	lm_track_begin_descriptor(&writer->packets, ts, &descriptor);
	if (lm_plan_has_own_type(plan, track))
		put_type(writer, track);
	else
		lm_plan_omit(plan, LM_OMIT_OWNERS, tracks->cpu[track] != LM_NULL_I16);
	lm_packet_end(&writer->packets);
	return uuid;
}

/* The field of a source location that an argument was read from, or 0. */
static uint32_t location_field(const struct lm_arg *arg)
{
	if (arg && arg->type == LM_ARG_UINT)
		return lm_span_is(arg->key, "source.line_number") ? LM_LOCATION_LINE : 0;
	if (!arg || arg->type != LM_ARG_STRING)
		return 0;
	return lm_span_is(arg->key, "source.file_name")	      ? LM_LOCATION_FILE
	       : lm_span_is(arg->key, "source.function_name") ? LM_LOCATION_FUNCTION
							      : 0;
}

/* Writes nothing, and returns false, unless the node is a source location and no more. */
static bool put_location(struct lm_buf *out, const struct lm_arg_node *nodes, uint32_t node)
{
	uint32_t first = nodes[node].first_child, at = first;
	while (at && location_field(nodes[at].value))
		at = nodes[at].next;
	if (at || !first)
		return false;
	size_t location = lm_pb_begin(out, LM_EVENT_LOCATION);
	for (at = first; at; at = nodes[at].next) {
		const struct lm_arg *arg = nodes[at].value;
		if (arg->type == LM_ARG_UINT)
			lm_pb_put_int(out, location_field(arg), arg->integer);
		else
			lm_pb_put_bytes(out, location_field(arg), arg->text);
	}
	lm_pb_end(out, location);
	return true;
}

static void put_annotations(struct lm_buf *out, const struct lm_arg_node *nodes, uint32_t parent)
{
	enum lm_annotation_place place = !parent		  ? LM_ANNOTATION_IN_EVENT
					 : nodes[parent].is_array ? LM_ANNOTATION_IN_ARRAY
								  : LM_ANNOTATION_IN_DICT;
	for (uint32_t at = nodes[parent].first_child; at; at = nodes[at].next) {
		if (put_location(out, nodes, at))
			continue;
		size_t annotation = lm_track_begin_annotation(out, place, nodes[at].name);
		if (nodes[at].value)
			put_value(out, nodes[at].value);
		else
			put_annotations(out, nodes, at);
		lm_pb_end(out, annotation);
	}
}

/* LM_NONE if the slice's thread has no such counter. */
static uint32_t thread_clock_of(const struct lm_perfetto *writer, uint32_t slice)
{
	const struct lm_trace *trace = writer->plan->trace;
	return lm_map_get(&writer->thread_clocks, trace->tracks.utid[trace->slices.track_id[slice]],
			  0);
}

static void expect_clock_value(struct lm_perfetto *writer, int64_t ts, int64_t value)
{
	uint32_t count = lm_map_get(&writer->clock_values, (uint64_t)ts, (uint64_t)value);
	if (value != LM_NO_THREAD_TIME)
		lm_plan_kept(writer->plan,
			     lm_map_put(&writer->clock_values, (uint64_t)ts, (uint64_t)value,
					count == LM_NONE ? 1 : count + 1));
}

/* The format has a slice's CPU time only as values of a counter, which must not be there twice. */
void lm_perfetto_find_thread_clocks(struct lm_perfetto *writer)
{
	struct lm_plan *plan = writer->plan;
	const struct lm_trace *trace = plan->trace;
	for (uint32_t track = 0; track < trace->tracks.table.count; track++)
		if (lm_plan_is_thread_clock(plan, track))
			lm_plan_kept(plan, lm_map_put(&writer->thread_clocks,
						      trace->tracks.utid[track], 0, track));
	for (uint32_t slice = 0; slice < trace->slices.table.count; slice++) {
		int64_t ts = trace->slices.ts[slice], dur = trace->slices.dur[slice];
		int64_t first = lm_plan_thread_time(plan, slice, false);
		if (thread_clock_of(writer, slice) == LM_NONE) {
			lm_plan_omit(plan, LM_OMIT_THREAD_TIMES, first != LM_NO_THREAD_TIME);
			continue;
		}
		expect_clock_value(writer, ts, first);
		if (dur != LM_OPEN && !plan->is_instant.items[slice] &&
		    !lm_perfetto_is_complete(&writer->player, slice))
			expect_clock_value(writer, ts + dur,
					   lm_plan_thread_time(plan, slice, true));
	}
}

static bool is_carried_by_slice(struct lm_perfetto *writer, uint32_t row)
{
	const struct lm_counters *counters = &writer->plan->trace->counters;
	if (!lm_plan_is_thread_clock(writer->plan, counters->track_id[row]) ||
	    !(counters->value[row] >= 0 && counters->value[row] < 0x1p63))
		return false;
	uint64_t ts = (uint64_t)counters->ts[row], value = (uint64_t)counters->value[row];
	uint32_t count = lm_map_take(&writer->clock_values, ts, value);
	if (count != LM_NONE && count > 1)
		lm_plan_kept(writer->plan, lm_map_put(&writer->clock_values, ts, value, count - 1));
	return count != LM_NONE;
}

static struct lm_buf *begin_slice_event(struct lm_perfetto *writer, uint32_t slice,
					struct lm_track_event event)
{
	struct lm_plan *plan = writer->plan;
	uint32_t track = plan->trace->slices.track_id[slice];
	event.track_uuid = describe(writer, track, event.ts);
	if (lm_plan_is_own_track(plan, track)) {
		int32_t tid = plan->trace->threads.tid[plan->trace->tracks.utid[track]];
		int64_t ts = lm_ties_place_thread_slice(&writer->ties, tid, event.ts);
		lm_plan_omit(plan, LM_OMIT_TIES, ts != event.ts);
		event.ts = ts;
	}
	int64_t thread_time = lm_plan_thread_time(plan, slice, event.type == LM_TRACK_END);
	uint32_t clock =
		thread_time == LM_NO_THREAD_TIME ? LM_NONE : thread_clock_of(writer, slice);
	uint64_t clock_uuid = clock == LM_NONE ? 0 : describe(writer, clock, event.ts);
	struct lm_buf *out = lm_track_begin_event(&writer->packets, &event);
	if (clock_uuid)
		lm_track_put_extra_value(out, clock_uuid, thread_time);
	return out;
}

static uint64_t name_iid(struct lm_perfetto *writer, uint32_t slice)
{
	return lm_perfetto_iid(writer, LM_INTERNED_NAME, writer->plan->trace->slices.name[slice]);
}

/* An end would close such a slice together with its parent. */
bool lm_perfetto_is_complete(const struct lm_player *player, uint32_t slice)
{
	const struct lm_plan *plan = ((const struct lm_perfetto *)player)->plan;
	return lm_plan_outlasts_parent(plan, slice) && plan->trace->slices.dur[slice] % 1000 == 0 &&
	       lm_plan_is_own_track(plan, plan->trace->slices.track_id[slice]);
}

void lm_perfetto_put_details(struct lm_slice_details *details, uint32_t slice)
{
	const struct lm_arg_node *args = lm_details_args(details, slice);
	if (args)
		put_annotations(&details->bytes, args, 0);
}

void lm_perfetto_put_begin(struct lm_player *player, uint32_t slice, struct lm_span details)
{
	struct lm_perfetto *writer = (struct lm_perfetto *)player;
	struct lm_plan *plan = writer->plan;
	const struct lm_slices *slices = &plan->trace->slices;
	struct lm_track_event event = {
		.ts = slices->ts[slice],
		.type = plan->is_instant.items[slice] ? LM_TRACK_INSTANT : LM_TRACK_BEGIN,
	};
	if (lm_perfetto_is_complete(player, slice)) {
		event.type = LM_TRACK_COMPLETE;
		event.microseconds = slices->dur[slice] / 1000;
	}
	event.name_iid = name_iid(writer, slice);
	event.category_iid = lm_perfetto_iid(writer, LM_INTERNED_CATEGORY, slices->category[slice]);
	struct lm_buf *out = begin_slice_event(writer, slice, event);
	for (struct lm_flow_end end; lm_plan_next_flow(plan, slice, &writer->next_flow, &end);)
		lm_track_put_flow(out, (uint64_t)end.flow + 1, end.is_arrival);
	lm_buf_append(out, details);
	lm_packet_end(&writer->packets);
}

void lm_perfetto_put_end(struct lm_player *player, uint32_t slice, int64_t ts, unsigned open_inside)
{
	struct lm_perfetto *writer = (struct lm_perfetto *)player;
	struct lm_track_event event = { ts, LM_TRACK_END };
	if (open_inside)
		event.name_iid = name_iid(writer, slice);
	begin_slice_event(writer, slice, event);
	lm_packet_end(&writer->packets);
}

void lm_perfetto_put_counter(struct lm_player *player, uint32_t row)
{
	struct lm_perfetto *writer = (struct lm_perfetto *)player;
	const struct lm_counters *counters = &writer->plan->trace->counters;
	if (is_carried_by_slice(writer, row) || lm_perfetto_put_polled(writer, row))
		return;
	struct lm_track_event event = { counters->ts[row], LM_TRACK_COUNTER,
					describe(writer, counters->track_id[row],
						 counters->ts[row]),
					.value = counters->value[row] };
	lm_track_begin_event(&writer->packets, &event);
	lm_packet_end(&writer->packets);
}
