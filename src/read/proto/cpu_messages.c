/* cpu_messages.c - the packets that describe the machine's CPUs and read its clocks. */
#include "read/notes.h"
#include "read/proto/reader.h"

static lm_str cpu_notes(struct lm_proto_reader *reader, const struct lm_pb_record *cpu)
{
	enum {
		ARM = 4,
		FEATURES = 5
	};
	static const char *const of_arm[] = { "arm_cpu_implementer", "arm_cpu_architecture",
					      "arm_cpu_variant", "arm_cpu_part",
					      "arm_cpu_revision" };
	static const char *const by_bit[] = { "cpu_features.mte", "cpu_features.mte3" };
	struct lm_note notes[LM_COUNT(of_arm) + LM_COUNT(by_bit) + 1];
	size_t count = 0;
	struct lm_pb_record arm;
	lm_pb_read(lm_pb_bytes(cpu, ARM), &arm);
	for (unsigned i = 0; i < LM_COUNT(of_arm); i++)
		if (lm_pb_has(&arm, i + 1))
			notes[count++] = (struct lm_note){ of_arm[i], LM_ARG_UINT,
							   lm_pb_int64(&arm, i + 1) };
	uint64_t features = lm_pb_uint(cpu, FEATURES);
	for (unsigned bit = 0; bit < LM_COUNT(by_bit); bit++)
		if (features >> bit & 1)
			notes[count++] = (struct lm_note){ by_bit[bit], LM_ARG_BOOL, true };
	if (features)
		notes[count++] = (struct lm_note){ "cpu_features.raw_bitmap", LM_ARG_UINT,
						   (int64_t)features };
	if (features >> LM_COUNT(by_bit))
		lm_proto_count(reader, LM_STAT_UNKNOWN_CPU_FEATURES);
	return lm_notes_intern(reader->source, notes, count);
}

/* Recordings that were joined each tell of the same CPUs. */
void lm_proto_note_cpus(struct lm_proto_reader *reader, struct lm_span message)
{
	enum {
		PROCESSOR = 1,
		FREQUENCIES = 2,
		CAPACITY = 3
	};
	struct lm_machine *machine = &reader->source->machine;
	if (machine->cpus.count)
		return;
	struct lm_pb pb = lm_pb_open(message);
	struct lm_pb_field field;
	for (uint32_t cpu = 0; cpu < LM_MOST_CPUS && lm_pb_find(&pb, 1, &field); cpu++) {
		struct lm_pb_record record;
		lm_pb_read(field.bytes, &record);
		struct lm_cpu_facts facts = {
			lm_intern(reader->source->strings, lm_pb_bytes(&record, PROCESSOR)),
			cpu_notes(reader, &record),
			lm_pb_has(&record, CAPACITY)
				? (int64_t)(uint32_t)lm_pb_uint(&record, CAPACITY)
				: -1,
		};
		struct lm_pb_list list = lm_pb_list_open(field.bytes, FREQUENCIES, LM_PB_VARINT);
		for (uint64_t khz; lm_pb_list_next(&list, &khz);) {
			struct lm_cpu_frequency frequency = { cpu, (uint32_t)khz };
			facts.top_khz = LM_MAX(facts.top_khz, frequency.khz);
			lm_proto_kept(reader, lm_vec_append(&machine->frequencies, frequency));
		}
		lm_proto_kept(reader, lm_vec_append(&machine->cpus, facts));
	}
}

/* The trace's own clock tells when a snapshot was taken, or else one that is linked to it. */
static bool snapshot_time(struct lm_proto_reader *reader, uint32_t sequence, size_t first,
			  int64_t *ret)
{
	const struct lm_machine *machine = &reader->source->machine;
	bool is_known = false;
	for (size_t i = first; i < machine->clock_samples.count; i++) {
		struct lm_clock_sample sample = machine->clock_samples.items[i];
		uint32_t clock = lm_clocks_get(&reader->clocks, sequence, sample.clock_id);
		if (lm_clocks_is_trace_clock(&reader->clocks, clock) ||
		    (!is_known && sample.clock_id < LM_CLOCK_FIRST_PRIVATE &&
		     lm_clocks_convert(&reader->clocks, clock, &sample.ns))) {
			*ret = sample.ns;
			is_known = true;
		}
	}
	return is_known && *ret >= 0 && *ret <= LM_LATEST_TIME;
}

void lm_proto_note_snapshot(struct lm_proto_reader *reader, const struct lm_packet *packet)
{
	enum {
		ID = 1,
		VALUE = 2,
		UNIT = 4
	};
	lm_clocks_read_snapshot(&reader->clocks, packet->sequence, packet->body);
	/* The times of any other input are yet to be moved to this one's. */
	if (reader->source->readers.items[0] != &reader->base)
		return;
	struct lm_machine *machine = &reader->source->machine;
	size_t first = machine->clock_samples.count;
	uint32_t snapshot = first ? lm_vec_last(&machine->clock_samples)->snapshot + 1 : 0;
	struct lm_pb_field field;
	for (struct lm_pb pb = lm_pb_open(packet->body); lm_pb_find(&pb, 1, &field);) {
		struct lm_pb_record clock;
		lm_pb_read(field.bytes, &clock);
		struct lm_clock_sample sample = {
			.ns = (int64_t)(lm_pb_uint(&clock, VALUE) *
					LM_MAX(lm_pb_uint(&clock, UNIT), 1)),
			.clock_id = (uint32_t)lm_pb_uint(&clock, ID),
			.snapshot = snapshot,
		};
		if (sample.clock_id && sample.ns >= 0)
			lm_proto_kept(reader, lm_vec_append(&machine->clock_samples, sample));
	}
	int64_t ts = 0;
	if (!snapshot_time(reader, packet->sequence, first, &ts))
		machine->clock_samples.count = first;
	for (size_t i = first; i < machine->clock_samples.count; i++)
		machine->clock_samples.items[i].ts = ts;
}
