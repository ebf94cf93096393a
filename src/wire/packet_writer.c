#include "wire/packet_writer.h"

enum {
	INTERNED_IID = 1,
	INTERNED_TEXT = 2,

	TREE_PROCESS = 1,
	TREE_THREAD = 2,
	PROCESS_PID = 1,
	PROCESS_PARENT = 2,
	PROCESS_CMDLINE = 3,
	PROCESS_UID = 5,
	PROCESS_START = 7,
	THREAD_TID = 1,
	THREAD_NAME = 2,
	THREAD_PID = 3,
};

void lm_packet_start_sequence(struct lm_packet_writer *writer)
{
	struct lm_buf *out = &writer->bytes;
	size_t packet = lm_pb_begin(out, LM_TRACE_PACKET);
	lm_pb_put_uint(out, LM_PACKET_SEQUENCE, writer->sequence);
	lm_pb_put_uint(out, LM_PACKET_FLAGS, LM_PACKET_CLEARS_STATE);
	lm_pb_end(out, packet);
}

struct lm_buf *lm_packet_begin(struct lm_packet_writer *writer, enum lm_packet_field kind,
			       int64_t ts)
{
	struct lm_buf *out = &writer->bytes;
	writer->packet = lm_pb_begin(out, LM_TRACE_PACKET);
	if (ts != LM_PACKET_NO_TIME)
		lm_pb_put_int(out, LM_PACKET_TIMESTAMP, ts);
	lm_pb_put_uint(out, LM_PACKET_SEQUENCE, writer->sequence);
	if (kind == LM_PACKET_TRACK_EVENT || kind == LM_PACKET_SAMPLE)
		lm_pb_put_uint(out, LM_PACKET_FLAGS, LM_PACKET_NEEDS_STATE);
	writer->body = lm_pb_begin(out, kind);
	return out;
}

void lm_packet_end(struct lm_packet_writer *writer)
{
	lm_pb_end(&writer->bytes, writer->body);
	lm_pb_end(&writer->bytes, writer->packet);
}

void lm_packet_put_interned(struct lm_packet_writer *writer, enum lm_interned_kind kind,
			    uint64_t iid, struct lm_span text)
{
	struct lm_buf *out = lm_packet_begin(writer, LM_PACKET_INTERNED, LM_PACKET_NO_TIME);
	size_t entry = lm_pb_begin(out, kind);
	lm_pb_put_uint(out, INTERNED_IID, iid);
	lm_pb_put_bytes(out, INTERNED_TEXT, text);
	lm_pb_end(out, entry);
	lm_packet_end(writer);
}

/* Readers take the first word of a lone item as the name, so a name that holds a space needs a
 * second item, be it empty. */
static void put_cmdline(struct lm_buf *out, struct lm_span name, struct lm_span cmdline)
{
	lm_pb_put_bytes(out, PROCESS_CMDLINE, name);
	if (cmdline.size > name.size && cmdline.at[name.size] == ' ' &&
	    memcmp(cmdline.at, name.at, name.size) == 0)
		lm_pb_put_bytes(out, PROCESS_CMDLINE, lm_span_after(cmdline, name.size + 1));
	else if (lm_span_find(name, " "))
		lm_pb_put_text(out, PROCESS_CMDLINE, "");
}

void lm_packet_put_process(struct lm_packet_writer *writer, int64_t ts,
			   const struct lm_packet_process *process)
{
	struct lm_buf *out = lm_packet_begin(writer, LM_PACKET_PROCESS_TREE, ts);
	size_t entry = lm_pb_begin(out, TREE_PROCESS);
	lm_pb_put_int(out, PROCESS_PID, process->pid);
	if (process->parent_pid)
		lm_pb_put_int(out, PROCESS_PARENT, process->parent_pid);
	put_cmdline(out, process->name, process->cmdline);
	if (process->uid >= 0)
		lm_pb_put_int(out, PROCESS_UID, process->uid);
	if (process->start_ts)
		lm_pb_put_int(out, PROCESS_START, process->start_ts);
	lm_pb_end(out, entry);
	lm_packet_end(writer);
}

void lm_packet_put_thread(struct lm_packet_writer *writer, int64_t ts, int32_t tid, int32_t pid,
			  struct lm_span name)
{
	struct lm_buf *out = lm_packet_begin(writer, LM_PACKET_PROCESS_TREE, ts);
	size_t entry = lm_pb_begin(out, TREE_THREAD);
	lm_pb_put_int(out, THREAD_TID, tid);
	lm_pb_put_present(out, THREAD_NAME, name);
	lm_pb_put_int(out, THREAD_PID, pid);
	lm_pb_end(out, entry);
	lm_packet_end(writer);
}

void lm_packet_put_losses(struct lm_packet_writer *writer, const struct lm_packet_losses *losses)
{
	struct lm_buf *out = lm_packet_begin(writer, LM_PACKET_TRACE_STATS, LM_PACKET_NO_TIME);
	size_t buffer = lm_pb_begin(out, LM_LOSSES_BUFFER);
	lm_pb_put_uint(out, LM_LOSSES_CHUNKS_OVERWRITTEN, losses->chunks_overwritten);
	lm_pb_put_uint(out, LM_LOSSES_BYTES_OVERWRITTEN, losses->bytes_overwritten);
	lm_pb_put_uint(out, LM_LOSSES_PACKETS_LOST, losses->events_dropped);
	lm_pb_end(out, buffer);
	lm_pb_put_uint(out, LM_LOSSES_FLUSHES_FAILED, losses->unfinished_writers);
	lm_packet_end(writer);
}
