/* symbols.c - packets appended to a trace to name its frames: native symbols with their source
 * lines, and the real names of obfuscated Java methods. */
#include "read/frame_symbols.h"
#include "read/proto/reader.h"

struct frames_index {
	struct lm_proto_reader *reader;
	struct lm_map first;	  /* by (mapping's name and build id, rel_pc), or by (0, name) */
	LM_VEC(uint32_t) next[2]; /* further frames with the same key: by address, by name */
	struct lm_buf text;
};

static void chain(struct frames_index *index, int list, uint64_t a, uint64_t b, uint32_t frame)
{
	lm_proto_kept(index->reader,
		      lm_vec_append(&index->next[list], lm_map_get(&index->first, a, b)) &&
			      lm_map_put(&index->first, a, b, frame));
}

static lm_str find_text(const struct frames_index *index)
{
	return lm_strings_find(index->reader->source->strings, lm_buf_span(&index->text));
}

/* All but the last of an address's lines were inlined into the next. */
static uint32_t add_lines(struct lm_source *source, struct lm_span address)
{
	struct lm_stack_symbols *symbols = &source->stacks.symbols;
	uint32_t set = symbols->table.count, row = LM_NONE;
	struct lm_pb_field field;
	for (struct lm_pb pb = lm_pb_open(address); lm_pb_find(&pb, 2, &field);) {
		struct lm_pb_record line;
		lm_pb_read(field.bytes, &line);
		row = lm_table_add(&symbols->table);
		symbols->symbol_set_id[row] = set;
		symbols->name[row] = lm_intern(source->strings, lm_pb_bytes(&line, 1));
		symbols->source_file[row] = lm_intern(source->strings, lm_pb_bytes(&line, 2));
		symbols->line_number[row] =
			lm_pb_has(&line, 3) ? lm_pb_int32(&line, 3) : LM_NULL_I32;
		symbols->inlined[row] = true;
	}
	source->stacks.failed |= symbols->table.failed;
	if (row == LM_NONE)
		return LM_NONE;
	symbols->inlined[row] = false;
	return set;
}

static void apply_module(struct frames_index *index, struct lm_span module)
{
	struct lm_source *source = index->reader->source;
	index->text.size = 0;
	lm_proto_put_build_id(lm_pb_child(module, 2), &index->text);
	uint64_t mapping =
		lm_pair(lm_strings_find(source->strings, lm_pb_child(module, 1)), find_text(index));

	struct lm_pb_field field, address;
	for (struct lm_pb pb = lm_pb_open(module); mapping && lm_pb_find(&pb, 3, &field);) {
		struct lm_pb fields = lm_pb_open(field.bytes);
		uint32_t frame = lm_map_get(&index->first, mapping,
					    lm_pb_find(&fields, 1, &address) ? address.value : 0);
		uint32_t set = frame == LM_NONE ? LM_NONE : add_lines(source, field.bytes);
		for (; frame != LM_NONE; frame = index->next[0].items[frame])
			source->stacks.frames.symbol_set_id[frame] = set;
	}
}

static void apply_method(struct frames_index *index, struct lm_span class, struct lm_span method)
{
	struct lm_source *source = index->reader->source;
	index->text.size = 0;
	lm_buf_printf(&index->text, "%.*s.%.*s", LM_SPAN_ARG(lm_pb_child(class, 1)),
		      LM_SPAN_ARG(lm_pb_child(method, 1)));
	lm_str obfuscated = find_text(index);
	uint32_t frame = obfuscated ? lm_map_get(&index->first, 0, obfuscated) : LM_NONE;
	if (frame == LM_NONE)
		return;

	/* A method that was moved from another class comes with that class's name. */
	struct lm_span name = lm_pb_child(method, 2);
	lm_str real = lm_span_find(name, ".") ? lm_intern(source->strings, name)
					      : lm_intern_printf(source->strings, "%.*s.%.*s",
								 LM_SPAN_ARG(lm_pb_child(class, 2)),
								 LM_SPAN_ARG(name));
	for (; frame != LM_NONE; frame = index->next[1].items[frame])
		source->stacks.frames.deobfuscated_name[frame] = real;
}

static void apply_mapping(struct frames_index *index, struct lm_span mapping)
{
	struct lm_pb_field class, method;
	for (struct lm_pb classes = lm_pb_open(mapping); lm_pb_find(&classes, 3, &class);)
		for (struct lm_pb methods = lm_pb_open(class.bytes);
		     lm_pb_find(&methods, 4, &method);)
			apply_method(index, class.bytes, method.bytes);
}

static void apply_packets(struct lm_proto_reader *reader)
{
	const struct lm_stacks *stacks = &reader->source->stacks;
	if (!reader->symbol_packets.count || stacks->failed)
		return;
	struct frames_index index = { reader };
	for (uint32_t frame = 0; frame < stacks->frames.table.count; frame++) {
		uint32_t mapping = stacks->frames.mapping[frame];
		chain(&index, 0,
		      lm_pair(stacks->mappings.name[mapping], stacks->mappings.build_id[mapping]),
		      (uint64_t)stacks->frames.rel_pc[frame], frame);
		chain(&index, 1, 0, stacks->frames.name[frame], frame);
	}
	lm_vec_for_each(const struct lm_packet, packet, &reader->symbol_packets)
		if (!reader->failed)
			(packet->field == LM_PACKET_SYMBOLS ? apply_module
							    : apply_mapping)(&index, packet->body);
	lm_proto_kept(reader, !index.text.failed);
	lm_map_deinit(&index.first);
	lm_vec_deinit(&index.next[0]);
	lm_vec_deinit(&index.next[1]);
	lm_buf_deinit(&index.text);
}

void lm_proto_apply_symbols(struct lm_proto_reader *reader)
{
	apply_packets(reader);
	lm_source_name_frames(reader->source, lm_input_name(reader->input));
}
