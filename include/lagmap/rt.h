/* rt.h - tracing blocks of audio without disturbing the callback.
 *
 * A callback hands blocks to a worker, which offloads them; the result of block N falls due
 * `lead_blocks` callbacks later. Each side reports what it decides, where it decides it:
 *
 *	worker:    lagmap_rt_admit() when it takes a block, then one lagmap_rt_terminal()
 *	callback:  lagmap_rt_eligible() when a block falls due, then one lagmap_rt_delivery()
 *
 * These put fixed-size records into bounded queues, and return at once when a queue is full. A
 * third thread drains the queues into the capture of <lagmap/lagmap.h>, under the category "gpu",
 * and `lagmap lifecycle` checks the result.
 *
 * One thread at a time may be the callback, and one the worker; a forked child needs a recorder of
 * its own. Every function accepts a NULL recorder and then does nothing. With LAGMAP_DISABLE
 * defined, calls evaluate no arguments and need no library.
 */
#ifndef LAGMAP_RT_H
#define LAGMAP_RT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The recorder of one generation of one engine. */
struct lagmap_rt;

enum lagmap_rt_path {
	LAGMAP_RT_PATH_CPU,
	LAGMAP_RT_PATH_STAGED_COPIES,
	LAGMAP_RT_PATH_SHARED_MEMORY,
};

struct lagmap_rt_config {
	size_t size;		       /* of this struct */
	int64_t engine_id, generation; /* above 0 */
	enum lagmap_rt_path path;
	uint32_t block_size, sample_rate, channels; /* above 0 */
	uint32_t lead_blocks;			    /* above 0 */
	uint32_t pipeline_depth; /* above lead_blocks: the most admissions that are open at once */
	uint32_t provider_slots; /* above 0: the provider's buffers */
	/* Of plain successes, only those whose sequence is a multiple of this are kept. A proof
	 * needs 1, and the admissions. */
	uint32_t success_stride;
	uint32_t queue_capacity; /* records in each of the three queues */
	/* Above 0, the recorder has a thread of its own that drains it this often. */
	uint32_t drain_interval_ms;
	bool capture_admissions;
};

/* The defaults: generation 1, a stride of 64, 4096 records a queue, no thread, no admissions. */
#define LAGMAP_RT_CONFIG_INIT \
	{ \
		sizeof(struct lagmap_rt_config), 0, 1, LAGMAP_RT_PATH_CPU, 0, 0, 0, 0, 0, 0, 64, \
			4096, 0, false \
	}

/* The most that queue_capacity and pipeline_depth may be. */
#define LAGMAP_RT_MAX_CAPACITY 1048576

/* How the worker closed a block. */
enum lagmap_rt_disposition {
	LAGMAP_RT_COMPLETED_ACCEPTED,
	LAGMAP_RT_STALE_REJECTED,
	LAGMAP_RT_LATE_REJECTED,
	LAGMAP_RT_PROVIDER_FAILED,
	LAGMAP_RT_DEVICE_LOST,
	LAGMAP_RT_CANCELLED_TEARDOWN,
};

/* Each goes with one disposition. */
enum lagmap_rt_outcome {
	LAGMAP_RT_OUTCOME_SUCCESS,	       /* COMPLETED_ACCEPTED */
	LAGMAP_RT_OUTCOME_STALE_REJECTED,      /* STALE_REJECTED */
	LAGMAP_RT_OUTCOME_LATE_REJECTED,       /* LATE_REJECTED */
	LAGMAP_RT_OUTCOME_SUBMISSION_REJECTED, /* PROVIDER_FAILED */
	LAGMAP_RT_OUTCOME_COMPLETION_FAILED,   /* PROVIDER_FAILED */
	LAGMAP_RT_OUTCOME_DEVICE_LOST,	       /* DEVICE_LOST */
	LAGMAP_RT_OUTCOME_CANCELLED,	       /* CANCELLED_TEARDOWN */
};

/* What the callback played. */
enum lagmap_rt_output {
	LAGMAP_RT_GPU_DELIVERED,
	LAGMAP_RT_CPU_FALLBACK_DELIVERED, /* only if fallback audio really went out */
	LAGMAP_RT_SILENCE_DELIVERED,
	LAGMAP_RT_PASSTHROUGH_DELIVERED,
	LAGMAP_RT_PRIMING,
	LAGMAP_RT_INVALID_REJECTED, /* the output had the wrong shape */
};

enum lagmap_rt_reason {
	LAGMAP_RT_REASON_NONE,
	LAGMAP_RT_REASON_UNSUPPORTED_PROVIDER,
	LAGMAP_RT_REASON_UNSUPPORTED_FEATURE,
	LAGMAP_RT_REASON_PROVIDER_MISMATCH,
	LAGMAP_RT_REASON_ALLOCATION_FAILED,
	LAGMAP_RT_REASON_DEVICE_LOST,
	LAGMAP_RT_REASON_TIMEOUT,
	LAGMAP_RT_REASON_SUBMISSION_REJECTED,
	LAGMAP_RT_REASON_DEADLINE_EXCEEDED,
	LAGMAP_RT_REASON_INPUT_SATURATED,
	LAGMAP_RT_REASON_SEQUENCE_GAP,
	LAGMAP_RT_REASON_TEARDOWN,
	LAGMAP_RT_REASON_COMPLETION_FAILED,
};

/* The moments of a block's way through the worker, in their order. */
enum lagmap_rt_stage {
	LAGMAP_RT_SCHEDULED, /* it took the input */
	LAGMAP_RT_WORKER_ENTRY,
	LAGMAP_RT_PACK_BEGIN,
	LAGMAP_RT_PACK_END,
	LAGMAP_RT_SUBMIT_BEGIN,
	LAGMAP_RT_SUBMIT_END,
	LAGMAP_RT_COMPLETION_OBSERVED,
	LAGMAP_RT_STAGES
};

/* What the worker measured of one block. Zeroed, it holds no observation. */
struct lagmap_rt_stamps {
	int64_t ns[LAGMAP_RT_STAGES]; /* on the worker's monotonic clock */
	int64_t gpu_elapsed_ns;	      /* by the device's own timer */
	uint8_t valid_stages;	      /* a bit for each stage that `ns` holds */
	bool gpu_elapsed_available;
};

/* Totals that are written beside the recorder's own counters, for information only. */
enum lagmap_rt_total {
	LAGMAP_RT_CALLBACK_BLOCKS,
	LAGMAP_RT_SUBMITTED_BLOCKS,
	LAGMAP_RT_DEADLINE_MISSES,
	LAGMAP_RT_FALLBACK_BLOCKS,
	LAGMAP_RT_LATE_COMPLETIONS,
	LAGMAP_RT_RESYNC_DROPS,
	LAGMAP_RT_INPUT_DROPS,
	LAGMAP_RT_PAYLOAD_BYTES_COPIED,
	LAGMAP_RT_TOTALS
};

/* The records of one pass of lagmap_rt_drain(), unless you have a reason for another number. */
#define LAGMAP_RT_DEFAULT_BUDGET 256

#ifndef LAGMAP_DISABLE

/* Without `noplt`, a first call into the shared library would run the dynamic linker. */
#if __has_attribute(noplt)
#define LAGMAP_RT_API __attribute__((visibility("default"), noplt))
#else
#define LAGMAP_RT_API __attribute__((visibility("default")))
#endif

/* Allocates and touches all the memory that the recorder will use. Returns 0 and sets *ret, which
 * lagmap_rt_release() frees; or -EINVAL for a config that breaks its rules, -ENOMEM, or -EAGAIN if
 * the drain thread cannot start. lagmap_error() then says why, and names the field. */
LAGMAP_RT_API int lagmap_rt_create(const struct lagmap_rt_config *config, struct lagmap_rt **ret);

/* For the callback. Callback K reports block K - lead_blocks, so a generation's first lead_blocks
 * callbacks report nothing. Wait-free: no lock, allocation, clock or system call. A record of
 * another generation, or with a value outside its enum, is counted as invalid and not kept. */
LAGMAP_RT_API void lagmap_rt_eligible(struct lagmap_rt *rt, int64_t generation, int64_t sequence);
LAGMAP_RT_API void lagmap_rt_delivery(struct lagmap_rt *rt, int64_t generation, int64_t sequence,
				      enum lagmap_rt_output output, enum lagmap_rt_reason reason);

/* For the worker, and wait-free too. Call it whether or not admissions are captured: it tells
 * release and recovery what is open. */
LAGMAP_RT_API void lagmap_rt_admit(struct lagmap_rt *rt, int64_t generation, int64_t sequence,
				   int64_t scheduled_ns);

/* Also invalid: an outcome of another disposition, no stamp at all, and stamps that decrease. */
LAGMAP_RT_API void lagmap_rt_terminal(struct lagmap_rt *rt, int64_t generation, int64_t sequence,
				      enum lagmap_rt_disposition disposition,
				      enum lagmap_rt_outcome outcome, enum lagmap_rt_reason reason,
				      const struct lagmap_rt_stamps *stamps);

static inline void lagmap_rt_stamp(struct lagmap_rt_stamps *stamps, enum lagmap_rt_stage stage,
				   int64_t ns)
{
	stamps->ns[stage] = ns;
	stamps->valid_stages = (stamps->valid_stages | 1u << stage) & 0xffu;
}

/* Wait-free. Each total belongs to one thread, the callback or the worker. */
LAGMAP_RT_API void lagmap_rt_add(struct lagmap_rt *rt, enum lagmap_rt_total total, uint64_t amount);

/* Writes the session, up to `budget` records (0 means the default) and the counters to the capture.
 * It may block, so never call it from a real-time thread. Returns the number of records, or -EBUSY
 * if another drain is in progress or the recorder has its own thread. */
LAGMAP_RT_API int lagmap_rt_drain(struct lagmap_rt *rt, uint32_t budget);

/* Closes open admissions as cancelled, drains everything and frees the recorder. The callback, the
 * worker and callers of lagmap_rt_drain() must have stopped and been joined; stop the capture only
 * afterwards. Returns 0, or -EBUSY with nothing changed if a drain is in progress. */
LAGMAP_RT_API int lagmap_rt_release(struct lagmap_rt *rt);

/* Releases *rt in the same way, under the same conditions, and replaces it with a recorder for a
 * higher generation, whose blocks start at `first_sequence`. Returns 0, or an error of
 * lagmap_rt_create() or lagmap_rt_release() with nothing changed. */
LAGMAP_RT_API int lagmap_rt_recover(struct lagmap_rt **rt, int64_t next_generation,
				    int64_t first_sequence);

#else

/* A call, so that its result may be ignored; always inlined, so that it leaves no symbol. */
__attribute__((always_inline)) static inline int lagmap_rt_disabled_(size_t unevaluated)
{
	(void)unevaluated;
	return 0;
}

/* Naming the arguments under sizeof keeps the caller's variables from counting as unused. A
 * recorder's pointer keeps its value, so initialise it to NULL. */
#define LAGMAP_RT_SKIP_(arguments) ((void)sizeof(arguments))
int lagmap_rt_check_(const struct lagmap_rt_config *config, struct lagmap_rt **ret);
#define lagmap_rt_create(...) lagmap_rt_disabled_(sizeof(lagmap_rt_check_(__VA_ARGS__)))
#define lagmap_rt_eligible(rt, generation, sequence) \
	LAGMAP_RT_SKIP_(!(rt) + (generation) + (sequence))
#define lagmap_rt_delivery(rt, generation, sequence, output, reason) \
	LAGMAP_RT_SKIP_(!(rt) + (generation) + (sequence) + (output) + (reason))
#define lagmap_rt_admit(rt, generation, sequence, scheduled_ns) \
	LAGMAP_RT_SKIP_(!(rt) + (generation) + (sequence) + (scheduled_ns))
#define lagmap_rt_terminal(rt, generation, sequence, disposition, outcome, reason, stamps) \
	LAGMAP_RT_SKIP_(!(rt) + (generation) + (sequence) + (disposition) + (outcome) + (reason) + \
			(stamps)->valid_stages)
#define lagmap_rt_stamp(stamps, stage, ns) LAGMAP_RT_SKIP_((ns) + (stage) + (stamps)->valid_stages)
#define lagmap_rt_add(rt, total, amount) LAGMAP_RT_SKIP_(!(rt) + (total) + (amount))
#define lagmap_rt_drain(rt, budget) lagmap_rt_disabled_(sizeof(!(rt) + (budget)))
#define lagmap_rt_release(rt) lagmap_rt_disabled_(sizeof(!(rt)))
#define lagmap_rt_recover(rt, next_generation, first_sequence) \
	lagmap_rt_disabled_(sizeof(!*(rt) + (next_generation) + (first_sequence)))

#endif

#ifdef __cplusplus
}
#endif

#endif
