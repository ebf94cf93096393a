/* signs.c - events that hint at what a running thread was really doing. */
#include "model/trackers.h"

#define LARGEST_PAGE 65536

static void add_sign(struct lm_model *model, const struct lm_event *event, uint32_t utid,
		     enum lm_sign sign)
{
	struct lm_signs *signs = &model->trace->signs;
	uint32_t row = lm_model_row(model, &signs->table);
	signs->ts[row] = event->ts;
	signs->utid[row] = utid;
	signs->cpu[row] = (int16_t)event->cpu;
	signs->sign[row] = (int8_t)sign;
}

void lm_on_page_fault(struct lm_model *model, const struct lm_event *event, uint32_t emitter)
{
	uint64_t *last = &model->cpus[event->cpu].fault_address;
	uint64_t address = event->kernel.page_fault.address;
	bool is_next =
		address && (address > *last ? address - *last : *last - address) <= LARGEST_PAGE;
	add_sign(model, event, emitter, is_next ? LM_SIGN_NEXT_PAGE_FAULT : LM_SIGN_PAGE_FAULT);
	*last = address;
}

void lm_on_compaction_begin(struct lm_model *model, const struct lm_event *event, uint32_t emitter)
{
	add_sign(model, event, emitter, LM_SIGN_COMPACTION_BEGIN);
}

void lm_on_compaction_end(struct lm_model *model, const struct lm_event *event, uint32_t emitter)
{
	add_sign(model, event, emitter, LM_SIGN_COMPACTION_END);
}

void lm_on_softirq_raise(struct lm_model *model, const struct lm_event *event, uint32_t emitter)
{
	enum {
		NET_RX = 3
	};
	if (event->kernel.softirq_raise.vec == NET_RX && event->flags & LM_EVENT_HAS_FLAGS &&
	    !(event->kernel.common_flags & LM_IN_INTERRUPT))
		add_sign(model, event, emitter, LM_SIGN_NET_RX_RAISED);
}
