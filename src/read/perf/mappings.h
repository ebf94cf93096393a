/* mappings.h - the files that a profiled process had mapped, and the frame that an address is.
 *
 * A file on this machine is opened when a sample first needs it, and only one of the recorded
 * build is used. Zero the struct and set `profile`. Running out of memory sets the profile's flag.
 */
#ifndef LM_MAPPINGS_H
#define LM_MAPPINGS_H

#include "read/perf/address_space.h"
#include "read/profile/profile.h"
#include "symbols/image.h"
#include "symbols/ranges.h"

/* The pid under which the kernel and its modules are mapped. */
#define LM_KERNEL_PID (-1)

/* Which file a map is of, on the machine that recorded it. All 0 if unknown. */
struct lm_file_identity {
	uint32_t major, minor;
	uint64_t inode, generation;
};

struct lm_module {
	lm_str path, build_id;
	struct lm_ranges symbols; /* from the profile itself, or from a list in a file */
	struct lm_buf list;
	uint64_t least_address, least_offset; /* of one byte, where the profile has its symbols */
	bool has_absolute_symbols, was_sought;
	struct lm_image *code;
};

struct lm_module_map {
	uint64_t start, end, offset;
	uint32_t module;
	uint32_t row;	  /* of its mapping, once it has one */
	uint64_t address; /* what `start` is in the module's own terms, from then on */
	struct lm_file_identity file;
};

/* For a caller, the address is the one after its call. */
struct lm_chain_link {
	uint64_t address;
	bool is_kernel, is_caller;
	uint64_t hash; /* of it and its callers, while its stack is sought */
};

struct lm_modules {
	struct lm_profile *profile;
	struct lm_span kallsyms; /* if the profile has it */
	bool is_this_host;	 /* that recorded it */
	const char *anchor;	 /* the kernel's symbol whose address was recorded */
	LM_VEC(struct lm_module) list;
	LM_VEC(struct lm_module_map) maps;
	struct lm_address_spaces spaces;
	struct lm_map module_ids, build_ids, frame_ids;
	struct lm_map space_ids;	    /* by pid */
	LM_VEC(struct lm_chain_link) chain; /* of the stack being read, the innermost first */
	struct lm_recent_stacks *recent;
	uint32_t kernel_map; /* plus one */
	struct lm_arena arena;
};

void lm_modules_deinit(struct lm_modules *modules);

/* Says which build the file at a path was, for the maps that come after and do not say. */
void lm_modules_note_build(struct lm_modules *modules, struct lm_span path, struct lm_span id);

/* The module of that build. It lasts until the next call. NULL when out of memory. */
struct lm_module *lm_modules_named(struct lm_modules *modules, struct lm_span path);

void lm_modules_map(struct lm_modules *modules, int32_t pid, struct lm_module_map map,
		    struct lm_span path, struct lm_span build_id);

/* A child begins with its parent's maps, and a new program with none. */
void lm_modules_fork(struct lm_modules *modules, int32_t parent, int32_t child);
void lm_modules_exec(struct lm_modules *modules, int32_t pid);

/* Adds the caller of the chain so far. */
static inline void lm_modules_push(struct lm_modules *modules, uint64_t address, bool is_kernel,
				   bool is_caller)
{
	modules->profile->failed |= !lm_vec_append(
		&modules->chain, (struct lm_chain_link){ address, is_kernel, is_caller });
}

/* Pushes the frames of a stack, the one at its pc first. */
enum lm_unwind_result lm_modules_unwind(struct lm_modules *modules, int32_t pid,
					struct lm_unwinding *state);

/* The callsite of the chain, which it takes. LM_NONE if that is empty. */
uint32_t lm_modules_take_stack(struct lm_modules *modules, int32_t pid);

#endif
