/* unwinder.h - finding a function's caller by the unwind tables of its file.
 *
 * What the tables say about an address is looked up once. A damaged file tells less, and is no
 * error. One thread at a time.
 */
#ifndef LM_SYMBOLS_UNWINDER_H
#define LM_SYMBOLS_UNWINDER_H

#include "symbols/binary.h"

#define LM_DWARF_REGISTERS 32

/* A thread of a 64-bit program, and a copy of the top of its stack. */
struct lm_unwinding {
	uint64_t registers[LM_DWARF_REGISTERS], pc;
	unsigned stack_register;
	uint64_t stack_start;
	struct lm_span stack;
	bool is_interrupted; /* pc is that of an instruction to run, not a return address */
};

enum lm_unwind_result {
	LM_UNWOUND,
	LM_UNWIND_AT_START, /* of the thread */
	LM_UNWIND_NO_TABLE,
	LM_UNWIND_NO_STACK,
};

/* `registers` are as perf_event_open gives those of `mask`, on x86-64 or else on arm64. */
void lm_unwinding_init(struct lm_unwinding *state, bool is_x86, uint64_t mask,
		       struct lm_span registers, struct lm_span stack);

/* Turns the state into its caller's by the frame pointer, if that leads up the stack. */
bool lm_unwinding_follow_pointer(struct lm_unwinding *state);

/* The same for an x86-64 function that was interrupted with nothing pushed. Only the result can
 * tell whether that was so. */
bool lm_unwinding_pop(struct lm_unwinding *state);

struct lm_unwinder;

/* Borrows the file that has the instructions, and one whose .debug_frame is tried next. NULL when
 * out of memory. */
struct lm_unwinder *lm_unwinder_create(struct Elf *loaded, struct lm_binary *debug);

/* Accepts NULL. */
void lm_unwinder_destroy(struct lm_unwinder *unwinder);

/* Turns the state, whose pc is at `address` in the file, into its caller's. */
enum lm_unwind_result lm_unwinder_step(struct lm_unwinder *unwinder, uint64_t address,
				       struct lm_unwinding *state);

#endif
