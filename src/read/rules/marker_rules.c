/* marker_rules.c - markers, and the vendors' events that stand for them. */
#include "read/rules/rules.h"

RULE(print)
{
	lm_kernel_marker(decoder, text(fields, 0), event);
}

static void mark(struct lm_kernel_decoder *decoder, const struct lm_kernel_fields *fields,
		 char phase, struct lm_event *event)
{
	if (!phase || !strchr("BECI", phase)) {
		lm_stats_count(&decoder->source->stats, LM_STAT_BAD_MARKERS);
		return;
	}
	event->kind = LM_EVENT_MARKER;
	event->kernel.marker = (struct lm_marker_event){
		.phase = phase,
		.pid = (int32_t)number(fields, 0),
		.name = phase == 'E' ? LM_STR_NULL : lm_kernel_intern(decoder, text(fields, 1)),
		.value = phase == 'C' ? (double)number(fields, 3) : 0,
	};
}

RULE(vendor_mark)
{
	char phase = (char)number(fields, 2);
	if (!phase && has(fields, 4))
		phase = number(fields, 4) ? 'B' : 'E';
	mark(decoder, fields, phase, event);
}

/* This driver gives the tid as the pid, which matters only to counters. */
RULE(dpu_mark)
{
	vendor_mark(decoder, fields, event);
	if (event->kernel.marker.phase != 'C')
		event->kernel.marker.pid = 0;
}

RULE(zero_mark)
{
	int64_t flag = number(fields, 2);
	mark(decoder, fields, flag & 1 ? 'B' : flag & 2 ? 'E' : flag & 4 ? 'C' : '\0', event);
}

const struct lm_kernel_rule lm_marker_rules[] = {
	{ "print", print, { "buf" }, "{buf}", .repeats = true },
	{ "tracing_mark_write|sde_tracing_mark_write|samsung_tracing_mark_write",
	  vendor_mark,
	  { "pid", "trace_name", "trace_type", "value", "trace_begin" },
	  .repeats = true },
	{ "g2d_tracing_mark_write|mali_tracing_mark_write",
	  vendor_mark,
	  { "pid", "name", "type", "value" },
	  .repeats = true },
	{ "lwis_tracing_mark_write",
	  vendor_mark,
	  { "pid", "func_name", "type", "value" },
	  .repeats = true },
	{ "dpu_tracing_mark_write", dpu_mark, { "pid", "name", "type", "value" }, .repeats = true },
	{ "zero", zero_mark, { "pid", "name", "flag", "value" }, .repeats = true },
	{ 0 },
};
