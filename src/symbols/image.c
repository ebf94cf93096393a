#include "symbols/image.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gelf.h>
#include <stdlib.h>

#include "base/library.h"
#include "symbols/ranges.h"
#include "wire/load.h"

// clang-format off
#define FUNCTIONS(F) \
	F(dwarf_cfi_addrframe) F(dwarf_cfi_end) F(dwarf_frame_cfa) F(dwarf_frame_info) \
	F(dwarf_frame_register) F(dwarf_get_units) F(dwarf_getcfi) F(dwarf_getcfi_elf) \
	F(dwarf_getsrc_die) F(dwarf_lineno) F(dwarf_linesrc) F(dwarf_ranges) F(elf_getdata) \
	F(elf_getscn) F(elf_getshdrstrndx) F(elf_nextscn) F(elf_strptr) F(gelf_getehdr) \
	F(gelf_getphdr) F(gelf_getrela) F(gelf_getshdr) F(gelf_getsym)
// clang-format on
LM_LIBRARY(libdw, "libdw.so.1", FUNCTIONS)

#define PLT_ENTRY 16
#define DEEPEST_EXPRESSION 16

struct lm_image {
	struct lm_binary *binary;
	struct lm_binary *program; /* where `binary` is only its debug file */
	Elf *loaded;		   /* whichever has the instructions, if either has */
	GElf_Half machine;
	Dwarf_CFI *frames;
	struct lm_ranges functions, unit_ranges; /* the rank of the latter is the unit's position */
	LM_VEC(Dwarf_Die) units;
	struct lm_arena names;
};

static void add_symbols(struct lm_image *code, Elf *elf, Elf_Scn *section, const GElf_Shdr *header)
{
	Elf_Data *table = libdw.elf_getdata(section, NULL);
	GElf_Sym entry;
	for (int i = 0; table && libdw.gelf_getsym(table, i, &entry); i++) {
		int type = GELF_ST_TYPE(entry.st_info), bind = GELF_ST_BIND(entry.st_info);
		GElf_Shdr home;
		if ((type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) ||
		    !libdw.gelf_getshdr(libdw.elf_getscn(elf, entry.st_shndx), &home) ||
		    !(home.sh_flags & SHF_EXECINSTR))
			continue;
		struct lm_span name =
			lm_span_of(libdw.elf_strptr(elf, header->sh_link, entry.st_name));
		uint64_t start = entry.st_value & (code->machine == EM_ARM ? ~1ull : ~0ull);
		uint64_t end = home.sh_addr + home.sh_size;
		if (name.size && *name.at != '$' && *name.at != '.' && start < end)
			lm_ranges_add(&code->functions,
				      (struct lm_range){
					      start, entry.st_size ? entry.st_size : end - start,
					      name,
					      lm_symbol_rank(name, entry.st_size, bind == STB_WEAK,
							     bind == STB_GLOBAL) });
	}
}

static void add_tables(struct lm_image *code, Elf *elf)
{
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; (section = libdw.elf_nextscn(elf, section));)
		if (libdw.gelf_getshdr(section, &header) &&
		    (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM))
			add_symbols(code, elf, section, &header);
}

static Elf_Scn *section_named(Elf *elf, const char *name, GElf_Shdr *ret)
{
	size_t names;
	for (Elf_Scn *section = NULL; libdw.elf_getshdrstrndx(elf, &names) == 0 &&
				      (section = libdw.elf_nextscn(elf, section));)
		if (libdw.gelf_getshdr(section, ret) &&
		    lm_span_is(lm_span_of(libdw.elf_strptr(elf, names, ret->sh_name)), name))
			return section;
	return NULL;
}

/* The stubs that call other libraries have no symbols, but are in the order of their relocations.
 */
static void add_stubs(struct lm_image *code, Elf *elf)
{
	GElf_Shdr stubs, relocations, symbols;
	bool has_header = !section_named(elf, ".plt.sec", &stubs);
	Elf_Scn *list = section_named(elf, ".rela.plt", &relocations);
	Elf_Scn *table = list ? libdw.elf_getscn(elf, relocations.sh_link) : NULL;
	if ((code->machine != EM_X86_64 && code->machine != EM_AARCH64) || !table ||
	    !libdw.gelf_getshdr(table, &symbols) ||
	    (has_header && !section_named(elf, ".plt", &stubs)))
		return;
	uint64_t at = stubs.sh_addr + has_header * (code->machine == EM_X86_64 ? 16u : 32u);
	GElf_Rela entry;
	GElf_Sym symbol;
	for (int i = 0; libdw.gelf_getrela(libdw.elf_getdata(list, NULL), i, &entry);
	     i++, at += PLT_ENTRY) {
		const char *name = libdw.gelf_getsym(libdw.elf_getdata(table, NULL),
						     (int)GELF_R_SYM(entry.r_info), &symbol)
					   ? libdw.elf_strptr(elf, symbols.sh_link, symbol.st_name)
					   : NULL;
		name = lm_arena_printf(&code->names, "%s@plt", name && *name ? name : "*ABS*");
		code->functions.failed |= !name;
		lm_ranges_add(&code->functions,
			      (struct lm_range){ at, PLT_ENTRY, lm_span_of(name) });
	}
}

/* Every unit is asked, because Clang writes no .debug_aranges. */
static void add_units(struct lm_image *code, Dwarf *dwarf)
{
	Dwarf_Die top;
	Dwarf_Addr base, start, end;
	for (Dwarf_CU *unit = NULL;
	     libdw.dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &top, NULL) == 0;) {
		for (ptrdiff_t at = 0;
		     (at = libdw.dwarf_ranges(&top, at, &base, &start, &end)) > 0;)
			if (start && start < end)
				lm_ranges_add(
					&code->unit_ranges,
					(struct lm_range){ start, end - start,
							   .rank = (uint32_t)code->units.count });
		code->unit_ranges.failed |= !lm_vec_append(&code->units, top);
	}
}

struct lm_image *lm_image_create(const struct lm_located *located)
{
	struct lm_error err;
	struct lm_image *code = load_libdw(&err) ? NULL : calloc(1, sizeof(*code));
	if (!code) {
		lm_binary_destroy(located->binary);
		return NULL;
	}
	code->binary = located->binary;
	bool has_memory = !located->code_path || lm_binary_has_code(code->binary) ||
			  lm_binary_open(located->code_path, &code->program);
	code->loaded = lm_binary_elf(code->program ? code->program : code->binary);
	GElf_Ehdr header;
	code->machine = libdw.gelf_getehdr(code->loaded, &header) ? header.e_machine : EM_NONE;
	code->frames = libdw.dwarf_getcfi_elf(code->loaded);
	add_tables(code, lm_binary_elf(code->binary));
	add_stubs(code, code->loaded);
	if (lm_binary_dwarf(code->binary))
		add_units(code, lm_binary_dwarf(code->binary));
	if (has_memory && !code->functions.failed && !code->unit_ranges.failed)
		return code;
	lm_image_destroy(code);
	return NULL;
}

void lm_image_destroy(struct lm_image *code)
{
	if (!code)
		return;
	if (code->frames)
		libdw.dwarf_cfi_end(code->frames);
	lm_vec_deinit(&code->functions.list);
	lm_vec_deinit(&code->unit_ranges.list);
	lm_vec_deinit(&code->units);
	lm_arena_deinit(&code->names);
	lm_binary_destroy(code->program);
	lm_binary_destroy(code->binary);
	free(code);
}

uint64_t lm_image_address(const struct lm_image *code, uint64_t offset)
{
	GElf_Phdr segment;
	for (int i = 0; libdw.gelf_getphdr(code->loaded, i, &segment); i++) {
		if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X))
			continue;
		/* A debug file has lost its offsets, but an address and its offset are aligned
		 * alike. */
		if (!lm_binary_has_code(code->program ? code->program : code->binary))
			return segment.p_vaddr -
			       ((segment.p_vaddr - offset) & (segment.p_align - 1));
		if (offset < segment.p_offset + segment.p_filesz)
			return offset + segment.p_vaddr - segment.p_offset;
	}
	return offset;
}

uint64_t lm_image_symbol(const struct lm_image *code, const char *name)
{
	lm_vec_for_each(const struct lm_range, function, &code->functions.list)
		if (lm_span_is(function->name, name))
			return function->start;
	return 0;
}

struct lm_span lm_image_function(struct lm_image *code, uint64_t address)
{
	const struct lm_range *function = lm_ranges_find(&code->functions, address);
	return function ? function->name : (struct lm_span){ 0 };
}

const char *lm_image_line(struct lm_image *code, uint64_t address, int *line)
{
	const struct lm_range *unit = lm_ranges_find(&code->unit_ranges, address);
	Dwarf_Line *row =
		unit ? libdw.dwarf_getsrc_die(&code->units.items[unit->rank], address) : NULL;
	return row && libdw.dwarf_lineno(row, line) == 0 && *line > 0
		       ? libdw.dwarf_linesrc(row, NULL, NULL)
		       : NULL;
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

static enum lm_unwind_result step(const struct lm_image *code, Dwarf_Frame *frame,
				  struct lm_unwinding *state)
{
	struct lm_unwinding caller = *state;
	int return_register = libdw.dwarf_frame_info(frame, NULL, NULL, &caller.is_interrupted);
	Dwarf_Op room[3], *ops;
	size_t count;
	uint64_t cfa;
	if (return_register < 0 || return_register >= LM_DWARF_REGISTERS ||
	    libdw.dwarf_frame_cfa(frame, &ops, &count) != 0 ||
	    !evaluate(ops, count, state, 0, false, &cfa))
		return LM_UNWIND_NO_TABLE;
	for (int i = 0; i < LM_DWARF_REGISTERS; i++) {
		if (libdw.dwarf_frame_register(frame, i, room, &ops, &count) != 0)
			return LM_UNWIND_NO_TABLE;
		if (i == return_register && !count && ops)
			return LM_UNWIND_AT_START;
		/* A register that an epilogue has popped lies below the copy, and has its value. */
		if (count && !evaluate(ops, count, state, cfa, true, &caller.registers[i]) &&
		    i == return_register)
			return LM_UNWIND_NO_STACK;
	}
	caller.registers[state->stack_register] = cfa;
	caller.pc = caller.registers[return_register];
	if (code->machine == EM_AARCH64)
		caller.pc &= ((uint64_t)1 << 48) - 1; /* above is its signature */
	bool is_stuck = caller.pc == state->pc && cfa == state->registers[state->stack_register];
	*state = caller;
	return !caller.pc ? LM_UNWIND_AT_START : is_stuck ? LM_UNWIND_NO_TABLE : LM_UNWOUND;
}

enum lm_unwind_result lm_image_unwind(struct lm_image *code, uint64_t address,
				      struct lm_unwinding *state)
{
	Dwarf_Frame *frame;
	address -= !state->is_interrupted;
	if (libdw.dwarf_cfi_addrframe(code->frames, address, &frame) != 0 &&
	    libdw.dwarf_cfi_addrframe(libdw.dwarf_getcfi(lm_binary_dwarf(code->binary)), address,
				      &frame) != 0)
		return LM_UNWIND_NO_TABLE;
	enum lm_unwind_result result = step(code, frame, state);
	free(frame);
	return result;
}
