#include "read/perf/mappings.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/file.h"
#include "base/host.h"
#include "base/path.h"
#include "base/places.h"
#include "read/profile/cursor.h"
#include "symbols/demangle.h"

#define KERNEL "[kernel.kallsyms]"
#define LONGEST_LIST ((size_t)1 << 30)
#define MOST_FRAMES 512
#define GNU_BUILD_ID 3

static void kept(struct lm_modules *modules, bool is_kept)
{
	modules->profile->failed |= !is_kept;
}

static const char *text_of(const struct lm_modules *modules, lm_str id)
{
	return lm_str_text(modules->profile->source->strings, id);
}

void lm_modules_deinit(struct lm_modules *modules)
{
	lm_vec_for_each(struct lm_module, module, &modules->list) {
		kept(modules, !module->symbols.failed && !module->list.failed);
		lm_vec_deinit(&module->symbols.list);
		lm_buf_deinit(&module->list);
		lm_image_destroy(module->code);
	}
	lm_vec_deinit(&modules->list);
	lm_vec_deinit(&modules->maps);
	lm_vec_deinit(&modules->addresses);
	lm_map_deinit(&modules->module_ids);
	lm_map_deinit(&modules->build_ids);
	lm_map_deinit(&modules->latest_maps);
	lm_map_deinit(&modules->address_ids);
	lm_arena_deinit(&modules->arena);
}

static lm_str build_id_of(struct lm_modules *modules, struct lm_span bytes)
{
	struct lm_build_id id = lm_build_id_of(bytes);
	return bytes.size && id.text[strspn(id.text, "0")]
		       ? lm_profile_intern(modules->profile, lm_span_of(id.text))
		       : LM_STR_NULL;
}

void lm_modules_note_build(struct lm_modules *modules, struct lm_span path, struct lm_span id)
{
	kept(modules, lm_map_put(&modules->build_ids, lm_profile_intern(modules->profile, path), 0,
				 build_id_of(modules, id)));
}

static struct lm_module *module_of(struct lm_modules *modules, struct lm_span name, lm_str build_id)
{
	lm_str path = lm_profile_intern(modules->profile, name.at ? name : lm_span_of(""));
	if (!build_id && lm_map_get(&modules->build_ids, path, 0) != LM_NONE)
		build_id = lm_map_get(&modules->build_ids, path, 0);
	uint32_t at = path ? lm_vec_place(&modules->module_ids, path, build_id, &modules->list,
					  { path, build_id })
			   : LM_NONE;
	kept(modules, at != LM_NONE);
	return at == LM_NONE ? NULL : &modules->list.items[at];
}

struct lm_module *lm_modules_named(struct lm_modules *modules, struct lm_span path)
{
	return module_of(modules, path, LM_STR_NULL);
}

static uint32_t latest_map(const struct lm_modules *modules, int32_t pid)
{
	return lm_map_get(&modules->latest_maps, (uint32_t)pid, 0);
}

void lm_modules_map(struct lm_modules *modules, int32_t pid, struct lm_module_map map,
		    struct lm_span path, struct lm_span build_id)
{
	struct lm_span anchor = path;
	char jit[32];
	if (lm_span_skip(&anchor, KERNEL)) {
		modules->anchor = lm_arena_copy(&modules->arena, anchor);
		modules->kernel_map = (uint32_t)modules->maps.count + 1;
		kept(modules, modules->anchor);
		path = lm_span_of(KERNEL);
	} else if (lm_span_is(path, "//anon") || lm_span_starts(path, "[anon:")) {
		snprintf(jit, sizeof(jit), "perf-%d.map", pid);
		path = lm_span_of(jit);
	}
	struct lm_module *module = module_of(modules, path, build_id_of(modules, build_id));
	if (!module)
		return;
	module->has_absolute_symbols |= path.at == jit || lm_span_is(path, KERNEL);
	map.module = (uint32_t)(module - modules->list.items);
	map.earlier = latest_map(modules, pid);
	map.row = LM_NONE;
	kept(modules, lm_vec_append(&modules->maps, map) &&
			      lm_map_put(&modules->latest_maps, (uint32_t)pid, 0,
					 (uint32_t)modules->maps.count - 1));
}

void lm_modules_exec(struct lm_modules *modules, int32_t pid)
{
	lm_map_take(&modules->latest_maps, (uint32_t)pid, 0);
}

void lm_modules_fork(struct lm_modules *modules, int32_t parent, int32_t child)
{
	uint32_t latest = latest_map(modules, parent);
	lm_modules_exec(modules, child);
	kept(modules,
	     latest == LM_NONE || lm_map_put(&modules->latest_maps, (uint32_t)child, 0, latest));
}

/* `path` is NULL if memory ran out. */
static bool read_file(struct lm_modules *modules, const char *path, struct lm_buf *out)
{
	struct lm_error err;
	kept(modules, path);
	out->size = 0;
	return path && lm_path_is_file(path) && !lm_host_admit(path, &err) &&
	       !lm_file_read(path, LONGEST_LIST, &err, out);
}

/* Reads the file of this name that the user gave, itself or by its folder. */
static bool read_given(struct lm_modules *modules, const char *name, struct lm_buf *out)
{
	const struct lm_read_options *options = &modules->profile->source->options;
	for (size_t i = 0; i < options->symbol_count; i++) {
		const char *place = options->symbols[i];
		if (read_file(modules,
			      strcmp(lm_path_name(place), name) == 0
				      ? place
				      : lm_path_from(place, name, &modules->arena),
			      out))
			return true;
	}
	return false;
}

/* Where perf keeps its copy of a file that it recorded. NULL if it cannot have one. */
static const char *cached(struct lm_modules *modules, const char *id, const char *name)
{
	const char *home = getenv("HOME");
	if (!home || !id || strlen(id) < 3)
		return NULL;
	const char *path = lm_arena_printf(&modules->arena, "%s/.debug/.build-id/%.2s/%s/%s", home,
					   id, id + 2, name);
	kept(modules, path);
	return path;
}

static bool is_running_kernel(struct lm_modules *modules, const char *id, struct lm_buf *scratch)
{
	if (!id || !read_file(modules, "/sys/kernel/notes", scratch))
		return false;
	for (struct lm_span rest = lm_buf_span(scratch); rest.size;) {
		uint64_t name_size = lm_take_number(&rest, 4), size = lm_take_number(&rest, 4);
		uint64_t type = lm_take_number(&rest, 4);
		struct lm_span name = lm_take_bytes(&rest, (name_size + 3) & ~3ull);
		struct lm_span note = lm_take_bytes(&rest, (size + 3) & ~3ull);
		if (type == GNU_BUILD_ID && lm_span_starts(name, "GNU"))
			return strcmp(lm_build_id_of(note).text, id) == 0;
	}
	return false;
}

/* perf leaves out the build ids of files that hold only callers, and all when it compresses or
 * writes to a pipe. The very file that was mapped still tells, if it has not changed since the
 * profile was written. NULL if there is no such file. */
static const char *id_of_unchanged(struct lm_modules *modules, const char *path,
				   const struct lm_file_identity *file)
{
	struct stat now, profile;
	struct lm_binary *binary = NULL;
	if (file && file->inode && stat(path, &now) == 0 && now.st_ino == file->inode &&
	    now.st_dev == makedev(file->major, file->minor) &&
	    stat(modules->profile->name, &profile) == 0 &&
	    (now.st_ctim.tv_sec != profile.st_mtim.tv_sec
		     ? now.st_ctim.tv_sec < profile.st_mtim.tv_sec
		     : now.st_ctim.tv_nsec <= profile.st_mtim.tv_nsec))
		kept(modules, lm_binary_open(path, &binary));
	lm_str id = binary ? lm_profile_intern(modules->profile,
					       lm_span_of(lm_binary_build_id(binary).text))
			   : LM_STR_NULL;
	lm_binary_destroy(binary);
	return text_of(modules, id);
}

static void open_code(struct lm_modules *modules, struct lm_module *module, const char *path,
		      const struct lm_file_identity *file, bool is_quiet)
{
	const struct lm_source *source = modules->profile->source;
	const char *id = module->build_id ? text_of(modules, module->build_id)
					  : id_of_unchanged(modules, path, file);
	struct lm_symbolize_job job = { .places = source->options.symbols,
					.place_count = source->options.symbol_count };
	struct lm_located found;
	kept(modules, lm_locate_code(path, id, cached(modules, id, *path == '[' ? "vdso" : "elf"),
				     &job, &modules->arena, &found));
	if (found.binary)
		kept(modules, (module->code = lm_image_create(&found)));
	if (source->was_read || is_quiet)
		return;
	const char *name = modules->profile->name;
	if (found.binary && !id)
		lm_warn("%s: has no build id for %s, so only its name says that %s is the same "
			"build",
			name, path, found.path);
	else if (!found.binary && found.other_build)
		lm_warn("%s: %s is not the build that was profiled (%s), so its functions stay "
			"unnamed",
			name, found.other_build, id);
	else if (!found.binary)
		lm_note("%s: the functions of %s stay unnamed; give its folder with --symbols",
			name, path);
}

/* A kernel lies elsewhere at each boot, and the address of one symbol tells where it lay. A list of
 * symbols has no build id, so one that the user gives must have that very address. Returns how far
 * the symbols are from the recorded addresses. */
static uint64_t find_kernel(struct lm_modules *modules, struct lm_module *module, uint64_t recorded)
{
	const char *id = text_of(modules, module->build_id),
		   *copy = cached(modules, id, "kallsyms");
	const char *anchor = modules->anchor && *modules->anchor ? modules->anchor : "_text";
	struct lm_buf *list = &module->list;
	if (modules->kallsyms.at)
		lm_ranges_add_kallsyms(&module->symbols, modules->kallsyms, anchor);
	if (module->symbols.list.count)
		return 0;
	if (read_given(modules, "kallsyms", list) &&
	    lm_ranges_add_kallsyms(&module->symbols, lm_buf_span(list), anchor) == recorded &&
	    recorded)
		return 0;
	module->symbols.list.count = 0;
	uint64_t found = 0;
	if ((copy && read_file(modules, copy, list)) ||
	    (is_running_kernel(modules, id, list) && read_file(modules, "/proc/kallsyms", list)))
		found = lm_ranges_add_kallsyms(&module->symbols, lm_buf_span(list), anchor);
	if (!found && id)
		open_code(modules, module, "vmlinux", NULL, true);
	if (module->code)
		found = lm_image_symbol(module->code, anchor);
	if (found && recorded)
		return found - recorded;
	module->symbols.list.count = 0;
	lm_image_destroy(module->code);
	module->code = NULL;
	if (!modules->profile->source->was_read)
		lm_note("%s: the kernel's functions stay unnamed; give --symbols its vmlinux, or a "
			"copy "
			"of /proc/kallsyms from the same boot",
			modules->profile->name);
	return 0;
}

/* Gives a map its row, and finds its module's symbols. */
static void prepare(struct lm_modules *modules, struct lm_module_map *map, bool is_kernel)
{
	struct lm_module *module = &modules->list.items[map->module];
	const char *path = text_of(modules, module->path);
	if (map->row != LM_NONE)
		return;
	if (module->was_sought) {
	} else if (strcmp(path, KERNEL) == 0) {
		module->least_address = find_kernel(modules, module, map->offset);
	} else if (module->has_absolute_symbols) {
		if (read_given(modules, path, &module->list))
			lm_ranges_add_perf_map(&module->symbols, lm_buf_span(&module->list));
	} else if (!is_kernel && !module->symbols.list.count) {
		open_code(modules, module, path, &map->file, *path != '/');
	}
	module->was_sought = true;
	map->address = module->has_absolute_symbols ? map->start + module->least_address
		       : module->code		    ? lm_image_address(module->code, map->offset)
				      : map->offset - module->least_offset + module->least_address;
	struct lm_mapping mapping = { module->build_id,	    module->path,
				      (int64_t)map->offset, (int64_t)map->offset,
				      (int64_t)map->start,  (int64_t)map->end };
	map->row = lm_stacks_mapping(&modules->profile->source->stacks, &mapping);
}

static lm_str readable(struct lm_modules *modules, struct lm_span symbol)
{
	if (lm_span_find(symbol, "@GLIBC"))
		symbol = lm_span_split(&symbol, '@');
	if (!lm_span_starts(symbol, "_Z"))
		return lm_profile_intern(modules->profile, symbol);
	const char *name = lm_arena_copy(&modules->arena, symbol);
	name = name ? lm_demangle(name, false, &modules->arena) : NULL;
	kept(modules, name);
	return lm_intern_printf(modules->profile->source->strings, "%s%s", name ? name : "",
				lm_span_ends(symbol, "@plt") ? "@plt" : "");
}

/* The kernel's list has its modules' functions too, which hold only if nothing has moved. */
static const struct lm_range *in_kernel_list(struct lm_modules *modules, uint64_t address)
{
	if (!modules->kernel_map || modules->kernel_map > modules->maps.count)
		return NULL;
	struct lm_module_map *map = &modules->maps.items[modules->kernel_map - 1];
	prepare(modules, map, true);
	return map->address == map->start
		       ? lm_ranges_find(&modules->list.items[map->module].symbols, address)
		       : NULL;
}

static void place_frame(struct lm_modules *modules, struct lm_image *code, uint64_t address,
			uint32_t frame)
{
	struct lm_code_place found[LM_MOST_PLACES];
	struct lm_stack_place places[LM_MOST_PLACES];
	size_t count = lm_image_places(code, address, found);
	kept(modules, count);
	for (size_t i = 0; i < count; i++)
		places[i] = (struct lm_stack_place){ readable(modules, found[i].function),
						     lm_profile_intern(modules->profile,
								       lm_span_of(found[i].file)),
						     found[i].line };
	lm_stacks_place(&modules->profile->source->stacks, frame, places, count);
}

static uint32_t make_frame(struct lm_modules *modules, uint32_t at, uint64_t address,
			   bool is_kernel, bool is_caller)
{
	struct lm_profile *profile = modules->profile;
	struct lm_stacks *stacks = &profile->source->stacks;
	if (at == LM_NONE)
		return lm_stacks_frame(stacks, lm_profile_module(profile, lm_span_of("[unknown]")),
				       (int64_t)address, LM_STR_NULL);
	struct lm_module_map *map = &modules->maps.items[at];
	prepare(modules, map, is_kernel);
	struct lm_module *module = &modules->list.items[map->module];
	uint64_t own = address - map->start + map->address;
	const struct lm_range *listed = is_kernel && !module->has_absolute_symbols
						? in_kernel_list(modules, address - is_caller)
						: lm_ranges_find(&module->symbols, own - is_caller);
	struct lm_span symbol = module->code ? lm_image_function(module->code, own - is_caller)
				: listed     ? listed->name
					     : (struct lm_span){ 0 };
	uint32_t frame = lm_stacks_frame(stacks, map->row, (int64_t)own, readable(modules, symbol));
	if (module->code && !stacks->failed && stacks->frames.symbol_set_id[frame] == LM_NONE)
		place_frame(modules, module->code, own - is_caller, frame);
	return frame;
}

/* An address that was seen before is only looked for in the maps that came since. */
static struct lm_located_address locate(struct lm_modules *modules, int32_t pid, uint64_t address,
					bool is_caller)
{
	uint64_t key = lm_pair(is_caller, (uint32_t)pid);
	uint32_t known = lm_map_get(&modules->address_ids, key, address);
	struct lm_located_address *before =
		known == LM_NONE ? NULL : &modules->addresses.items[known];
	struct lm_located_address now = { latest_map(modules, pid) };
	const struct lm_module_map *maps = modules->maps.items;
	for (now.map = now.latest;; now.map = maps[now.map].earlier) {
		if (before && now.map == before->latest) {
			before->latest = now.latest;
			return *before;
		}
		if (now.map == LM_NONE ||
		    (address >= maps[now.map].start && address < maps[now.map].end))
			break;
	}
	now.frame = make_frame(modules, now.map, address, pid == LM_KERNEL_PID, is_caller);
	if (before)
		*before = now;
	else
		kept(modules, lm_vec_append(&modules->addresses, now) &&
				      lm_map_put(&modules->address_ids, key, address,
						 (uint32_t)modules->addresses.count - 1));
	return now;
}

void lm_modules_push(struct lm_modules *modules, int32_t pid, uint64_t address, bool is_caller)
{
	lm_profile_push(modules->profile, locate(modules, pid, address, is_caller).frame);
}

enum lm_unwind_result lm_modules_unwind(struct lm_modules *modules, int32_t pid,
					struct lm_unwinding *state)
{
	enum lm_unwind_result result = LM_UNWOUND;
	for (int depth = 0; result == LM_UNWOUND && depth < MOST_FRAMES; depth++) {
		struct lm_located_address at =
			locate(modules, pid, state->pc, !state->is_interrupted);
		lm_profile_push(modules->profile, at.frame);
		const struct lm_module_map *map =
			at.map == LM_NONE ? NULL : &modules->maps.items[at.map];
		struct lm_image *code = map ? modules->list.items[map->module].code : NULL;
		result = code ? lm_image_unwind(code, state->pc - map->start + map->address, state)
			      : LM_UNWIND_NO_TABLE;
	}
	return result;
}
