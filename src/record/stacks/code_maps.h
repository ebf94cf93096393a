/* code_maps.h - which file, and which address in it, an address of a running process is.
 *
 * A file is opened as soon as its map is heard of, and only if it is the very file that was mapped,
 * so what is deleted or rebuilt later keeps its names. A zeroed struct knows no process. Running
 * out of memory is sticky.
 */
#ifndef LM_CODE_MAPS_H
#define LM_CODE_MAPS_H

#include <sys/stat.h>

#include "base/arena.h"
#include "base/map.h"
#include "base/vec.h"

/* It never moves. The fields up to `binary` never change. */
struct lm_mapped_file {
	const char *path;
	struct lm_span build_id;
	int fd; /* -1 if it could not be opened */
	struct stat status;
	int32_t compiler;	/* the process, if it is code that was compiled in memory */
	int64_t compiler_start; /* in seconds since 1970 */
	uid_t compiler_user;	/* -1 if it had ended */
	struct {
		uint64_t end, bias; /* an offset in the file, and the address less the offset */
	} segments[4];

	/* For the tools: the first two on the sampler's thread, the others on the writer's. */
	struct lm_binary *binary;
	struct lm_unwinder *unwinder;
	struct lm_frame_names *names;
	bool was_opened;
};

struct lm_code_map {
	uint64_t start, end;
	uint64_t bias; /* added to an address, it gives the file's own */
	uint32_t file;
};

struct lm_address_space {
	LM_VEC(struct lm_code_map) maps; /* in order, and apart */
	uint32_t generation;
};

struct lm_code_maps {
	LM_VEC(struct lm_mapped_file *) files;
	LM_VEC(struct lm_address_space) spaces;
	struct lm_map file_ids, space_ids;
	uint32_t generation; /* raise it if news of maps was lost, to have them read from /proc */
	struct lm_arena arena;
	bool failed;
};

void lm_code_maps_deinit(struct lm_code_maps *maps);

struct lm_mapped_code {
	int32_t pid;
	uint64_t start, end, offset, inode;
	const char *path;
	int64_t ts;
};

void lm_code_maps_add(struct lm_code_maps *maps, const struct lm_mapped_code *code);

/* A process begins anew, with its parent's maps, or with none if `parent` is 0. */
void lm_code_maps_begin(struct lm_code_maps *maps, int32_t pid, int32_t parent);

/* An unknown process is looked up in /proc. It lasts until the next call; NULL when out of memory.
 */
struct lm_address_space *lm_code_maps_space(struct lm_code_maps *maps, int32_t pid);

/* NULL if there is no code at the address. */
const struct lm_code_map *lm_code_map_at(const struct lm_address_space *space, uint64_t address);

#endif
