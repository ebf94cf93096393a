/* sampler.h - the stacks of a program: on the CPU, where its threads leave it, and where they wake
 * each other.
 *
 * A thread of its own turns each copy of a stack into addresses of code as it arrives. So nothing
 * else that was on the stack reaches a file, and a sample is a few bytes. Names come at the
 * writing.
 */
#ifndef LM_SAMPLER_H
#define LM_SAMPLER_H

#include "record/scratch.h"
#include "record/stacks/code_maps.h"
#include "record/stacks/perf_rings.h"
#include "wire/packet_writer.h"

#define LM_DEFAULT_SAMPLE_RATE 1000
#define LM_DEFAULT_STACK_KB 32
#define LM_DEEPEST_STACK 512

/* As Perfetto numbers them. */
enum lm_stack_fault {
	LM_STACK_WHOLE = 0,
	LM_STACK_PAST_COPY = 2,
	LM_STACK_NO_TABLE = 3,
	LM_STACK_NO_MAP = 5,
	LM_STACK_TOO_DEEP = 6,
};

/* Innermost first. A caller's address is one within its call. */
struct lm_stack_walk {
	uint64_t addresses[LM_DEEPEST_STACK];
	size_t count;
};

/* Each text may be absent. */
struct lm_frame_place {
	struct lm_span function, file;
	int line;
};

#define LM_MOST_FRAME_PLACES 32

/* What takes libdw, which a board's build lacks. */
struct lm_stack_tools {
	enum lm_stack_fault (*unwind)(struct lm_code_maps *maps,
				      const struct lm_address_space *space,
				      struct lm_span registers, struct lm_span stack,
				      struct lm_stack_walk *ret);
	/* The functions inlined at an address, innermost first, and then its own. Returns how many,
	 * or -1 when out of memory. */
	int (*place)(struct lm_mapped_file *file, uint64_t address, struct lm_arena *arena,
		     struct lm_frame_place ret[LM_MOST_FRAME_PLACES]);
	/* The addresses of the jumps by which a call got to the callee, outermost first. Returns
	 * how many, or -1 when out of memory. */
	int (*tail_calls)(struct lm_mapped_file *file, uint64_t address,
			  struct lm_mapped_file *callee_file, uint64_t callee_address,
			  struct lm_arena *arena, uint64_t ret[LM_MOST_FRAME_PLACES]);
	void (*close)(struct lm_mapped_file *file);
};

extern const struct lm_stack_tools lm_stack_tools;

struct lm_sampling_request {
	int64_t rate; /* a second; 0 for no samples */
	int64_t stack_kb;
	bool is_flight;
	const char *tracefs;		    /* or NULL */
	const struct lm_stack_tools *tools; /* or NULL */
	const struct lm_scratch *scratch;
	const struct lm_logger *logger;
};

struct lm_sampler;

int lm_sampler_create(const struct lm_sampling_request *request, struct lm_error *err,
		      struct lm_sampler **ret);

/* As lm_perf_rings_attach. Signals must be held. */
int lm_sampler_start(struct lm_sampler *sampler, int32_t pid, bool waits_for_exec,
		     struct lm_error *err);

/* These two accept NULL. */
void lm_sampler_destroy(struct lm_sampler *sampler);
void lm_sampler_stop(struct lm_sampler *sampler);

struct lm_stack_sample {
	int64_t ts;
	int32_t pid, tid;
	uint32_t callsite; /* or LM_NONE. Where `tid` is 0, how many records were lost */
	uint16_t cpu;
	unsigned char kind : 2, in_kernel : 1, fault : 4;
	unsigned char is_wrap : 1; /* a loss of a flight recording's oldest */
};

struct lm_frame_address {
	uint64_t address;
	uint32_t file; /* LM_NONE for the kernel */
};

struct lm_stack_node {
	uint32_t parent, frame;
};

struct lm_sampled_task {
	int32_t tid;
	char name[16];
};

/* What samples refer to. */
struct lm_sampled_tables {
	LM_VEC(struct lm_frame_address) frames;
	LM_VEC(struct lm_stack_node) callsites;
	LM_VEC(struct lm_sampled_task) tasks;
	struct lm_map frame_ids, callsite_ids; /* a copy has only those that were added to it */
	bool failed;
};

/* The callsite, which is added if it is new. Running out of memory sets `failed`. */
uint32_t lm_sampled_tables_call(struct lm_sampled_tables *tables, uint32_t parent,
				struct lm_frame_address at);

/* A copy, for writing while sampling goes on. It must not outlive the sampler. */
struct lm_sample_set {
	const struct lm_stack_tools *tools;
	int64_t period;
	bool has_every_frame;		       /* frame pointers skip some */
	const struct lm_stack_sample *samples; /* in time order */
	size_t count;
	struct lm_sampled_tables tables;
	LM_VEC(struct lm_mapped_file *) files;
	uint64_t stacks; /* how many of the samples are no loss */

	struct lm_span mapped;
	struct lm_buf copy;
};

/* The samples from `since` on. Warns of what they lack. Call deinit whatever the result. */
int lm_sample_set_init(struct lm_sample_set *set, struct lm_sampler *sampler, int64_t since,
		       struct lm_error *err);
void lm_sample_set_deinit(struct lm_sample_set *set);

/* Writes packets of sequences of its own. `introduced` has (id, 0) for each thread and (id, 1) for
 * each process that the trace has told of. False when out of memory; it stops early once `out` has
 * an error. */
bool lm_sample_set_write(struct lm_sample_set *set, struct lm_map *introduced, FILE *out);

#endif
