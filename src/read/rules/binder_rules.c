/* binder_rules.c - the events of Android's IPC driver. */
#include "read/rules/rules.h"

RULE(binder_transaction)
{
	event->kind = number(fields, 4) == 1 ? LM_EVENT_BINDER_REPLY : LM_EVENT_BINDER_CALL;
	event->kernel.binder.id = (int32_t)number(fields, 0);
	event->kernel.binder.node = (int32_t)number(fields, 1);
	event->kernel.binder.to_pid = (int32_t)number(fields, 2);
	event->kernel.binder.to_tid = (int32_t)number(fields, 3);
	event->kernel.binder.code = (uint32_t)number(fields, 5);
	event->kernel.binder.flags = (uint32_t)number(fields, 6);
}

RULE(binder_received)
{
	event->kind = LM_EVENT_BINDER_RECEIVED;
	event->kernel.binder.id = (int32_t)number(fields, 0);
}

RULE(binder_buffer)
{
	event->kind = LM_EVENT_BINDER_BUFFER;
	event->kernel.binder_buffer.data_size = (uint64_t)number(fields, 0);
	event->kernel.binder_buffer.offsets_size = (uint64_t)number(fields, 1);
}

RULE(binder_command)
{
	event->kind = LM_EVENT_BINDER_COMMAND;
	event->kernel.binder.code = (uint32_t)number(fields, 0);
}

RULE(binder_return)
{
	event->kind = LM_EVENT_BINDER_RETURN;
	event->kernel.binder.code = (uint32_t)number(fields, 0);
}

RULE(binder_lock)
{
	event->kind = LM_EVENT_BINDER_LOCK;
}

RULE(binder_locked)
{
	event->kind = LM_EVENT_BINDER_LOCKED;
}

RULE(binder_unlock)
{
	event->kind = LM_EVENT_BINDER_UNLOCK;
}

const struct lm_kernel_rule lm_binder_rules[] = {
	{ "binder_transaction",
	  binder_transaction,
	  { "+debug_id", "target_node", "to_proc", "to_thread", "+reply", "code", "+flags" },
	  "transaction={debug_id} dest_node={target_node} dest_proc={to_proc} "
	  "dest_thread={to_thread} reply={reply} flags={flags:#} code={code:#}" },
	{ "binder_transaction_received",
	  binder_received,
	  { "+debug_id" },
	  "transaction={debug_id}" },
	{ "binder_transaction_alloc_buf",
	  binder_buffer,
	  { "data_size", "offsets_size" },
	  "transaction={debug_id} data_size={data_size} offsets_size={offsets_size} ..." },
	{ "binder_command", binder_command, { "+cmd" }, "cmd={cmd:#}" },
	{ "binder_return", binder_return, { "+cmd" }, "cmd={cmd:#}" },
	{ "binder_lock", binder_lock },
	{ "binder_locked", binder_locked },
	{ "binder_unlock", binder_unlock },
	{ 0 },
};
