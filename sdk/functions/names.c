#include "functions/names.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "emit.h"
#include "module.h"
#include "wire/code_address.h"

#define CHUNK_SIZE (256 << 10)

/* A name must fit a marker of 1023 bytes, with its file's name twice. */
#define LONGEST_PATH 640
#define LONGEST_NAME 1000

struct module {
	struct module *next;
	atomic_bool is_loaded;
	uintptr_t bias, start, end;
	struct lm_build_id build_id;
	char loaders_path[LONGEST_PATH], path[LONGEST_PATH];
};

struct chunk {
	atomic_size_t used;
	alignas(max_align_t) char bytes[CHUNK_SIZE];
};

struct lm_function_name *_Atomic lm_name_buckets[1 << LM_NAME_BUCKET_BITS];
static struct module *_Atomic modules;
static struct chunk *_Atomic latest_chunk;

/* Zeroed and never freed; NULL when out of memory. */
static void *allocate(size_t size)
{
	size += -size % alignof(max_align_t);
	for (;;) {
		struct chunk *chunk = latest_chunk;
		size_t start = chunk ? atomic_fetch_add(&chunk->used, size) : CHUNK_SIZE;
		if (start <= CHUNK_SIZE - size)
			return chunk->bytes + start;
		chunk = mmap(NULL, sizeof(*chunk), PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		if (chunk == MAP_FAILED)
			return NULL;
		latest_chunk = chunk;
	}
}

/* A child that was forked while another thread walked the loader's list inherits its lock, held for
 * good. Such a child gets no walk, and false. */
static bool visit_modules(bool (*visit)(const struct lm_module *, void *), void *context)
{
	static _Atomic uint64_t walks; /* a process id, and below it how many are under way there */
	uint64_t pid = (uint64_t)getpid(), seen = walks;
	do {
		if ((uint32_t)seen && seen >> 32 != pid)
			return false;
	} while (!atomic_compare_exchange_weak(&walks, &seen, pid << 32 | ((uint32_t)seen + 1)));
	lm_modules_visit(visit, context);
	walks--;
	return true;
}

static bool is_same(const struct module *known, const struct lm_module *loaded)
{
	return known->bias == loaded->bias &&
	       strncmp(known->loaders_path, loaded->path, LONGEST_PATH - 1) == 0 &&
	       strcmp(known->build_id.text, lm_build_id_of(lm_module_build_id(loaded)).text) == 0;
}

/* Where there is no absolute path that fits, the file's name is enough to find it by. */
static void find_path(const char *loaders_path, char path[LONGEST_PATH])
{
	char real[PATH_MAX];
	const char *best = *loaders_path ? loaders_path : "/proc/self/exe";
	if ((*loaders_path != '/') && realpath(best, real))
		best = real;
	const char *slash = strrchr(best, '/');
	if (*best == '/' && strlen(best) < LONGEST_PATH)
		memcpy(path, best, strlen(best) + 1);
	else
		snprintf(path, LONGEST_PATH, "/%.*s", NAME_MAX, slash ? slash + 1 : best);
}

static void find_extent(const struct lm_module *loaded, struct module *module)
{
	module->start = UINTPTR_MAX;
	for (size_t i = 0; i < loaded->header_count; i++) {
		if (loaded->headers[i].p_type != PT_LOAD)
			continue;
		uintptr_t start = loaded->bias + loaded->headers[i].p_vaddr;
		module->start = LM_MIN(module->start, start);
		module->end = LM_MAX(module->end, start + loaded->headers[i].p_memsz);
	}
}

/* Two threads may add the same module, or the same name, which does no harm. */
static struct module *remember(const struct lm_module *loaded)
{
	struct module *module = modules;
	while (module && !is_same(module, loaded))
		module = module->next;
	if (module || !(module = allocate(sizeof(*module))))
		return module;
	module->bias = loaded->bias;
	find_extent(loaded, module);
	module->build_id = lm_build_id_of(lm_module_build_id(loaded));
	snprintf(module->loaders_path, LONGEST_PATH, "%s", loaded->path);
	find_path(loaded->path, module->path);
	while (!atomic_compare_exchange_weak(&modules, &module->next, module))
		continue;
	return module;
}

struct search {
	const void *function;
	struct module *module;
};

static bool find_holder(const struct lm_module *loaded, void *context)
{
	struct search *search = context;
	if (!lm_module_holds(loaded, search->function))
		return true;
	search->module = remember(loaded);
	return false;
}

static bool holds(const struct module *module, const void *function)
{
	return module->is_loaded && module->start <= (uintptr_t)function &&
	       (uintptr_t)function < module->end;
}

/* The program itself stays where it is. For a library the loader is asked, since a host that does
 * not link this library unloads plug-ins behind its back. */
static struct module *module_of(const void *function)
{
	struct module *known = modules;
	while (known && !holds(known, function))
		known = known->next;
	struct search search = { function };
	bool is_program = known && !*known->loaders_path;
	return !is_program && visit_modules(find_holder, &search) ? search.module : known;
}

static const char *add_name(const void *function)
{
	static const atomic_bool always = true;
	struct module *module = module_of(function);
	char text[LONGEST_NAME];
	if (module) {
		module->is_loaded = true;
		snprintf(text, sizeof(text), LM_CODE_ADDRESS_FORMAT, strrchr(module->path, '/') + 1,
			 (unsigned long long)((uintptr_t)function - module->bias), module->path,
			 module->build_id.text);
	} else {
		snprintf(text, sizeof(text), "%p", function);
	}

	struct lm_function_name *name = allocate(sizeof(*name) + strlen(text) + 1);
	if (!name)
		return "(no memory for a function's name)";
	name->function = function;
	name->is_loaded = module ? &module->is_loaded : &always;
	memcpy(name->text, text, strlen(text) + 1);
	while (!atomic_compare_exchange_weak(lm_name_bucket(function), &name->next, name))
		continue;
	return name->text;
}

const char *lm_function_name_add(const void *function)
{
	int saved = errno;
	const char *name = add_name(function);
	errno = saved;
	return name;
}

static bool look_for(const struct lm_module *loaded, void *context)
{
	struct module **missing = context;
	if (is_same(*missing, loaded))
		*missing = NULL;
	return *missing;
}

/* Stands in front of the loader's, as there is no other way to learn of an unloading. Weak, so that
 * a static libc or a sanitizer may have its own. */
LAGMAP_API __attribute__((weak)) int dlclose(void *handle)
{
	int (*loaders)(void *) = (int (*)(void *))dlsym(RTLD_NEXT, "dlclose");
	int rc = loaders ? loaders(handle) : 0;
	for (struct module *module = modules; module; module = module->next) {
		struct module *missing = module;
		if (module->is_loaded)
			visit_modules(look_for, &missing);
		if (missing)
			missing->is_loaded = false;
	}
	return rc;
}
