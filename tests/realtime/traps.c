/* traps - a million callbacks on a thread where whatever could block trips a trap.
 *
 *	realtime-traps TRACE [allocator|lock|clock|syscall]
 *
 * Prints the traps that were tripped. The second word plants one call of that kind. A seccomp
 * filter catches system calls, and the definitions here stand in front of libc's.
 */
#include <dlfcn.h>
#include <lagmap/lagmap.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "convolver/engine.h"

#define CALLBACKS 1000000
#define EXAMPLE_BLOCKS 200

enum trap {
	ALLOCATOR,
	LOCK,
	CLOCK,
	SYSCALL,
	TRAPS
};

static const char *const names[TRAPS] = { "allocator", "lock", "clock", "syscall" };
static _Thread_local bool is_armed;
static volatile sig_atomic_t tripped[TRAPS];
static enum trap planted = TRAPS;

static bool trips(enum trap trap)
{
	if (is_armed)
		tripped[trap] = true;
	return is_armed;
}

/* On the armed thread the call is not made, so that one plant trips one trap. */
#define TRAP(trap, type, name, parameters, real, ...) \
	LAGMAP_API type name parameters \
	{ \
		return trips(trap) ? (type)0 : ((__typeof__(name) *)(real))(__VA_ARGS__); \
	}
#define NEXT dlsym(RTLD_NEXT, __func__)

/* dlsym() allocates, so the allocator is reached by its other names. */
__typeof__(malloc) __libc_malloc;
__typeof__(calloc) __libc_calloc;
__typeof__(realloc) __libc_realloc;
__typeof__(free) __libc_free;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
TRAP(ALLOCATOR, void *, malloc, (size_t size), __libc_malloc, size)
TRAP(ALLOCATOR, void *, calloc, (size_t count, size_t size), __libc_calloc, count, size)
TRAP(ALLOCATOR, void *, realloc, (void *old, size_t size), __libc_realloc, old, size)
TRAP(ALLOCATOR, int, posix_memalign, (void **ret, size_t step, size_t size), NEXT, ret, step, size)
TRAP(LOCK, int, pthread_mutex_lock, (pthread_mutex_t * mutex), NEXT, mutex)
TRAP(LOCK, int, pthread_mutex_trylock, (pthread_mutex_t * mutex), NEXT, mutex)
TRAP(LOCK, int, pthread_cond_signal, (pthread_cond_t * condition), NEXT, condition)
TRAP(CLOCK, int, clock_gettime, (clockid_t clock, struct timespec *ret), NEXT, clock, ret)

LAGMAP_API void free(void *memory)
{
	if (!trips(ALLOCATOR))
		__libc_free(memory);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

static void on_system_call(int signal)
{
	(void)signal;
	tripped[SYSCALL] = true;
}

/* For this thread alone, which may still end, and return from the handler. */
static bool forbid_system_calls(void)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit, 2, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_rt_sigreturn, 1, 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = { COUNT(rules), rules };
	return !prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) &&
	       !prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

static void make_planted_call(void)
{
	static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
	struct timespec now;
	if (planted == ALLOCATOR) {
		/* From inside another library, as a call of liblagmap's would be. */
		static char *volatile copy;
		copy = strdup(names[planted]);
		free(copy);
	} else if (planted == LOCK) {
		pthread_mutex_lock(&mutex);
	} else if (planted == CLOCK) {
		clock_gettime(CLOCK_MONOTONIC, &now);
	} else if (planted == SYSCALL) {
		getppid();
	}
}

/* Takes every path: kept, sampled out, invalid, and dropped, since the drain cannot keep up. */
static void publish(struct lagmap_rt *recorder, int64_t sequence)
{
	int64_t generation = sequence % 1000 == 999 ? 2 : 1;
	struct lagmap_rt_stamps stamps = { 0 };
	lagmap_rt_stamp(&stamps, LAGMAP_RT_SCHEDULED, sequence);
	lagmap_rt_admit(recorder, generation, sequence, sequence);
	lagmap_rt_terminal(recorder, generation, sequence, LAGMAP_RT_COMPLETED_ACCEPTED,
			   LAGMAP_RT_OUTCOME_SUCCESS, LAGMAP_RT_REASON_NONE, &stamps);
	lagmap_rt_eligible(recorder, generation, sequence);
	lagmap_rt_delivery(recorder, generation, sequence, sequence % 3, LAGMAP_RT_REASON_NONE);
	lagmap_rt_add(recorder, LAGMAP_RT_CALLBACK_BLOCKS, 1);
}

static void *call_back(void *context)
{
	struct engine *engine = context;
	struct block speaker;
	if (!forbid_system_calls())
		exit(3);
	is_armed = true;
	while (!engine->is_over)
		engine_callback(engine, (float *[]){ speaker.samples[0], speaker.samples[1] },
				FRAMES);
	for (int64_t sequence = EXAMPLE_BLOCKS; sequence < CALLBACKS; sequence++) {
		publish(engine->recorder, sequence);
		if (sequence == CALLBACKS / 2)
			make_planted_call();
	}
	syscall(SYS_exit, 0);
	return NULL;
}

int main(int argc, char **argv)
{
	/* The example's own callback runs first. With no worker it falls back on every block. */
	static const struct options options = { .on_miss = MISS_CPU };
	static struct receipt receipts[EXAMPLE_BLOCKS];
	static struct engine engine = { &options, .receipts = receipts, .generation = 1,
					.end = EXAMPLE_BLOCKS, .last = EXAMPLE_BLOCKS - 1 + LEAD };
	for (enum trap trap = 0; trap < TRAPS; trap++)
		if (argc > 2 && !strcmp(argv[2], names[trap]))
			planted = trap;

	struct lagmap_rt_config config = LAGMAP_RT_CONFIG_INIT;
	config.engine_id = config.block_size = config.sample_rate = config.channels = 1;
	config.lead_blocks = config.provider_slots = config.drain_interval_ms = 1;
	config.pipeline_depth = config.success_stride = 2;
	config.capture_admissions = true;
	config.queue_capacity = 64;
	pthread_t thread;
	signal(SIGSYS, on_system_call);
	if (argc < 2 ||
	    lagmap_start(&(struct lagmap_config){ sizeof(struct lagmap_config), argv[1] }) ||
	    lagmap_rt_create(&config, &engine.recorder) ||
	    pthread_create(&thread, NULL, call_back, &engine) || pthread_join(thread, NULL) ||
	    lagmap_rt_release(engine.recorder) || lagmap_stop())
		return 1;
	for (enum trap trap = 0; trap < TRAPS; trap++)
		if (tripped[trap])
			puts(names[trap]);
	return 0;
}
