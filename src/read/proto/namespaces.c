/* namespaces.c - the host's ids for those that programs in containers know themselves by.
 *
 * A process tree gives both. It often comes after a thread's first events, so all trees are noted
 * before any event is read.
 */
#include "read/proto/reader.h"

enum {
	TREE_PROCESS = 1,
	TREE_THREAD = 2,
	PROCESS_PID = 1,
	PROCESS_INNER_PIDS = 6,
	THREAD_TID = 1,
	THREAD_PID = 3,
	THREAD_INNER_TIDS = 4,
};

/* The key of a thread's process in `host_ids`; no inner id is 0. */
#define ITS_PROCESS 0

static void note_task(struct lm_proto_reader *reader, struct lm_span message, bool is_thread)
{
	struct lm_pb_record task;
	unsigned inner_ids = is_thread ? THREAD_INNER_TIDS : PROCESS_INNER_PIDS;
	if (!lm_pb_read(message, &task) || !lm_pb_has(&task, inner_ids))
		return;
	uint32_t tid = (uint32_t)lm_pb_uint(&task, is_thread ? THREAD_TID : PROCESS_PID);
	uint32_t pid = is_thread ? (uint32_t)lm_pb_uint(&task, THREAD_PID) : tid;
	uint64_t innermost = 0;
	struct lm_pb_list ids = lm_pb_list_open(message, inner_ids, LM_PB_VARINT);
	for (uint64_t id; lm_pb_list_next(&ids, &id);)
		innermost = id;
	if ((uint32_t)innermost && tid <= INT32_MAX && pid <= INT32_MAX)
		lm_proto_kept(reader,
			      lm_map_put(&reader->host_ids, pid, (uint32_t)innermost, tid) &&
				      lm_map_put(&reader->host_ids, tid, ITS_PROCESS, pid));
}

void lm_proto_note_namespaces(struct lm_proto_reader *reader, struct lm_span tree)
{
	struct lm_pb_field field;
	for (struct lm_pb pb = lm_pb_open(tree); lm_pb_next(&pb, &field);)
		if (field.number == TREE_PROCESS || field.number == TREE_THREAD)
			note_task(reader, field.bytes, field.number == TREE_THREAD);
}

void lm_proto_to_host(const struct lm_proto_reader *reader, int32_t writer, int32_t *pid,
		      int32_t *tid)
{
	if (!reader->host_ids.count || !*pid ||
	    lm_map_get(&reader->host_ids, (uint32_t)writer, (uint32_t)*pid) != (uint32_t)writer)
		return;
	*pid = writer;
	uint32_t host = tid && *tid
				? lm_map_get(&reader->host_ids, (uint32_t)writer, (uint32_t)*tid)
				: LM_NONE;
	if (host != LM_NONE)
		*tid = (int32_t)host;
}

void lm_proto_marker_to_host(const struct lm_proto_reader *reader, struct lm_event *event)
{
	int32_t inner = event->kernel.marker.pid;
	uint32_t writer = lm_map_get(&reader->host_ids, (uint32_t)event->tid, ITS_PROCESS);
	if (writer != LM_NONE)
		lm_proto_to_host(reader, (int32_t)writer, &event->kernel.marker.pid, NULL);
	if (event->kernel.marker.pid != inner)
		event->flags |= LM_EVENT_REWORDED;
}
