#include "read/kernel_stack.h"

void lm_kernel_stack_add(struct lm_kernel_stack *stack, struct lm_span name)
{
	if (stack->is_over)
		return;
	name = lm_span_split(&name, ' ');
	name = lm_span_split(&name, '+');
	name = lm_span_split(&name, '.');
	if (lm_span_starts(name, "preempt_schedule") || lm_span_find(name, "cond_resched")) {
		stack->is_over = true;
	} else if (lm_span_starts(name, "io_schedule")) {
		stack->is_in_scheduler = stack->is_io_wait = true;
	} else if (lm_span_is(name, "__schedule") || lm_span_is(name, "schedule") ||
		   (stack->is_in_scheduler && lm_span_starts(name, "schedule_"))) {
		stack->is_in_scheduler = true;
	} else if (stack->is_in_scheduler) {
		/* A thread that is preempted on its way back to user space calls schedule() too. */
		if (name.size && !lm_span_starts(name, "0x") &&
		    !lm_span_find(name, "exit_to_user") && !lm_span_is(name, "do_notify_resume") &&
		    !lm_span_is(name, "do_work_pending") && !lm_span_find(name, "sched_yield") &&
		    !lm_span_is(name, "do_task_dead"))
			stack->function = name;
		stack->is_over = true;
	}
}

void lm_kernel_stack_emit(const struct lm_kernel_stack *stack, struct lm_kernel_decoder *decoder,
			  const struct lm_event *origin)
{
	if (!stack->function.at || !origin->tid)
		return;
	struct lm_event *event = lm_kernel_follow(decoder, origin);
	event->kind = LM_EVENT_BLOCKED_REASON;
	event->name = lm_kernel_intern(decoder, lm_span_of("sched_blocked_reason"));
	event->args = 0;
	event->kernel.blocked.tid = event->tid;
	event->kernel.blocked.function = lm_kernel_intern(decoder, stack->function);
	event->kernel.blocked.io_wait = stack->is_io_wait;
}

struct lm_kernel_stack lm_kernel_stack_at(const struct lm_source *source, uint32_t callsite)
{
	const struct lm_stacks *stacks = &source->stacks;
	struct lm_kernel_stack stack = { 0 };
	for (uint32_t at = callsite; at != LM_NONE && !stack.is_over;
	     at = stacks->callsites.parent_id[at])
		lm_kernel_stack_add(
			&stack, lm_str_span(source->strings,
					    stacks->frames.name[stacks->callsites.frame_id[at]]));
	return stack;
}

void lm_kernel_stack_of_sample(struct lm_kernel_decoder *decoder, const struct lm_event *sample)
{
	struct lm_kernel_stack stack = lm_kernel_stack_at(decoder->source, sample->sample.callsite);
	if (sample->cpu != LM_NO_CPU)
		lm_kernel_stack_emit(&stack, decoder,
				     &(struct lm_event){ .ts = sample->ts,
							 .tid = sample->tid,
							 .pid = sample->pid,
							 .cpu = sample->cpu });
}
