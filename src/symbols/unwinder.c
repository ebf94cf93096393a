#include "symbols/unwinder.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gelf.h>
#include <stdlib.h>

#include "base/library.h"
#include "base/map.h"
#include "base/vec.h"
#include "wire/load.h"

// clang-format off
#define FUNCTIONS(F) \
	F(dwarf_cfi_addrframe) F(dwarf_cfi_end) F(dwarf_frame_cfa) F(dwarf_frame_info) \
	F(dwarf_frame_register) F(dwarf_getcfi) F(dwarf_getcfi_elf) F(gelf_getehdr)
// clang-format on
LM_LIBRARY(libdw, "libdw.so.1", FUNCTIONS)

#define DEEPEST_EXPRESSION 16
#define X86_STACK_REGISTER 7
#define ARM64_STACK_REGISTER 31
/* The dynamic linker's entry has no table, and makes its calls within this many bytes. */
#define ENTRY_SIZE 64

/* How to find the frame's address, or one of the caller's registers. */
struct formula {
	uint32_t first_op, op_count;
	int target;
};

/* The formulas for one address, the frame's first. */
struct recipe {
	enum lm_unwind_result result;
	uint32_t first_formula, formula_count;
	int return_register;
	bool is_signal;
};

struct lm_unwinder {
	struct lm_binary *debug;
	Dwarf_CFI *frames;
	uint64_t entry;
	struct lm_map recipe_ids;
	LM_VEC(struct recipe) recipes;
	LM_VEC(struct formula) formulas;
	LM_VEC(Dwarf_Op) ops;
};

struct lm_unwinder *lm_unwinder_create(Elf *loaded, struct lm_binary *debug)
{
	struct lm_error err;
	struct lm_unwinder *unwinder = load_libdw(&err) ? NULL : calloc(1, sizeof(*unwinder));
	GElf_Ehdr header;
	if (unwinder)
		*unwinder = (struct lm_unwinder){
			debug,
			libdw.dwarf_getcfi_elf(loaded),
			libdw.gelf_getehdr(loaded, &header) ? header.e_entry : 0,
		};
	return unwinder;
}

void lm_unwinder_destroy(struct lm_unwinder *unwinder)
{
	if (!unwinder)
		return;
	if (unwinder->frames)
		libdw.dwarf_cfi_end(unwinder->frames);
	lm_map_deinit(&unwinder->recipe_ids);
	lm_vec_deinit(&unwinder->recipes);
	lm_vec_deinit(&unwinder->formulas);
	lm_vec_deinit(&unwinder->ops);
	free(unwinder);
}

void lm_unwinding_init(struct lm_unwinding *state, bool is_x86, uint64_t mask,
		       struct lm_span registers, struct lm_span stack)
{
	enum {
		PC = LM_DWARF_REGISTERS,
		NO
	};
	static const uint8_t x86[] = { 0,  3,  2,  1,  4, 5, 6,	 7,  PC, NO, NO, NO,
				       NO, NO, NO, NO, 8, 9, 10, 11, 12, 13, 14, 15 };
	*state = (struct lm_unwinding){
		.stack_register = is_x86 ? X86_STACK_REGISTER : ARM64_STACK_REGISTER,
		.stack = stack,
		.is_interrupted = true,
	};
	for (unsigned i = 0; i < (is_x86 ? LM_COUNT(x86) : PC + 1) && registers.size >= 8; i++) {
		unsigned number = is_x86 ? x86[i] : i;
		if (!(mask >> i & 1))
			continue;
		if (number != NO)
			*(number == PC ? &state->pc : &state->registers[number]) =
				lm_load64(registers.at);
		registers = lm_span_after(registers, 8);
	}
	state->stack_start = state->registers[state->stack_register];
}

static bool load(const struct lm_unwinding *state, uint64_t *address)
{
	uint64_t at = *address - state->stack_start;
	if (!state->stack.at || at >= state->stack.size || state->stack.size - at < 8)
		return false;
	*address = lm_load64(state->stack.at + at);
	return true;
}

/* As much of DWARF's stack machine as compilers, PLTs and signal frames use. A location's value is
 * then read from the stack. */
static bool evaluate(const Dwarf_Op *op, size_t count, const struct lm_unwinding *state,
		     uint64_t cfa, bool is_location, uint64_t *ret)
{
	uint64_t stack[DEEPEST_EXPRESSION + 2] = { 0 }, *top = stack + 1;
	for (; count-- && top > stack && top <= stack + DEEPEST_EXPRESSION; op++) {
		bool is_short = op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31;
		uint64_t number = is_short ? (uint64_t)(op->atom - DW_OP_breg0) : op->number;
		is_location &= op->atom != DW_OP_regx && op->atom != DW_OP_stack_value;
		if (is_short || op->atom == DW_OP_bregx || op->atom == DW_OP_regx) {
			if (number >= LM_DWARF_REGISTERS)
				return false;
			*++top = state->registers[number] + (is_short ? op->number : op->number2);
		} else if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31) {
			*++top = op->atom - DW_OP_lit0;
		} else if (op->atom == DW_OP_call_frame_cfa) {
			*++top = cfa;
		} else if (op->atom == DW_OP_plus_uconst) {
			*top += op->number;
		} else if (op->atom == DW_OP_plus || op->atom == DW_OP_and ||
			   op->atom == DW_OP_shl || op->atom == DW_OP_ge) {
			uint64_t right = *top--;
			*top = op->atom == DW_OP_plus  ? *top + right
			       : op->atom == DW_OP_and ? *top & right
			       : op->atom == DW_OP_shl ? *top << (right & 63)
						       : *top >= right;
		} else if (op->atom == DW_OP_deref ? !load(state, top)
						   : op->atom != DW_OP_stack_value) {
			return false;
		}
	}
	if (is_location && !load(state, top))
		return false;
	*ret = *top;
	return true;
}

/* Above an arm64 address is its signature. */
static void return_to(struct lm_unwinding *state, uint64_t address)
{
	state->pc = state->stack_register == ARM64_STACK_REGISTER
			    ? address & (((uint64_t)1 << 48) - 1)
			    : address;
}

bool lm_unwinding_follow_pointer(struct lm_unwinding *state)
{
	uint64_t *pointer = &state->registers[state->stack_register == X86_STACK_REGISTER ? 6 : 29];
	uint64_t earlier = *pointer, address = *pointer + 8;
	if (*pointer < state->registers[state->stack_register] || !load(state, &earlier) ||
	    !load(state, &address))
		return false;
	state->registers[state->stack_register] = *pointer + 16;
	*pointer = earlier;
	state->is_interrupted = false;
	return_to(state, address);
	return true;
}

bool lm_unwinding_pop(struct lm_unwinding *state)
{
	state->pc = state->registers[X86_STACK_REGISTER];
	state->registers[X86_STACK_REGISTER] += 8;
	bool may_be_so = state->is_interrupted && state->stack_register == X86_STACK_REGISTER;
	state->is_interrupted = false;
	return may_be_so && load(state, &state->pc);
}

static bool add_formula(struct lm_unwinder *unwinder, int target, const Dwarf_Op *ops, size_t count)
{
	struct formula formula = { (uint32_t)unwinder->ops.count, (uint32_t)count, target };
	for (size_t i = 0; i < count; i++)
		if (!lm_vec_append(&unwinder->ops, ops[i]))
			return false;
	return lm_vec_append(&unwinder->formulas, formula);
}

static enum lm_unwind_result read_frame(struct lm_unwinder *unwinder, Dwarf_Frame *frame,
					struct recipe *recipe)
{
	recipe->return_register = libdw.dwarf_frame_info(frame, NULL, NULL, &recipe->is_signal);
	Dwarf_Op room[3], *ops;
	size_t count;
	if (recipe->return_register < 0 || recipe->return_register >= LM_DWARF_REGISTERS ||
	    libdw.dwarf_frame_cfa(frame, &ops, &count) != 0 ||
	    !add_formula(unwinder, 0, ops, count))
		return LM_UNWIND_NO_TABLE;
	for (int i = 0; i < LM_DWARF_REGISTERS; i++) {
		if (libdw.dwarf_frame_register(frame, i, room, &ops, &count) != 0 ||
		    (count && !add_formula(unwinder, i, ops, count)))
			return LM_UNWIND_NO_TABLE;
		if (i == recipe->return_register && !count && ops)
			return LM_UNWIND_AT_START;
	}
	return LM_UNWOUND;
}

/* Without the memory to keep it, it is looked up again. */
static struct recipe recipe_at(struct lm_unwinder *unwinder, uint64_t address)
{
	uint32_t known = lm_map_get(&unwinder->recipe_ids, address, 0);
	if (known != LM_NONE)
		return unwinder->recipes.items[known];
	struct recipe recipe = { LM_UNWIND_NO_TABLE, (uint32_t)unwinder->formulas.count };
	Dwarf_Frame *frame = NULL;
	if (libdw.dwarf_cfi_addrframe(unwinder->frames, address, &frame) == 0 ||
	    libdw.dwarf_cfi_addrframe(libdw.dwarf_getcfi(lm_binary_dwarf(unwinder->debug)), address,
				      &frame) == 0)
		recipe.result = read_frame(unwinder, frame, &recipe);
	else if (unwinder->entry && address - unwinder->entry < ENTRY_SIZE)
		recipe.result = LM_UNWIND_AT_START;
	free(frame);
	recipe.formula_count = (uint32_t)unwinder->formulas.count - recipe.first_formula;
	if (lm_vec_append(&unwinder->recipes, recipe))
		lm_map_put(&unwinder->recipe_ids, address, 0,
			   (uint32_t)unwinder->recipes.count - 1);
	return recipe;
}

enum lm_unwind_result lm_unwinder_step(struct lm_unwinder *unwinder, uint64_t address,
				       struct lm_unwinding *state)
{
	struct recipe recipe = recipe_at(unwinder, address - !state->is_interrupted);
	if (recipe.result != LM_UNWOUND)
		return recipe.result;
	struct lm_unwinding caller = *state;
	uint64_t cfa = 0;
	for (uint32_t i = 0; i < recipe.formula_count; i++) {
		struct formula formula = unwinder->formulas.items[recipe.first_formula + i];
		if (formula.op_count &&
		    evaluate(&unwinder->ops.items[formula.first_op], formula.op_count, state, cfa,
			     i, i ? &caller.registers[formula.target] : &cfa))
			continue;
		/* A register that an epilogue has popped lies below the copy, and has its value. */
		if (!i || formula.target == recipe.return_register)
			return i ? LM_UNWIND_NO_STACK : LM_UNWIND_NO_TABLE;
	}
	caller.is_interrupted = recipe.is_signal;
	caller.registers[state->stack_register] = cfa;
	return_to(&caller, caller.registers[recipe.return_register]);
	if (caller.pc == state->pc && cfa == state->registers[state->stack_register])
		return LM_UNWIND_NO_TABLE;
	*state = caller;
	return caller.pc ? LM_UNWOUND : LM_UNWIND_AT_START;
}
