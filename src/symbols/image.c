#include "symbols/image.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gelf.h>
#include <stdlib.h>

#include "base/library.h"
#include "base/map.h"
#include "base/strings.h"
#include "symbols/ranges.h"

// clang-format off
#define FUNCTIONS(F) \
	F(dwarf_attr_integrate) F(dwarf_child) F(dwarf_cu_die) F(dwarf_cu_info) F(dwarf_filesrc) \
	F(dwarf_formstring) F(dwarf_formudata) F(dwarf_get_units) F(dwarf_getfuncs) \
	F(dwarf_getsrc_die) F(dwarf_getsrcfiles) F(dwarf_haspc) F(dwarf_lineno) F(dwarf_linesrc) \
	F(dwarf_ranges) F(dwarf_siblingof) F(dwarf_tag) F(elf_getdata) \
	F(elf_getscn) F(elf_getshdrstrndx) F(elf_nextscn) F(elf_strptr) F(gelf_getehdr) \
	F(gelf_getphdr) F(gelf_getrela) F(gelf_getshdr) F(gelf_getsym)
// clang-format on
LM_LIBRARY(libdw, "libdw.so.1", FUNCTIONS)

#define PLT_ENTRY 16

struct unit {
	Dwarf_Die top;
	bool is_indexed;
	LM_VEC(Dwarf_Die) functions;
	struct lm_ranges ranges; /* the rank is the function's position */
};

struct lm_image {
	struct lm_binary *binary;
	struct lm_binary *program; /* where `binary` is only its debug file */
	Elf *loaded;		   /* whichever has the instructions, if either has */
	GElf_Half machine;
	struct lm_unwinder *unwinder;
	struct lm_ranges functions, unit_ranges; /* the rank of the latter is the unit's position */
	LM_VEC(struct unit) units;
	struct lm_map name_ids; /* by the hash of a function's name */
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

static void add_ranges(struct lm_ranges *ranges, Dwarf_Die *scope, size_t position)
{
	Dwarf_Addr base, start, end;
	for (ptrdiff_t at = 0; (at = libdw.dwarf_ranges(scope, at, &base, &start, &end)) > 0;)
		if (start && start < end)
			lm_ranges_add(ranges, (struct lm_range){ start, end - start,
								 .rank = (uint32_t)position });
}

/* Every unit is asked, because Clang writes no .debug_aranges. */
static void add_units(struct lm_image *code, Dwarf *dwarf)
{
	Dwarf_Die top;
	for (Dwarf_CU *unit = NULL;
	     libdw.dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &top, NULL) == 0;) {
		add_ranges(&code->unit_ranges, &top, code->units.count);
		code->unit_ranges.failed |= !lm_vec_append(&code->units, (struct unit){ top });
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
	code->unwinder = lm_unwinder_create(code->loaded, code->binary);
	add_tables(code, lm_binary_elf(code->binary));
	add_stubs(code, code->loaded);
	if (lm_binary_dwarf(code->binary))
		add_units(code, lm_binary_dwarf(code->binary));
	if (has_memory && code->unwinder && !code->functions.failed && !code->unit_ranges.failed)
		return code;
	lm_image_destroy(code);
	return NULL;
}

void lm_image_destroy(struct lm_image *code)
{
	if (!code)
		return;
	lm_unwinder_destroy(code->unwinder);
	lm_vec_for_each(struct unit, unit, &code->units) {
		lm_vec_deinit(&unit->functions);
		lm_vec_deinit(&unit->ranges.list);
	}
	lm_vec_deinit(&code->functions.list);
	lm_vec_deinit(&code->unit_ranges.list);
	lm_vec_deinit(&code->units);
	lm_map_deinit(&code->name_ids);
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

/* Without the memory for an index, fewer are found. */
uint64_t lm_image_symbol(struct lm_image *code, const char *name)
{
	lm_ranges_find(&code->functions, 0); /* sorts them */
	const struct lm_range *all = code->functions.list.items;
	for (uint32_t i = 0,
		      count = code->name_ids.count ? 0 : (uint32_t)code->functions.list.count;
	     i < count; i++)
		lm_map_put(&code->name_ids, lm_hash_bytes(all[i].name), 0, i);
	uint32_t found = lm_map_get(&code->name_ids, lm_hash_bytes(lm_span_of(name)), 0);
	return found != LM_NONE && lm_span_is(all[found].name, name) ? all[found].start : 0;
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
		unit ? libdw.dwarf_getsrc_die(&code->units.items[unit->rank].top, address) : NULL;
	return row && libdw.dwarf_lineno(row, line) == 0 && *line > 0
		       ? libdw.dwarf_linesrc(row, NULL, NULL)
		       : NULL;
}

enum lm_unwind_result lm_image_unwind(struct lm_image *code, uint64_t address,
				      struct lm_unwinding *state)
{
	return lm_unwinder_step(code->unwinder, address, state);
}

static int add_function(Dwarf_Die *function, void *context)
{
	struct unit *unit = context;
	add_ranges(&unit->ranges, function, unit->functions.count);
	unit->ranges.failed |= !lm_vec_append(&unit->functions, *function);
	return DWARF_CB_OK;
}

void *lm_image_die(struct lm_image *code, uint64_t address)
{
	const struct lm_range *range = lm_ranges_find(&code->unit_ranges, address);
	if (!range)
		return NULL;
	struct unit *unit = &code->units.items[range->rank];
	Dwarf_Die split = { 0 };
	if (!unit->is_indexed) {
		libdw.dwarf_cu_info(unit->top.cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
		libdw.dwarf_getfuncs(split.addr ? &split : &unit->top, add_function, unit, 0);
	}
	unit->is_indexed = true;
	code->unit_ranges.failed |= unit->ranges.failed;
	const struct lm_range *found = lm_ranges_find(&unit->ranges, address);
	return found && !unit->ranges.failed ? &unit->functions.items[found->rank] : NULL;
}

/* Turns a scope into the block or the inlined call in it that holds the address. */
static bool descend(Dwarf_Die *scope, uint64_t address)
{
	for (int rc = libdw.dwarf_child(scope, scope); !rc;
	     rc = libdw.dwarf_siblingof(scope, scope))
		if ((libdw.dwarf_tag(scope) == DW_TAG_inlined_subroutine ||
		     libdw.dwarf_tag(scope) == DW_TAG_lexical_block) &&
		    libdw.dwarf_haspc(scope, address) > 0)
			return true;
	return false;
}

static void find_call(Dwarf_Die *call, struct lm_code_place *ret)
{
	Dwarf_Attribute file, line;
	Dwarf_Word index, number;
	Dwarf_Die unit;
	Dwarf_Files *files;
	if (libdw.dwarf_formudata(libdw.dwarf_attr_integrate(call, DW_AT_call_file, &file),
				  &index) ||
	    libdw.dwarf_formudata(libdw.dwarf_attr_integrate(call, DW_AT_call_line, &line),
				  &number) ||
	    !libdw.dwarf_cu_die(file.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
	    libdw.dwarf_getsrcfiles(&unit, &files, NULL) != 0)
		return;
	ret->file = libdw.dwarf_filesrc(files, index, NULL, NULL);
	ret->line = (int)LM_MIN(number, INT32_MAX);
}

struct lm_span lm_image_die_name(void *function)
{
	Dwarf_Attribute found;
	Dwarf_Attribute *name = libdw.dwarf_attr_integrate(function, DW_AT_linkage_name, &found);
	return lm_span_of(libdw.dwarf_formstring(
		name ? name : libdw.dwarf_attr_integrate(function, DW_AT_name, &found)));
}

size_t lm_image_places(struct lm_image *code, uint64_t address,
		       struct lm_code_place ret[LM_MOST_PLACES])
{
	Dwarf_Die *function = lm_image_die(code, address);
	if (code->unit_ranges.failed)
		return 0;
	struct lm_code_place *end = ret + LM_MOST_PLACES, *place = end - 1;
	*place = (struct lm_code_place){ lm_image_function(code, address) };
	for (Dwarf_Die scope = function ? *function : (Dwarf_Die){ 0 };
	     function && place > ret && descend(&scope, address);) {
		if (libdw.dwarf_tag(&scope) != DW_TAG_inlined_subroutine)
			continue;
		find_call(&scope, place);
		*--place = (struct lm_code_place){ lm_image_die_name(&scope) };
	}
	place->file = lm_image_line(code, address, &place->line);
	memmove(ret, place, (size_t)(end - place) * sizeof(*ret));
	return (size_t)(end - place);
}
