#include "module.h"

#include "packed.h"

#if defined(__x86_64__)
#define JUMP_SLOT R_X86_64_JUMP_SLOT
#define GLOB_DAT R_X86_64_GLOB_DAT
#elif defined(__aarch64__)
#define JUMP_SLOT R_AARCH64_JUMP_SLOT
#define GLOB_DAT R_AARCH64_GLOB_DAT
#elif defined(__arm__)
#define JUMP_SLOT R_ARM_JUMP_SLOT
#define GLOB_DAT R_ARM_GLOB_DAT
#elif defined(__i386__)
#define JUMP_SLOT R_386_JMP_SLOT
#define GLOB_DAT R_386_GLOB_DAT
#elif defined(__riscv)
#define JUMP_SLOT R_RISCV_JUMP_SLOT
#define GLOB_DAT R_RISCV_64
#else
/* No Android runs here, and no slot is ever found. */
#define JUMP_SLOT (-1)
#define GLOB_DAT (-2)
#endif

/* A relocation's `info` is its symbol's index above its type. */
#define TYPE_BITS (sizeof(uintptr_t) == 8 ? 32 : 8)

/* DT_ANDROID_REL and its kin, which glibc's elf.h lacks. */
enum {
	PACKED_REL = DT_LOOS + 2,
	PACKED_REL_SIZE,
	PACKED_RELA,
	PACKED_RELA_SIZE,
};

struct visit {
	bool (*function)(const struct lm_module *module, void *context);
	void *context;
};

static int visit_module(struct dl_phdr_info *info, size_t size __attribute__((unused)), void *data)
{
	const struct visit *visit = data;
	struct lm_module module = { info->dlpi_name ? info->dlpi_name : "", info->dlpi_addr,
				    info->dlpi_phdr, info->dlpi_phdr ? info->dlpi_phnum : 0 };
	return !visit->function(&module, visit->context);
}

void lm_modules_visit(bool (*visit)(const struct lm_module *module, void *context), void *context)
{
	dl_iterate_phdr(visit_module, &(struct visit){ visit, context });
}

bool lm_module_is(const struct lm_module *module, const char *name)
{
	const char *slash = strrchr(module->path, '/');
	struct lm_span file = lm_span_of(slash ? slash + 1 : module->path);
	return lm_span_skip(&file, name) && (!file.size || *file.at == '.');
}

static bool holds(const struct lm_module *module, const void *address, uint32_t flags)
{
	for (size_t i = 0; i < module->header_count; i++) {
		const ElfW(Phdr) *header = &module->headers[i];
		if (header->p_type == PT_LOAD && (header->p_flags & flags) == flags &&
		    (uintptr_t)address - module->bias - header->p_vaddr < header->p_memsz)
			return true;
	}
	return false;
}

bool lm_module_holds(const struct lm_module *module, const void *address)
{
	return holds(module, address, 0);
}

bool lm_module_holds_code(const struct lm_module *module, const void *address)
{
	return holds(module, address, PF_X);
}

static struct lm_span build_id_among(struct lm_span notes, size_t alignment)
{
	for (ElfW(Nhdr) note; notes.size >= sizeof(note);) {
		memcpy(&note, notes.at, sizeof(note));
		uint64_t start =
			(sizeof(note) + note.n_namesz + alignment - 1) / alignment * alignment;
		uint64_t end = (start + note.n_descsz + alignment - 1) / alignment * alignment;
		if (start + note.n_descsz > notes.size)
			break;
		if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof("GNU") &&
		    memcmp(notes.at + sizeof(note), "GNU", sizeof("GNU")) == 0)
			return (struct lm_span){ notes.at + start, note.n_descsz };
		notes = lm_span_after(notes, (size_t)LM_MIN(end, notes.size));
	}
	return (struct lm_span){ 0 };
}

struct lm_span lm_module_build_id(const struct lm_module *module)
{
	struct lm_span id = { 0 };
	for (size_t i = 0; i < module->header_count && !id.at; i++) {
		const ElfW(Phdr) *header = &module->headers[i];
		struct lm_span notes = { lm_module_at(module, header->p_vaddr), header->p_filesz };
		if (header->p_type == PT_NOTE)
			id = build_id_among(notes, header->p_align == 8 ? 8 : 4);
	}
	return id;
}

/* The value of an entry of the dynamic section, or 0. */
static uintptr_t dynamic_value(const struct lm_module *module, intptr_t tag)
{
	const ElfW(Dyn) *entry = NULL;
	for (size_t i = 0; i < module->header_count; i++)
		if (module->headers[i].p_type == PT_DYNAMIC)
			entry = lm_module_at(module, module->headers[i].p_vaddr);
	for (; entry && entry->d_tag != DT_NULL; entry++)
		if (entry->d_tag == tag)
			return entry->d_un.d_val;
	return 0;
}

bool lm_module_stays(const struct lm_module *module)
{
	return dynamic_value(module, DT_FLAGS_1) & DF_1_NODELETE;
}

/* glibc adds the bias to most of the dynamic section's pointers, and bionic to none. */
static const void *dynamic_table(const struct lm_module *module, intptr_t tag)
{
	uintptr_t value = dynamic_value(module, tag);
	if (!value)
		return NULL;
	const void *relocated = lm_module_at(module, value - module->bias);
	const void *table =
		lm_module_holds(module, relocated) ? relocated : lm_module_at(module, value);
	return lm_module_holds(module, table) ? table : NULL;
}

struct symbols {
	const ElfW(Sym) * entries;
	const char *names;
};

static bool find_symbols(const struct lm_module *module, struct symbols *ret)
{
	ret->entries = dynamic_table(module, DT_SYMTAB);
	ret->names = dynamic_table(module, DT_STRTAB);
	return ret->entries && ret->names;
}

static bool defines(const struct symbols *symbols, uint32_t index, const char *name)
{
	const ElfW(Sym) *entry = &symbols->entries[index];
	return entry->st_shndx != SHN_UNDEF && strcmp(symbols->names + entry->st_name, name) == 0;
}

/* These two return the symbol's index, or 0. */
static uint32_t search_gnu_hash(const struct symbols *symbols, const uint32_t *table,
				const char *name)
{
	uint32_t bucket_count = table[0], first_hashed = table[1], bloom_words = table[2];
	const uint32_t *buckets = table + 4 + bloom_words * (sizeof(uintptr_t) / sizeof(*table));
	const uint32_t *chain = buckets + bucket_count;
	uint32_t hash = 5381;
	for (const char *c = name; *c; c++)
		hash = hash * 33 + (unsigned char)*c;
	for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index; index++) {
		if (defines(symbols, index, name))
			return index;
		if (chain[index - first_hashed] & 1)
			break;
	}
	return 0;
}

static uint32_t search_sysv_hash(const struct symbols *symbols, const uint32_t *table,
				 const char *name)
{
	uint32_t bucket_count = table[0], hash = 0;
	const uint32_t *buckets = table + 2, *chain = buckets + bucket_count;
	for (const char *c = name; *c; c++) {
		hash = (hash << 4) + (unsigned char)*c;
		hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
	}
	uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0;
	while (index && !defines(symbols, index, name))
		index = chain[index];
	return index;
}

void *lm_module_symbol(const struct lm_module *module, const char *name)
{
	struct symbols symbols;
	if (!find_symbols(module, &symbols))
		return NULL;
	const uint32_t *gnu = dynamic_table(module, DT_GNU_HASH);
	const uint32_t *sysv = dynamic_table(module, DT_HASH);
	uint32_t index = gnu	? search_gnu_hash(&symbols, gnu, name)
			 : sysv ? search_sysv_hash(&symbols, sysv, name)
				: 0;
	return index ? lm_module_at(module, symbols.entries[index].st_value) : NULL;
}

struct slot_walk {
	const struct lm_module *module;
	struct symbols symbols;
	lm_slot_fn *visit;
	void *context;
};

static void visit_relocation(const struct slot_walk *walk, uintptr_t offset, uintptr_t info)
{
	uintptr_t index = info >> TYPE_BITS;
	intptr_t type = (intptr_t)(info - (index << TYPE_BITS));
	if (index && (type == JUMP_SLOT || type == GLOB_DAT))
		walk->visit(walk->symbols.names + walk->symbols.entries[index].st_name,
			    lm_module_at(walk->module, offset), walk->context);
}

static struct lm_span relocations(const struct lm_module *module, intptr_t tag, intptr_t size_tag)
{
	const char *table = dynamic_table(module, tag);
	return (struct lm_span){ table, table ? dynamic_value(module, size_tag) : 0 };
}

/* An entry with an addend begins like one without. */
static void visit_table(const struct slot_walk *walk, struct lm_span table, bool has_addends)
{
	size_t step = has_addends ? sizeof(ElfW(Rela)) : sizeof(ElfW(Rel));
	for (; table.size >= step; table = lm_span_after(table, step)) {
		ElfW(Rel) entry;
		memcpy(&entry, table.at, sizeof(entry));
		visit_relocation(walk, entry.r_offset, entry.r_info);
	}
}

static void visit_packed(const struct slot_walk *walk, struct lm_span table)
{
	for (struct lm_packed packed = lm_packed_open(table); lm_packed_next(&packed);)
		visit_relocation(walk, packed.offset, packed.info);
}

void lm_module_visit_plt_slots(const struct lm_module *module, lm_slot_fn *visit, void *context)
{
	struct slot_walk walk = { module, .visit = visit, .context = context };
	if (find_symbols(module, &walk.symbols))
		visit_table(&walk, relocations(module, DT_JMPREL, DT_PLTRELSZ),
			    dynamic_value(module, DT_PLTREL) == DT_RELA);
}

void lm_module_visit_slots(const struct lm_module *module, lm_slot_fn *visit, void *context)
{
	struct slot_walk walk = { module, .visit = visit, .context = context };
	if (!find_symbols(module, &walk.symbols))
		return;
	lm_module_visit_plt_slots(module, visit, context);
	visit_table(&walk, relocations(module, DT_REL, DT_RELSZ), false);
	visit_table(&walk, relocations(module, DT_RELA, DT_RELASZ), true);
	visit_packed(&walk, relocations(module, PACKED_REL, PACKED_REL_SIZE));
	visit_packed(&walk, relocations(module, PACKED_RELA, PACKED_RELA_SIZE));
}
