#include "anr/thread_stack.h"

static bool holds_any(const char *text, const char *const *words)
{
	return lm_span_holds_any(lm_span_of(text), words);
}

static bool is_language(const char *symbol)
{
	return lm_span_starts_any(lm_span_of(symbol), LM_WORDS("java.", "javax.", "jdk.", "sun.",
							       "libcore.", "dalvik."));
}

enum rank {
	RANK_OURS,
	RANK_LIBRARY,
	RANK_ANDROID,
	RANK_NATIVE_LIBRARY,
	RANK_RUNTIME,
	RANK_NONE,
};

static enum rank rank_of(const struct lm_anr_stack_entry *entry)
{
	if (!entry->java)
		return holds_any(entry->recorded->library,
				 LM_WORDS("libc.so", "libc++.so", "libart.so", "libdvm.so"))
			       ? RANK_RUNTIME
			       : RANK_NATIVE_LIBRARY;
	if (entry->is_ours)
		return RANK_OURS;
	if (is_language(entry->symbol))
		return RANK_RUNTIME;
	return lm_span_starts_any(lm_span_of(entry->symbol), LM_WORDS("android.", "com.android."))
		       ? RANK_ANDROID
		       : RANK_LIBRARY;
}

const struct lm_anr_stack_entry *lm_anr_stack_telling(const struct lm_anr_stack *stack, int *rank)
{
	const struct lm_anr_stack_entry *best = NULL;
	*rank = RANK_NONE;
	lm_vec_for_each(const struct lm_anr_stack_entry, entry, &stack->entries) {
		if ((int)rank_of(entry) >= *rank)
			continue;
		best = entry;
		*rank = (int)rank_of(entry);
	}
	return *rank == RANK_RUNTIME ? lm_anr_stack_top(stack) : best;
}

const struct lm_anr_stack_entry *lm_anr_stack_top(const struct lm_anr_stack *stack)
{
	lm_vec_for_each(const struct lm_anr_stack_entry, entry, &stack->entries)
		if (entry->java)
			return entry;
	return stack->entries.count ? stack->entries.items : NULL;
}

/* A method that does nothing but wait for work. */
static bool awaits_work(const char *symbol)
{
	struct lm_span class = lm_java_class(lm_span_of(symbol));
	bool is_queue = (lm_span_ends(class, "Queue") || lm_span_ends(class, "Deque")) &&
			holds_any(symbol, LM_WORDS("java.util.concurrent.", "Blocking"));
	return (is_queue && lm_span_starts(lm_java_method(lm_span_of(symbol)), "take")) ||
	       holds_any(symbol,
			 LM_WORDS("ThreadPoolExecutor.getTask", "CoroutineScheduler$Worker.park",
				  "CoroutineScheduler$Worker.tryPark"));
}

/* One that runs the work too, and so is idle only while it waits. */
static bool is_work_loop(const char *symbol)
{
	return holds_any(symbol, LM_WORDS("TimerThread.mainLoop", "java.lang.Daemons$",
					  "okhttp3.internal.concurrent.TaskRunner"));
}

static bool java_is_idle(const struct lm_anr_stack *stack, const struct lm_anr_stack_entry *top,
			 const char *state)
{
	bool is_running = holds_any(state, LM_WORDS("runnable", "performing"));
	bool waits =
		holds_any(top->symbol, LM_WORDS("Object.wait", "Thread.sleep", "Unsafe.park")) ||
		(!is_running && (is_work_loop(top->symbol) ||
				 holds_any(top->symbol, LM_WORDS("VMRuntime.runHeapTasks"))));
	lm_vec_for_each(const struct lm_anr_stack_entry, entry, &stack->entries) {
		if (!entry->java)
			continue;
		if (awaits_work(entry->symbol) || (waits && is_work_loop(entry->symbol)))
			return true;
		if (entry->is_ours)
			return false;
		/* A timer's task that sleeps is at work, whoever wrote it. */
		waits = waits && is_language(entry->symbol);
	}
	return false;
}

static bool has_function(const struct lm_anr_stack_entry *begin,
			 const struct lm_anr_stack_entry *end, const char *const *words)
{
	for (; begin != end; begin++)
		if (holds_any(begin->symbol, words))
			return true;
	return false;
}

static bool native_is_idle(const struct lm_anr_stack_entry *begin,
			   const struct lm_anr_stack_entry *end)
{
	/* It is busy writing this very dump. */
	if (has_function(begin, end, LM_WORDS("SignalCatcher")))
		return true;
	if (has_function(begin, end,
			 LM_WORDS("IPCThreadState::executeCommand", "::transact", "::onTransact",
				  "MutexLockWithTimeout", "pthread_mutex_lock", "Monitor::Lock")))
		return false;
	if (lm_span_is(lm_span_of(begin->recorded->library), LM_KERNEL_LIBRARY) &&
	    holds_any(begin->symbol, LM_WORDS("binder_wait_for_work", "poll", "sigtimedwait",
					      "freezer", "refrigerator")))
		return true;
	/* bionic's futex calls go through syscall(). */
	return holds_any(begin->symbol, LM_WORDS("epoll", "ppoll", "futex", "ConditionVariable::",
						 "ThreadPoolWorker::Run", "ProfileSaver")) ||
	       lm_span_is(lm_span_of(begin->symbol), "syscall") ||
	       has_function(begin, end, LM_WORDS("IPCThreadState::joinThreadPool"));
}

/* Whether the native frames above nativePollOnce are only its wait. A frame without a name is
 * judged by its library. */
static bool only_waits(const struct lm_anr_stack_entry *begin, const struct lm_anr_stack_entry *end)
{
	if (has_function(begin, end, LM_WORDS("epoll")))
		return true;
	for (; begin != end &&
	       !holds_any(begin->symbol, LM_WORDS("Looper::poll", "PollOnce", "pollOnce"));
	     begin++)
		if (begin->symbol
			    ? !holds_any(begin->symbol, LM_WORDS("trampoline")) &&
				      !lm_span_is(lm_span_of(begin->symbol), "syscall")
			    : !holds_any(begin->recorded->library,
					 LM_WORDS("libc.so", "libutils.so", "libandroid_runtime.so",
						  "libart.so", ".oat", "???")))
			return false;
	return true;
}

/* The looper calls back from nativePollOnce, for input and frames, so that must be on top. A native
 * unwinder sees its C++ half and its caller, but not the method itself. */
bool lm_anr_stack_polls(const struct lm_anr_stack *stack)
{
	const struct lm_anr_stack_entry *top = lm_anr_stack_top(stack),
					*begin = stack->entries.items;
	if (!top)
		return false;
	if (!top->java)
		return holds_any(top->symbol, LM_WORDS("epoll")) &&
		       has_function(begin, begin + stack->entries.count,
				    LM_WORDS("MessageQueue_nativePollOnce"));
	bool was_unwound = top != begin && top->java->line == -1;
	return (holds_any(top->symbol, LM_WORDS("MessageQueue.nativePollOnce")) ||
		(was_unwound && holds_any(top->symbol, LM_WORDS("MessageQueue.next")))) &&
	       only_waits(begin, top);
}

bool lm_anr_stack_is_idle(const struct lm_anr_stack *stack, const char *state)
{
	const struct lm_anr_stack_entry *top = lm_anr_stack_top(stack);
	if (!top || lm_anr_stack_polls(stack))
		return top;
	/* Dalvik gives this frame to every thread that began in native code. */
	const struct lm_anr_stack_entry *first = stack->entries.items;
	if (holds_any(top->symbol, LM_WORDS("dalvik.system.NativeStart.run")))
		return top == first || native_is_idle(first, top);
	return top->java ? java_is_idle(stack, top, state)
			 : native_is_idle(top, top + stack->entries.count);
}
