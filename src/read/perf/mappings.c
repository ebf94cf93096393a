#include "read/perf/mappings.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/file.h"
#include "base/host.h"
#include "base/path.h"
#include "base/places.h"
#include "base/words.h"
#include "read/frame_symbols.h"
#include "read/profile/cursor.h"
#include "symbols/demangle.h"

#define KERNEL "[kernel.kallsyms]"
#define LONGEST_LIST ((size_t)1 << 30)
#define MOST_FRAMES 512
#define GNU_BUILD_ID 3
#define RECENT_BITS 16

/* Most addresses and most chains of callers come again. Each slot has the latest of its hash. */
struct lm_recent_stacks {
	struct recent_address {
		uint64_t address, key; /* the space, the two flags and a one */
		uint32_t map, frame;
	} addresses[1 << RECENT_BITS];
	struct recent_callers {
		uint64_t hash;
		uint32_t callsite;
	} callers[2 << RECENT_BITS];
};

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
	kept(modules, !modules->spaces.failed);
	lm_vec_deinit(&modules->spaces.nodes);
	lm_vec_deinit(&modules->chain);
	free(modules->recent);
	lm_map_deinit(&modules->module_ids);
	lm_map_deinit(&modules->build_ids);
	lm_map_deinit(&modules->space_ids);
	lm_map_deinit(&modules->frame_ids);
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

static uint32_t space_of(const struct lm_modules *modules, int32_t pid)
{
	return lm_map_get(&modules->space_ids, (uint32_t)pid, 0);
}

static void set_space(struct lm_modules *modules, int32_t pid, uint32_t space)
{
	if (space == LM_NONE)
		lm_map_take(&modules->space_ids, (uint32_t)pid, 0);
	else
		kept(modules, lm_map_put(&modules->space_ids, (uint32_t)pid, 0, space));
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
	} else if (lm_span_starts_any(
			   path, LM_WORDS("//anon", "[anon:", "/dev/zero", "/anon_hugepage"))) {
		snprintf(jit, sizeof(jit), "perf-%d.map", pid);
		path = lm_span_of(jit);
	}
	struct lm_module *module = module_of(modules, path, build_id_of(modules, build_id));
	if (!module)
		return;
	module->has_absolute_symbols |= path.at == jit || lm_span_is(path, KERNEL);
	map.module = (uint32_t)(module - modules->list.items);
	map.row = LM_NONE;
	if (lm_vec_append(&modules->maps, map))
		set_space(modules, pid,
			  lm_space_with(&modules->spaces, space_of(modules, pid), map.start,
					map.end, (uint32_t)modules->maps.count - 1));
	else
		kept(modules, false);
}

void lm_modules_exec(struct lm_modules *modules, int32_t pid)
{
	set_space(modules, pid, LM_NONE);
}

void lm_modules_fork(struct lm_modules *modules, int32_t parent, int32_t child)
{
	set_space(modules, child, space_of(modules, parent));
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

/* A JIT writes it to /tmp. One that was made after the profile is of another process. */
static bool read_own_perf_map(struct lm_modules *modules, const char *name, struct lm_buf *out)
{
	const char *path = lm_path_from("/tmp", name, &modules->arena);
	struct statx map;
	struct stat profile;
	kept(modules, path);
	return path && modules->is_this_host && stat(modules->profile->name, &profile) == 0 &&
	       statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS | STATX_BTIME, &map) ==
		       0 &&
	       S_ISREG(map.stx_mode) && (map.stx_uid == profile.st_uid || !profile.st_uid) &&
	       (map.stx_mask & STATX_BTIME ? map.stx_btime : map.stx_mtime).tv_sec <=
		       profile.st_mtime &&
	       read_file(modules, path, out);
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

/* A linker's new file often gets the inode of the one that it replaces. */
static bool is_of_generation(const char *path, uint64_t generation)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	long now = 0;
	bool is_other = fd >= 0 && generation && ioctl(fd, FS_IOC_GETVERSION, &now) == 0 &&
			(uint32_t)now != (uint32_t)generation;
	if (fd >= 0)
		close(fd);
	return !is_other;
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
	lm_str id = binary && is_of_generation(path, file->generation)
			    ? lm_profile_intern(modules->profile,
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
	if (!found.binary && !module->build_id)
		lm_warn("%s: has no build id for %s, and the very file that was mapped is gone or "
			"changed, so its functions stay unnamed; record with --buildid-mmap",
			name, path);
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
		if (read_given(modules, path, &module->list) ||
		    read_own_perf_map(modules, path, &module->list))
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
	kept(modules, lm_demangle_frame(&symbol, &modules->arena));
	uint32_t frame =
		lm_stacks_frame(stacks, map->row, (int64_t)own, lm_profile_intern(profile, symbol));
	if (module->code && !stacks->failed && stacks->frames.symbol_set_id[frame] == LM_NONE)
		lm_frame_set_places(profile->source, frame, module->code, own - is_caller,
				    &modules->arena);
	return frame;
}

static uint64_t mix(uint64_t hash, uint64_t value)
{
	hash = (hash ^ value) * 0x9e3779b97f4a7c15u;
	return hash ^ hash >> 29;
}

static bool has_recent(struct lm_modules *modules)
{
	if (!modules->recent)
		kept(modules, (modules->recent = calloc(1, sizeof(*modules->recent))));
	return modules->recent;
}

static const struct recent_address *locate(struct lm_modules *modules, uint32_t space,
					   const struct lm_chain_link *link)
{
	uint32_t flags = 4u * link->is_kernel + 2u * link->is_caller + 1;
	uint64_t key = lm_pair(space, flags), address = link->address;
	struct recent_address *found =
		&modules->recent->addresses[mix(mix(0, key), address) >> (64 - RECENT_BITS)];
	if (found->address == address && found->key == key)
		return found;
	uint32_t map = lm_space_find(&modules->spaces, space, address);
	uint32_t frame = lm_map_get(&modules->frame_ids, lm_pair(map, flags), address);
	if (frame == LM_NONE) {
		frame = make_frame(modules, map, address, link->is_kernel, link->is_caller);
		kept(modules, lm_map_put(&modules->frame_ids, lm_pair(map, flags), address, frame));
	}
	*found = (struct recent_address){ address, key, map, frame };
	return found;
}

enum lm_unwind_result lm_modules_unwind(struct lm_modules *modules, int32_t pid,
					struct lm_unwinding *state)
{
	enum lm_unwind_result result = has_recent(modules) ? LM_UNWOUND : LM_UNWIND_NO_TABLE;
	uint32_t space = space_of(modules, pid);
	for (int depth = 0; result == LM_UNWOUND && depth < MOST_FRAMES; depth++) {
		const struct lm_chain_link link = { state->pc, false, !state->is_interrupted };
		uint32_t at = locate(modules, space, &link)->map;
		lm_modules_push(modules, link.address, false, link.is_caller);
		const struct lm_module_map *map = at == LM_NONE ? NULL : &modules->maps.items[at];
		struct lm_image *code = map ? modules->list.items[map->module].code : NULL;
		result = code ? lm_image_unwind(code, state->pc - map->start + map->address, state)
			      : LM_UNWIND_NO_TABLE;
	}
	return result;
}

static struct recent_callers *callers_of(const struct lm_modules *modules,
					 const struct lm_chain_link *link)
{
	return &modules->recent->callers[link->hash >> (63 - RECENT_BITS)];
}

/* Only the frames below the longest chain of callers that is known are looked up. */
uint32_t lm_modules_take_stack(struct lm_modules *modules, int32_t pid)
{
	struct lm_stacks *stacks = &modules->profile->source->stacks;
	struct lm_chain_link *chain = modules->chain.items;
	size_t count = modules->chain.count, known = 1;
	modules->chain.count = 0;
	if (!count || !has_recent(modules))
		return LM_NONE;
	const uint32_t spaces[] = { space_of(modules, pid), space_of(modules, LM_KERNEL_PID) };
	uint64_t hash = mix(1, lm_pair(spaces[0], spaces[1]));
	for (size_t i = count; --i;)
		chain[i].hash = hash = mix(hash, chain[i].address) +
				       2 * (uint64_t)chain[i].is_kernel + chain[i].is_caller;
	while (known < count && callers_of(modules, &chain[known])->hash != chain[known].hash)
		known++;
	uint32_t callsite = known < count ? callers_of(modules, &chain[known])->callsite : LM_NONE;
	while (known-- && !stacks->failed) {
		const struct lm_chain_link *link = &chain[known];
		uint32_t frame = locate(modules, spaces[link->is_kernel], link)->frame;
		callsite = lm_stacks_callsite(stacks, callsite, frame);
		if (known)
			*callers_of(modules, link) =
				(struct recent_callers){ link->hash, callsite };
	}
	return stacks->failed ? LM_NONE : callsite;
}
