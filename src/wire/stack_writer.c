#include "wire/stack_writer.h"

enum {
	IID = 1,
	MAPPING_BUILD_ID = 2,
	MAPPING_START_OFFSET = 3,
	MAPPING_START = 4,
	MAPPING_END = 5,
	MAPPING_LOAD_BIAS = 6,
	MAPPING_PATH = 7,
	MAPPING_EXACT_OFFSET = 8,
	FRAME_FUNCTION = 2,
	FRAME_MAPPING = 3,
	FRAME_PC = 4,
	FRAME_KIND = 7,
	KIND_KERNEL = 2,
	CALLSTACK_FRAME = 2,

	MODULE_PATH = 1,
	MODULE_BUILD_ID = 2,
	MODULE_ADDRESS = 3,
	ADDRESS_PC = 1,
	ADDRESS_LINE = 2,
	LINE_FUNCTION = 1,
	LINE_FILE = 2,
	LINE_NUMBER = 3,
};

static size_t begin_entry(struct lm_packet_writer *writer, enum lm_interned_kind kind, uint64_t iid)
{
	struct lm_buf *out = lm_packet_begin(writer, LM_PACKET_INTERNED, LM_PACKET_NO_TIME);
	size_t entry = lm_pb_begin(out, kind);
	lm_pb_put_uint(out, IID, iid);
	return entry;
}

static void end_entry(struct lm_packet_writer *writer, size_t entry)
{
	lm_pb_end(&writer->bytes, entry);
	lm_packet_end(writer);
}

void lm_packet_put_mapping(struct lm_packet_writer *writer, uint64_t iid,
			   const struct lm_packet_mapping *mapping)
{
	struct lm_buf *out = &writer->bytes;
	size_t entry = begin_entry(writer, LM_INTERNED_MAPPING, iid);
	lm_pb_put_uint(out, MAPPING_BUILD_ID, mapping->build_id);
	lm_pb_put_int(out, MAPPING_START_OFFSET, mapping->start_offset);
	lm_pb_put_int(out, MAPPING_START, mapping->start);
	lm_pb_put_int(out, MAPPING_END, mapping->end);
	lm_pb_put_int(out, MAPPING_LOAD_BIAS, mapping->load_bias);
	if (mapping->path)
		lm_pb_put_uint(out, MAPPING_PATH, mapping->path);
	lm_pb_put_int(out, MAPPING_EXACT_OFFSET, mapping->exact_offset);
	end_entry(writer, entry);
}

void lm_packet_put_frame(struct lm_packet_writer *writer, uint64_t iid,
			 const struct lm_packet_frame *frame)
{
	struct lm_buf *out = &writer->bytes;
	size_t entry = begin_entry(writer, LM_INTERNED_FRAME, iid);
	if (frame->function)
		lm_pb_put_uint(out, FRAME_FUNCTION, frame->function);
	lm_pb_put_uint(out, FRAME_MAPPING, frame->mapping);
	lm_pb_put_int(out, FRAME_PC, frame->address);
	if (frame->is_kernel)
		lm_pb_put_uint(out, FRAME_KIND, KIND_KERNEL);
	end_entry(writer, entry);
}

void lm_packet_put_callstack(struct lm_packet_writer *writer, uint64_t iid, const uint32_t *frames,
			     size_t count)
{
	size_t entry = begin_entry(writer, LM_INTERNED_CALLSTACK, iid);
	while (count--)
		lm_pb_put_uint(&writer->bytes, CALLSTACK_FRAME, (uint64_t)frames[count] + 1);
	end_entry(writer, entry);
}

struct lm_buf *lm_packet_begin_symbols(struct lm_packet_writer *writer, struct lm_span path,
				       struct lm_span build_id)
{
	struct lm_buf *out = lm_packet_begin(writer, LM_PACKET_SYMBOLS, LM_PACKET_NO_TIME);
	lm_pb_put_bytes(out, MODULE_PATH, path);
	lm_pb_put_bytes(out, MODULE_BUILD_ID, build_id);
	return out;
}

size_t lm_symbols_begin_address(struct lm_buf *out, int64_t address)
{
	size_t entry = lm_pb_begin(out, MODULE_ADDRESS);
	lm_pb_put_int(out, ADDRESS_PC, address);
	return entry;
}

void lm_symbols_put_place(struct lm_buf *out, struct lm_span function, struct lm_span file,
			  int32_t line)
{
	size_t entry = lm_pb_begin(out, ADDRESS_LINE);
	lm_pb_put_present(out, LINE_FUNCTION, function);
	lm_pb_put_present(out, LINE_FILE, file);
	if (line >= 0)
		lm_pb_put_int(out, LINE_NUMBER, line);
	lm_pb_end(out, entry);
}
