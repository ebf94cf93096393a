/* stack_tools.c - unwinding and naming with libdw. A board's build leaves this file out. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/host.h"
#include "record/stacks/sampler.h"
#include "symbols/demangle.h"
#include "symbols/ranges.h"
#include "symbols/tail_calls.h"

#define LONGEST_LIST ((size_t)1 << 30)

_Static_assert(LM_MOST_FRAME_PLACES == LM_MOST_PLACES, "an image fills the same array");

struct lm_frame_names {
	struct lm_image *image;
	struct lm_buf list; /* of compiled code */
	struct lm_ranges listed;
};

static const char *path_of(int fd, char ret[32])
{
	snprintf(ret, 32, "/proc/self/fd/%d", fd);
	return ret;
}

static struct lm_unwinder *unwinder_of(struct lm_code_maps *maps, struct lm_mapped_file *file)
{
	char path[32];
	if (!file->was_opened && file->fd >= 0)
		maps->failed |=
			!lm_binary_open(path_of(file->fd, path), &file->binary) ||
			(file->binary && !(file->unwinder = lm_unwinder_create(
						   lm_binary_elf(file->binary), file->binary)));
	file->was_opened = true;
	return file->unwinder;
}

/* Stubs in assembly, such as glibc's clone3(), push nothing. Compiled code keeps frame pointers. */
static bool guess_caller(const struct lm_address_space *space, bool is_in_file,
			 struct lm_unwinding *state)
{
	struct lm_unwinding caller = *state;
	if (!is_in_file || !lm_unwinding_pop(&caller) || !lm_code_map_at(space, caller.pc))
		return lm_unwinding_follow_pointer(state);
	*state = caller;
	return true;
}

static enum lm_stack_fault unwind(struct lm_code_maps *maps, const struct lm_address_space *space,
				  struct lm_span registers, struct lm_span stack,
				  struct lm_stack_walk *ret)
{
	struct lm_unwinding state;
	lm_unwinding_init(&state, LM_SAMPLED_REGISTERS <= UINT32_MAX, LM_SAMPLED_REGISTERS,
			  registers, stack);
	while (ret->count < LM_DEEPEST_STACK) {
		uint64_t address = state.pc - !state.is_interrupted;
		const struct lm_code_map *map = lm_code_map_at(space, address);
		if (!map)
			return LM_STACK_NO_MAP;
		ret->addresses[ret->count++] = address;
		struct lm_unwinder *unwinder = unwinder_of(maps, maps->files.items[map->file]);
		enum lm_unwind_result result =
			unwinder ? lm_unwinder_step(unwinder, state.pc + map->bias, &state)
				 : LM_UNWIND_NO_TABLE;
		if (result == LM_UNWIND_AT_START)
			return LM_STACK_WHOLE;
		if (result == LM_UNWIND_NO_STACK)
			return LM_STACK_PAST_COPY;
		if (result == LM_UNWIND_NO_TABLE && !guess_caller(space, unwinder, &state))
			return LM_STACK_NO_TABLE;
	}
	return LM_STACK_TOO_DEEP;
}

/* The folder is everyone's, so a link there is not followed. Lists outlast their processes, whose
 * ids come again. A file's time may lag the clock's. */
static void read_list(const struct lm_mapped_file *file, struct lm_frame_names *names)
{
	char path[48];
	struct lm_error ignored;
	struct stat status;
	snprintf(path, sizeof(path), "/tmp/%s", file->path);
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	if (fd < 0)
		return;
	bool is_file = fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
	if (is_file && status.st_mtime < file->compiler_start - 1)
		lm_note("%s is older than its process, so it names nothing", path);
	else if (is_file && status.st_uid && file->compiler_user != (uid_t)-1 &&
		 status.st_uid != file->compiler_user)
		lm_note("%s is another user's than its process, so it names nothing", path);
	else if (is_file && !lm_file_read(path_of(fd, path), LONGEST_LIST, &ignored, &names->list))
		lm_ranges_add_perf_map(&names->listed, lm_buf_span(&names->list));
	close(fd);
}

/* Without a build id only the file that was mapped will do, and only as it was then. */
static bool open_image(const struct lm_mapped_file *file, struct lm_arena *arena,
		       struct lm_frame_names *names)
{
	char own[32];
	struct stat now;
	struct lm_located found = { 0 };
	bool is_same = fstat(file->fd, &now) == 0 &&
		       !memcmp(&now.st_mtim, &file->status.st_mtim, sizeof(now.st_mtim));
	path_of(file->fd, own);
	bool has_memory = !(is_same || file->build_id.size) ||
			  lm_locate_code(file->build_id.size ? file->path : own,
					 lm_build_id_of(file->build_id).text, own,
					 &(struct lm_symbolize_job){ 0 }, arena, &found);
	if (found.binary)
		return (names->image = lm_image_create(&found)) && has_memory;
	if (*file->path == '/')
		lm_note("%s was replaced or cannot be read, so its functions stay unnamed",
			file->path);
	return has_memory;
}

/* NULL when out of memory. */
static struct lm_frame_names *names_of(struct lm_mapped_file *file, struct lm_arena *arena)
{
	if (file->names || !(file->names = calloc(1, sizeof(*file->names))))
		return file->names;
	if (file->compiler)
		read_list(file, file->names);
	return file->compiler || open_image(file, arena, file->names) ? file->names : NULL;
}

static int place(struct lm_mapped_file *file, uint64_t address, struct lm_arena *arena,
		 struct lm_frame_place ret[LM_MOST_FRAME_PLACES])
{
	struct lm_frame_names *names = names_of(file, arena);
	if (!names)
		return -1;
	if (!names->image) {
		const struct lm_range *listed = lm_ranges_find(&names->listed, address);
		*ret = (struct lm_frame_place){ listed ? listed->name : (struct lm_span){ 0 } };
		return names->listed.failed ? -1 : 1;
	}
	struct lm_code_place places[LM_MOST_PLACES];
	size_t count = lm_image_places(names->image, address, places);
	for (size_t i = 0; i < count; i++) {
		ret[i] = (struct lm_frame_place){ places[i].function, lm_span_of(places[i].file),
						  places[i].line };
		if (!lm_demangle_frame(&ret[i].function, arena))
			return -1;
	}
	return count ? (int)count : -1;
}

static int tail_calls(struct lm_mapped_file *file, uint64_t address,
		      struct lm_mapped_file *callee_file, uint64_t callee_address,
		      struct lm_arena *arena, uint64_t ret[LM_MOST_FRAME_PLACES])
{
	const struct lm_frame_names *caller = names_of(file, arena);
	const struct lm_frame_names *called = names_of(callee_file, arena);
	if (!caller || !called)
		return -1;
	struct lm_callee callee = { file == callee_file ? callee_address : 0 };
	if (called->image)
		callee.name = lm_image_function(called->image, callee_address);
	return caller->image ? (int)lm_tail_calls(caller->image, address + 1, callee, ret) : 0;
}

static void close_file(struct lm_mapped_file *file)
{
	lm_unwinder_destroy(file->unwinder);
	lm_binary_destroy(file->binary);
	if (!file->names)
		return;
	lm_image_destroy(file->names->image);
	lm_buf_deinit(&file->names->list);
	lm_vec_deinit(&file->names->listed.list);
	free(file->names);
}

const struct lm_stack_tools lm_stack_tools = { unwind, place, tail_calls, close_file };
