#include "symbols/binary.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/host.h"
#include "base/library.h"
#include "base/map.h"
#include "base/path.h"
#include "base/places.h"
#include "base/vec.h"

// clang-format off
#define FUNCTIONS(F) \
	F(dwarf_attr_integrate) F(dwarf_begin_elf) F(dwarf_cu_die) F(dwarf_decl_line) \
	F(dwarf_end) F(dwarf_filesrc) F(dwarf_formstring) F(dwarf_formudata) F(dwarf_get_units) \
	F(dwarf_getfuncs) F(dwarf_getsrcfiles) F(dwarf_ranges) F(dwelf_elf_gnu_build_id) \
	F(dwelf_elf_gnu_debuglink) F(elf_begin) F(elf_end) F(elf_getdata) F(elf_nextscn) \
	F(elf_strptr) F(elf_version) F(gelf_getehdr) F(gelf_getshdr) F(gelf_getsym) \
	F(dwarf_attr) F(dwelf_dwarf_gnu_debugaltlink)
// clang-format on
LM_LIBRARY(libdw, "libdw.so.1", FUNCTIONS)

struct symbol {
	const char *name;
	size_t rank; /* among the aliases of one address, the lowest is shown */
};

struct lm_binary {
	int fd;
	Elf *elf;
	Dwarf *dwarf;
	bool is_thumb_capable; /* the lowest bit of a function's address is then its mode */
	bool is_indexed, has_sought_dwarf, failed;
	LM_VEC(struct symbol) symbols;
	LM_VEC(Dwarf_Die) definitions;
	struct lm_map symbol_at, definition_at;
};

bool lm_binary_open(const char *path, struct lm_binary **ret)
{
	struct lm_error err;
	if (load_libdw(&err)) {
		*ret = NULL;
		if (err.code != LM_ENOMEM)
			lm_warn("%s: its functions stay unnamed: %s", path, err.message);
		return err.code != LM_ENOMEM;
	}
	*ret = NULL;
	/* The path comes from a trace: a device, pipe or kernel file is not even opened. */
	struct stat status;
	if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
	    status.st_size < (off_t)sizeof(Elf32_Ehdr) || lm_host_admit(path, &err))
		return true;
	struct lm_binary *binary = calloc(1, sizeof(*binary));
	if (!binary)
		return false;
	libdw.elf_version(EV_CURRENT);
	binary->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	binary->elf = binary->fd < 0 ? NULL : libdw.elf_begin(binary->fd, ELF_C_READ, NULL);
	GElf_Ehdr header;
	if (!binary->elf || !libdw.gelf_getehdr(binary->elf, &header)) {
		lm_binary_destroy(binary);
		return true;
	}
	binary->is_thumb_capable = header.e_machine == EM_ARM;
	*ret = binary;
	return true;
}

void lm_binary_destroy(struct lm_binary *binary)
{
	if (!binary)
		return;
	lm_vec_deinit(&binary->symbols);
	lm_vec_deinit(&binary->definitions);
	lm_map_deinit(&binary->symbol_at);
	lm_map_deinit(&binary->definition_at);
	libdw.dwarf_end(binary->dwarf);
	libdw.elf_end(binary->elf);
	if (binary->fd >= 0)
		close(binary->fd);
	free(binary);
}

struct lm_build_id lm_binary_build_id(const struct lm_binary *binary)
{
	const void *bytes = NULL;
	ssize_t size = libdw.dwelf_elf_gnu_build_id(binary->elf, &bytes);
	return lm_build_id_of((struct lm_span){ bytes, size > 0 ? (size_t)size : 0 });
}

static Elf_Scn *find_section(const struct lm_binary *binary, GElf_Word type, GElf_Shdr *ret)
{
	Elf_Scn *section = libdw.elf_nextscn(binary->elf, NULL);
	while (section && !(libdw.gelf_getshdr(section, ret) && ret->sh_type == type))
		section = libdw.elf_nextscn(binary->elf, section);
	return section;
}

enum lm_binary_detail lm_binary_detail(struct lm_binary *binary)
{
	GElf_Shdr header;
	if (!find_section(binary, SHT_SYMTAB, &header))
		return LM_BINARY_EXPORTS;
	return lm_binary_dwarf(binary) ? LM_BINARY_LINES : LM_BINARY_SYMBOLS;
}

bool lm_binary_has_code(const struct lm_binary *binary)
{
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; (section = libdw.elf_nextscn(binary->elf, section));)
		if (libdw.gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR)
			return header.sh_type == SHT_PROGBITS;
	return false;
}

Elf *lm_binary_elf(const struct lm_binary *binary)
{
	return binary->elf;
}

/* `name` is seen from `folder`, and that from the binary's. Either may be NULL. */
static bool is_barred(const char *binary, const char *folder, const char *name)
{
	struct lm_arena arena = { 0 };
	struct lm_error err;
	const char *path = name ? lm_path_directory(binary, &arena) : NULL;
	if (path && folder)
		path = lm_path_from(path, folder, &arena);
	path = path ? lm_path_from(path, name, &arena) : NULL;
	bool is = name && (!path || (!access(path, F_OK) && lm_host_admit(path, &err)));
	if (is && path)
		lm_warn("%s: its lines stay unknown: %s", binary, err.message);
	lm_arena_deinit(&arena);
	return is;
}

static const char *text_of(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	return libdw.dwarf_formstring(libdw.dwarf_attr(die, name, &attribute));
}

/* libdw opens the files of dwz and of split DWARF by itself, without asking the host. */
static bool names_barred_file(const struct lm_binary *binary)
{
	char own[PATH_MAX], path[PATH_MAX];
	snprintf(path, sizeof(path), "/proc/self/fd/%d", binary->fd);
	if (!realpath(path, own))
		return true;
	const char *name = NULL;
	const void *id = NULL;
	ssize_t size = libdw.dwelf_dwarf_gnu_debugaltlink(binary->dwarf, &name, &id);
	if (size > 0) {
		struct lm_build_id shared = lm_build_id_of((struct lm_span){ id, (size_t)size });
		snprintf(path, sizeof(path), "%.2s/%s.debug", shared.text, shared.text + 2);
		if (is_barred(own, "/usr/lib/debug/.build-id", path) || is_barred(own, NULL, name))
			return true;
	}
	Dwarf_Die top;
	for (Dwarf_CU *unit = NULL;
	     libdw.dwarf_get_units(binary->dwarf, unit, &unit, NULL, NULL, &top, NULL) == 0;) {
		name = text_of(&top, DW_AT_dwo_name);
		name = name ? name : text_of(&top, DW_AT_GNU_dwo_name);
		if (name && (is_barred(own, NULL, name) ||
			     is_barred(own, text_of(&top, DW_AT_comp_dir), name)))
			return true;
	}
	return false;
}

/* Opening reads and inflates all of it. */
Dwarf *lm_binary_dwarf(struct lm_binary *binary)
{
	if (binary->has_sought_dwarf)
		return binary->dwarf;
	binary->has_sought_dwarf = true;
	binary->dwarf = libdw.dwarf_begin_elf(binary->elf, DWARF_C_READ, NULL);
	const struct lm_host *host = lm_host_current();
	if (binary->dwarf && host && host->may_read && names_barred_file(binary)) {
		libdw.dwarf_end(binary->dwarf);
		binary->dwarf = NULL;
	}
	return binary->dwarf;
}

const char *lm_binary_debug_link(const struct lm_binary *binary)
{
	GElf_Word checksum;
	return libdw.dwelf_elf_gnu_debuglink(binary->elf, &checksum);
}

static uint64_t entry_of(const struct lm_binary *binary, uint64_t address)
{
	return address & ~(uint64_t)binary->is_thumb_capable;
}

static void add_symbol(struct lm_binary *binary, const GElf_Sym *entry, const char *name)
{
	uint64_t address = entry_of(binary, entry->st_value);
	struct symbol symbol = { name, 2 * strspn(name, "_") +
					       (GELF_ST_BIND(entry->st_info) == STB_LOCAL) };
	uint32_t known = lm_vec_place(&binary->symbol_at, address, 0, &binary->symbols, symbol);
	if (!(binary->failed |= known == LM_NONE) &&
	    symbol.rank < binary->symbols.items[known].rank)
		binary->symbols.items[known] = symbol;
}

/* Undefined symbols count too: in a program that is not position-independent, the address of a
 * library's function is that of its PLT entry, which the symbol gives. */
static void index_symbols(struct lm_binary *binary, GElf_Word section_type)
{
	GElf_Shdr header;
	Elf_Scn *section = find_section(binary, section_type, &header);
	Elf_Data *table = section ? libdw.elf_getdata(section, NULL) : NULL;
	GElf_Sym entry;
	for (int i = 0; table && libdw.gelf_getsym(table, i, &entry); i++) {
		if (GELF_ST_TYPE(entry.st_info) != STT_FUNC || !entry.st_value)
			continue;
		const char *name = libdw.elf_strptr(binary->elf, header.sh_link, entry.st_name);
		if (name && *name)
			add_symbol(binary, &entry, name);
	}
}

/* A function that was split into hot and cold parts does not say which of them is its entry. */
static int add_definition(Dwarf_Die *function, void *context)
{
	struct lm_binary *binary = context;
	uint32_t position = (uint32_t)binary->definitions.count;
	binary->failed |= !lm_vec_append(&binary->definitions, *function);
	Dwarf_Addr base, start, end;
	for (ptrdiff_t at = 0;
	     !binary->failed && (at = libdw.dwarf_ranges(function, at, &base, &start, &end)) > 0;)
		binary->failed |=
			!lm_map_put(&binary->definition_at, entry_of(binary, start), 0, position);
	return binary->failed ? DWARF_CB_ABORT : DWARF_CB_OK;
}

/* Every unit is walked, because Clang writes no .debug_aranges to look an address up in. */
static void index_definitions(struct lm_binary *binary)
{
	Dwarf_Die top, split;
	Dwarf *dwarf = lm_binary_dwarf(binary);
	uint8_t type;
	for (Dwarf_CU *unit = NULL;
	     libdw.dwarf_get_units(dwarf, unit, &unit, NULL, &type, &top, &split) == 0;) {
		Dwarf_Die *root = type == DW_UT_skeleton ? &split : &top;
		if (root->addr)
			libdw.dwarf_getfuncs(root, add_definition, binary, 0);
	}
}

/* Unlike dwarf_decl_file, this accepts file 0, which is the main file in Clang's DWARF 5. */
static void find_place(Dwarf_Die *function, struct lm_binary_function *ret)
{
	Dwarf_Attribute file, directory;
	Dwarf_Word index;
	Dwarf_Die unit;
	Dwarf_Files *files;
	if (libdw.dwarf_formudata(libdw.dwarf_attr_integrate(function, DW_AT_decl_file, &file),
				  &index) != 0 ||
	    !libdw.dwarf_cu_die(file.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
	    libdw.dwarf_getsrcfiles(&unit, &files, NULL) != 0 ||
	    libdw.dwarf_decl_line(function, &ret->line) != 0)
		return;
	ret->file = libdw.dwarf_filesrc(files, index, NULL, NULL);
	ret->directory = libdw.dwarf_formstring(
		libdw.dwarf_attr_integrate(&unit, DW_AT_comp_dir, &directory));
}

bool lm_binary_find(struct lm_binary *binary, uint64_t address, struct lm_binary_function *ret)
{
	if (!binary->is_indexed) {
		binary->is_indexed = true;
		index_symbols(binary, SHT_SYMTAB);
		index_symbols(binary, SHT_DYNSYM);
		index_definitions(binary);
	}
	if (binary->failed)
		return false;
	*ret = (struct lm_binary_function){ 0 };
	uint32_t symbol = lm_map_get(&binary->symbol_at, entry_of(binary, address), 0);
	uint32_t definition = lm_map_get(&binary->definition_at, entry_of(binary, address), 0);
	if (symbol != LM_NONE)
		ret->symbol = binary->symbols.items[symbol].name;
	if (definition != LM_NONE)
		find_place(&binary->definitions.items[definition], ret);
	return true;
}
