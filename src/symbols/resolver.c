#include "symbols/resolver.h"

#include <stdlib.h>

#include "base/map.h"
#include "base/path.h"
#include "base/strings.h"
#include "base/vec.h"
#include "symbols/demangle.h"
#include "symbols/locate.h"

struct module {
	const char *path, *build_id; /* as recorded */
	struct lm_located file;
	size_t functions, named;
};

struct lm_resolver {
	struct lm_symbolize_job *job;
	struct lm_strings *strings;
	struct lm_arena arena;
	LM_VEC(struct module) modules;
	LM_VEC(struct lm_function) functions;
	struct lm_map module_ids;   /* by path and build id */
	struct lm_map function_ids; /* by module and offset */
	bool failed;
};

struct lm_resolver *lm_resolver_create(struct lm_symbolize_job *job)
{
	struct lm_resolver *resolver = calloc(1, sizeof(*resolver));
	if (!resolver)
		return NULL;
	resolver->job = job;
	resolver->strings = lm_strings_create();
	if (resolver->strings)
		return resolver;
	free(resolver);
	return NULL;
}

void lm_resolver_destroy(struct lm_resolver *resolver)
{
	if (!resolver)
		return;
	lm_vec_for_each(struct module, module, &resolver->modules)
		lm_binary_destroy(module->file.binary);
	lm_vec_deinit(&resolver->modules);
	lm_vec_deinit(&resolver->functions);
	lm_map_deinit(&resolver->module_ids);
	lm_map_deinit(&resolver->function_ids);
	lm_arena_deinit(&resolver->arena);
	lm_strings_destroy(resolver->strings);
	free(resolver);
}

/* LM_NONE when out of memory. */
static uint32_t module_of(struct lm_resolver *resolver, const struct lm_code_address *address)
{
	lm_str path = lm_intern(resolver->strings, address->path);
	lm_str build_id = lm_intern(resolver->strings, address->build_id);
	uint32_t id = lm_map_get(&resolver->module_ids, path, build_id);
	if (id != LM_NONE)
		return id;
	id = (uint32_t)resolver->modules.count;
	struct module *module = path && build_id ? lm_vec_push(&resolver->modules) : NULL;
	if (!module || !lm_map_put(&resolver->module_ids, path, build_id, id))
		return LM_NONE;
	module->path = lm_str_text(resolver->strings, path);
	module->build_id = lm_str_text(resolver->strings, build_id);
	return lm_locate(module->path, module->build_id, resolver->job, &resolver->arena,
			 &module->file)
		       ? id
		       : LM_NONE;
}

static bool describe(struct lm_arena *arena, const struct module *module,
		     const struct lm_code_address *address, struct lm_function *ret)
{
	struct lm_binary_function found = { 0 };
	if (module->file.binary && !lm_binary_find(module->file.binary, address->offset, &found))
		return false;
	if (!found.symbol) {
		ret->name = lm_arena_copy(arena, address->short_name);
		return ret->name;
	}
	ret->name = lm_demangle(found.symbol, false, arena);
	ret->signature = lm_demangle(found.symbol, true, arena);
	/* Under a relative directory, as -ffile-prefix-map makes it, libdw has joined the two. */
	bool needs_directory = found.file && found.directory && *found.directory == '/';
	ret->file = needs_directory ? lm_path_from(found.directory, found.file, arena) : found.file;
	ret->line = found.line;
	return ret->name && ret->signature && (ret->file || !found.file);
}

/* NULL when out of memory. */
static const struct lm_function *function_at(struct lm_resolver *resolver,
					     const struct lm_code_address *address)
{
	uint32_t module_id = module_of(resolver, address);
	if (module_id == LM_NONE)
		return NULL;
	uint32_t id = lm_map_get(&resolver->function_ids, module_id, address->offset);
	if (id != LM_NONE)
		return &resolver->functions.items[id];

	struct module *module = &resolver->modules.items[module_id];
	id = (uint32_t)resolver->functions.count;
	struct lm_function *function = lm_vec_push(&resolver->functions);
	if (!function || !describe(&resolver->arena, module, address, function) ||
	    !lm_map_put(&resolver->function_ids, module_id, address->offset, id))
		return NULL;
	module->functions++;
	module->named += function->signature != NULL;
	return function;
}

const struct lm_function *lm_function_of(struct lm_resolver *resolver, struct lm_span name)
{
	struct lm_code_address address;
	if (resolver->failed || !lm_code_address_parse(name, &address))
		return NULL;
	const struct lm_function *function = function_at(resolver, &address);
	resolver->failed = !function;
	return function;
}

static void put_warning(const struct module *module, struct lm_buf *out)
{
	static const char advice[] = "give `lagmap symbolize` the unstripped file with --symbols";
	const struct lm_located *file = &module->file;
	size_t unnamed = module->functions - module->named;
	if (!file->binary && file->other_build)
		lm_buf_printf(out,
			      "%s: build id mismatch: this is not the build that was traced (%s); "
			      "functions left as addresses: %zu; %s\n",
			      file->other_build, module->build_id, unnamed, advice);
	else if (!file->binary)
		lm_buf_printf(out,
			      "%s: no such ELF file here; functions left as addresses: %zu; %s\n",
			      module->path, unnamed, advice);
	else if (unnamed)
		lm_buf_printf(out,
			      "%s: symbols are missing; functions left as addresses: %zu; %s\n",
			      file->path, unnamed, advice);
	else if (lm_binary_detail(file->binary) == LM_BINARY_SYMBOLS)
		lm_buf_printf(out,
			      "%s: no debug information, so no file and line; build it with -g\n",
			      file->path);
	else if (strcmp(module->build_id, LM_NO_BUILD_ID) == 0)
		lm_buf_printf(out,
			      "%s: no build id, so its names are wrong if it was rebuilt since; "
			      "link it with -Wl,--build-id\n",
			      file->path);
}

bool lm_resolver_finish(struct lm_resolver *resolver)
{
	struct lm_symbolize_job *job = resolver->job;
	lm_vec_for_each(const struct module, module, &resolver->modules) {
		job->functions += module->functions;
		job->named += module->named;
		if (!resolver->failed)
			put_warning(module, &job->warnings);
	}
	return !resolver->failed && !job->warnings.failed;
}
