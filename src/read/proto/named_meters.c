/* named_meters.c - power rails and GPU counters, which are named once and given by number from
 * then on. */
#include "read/proto/meter_messages.h"

/* The first halves of keys in the reader's `named`. Those of a reading go with its offset. */
enum {
	METER_OF_READING = 1 << 16,
	NOTES_OF_READING,
	FIRST_RAIL_OF_NAME, /* its raw name */
	FIRST_GPU_COUNTER,  /* of an id; these two are paired with a GPU */
	LATEST_GPU_COUNTER,
	HAS_RENAMED_COUNTER,
};

#define ANY_GPU UINT32_MAX

/* Pixel's rails, by the end of their name on the schematic. */
static const struct {
	const char *ending, *name;
} rails[] = {
	{ "M_VDD_CPUCL0", "cpu.little" },   { "M_VDD_CPUCL0_M", "cpu.little.mem" },
	{ "M_VDD_CPUCL1", "cpu.mid" },	    { "M_VDD_CPUCL1_M", "cpu.mid.mem" },
	{ "M_VDD_CPUCL2", "cpu.big" },	    { "S_VDD_G3D", "gpu" },
	{ "S_VDD_G3D_L2", "gpu.l2" },	    { "M_VDD_TPU", "tpu" },
	{ "S_VDD_AOC", "aoc.logic" },	    { "S_VDD_AOC_RET", "aoc.memory" },
	{ "M_VDD_INT", "system.fabric" },   { "M_VDD_MIF", "memory.interface" },
	{ "S_VDDQ_MEM", "ddr.a" },	    { "S_VDD2L", "ddr.b" },
	{ "S_VDD2L_MEM", "ddr.b" },	    { "S_VDD2H_MEM", "ddr.c" },
	{ "S_PLL_MIPI_UFS", "ufs" },	    { "VSYS_PWR_DISP", "display" },
	{ "VSYS_PWR_DISPLAY", "display" },  { "S_UDFPS", "udfps" },
	{ "VSYS_PWR_CAMERA", "camera" },    { "S_VDD_CAM", "multimedia" },
	{ "VSYS_PWR_MODEM", "modem" },	    { "VSYS_PWR_RFFE", "radio.frontend" },
	{ "VSYS_PWR_MMWAVE", "mmwave" },    { "VSYS_PWR_WLAN_BT", "wifi.bt" },
	{ "S_GNSS_CORE", "gps" },	    { "M_LLDO1", "ldo.main.a" },
	{ "M_DISP", "ldo.main.a.display" }, { "M_LLDO2", "ldo.main.b" },
	{ "S_LLDO1", "ldo.sub" },
};

/* Returns the meter's position, which (kind, id) leads to from now on. */
static uint32_t add_meter(struct lm_proto_reader *reader, uint64_t kind, uint64_t id,
			  struct lm_meter meter)
{
	struct lm_machine *machine = &reader->source->machine;
	uint32_t at = lm_map_get(&reader->named, kind, id);
	if (at != LM_NONE && machine->meters.items[at].name == meter.name &&
	    machine->meters.items[at].dimensions == meter.dimensions)
		return at;
	at = (uint32_t)machine->meters.count;
	bool is_kept =
		lm_vec_append(&machine->meters, meter) && lm_map_put(&reader->named, kind, id, at);
	return lm_proto_kept(reader, is_kept) ? at : LM_NONE;
}

/* Returns the first value that the key was given. */
static uint32_t keep_first(struct lm_proto_reader *reader, uint64_t kind, uint64_t id,
			   uint32_t value)
{
	uint32_t first = lm_map_get(&reader->named, kind, id);
	if (first == LM_NONE)
		lm_proto_kept(reader, lm_map_put(&reader->named, kind, id, first = value));
	return first;
}

static struct lm_event *emit_meter(struct lm_proto_pass *pass, uint32_t at, double value)
{
	const struct lm_meter *meter = &pass->reader->source->machine.meters.items[at];
	struct lm_event *event = lm_pass_emit(pass, LM_EVENT_COUNTER);
	event->name = meter->name;
	event->counter.value = value;
	event->counter.type = meter->type;
	event->counter.unit = meter->unit;
	event->counter.dimensions = meter->dimensions;
	event->counter.scope = LM_SCOPE_GLOBAL;
	event->counter.looks_back = meter->looks_back;
	return event;
}

/* Each session of a recording numbers the rails anew. */
static uint64_t rail_kind(const struct lm_pb_record *rail)
{
	return lm_pair((uint32_t)lm_pb_uint(rail, 1), LM_PACKET_POWER_RAILS);
}

/* `rail` is a descriptor, or a reading whose rail has none. */
static uint32_t add_rail(struct lm_proto_reader *reader, const struct lm_pb_record *rail,
			 uint64_t session, struct lm_span message)
{
	struct lm_source *source = reader->source;
	struct lm_span given = lm_pb_bytes(rail, 2);
	size_t known = 0;
	while (known < LM_COUNT(rails) && !lm_span_ends(given, rails[known].ending))
		known++;
	struct lm_meter meter = {
		.type = lm_intern_text(source->strings, "power_rails"),
		.origin = LM_NOTES(source, LM_NOTE_TEXT("raw_name", given),
				   LM_NOTE_TEXT("subsystem_name", lm_pb_bytes(rail, 3))),
		.descriptor = given.at ? message : given,
		.owner = session,
	};
	if (known < LM_COUNT(rails))
		meter.name = lm_intern_printf(source->strings, "power.rails.%s", rails[known].name);
	else if (given.at)
		meter.name =
			lm_intern_printf(source->strings, "power.%.*s_uws", LM_SPAN_ARG(given));
	else
		meter.name = lm_intern_printf(source->strings, "power.rail_%u_uws",
					      (uint32_t)lm_pb_uint(rail, 1));
	/* Several rails may feed one part, and each has a total of its own. */
	lm_str raw_name = lm_intern(source->strings, given);
	bool is_further = keep_first(reader, FIRST_RAIL_OF_NAME, meter.name, raw_name) != raw_name;
	meter.dimensions = LM_NOTES(source, LM_NOTE_INT(session ? "session_uuid" : NULL, session),
				    LM_NOTE_TEXT(is_further ? "raw_name" : NULL, given));
	return add_meter(reader, rail_kind(rail), session, meter);
}

static void index_rails(struct lm_proto_reader *reader, const struct lm_packet *packet)
{
	enum {
		DESCRIPTOR = 1,
		READING = 2,
		SESSION = 3,
		TIME_MS = 2
	};
	struct lm_pb_record all, entry;
	lm_pb_read(packet->body, &all);
	uint64_t session = lm_pb_uint(&all, SESSION);
	struct lm_pb_field field;
	for (struct lm_pb pb = lm_pb_open(packet->body); lm_pb_find(&pb, DESCRIPTOR, &field);)
		if (lm_pb_read(field.bytes, &entry))
			add_rail(reader, &entry, session, field.bytes);

	/* Each reading is queued alone, because it has a time of its own. */
	lm_str notes = LM_NOTES(reader->source, LM_NOTE_INT("packet_ts", packet->ts));
	for (struct lm_pb pb = lm_pb_open(packet->body); lm_pb_find(&pb, READING, &field);) {
		if (!field.bytes.at || !lm_pb_read(field.bytes, &entry))
			continue;
		struct lm_packet reading = *packet;
		reading.body = field.bytes;
		if (lm_pb_has(&entry, TIME_MS))
			reading.ts = (int64_t)(lm_pb_uint(&entry, TIME_MS) * 1000000);
		uint32_t rail = lm_map_get(&reader->named, rail_kind(&entry), session);
		rail = rail != LM_NONE ? rail
				       : add_rail(reader, &entry, session, (struct lm_span){ 0 });
		uint64_t offset = (uint64_t)(field.bytes.at - reader->bytes.at);
		if (rail != LM_NONE &&
		    lm_proto_kept(
			    reader,
			    lm_map_put(&reader->named, METER_OF_READING, offset, rail) &&
				    lm_map_put(&reader->named, NOTES_OF_READING, offset, notes)))
			lm_proto_enqueue(reader, &reading);
	}
}

void lm_proto_emit_rail(struct lm_proto_pass *pass, struct lm_span message)
{
	const struct lm_map *named = &pass->reader->named;
	struct lm_pb_record reading;
	lm_pb_read(message, &reading);
	emit_meter(pass, lm_map_get(named, METER_OF_READING, pass->token->offset),
		   (double)lm_pb_uint(&reading, 3))
		->counter.notes = lm_map_get(named, NOTES_OF_READING, pass->token->offset);
}

static void put_units(struct lm_span spec, uint32_t number, const char *between, struct lm_buf *out)
{
	static const char *const units[] = {
		"",    "bit", "kbit", "Mbit",	   "Gbit",     "Tbit",	      "Pbit",
		"B",   "kB",  "MB",   "GB",	   "TB",       "PB",	      "Hz",
		"kHz", "MHz", "GHz",  "THz",	   "PHz",      "ns",	      "us",
		"ms",  "s",   "min",  "h",	   "vertex",   "pixel",	      "triangle",
		"mW",  "W",   "kW",   "J",	   "V",	       "A",	      "C",
		"F",   "K",   "%",    "primitive", "fragment", "instruction",
	};
	struct lm_pb_list list = lm_pb_list_open(spec, number, LM_PB_VARINT);
	for (uint64_t unit; lm_pb_list_next(&list, &unit);)
		if (unit && unit < LM_COUNT(units))
			lm_buf_printf(out, "%s%s", out->size || *between == '/' ? between : "",
				      units[unit]);
}

static uint32_t find_gpu_counter(const struct lm_map *named, uint32_t gpu, uint32_t kind,
				 uint64_t id)
{
	uint32_t at = lm_map_get(named, lm_pair(gpu, kind), id);
	return at != LM_NONE ? at : lm_map_get(named, lm_pair(ANY_GPU, kind), id);
}

static void add_gpu_counter(struct lm_proto_reader *reader, uint32_t gpu, struct lm_span message)
{
	enum {
		ID = 1,
		NAME = 2,
		DESCRIPTION = 3,
		NUMERATOR = 7,
		DENOMINATOR = 8,
		DIRECTION = 11,
		FORWARDS = 2
	};
	struct lm_strings *strings = reader->source->strings;
	struct lm_pb_record spec;
	lm_pb_read(message, &spec);
	if (!lm_pb_bytes(&spec, NAME).at)
		return;
	struct lm_buf unit = { 0 };
	put_units(message, NUMERATOR, "*", &unit);
	put_units(message, DENOMINATOR, "/", &unit);
	struct lm_meter meter = {
		.type = lm_intern_text(strings, "gpu_counter"),
		.name = lm_intern(strings, lm_pb_bytes(&spec, NAME)),
		.unit = unit.size ? lm_intern(strings, lm_buf_span(&unit)) : LM_STR_NULL,
		.description = lm_intern(strings, lm_pb_bytes(&spec, DESCRIPTION)),
		.dimensions = LM_GPU_NOTES(reader->source, gpu),
		.looks_back = lm_pb_uint(&spec, DIRECTION) != FORWARDS,
		.descriptor = message,
		.owner = gpu,
	};
	uint64_t id = lm_pb_uint(&spec, ID);
	uint32_t at = add_meter(reader, lm_pair(gpu, LATEST_GPU_COUNTER), id, meter);
	if (lm_proto_kept(reader,
			  !unit.failed && at != LM_NONE &&
				  lm_map_put(&reader->named, lm_pair(ANY_GPU, LATEST_GPU_COUNTER),
					     id, at))) {
		keep_first(reader, lm_pair(ANY_GPU, FIRST_GPU_COUNTER), id, at);
		if (keep_first(reader, lm_pair(gpu, FIRST_GPU_COUNTER), id, at) != at)
			keep_first(reader, HAS_RENAMED_COUNTER, 0, true);
	}
	lm_buf_deinit(&unit);
}

enum {
	GPU_DESCRIPTOR = 1,
	GPU_COUNTER = 2,
	GPU_ID = 3,
};

void lm_proto_index_meters(struct lm_proto_reader *reader, const struct lm_packet *packet)
{
	if (packet->field == LM_PACKET_POWER_RAILS) {
		index_rails(reader, packet);
		return;
	}
	struct lm_pb_record all;
	lm_pb_read(packet->body, &all);
	uint32_t gpu = (uint32_t)lm_pb_uint(&all, GPU_ID);
	struct lm_pb_field field;
	for (struct lm_pb pb = lm_pb_open(lm_pb_bytes(&all, GPU_DESCRIPTOR));
	     lm_pb_find(&pb, 1, &field);)
		add_gpu_counter(reader, gpu, field.bytes);
	if (!lm_pb_has(&all, GPU_COUNTER))
		return;
	lm_proto_enqueue(reader, packet);
	/* Readings are many, so theirs is noted only once an id has had a second name. */
	if (lm_map_get(&reader->named, HAS_RENAMED_COUNTER, 0) == LM_NONE)
		return;
	for (struct lm_pb pb = lm_pb_open(packet->body); lm_pb_find(&pb, GPU_COUNTER, &field);) {
		lm_pb_read(field.bytes, &all);
		uint32_t at = find_gpu_counter(&reader->named, gpu, LATEST_GPU_COUNTER,
					       lm_pb_uint(&all, 1));
		if (at != LM_NONE)
			keep_first(reader, METER_OF_READING, (uint64_t)(pb.at - reader->bytes.at),
				   at);
	}
}

void lm_proto_emit_gpu_counters(struct lm_proto_pass *pass, struct lm_span message)
{
	const struct lm_map *named = &pass->reader->named;
	struct lm_pb_record all, counter;
	lm_pb_read(message, &all);
	uint32_t gpu = (uint32_t)lm_pb_uint(&all, GPU_ID);
	lm_str of_gpu = LM_GPU_NOTES(pass->reader->source, gpu);
	struct lm_pb_field field;
	for (struct lm_pb pb = lm_pb_open(message); lm_pb_find(&pb, GPU_COUNTER, &field);) {
		lm_pb_read(field.bytes, &counter);
		uint64_t id = lm_pb_uint(&counter, 1);
		double value = lm_pb_has(&counter, 2) ? (double)lm_pb_int64(&counter, 2)
						      : lm_pb_double(lm_pb_uint(&counter, 3));
		uint32_t at = lm_map_get(named, METER_OF_READING,
					 pass->token->offset + (uint64_t)(pb.at - message.at));
		at = at != LM_NONE ? at : find_gpu_counter(named, gpu, FIRST_GPU_COUNTER, id);
		struct lm_event *event =
			at != LM_NONE ? emit_meter(pass, at, value)
				      : lm_pass_emit_value(pass, "gpu_counter",
							   lm_label_number(&pass->kernel,
									   "gpu_counter(%)", id),
							   value);
		event->counter.looks_back |= at == LM_NONE;
		if (at == LM_NONE || lm_pb_has(&all, GPU_ID))
			event->counter.dimensions = of_gpu;
	}
}

/* The totals when recording began. The kernel's gpu_mem_total follows them up. */
void lm_proto_emit_gpu_memory(struct lm_proto_pass *pass, struct lm_span message)
{
	struct lm_pb_record total;
	lm_pb_read(message, &total);
	int32_t pid = lm_pb_int32(&total, 2);
	struct lm_event *event = lm_pass_emit_value(pass, pid ? "process_gpu_memory" : "gpu_memory",
						    lm_label(&pass->kernel, "GPU Memory"),
						    (double)lm_pb_uint(&total, 3));
	event->pid = pid;
	event->counter.scope = pid ? LM_SCOPE_PROCESS : LM_SCOPE_GLOBAL;
	event->counter.unit = lm_label(&pass->kernel, "bytes");
	event->counter.dimensions =
		LM_GPU_NOTES(pass->reader->source, (uint32_t)lm_pb_uint(&total, 1));
}
