/* hooks.c - what -finstrument-functions calls: each thread's open calls, and a slice for each.
 *
 * The calls are kept so that every begin gets exactly one end, even if longjmp or an exception
 * skips the exit hook. Under a minimum duration a begin is held back until its call has proved long
 * enough, or until another event needs it as a parent.
 */
#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>

#include "emit.h"
#include "functions/filters.h"
#include "functions/names.h"

#define FIRST_CAPACITY 512

struct call {
	const void *function;
	/* Where the hook was called from, in the code and on the stack. Inlined calls share the
	 * second; no two calls that are both under way share both. */
	const void *site;
	uintptr_t stack;
	uint64_t ticks; /* of a begin that is held back */
};

struct thread {
	struct call *calls;
	size_t count, capacity;
	size_t shown; /* this many of the outermost calls have had their begins recorded */
	struct lm_filters filters;
	uint32_t epoch;
	/* Calls from a signal handler, or from the program's own malloc, are then left out. */
	volatile bool is_in_hook;
};

static _Thread_local struct thread self LM_FAST_TLS;
static pthread_key_t exit_key;
static atomic_bool has_exit_key;

LM_ALWAYS_INLINE void set_in_hook(struct thread *thread, bool is_in_hook)
{
	atomic_signal_fence(memory_order_seq_cst);
	thread->is_in_hook = is_in_hook;
	atomic_signal_fence(memory_order_seq_cst);
}

static void show_held(struct thread *thread)
{
	for (; thread->shown < LM_MIN(thread->count, thread->filters.most_depth); thread->shown++) {
		const struct call *call = &thread->calls[thread->shown];
		lagmap_private_function_begin(lm_function_name(call->function), call->ticks);
	}
}

static void before_other_event(void)
{
	struct thread *thread = &self;
	if (thread->is_in_hook || thread->epoch != lm_epoch())
		return;
	set_in_hook(thread, true);
	show_held(thread);
	set_in_hook(thread, false);
}

LM_ALWAYS_INLINE void end_innermost(struct thread *thread, bool is_repaired)
{
	size_t depth = thread->count;
	uint64_t now = 0;
	if (LM_UNLIKELY(thread->shown < depth) && depth <= thread->filters.most_depth) {
		now = lagmap_private_ticks();
		if (now - thread->calls[depth - 1].ticks >= thread->filters.least_ticks)
			show_held(thread);
	}
	if (thread->shown == depth) {
		lagmap_private_function_end(now, is_repaired);
		thread->shown--;
	}
	thread->count--;
}

static void repair_down_to(struct thread *thread, size_t count)
{
	while (thread->count > count)
		end_innermost(thread, true);
}

/* exit() and pthread_exit() return through none of the open calls. The key's value is of no use:
 * emulated thread-local storage may have been freed by now. */
static void end_thread(void *value __attribute__((unused)))
{
	struct thread *thread = &self;
	if (thread->is_in_hook || !thread->calls)
		return;
	set_in_hook(thread, true);
	if (thread->epoch == lm_epoch())
		repair_down_to(thread, 0);
	munmap(thread->calls, thread->capacity * sizeof(struct call));
	thread->calls = NULL;
	thread->count = thread->capacity = thread->shown = 0;
	set_in_hook(thread, false);
}

__attribute__((destructor)) static void end_process(void)
{
	end_thread(NULL);
	/* A plug-in that holds the static library takes the key's destructor with it. */
	if (has_exit_key)
		pthread_key_delete(exit_key);
	has_exit_key = false;
}

static void create_exit_key(void)
{
	has_exit_key = pthread_key_create(&exit_key, end_thread) == 0;
}

static bool grow(struct thread *thread)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	size_t size = thread->capacity * sizeof(struct call);
	size_t capacity = size ? 2 * thread->capacity : FIRST_CAPACITY;
	void *calls = size ? mremap(thread->calls, size, 2 * size, MREMAP_MAYMOVE)
			   : mmap(NULL, capacity * sizeof(struct call), PROT_READ | PROT_WRITE,
				  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (calls == MAP_FAILED)
		return false;
	thread->calls = calls;
	thread->capacity = capacity;
	pthread_once(&once, create_exit_key);
	if (has_exit_key)
		pthread_setspecific(exit_key, thread);
	return true;
}

/* Calls from before the capture, or before a fork, are no part of it. False without memory. */
__attribute__((noinline)) static bool prepare(struct thread *thread, uint32_t epoch)
{
	int saved = errno;
	if (thread->epoch != epoch) {
		thread->epoch = epoch;
		thread->count = thread->shown = 0;
		thread->filters = lm_filters_for(epoch);
		lagmap_private_before_events(thread->filters.least_ticks ? before_other_event
									 : NULL);
	}
	bool has_room = thread->count < thread->capacity || grow(thread);
	errno = saved;
	return has_room;
}

/* A loop around setjmp would pile up abandoned calls until it returned. That the same call is made
 * again proves that the earlier one is over. */
LM_ALWAYS_INLINE void end_abandoned(struct thread *thread, const struct call *call)
{
	for (size_t i = thread->count; i-- && thread->calls[i].stack <= call->stack;) {
		const struct call *open = &thread->calls[i];
		if (open->function == call->function && open->site == call->site &&
		    open->stack == call->stack) {
			repair_down_to(thread, i);
			return;
		}
	}
}

LM_ALWAYS_INLINE void begin_call(struct thread *thread, struct call call)
{
	end_abandoned(thread, &call);
	struct call *top = &thread->calls[thread->count++];
	*top = call;
	if (thread->count > thread->filters.most_depth)
		return;
	if (thread->filters.least_ticks) {
		top->ticks = lagmap_private_ticks();
	} else {
		lagmap_private_function_begin(lm_function_name(call.function), 0);
		thread->shown++;
	}
}

LAGMAP_API void __cyg_profile_func_enter(void *function, void *caller);
LAGMAP_API void __cyg_profile_func_exit(void *function, void *caller);

void __cyg_profile_func_enter(void *function, void *caller __attribute__((unused)))
{
	uint32_t epoch = lm_epoch();
	if (!epoch || self.is_in_hook)
		return;
	struct thread *thread = &self;
	set_in_hook(thread, true);
	if (LM_LIKELY(thread->epoch == epoch && thread->count < thread->capacity) ||
	    prepare(thread, epoch))
		begin_call(thread, (struct call){ function, __builtin_return_address(0),
						  (uintptr_t)__builtin_frame_address(0) });
	set_in_hook(thread, false);
}

/* The innermost call of the function ends, and with it any that were left open inside it. */
void __cyg_profile_func_exit(void *function, void *caller __attribute__((unused)))
{
	uint32_t epoch = lm_epoch();
	if (!epoch || self.epoch != epoch || self.is_in_hook)
		return;
	struct thread *thread = &self;
	set_in_hook(thread, true);
	size_t depth = thread->count;
	while (depth && thread->calls[depth - 1].function != function)
		depth--;
	if (LM_LIKELY(depth)) {
		if (LM_UNLIKELY(depth < thread->count))
			repair_down_to(thread, depth);
		end_innermost(thread, false);
	}
	set_in_hook(thread, false);
}
