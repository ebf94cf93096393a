/* meter_messages.c - the state of the device as the recorder polls it: its battery and its screen.
 */
#include <math.h>

#include "read/proto/meter_messages.h"

struct lm_event *lm_pass_emit_value(struct lm_proto_pass *pass, const char *type, lm_str name,
				    double value)
{
	struct lm_event *event = lm_pass_emit(pass, LM_EVENT_COUNTER);
	event->name = name;
	event->counter.type = lm_label(&pass->kernel, type);
	event->counter.scope = LM_SCOPE_GLOBAL;
	event->counter.value = value;
	return event;
}

struct lm_span lm_pass_exchange(struct lm_proto_pass *pass, uint64_t kind, uint64_t id,
				struct lm_span message)
{
	struct lm_span earlier = { 0 };
	uint32_t at = lm_map_get(&pass->latest_ids, kind, id);
	if (at != LM_NONE) {
		earlier = pass->latest.items[at];
		pass->latest.items[at] = message;
	} else if (!lm_vec_append(&pass->latest, message) ||
		   !lm_map_put(&pass->latest_ids, kind, id, (uint32_t)pass->latest.count - 1)) {
		pass->emitter->failed = true;
	}
	return earlier;
}

static void emit_battery_value(struct lm_proto_pass *pass, struct lm_span which, const char *what,
			       double value)
{
	lm_str name = lm_intern_printf(pass->reader->source->strings, "batt.%.*s%s%s",
				       LM_SPAN_ARG(which), which.size ? "." : "", what);
	lm_pass_emit_value(pass, "battery_counter", name, value);
}

static void emit_battery(struct lm_proto_pass *pass, struct lm_span message)
{
	enum {
		CHARGE = 1,
		CAPACITY,
		CURRENT,
		MEAN_CURRENT,
		NAME,
		ENERGY,
		VOLTAGE
	};
	static const char *const names[] = { [CHARGE] = "charge_uah",
					     [CAPACITY] = "capacity_pct",
					     [CURRENT] = "current_ua",
					     [MEAN_CURRENT] = "current.avg_ua",
					     [VOLTAGE] = "voltage_uv" };
	struct lm_pb_record battery;
	lm_pb_read(message, &battery);
	struct lm_span which = lm_pb_bytes(&battery, NAME);
	for (unsigned i = 0; i < LM_COUNT(names); i++)
		if (names[i] && lm_pb_has(&battery, i))
			emit_battery_value(pass, which, names[i],
					   i == CAPACITY ? lm_pb_float(lm_pb_uint(&battery, i))
							 : (double)lm_pb_int64(&battery, i));

	double microvolts = (double)lm_pb_int64(&battery, VOLTAGE);
	if (microvolts <= 0)
		return;
	if (!lm_pb_has(&battery, CHARGE) && lm_pb_has(&battery, ENERGY))
		emit_battery_value(pass, which, names[CHARGE],
				   trunc((double)lm_pb_int64(&battery, ENERGY) * 1e6 / microvolts));
	/* Drivers disagree on the sign of a current that drains the battery. */
	if (lm_pb_has(&battery, CURRENT))
		emit_battery_value(
			pass, which, "power_mw",
			trunc(fabs((double)lm_pb_int64(&battery, CURRENT)) * microvolts / 1e9));
}

static void emit_screen_state(struct lm_proto_pass *pass, int64_t state)
{
	lm_pass_emit_value(pass, "screen_state", lm_label(&pass->kernel, "ScreenState"),
			   (double)state);
}

/* They say how things stood before the first marker that tells of a change. */
static void emit_properties(struct lm_proto_pass *pass, struct lm_span message)
{
	struct lm_pb_field field;
	for (struct lm_pb pb = lm_pb_open(message); lm_pb_find(&pb, 1, &field);) {
		struct lm_span name = lm_pb_child(field.bytes, 1),
			       text = lm_pb_child(field.bytes, 2);
		int64_t number;
		bool is_ours = lm_span_skip(&name, "debug.tracing.");
		bool is_number = is_ours && lm_span_to_int(text, &number);
		if (is_number && lm_span_is(name, "screen_state")) {
			emit_screen_state(pass, number);
		} else if (is_number && lm_span_starts(name, "battery_stats.")) {
			lm_pass_emit_value(pass, "battery_stats", lm_pass_intern(pass, name),
					   (double)number);
		} else if (is_ours && lm_span_is(name, "device_state")) {
			struct lm_event *event = lm_pass_emit(pass, LM_EVENT_INSTANT);
			event->name = lm_pass_intern(pass, text);
			event->slice.thread_ts = LM_NO_THREAD_TIME;
			event->slice.track =
				lm_map_get(&pass->reader->named, LM_PACKET_PROPERTIES, 0);
		} else {
			lm_proto_count(pass->reader, LM_STAT_UNREAD_VALUES);
		}
	}
}

void lm_proto_index_properties(struct lm_proto_reader *reader, const struct lm_packet *packet)
{
	if (lm_proto_own_track(reader, LM_PACKET_PROPERTIES, 0, "android_device_state",
			       lm_intern_text(reader->source->strings, "DeviceStateChanged")))
		lm_proto_enqueue(reader, packet);
}

void lm_proto_emit_meters(struct lm_proto_pass *pass, struct lm_span message)
{
	struct lm_pb pb = lm_pb_open(message);
	struct lm_pb_field field;
	switch (pass->token->field) {
	case LM_PACKET_SYS_STATS:
		lm_proto_emit_system(pass, message);
		break;
	case LM_PACKET_BATTERY:
		emit_battery(pass, message);
		break;
	case LM_PACKET_POWER_RAILS:
		lm_proto_emit_rail(pass, message);
		break;
	case LM_PACKET_GPU_COUNTERS:
		lm_proto_emit_gpu_counters(pass, message);
		break;
	case LM_PACKET_GPU_MEMORY:
		lm_proto_emit_gpu_memory(pass, message);
		break;
	case LM_PACKET_PROPERTIES:
		emit_properties(pass, message);
		break;
	case LM_PACKET_DISPLAY_STATE:
		if (lm_pb_find(&pb, 1, &field))
			emit_screen_state(pass, (int32_t)field.value);
		break;
	default:
		break;
	}
}
