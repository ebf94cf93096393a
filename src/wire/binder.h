/* binder.h - the numbers of binder's ioctl protocol that its trace events show. */
#ifndef LM_WIRE_BINDER_H
#define LM_WIRE_BINDER_H

#include <stdbool.h>
#include <stdint.h>

#define LM_BINDER_ONE_WAY 1u

enum lm_binder_code {
	LM_BC_TRANSACTION = 0x40406300,
	LM_BC_TRANSACTION_SG = 0x40486311,
	LM_BR_DEAD_REPLY = 0x7205,
	LM_BR_TRANSACTION_COMPLETE = 0x7206,
	LM_BR_FAILED_REPLY = 0x7211,
	LM_BR_FROZEN_REPLY = 0x7212,
	LM_BR_ONEWAY_SPAM_SUSPECT = 0x7213,
	LM_BR_TRANSACTION_PENDING_FROZEN = 0x7214,
};

/* Whether a binder_return says that a call will get no reply. */
static inline bool lm_binder_is_failure(uint32_t code)
{
	return code == LM_BR_DEAD_REPLY || code == LM_BR_FAILED_REPLY ||
	       code == LM_BR_FROZEN_REPLY || code == LM_BR_TRANSACTION_PENDING_FROZEN;
}

#endif
