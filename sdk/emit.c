#include "emit.h"

#include <errno.h>
#include <limits.h>

#include "clock.h"
#include "record.h"
#include "ring.h"
#include "session.h"
#include "signals.h"
#include "site.h"
#include "wire/marker.h"

uint32_t lagmap_epoch_;

/* Of no epoch, so that a thread's first event needs no test of its own. */
static struct lm_ring no_ring;

static _Thread_local LM_FAST_TLS struct {
	struct lm_ring *ring;
	void (*before_events)(void);
	void *signal_stack;
	bool is_leaving;
	volatile bool is_busy; /* a signal handler that finds it set drops its event */
	bool is_muted;	       /* it is then busy for good, and its events are no loss */
} own = { &no_ring };

/* Its value is the thread's ring, which may be no_ring. */
static pthread_key_t exit_key;
static atomic_bool has_exit_key;

static void set_busy(bool is_busy)
{
	atomic_signal_fence(memory_order_seq_cst);
	own.is_busy = is_busy;
	atomic_signal_fence(memory_order_seq_cst);
}

/* The destructors of other keys may still record, so the ring stays until the last round but one,
 * the last being the sanitizers'. Emulated thread-local storage, as Android has below API 29, is
 * freed in the second round. So after the first, only the key knows the ring. */
static void on_thread_exit(void *value)
{
	struct lm_ring *ring = value;
	if (ring == &no_ring || !ring->exit_rounds) {
		set_busy(true);
		own.ring = &no_ring;
		own.is_leaving = ring != &no_ring;
		lm_signal_stack_destroy(own.signal_stack);
		own.signal_stack = NULL;
		set_busy(own.is_muted);
	}
	if (ring == &no_ring)
		return;
	if (++ring->exit_rounds < PTHREAD_DESTRUCTOR_ITERATIONS - 1) {
		pthread_setspecific(exit_key, ring);
		return;
	}
	lm_ring_note_exit(ring);
	lm_ring_leave(ring);
}

int lm_emit_init(void)
{
	int error = has_exit_key ? 0 : pthread_key_create(&exit_key, on_thread_exit);
	has_exit_key = !error;
	return -error;
}

void lm_emit_deinit(void)
{
	if (atomic_exchange(&has_exit_key, false))
		pthread_key_delete(exit_key);
}

void lm_emit_mute(void)
{
	own.is_muted = true;
	set_busy(true);
}

void lm_emit_guard_stack(void)
{
	if (own.signal_stack || !(own.signal_stack = lm_signal_stack_create()))
		return;
	if (!pthread_getspecific(exit_key))
		pthread_setspecific(exit_key, &no_ring);
}

static struct lm_ring *create_ring(uint32_t epoch, struct lm_ring *old)
{
	pthread_setspecific(exit_key, &no_ring);
	own.ring = &no_ring;
	if (old && old != &no_ring)
		lm_ring_leave(old);
	struct lm_ring *ring = lm_ring_create(epoch);
	if (ring) {
		own.ring = ring;
		pthread_setspecific(exit_key, ring);
		lm_session_resume();
		lm_emit_guard_stack();
	}
	return ring;
}

/* A thread that is leaving gets no new ring, for which there might be no round left. */
static __attribute__((noinline)) struct lm_ring *replace_ring(void)
{
	uint32_t epoch = __atomic_load_n(&lagmap_epoch_, __ATOMIC_ACQUIRE);
	if (!epoch)
		return NULL;
	int kept = errno;
	struct lm_ring *ring = pthread_getspecific(exit_key);
	if (!ring || ring->epoch != epoch)
		ring = own.is_leaving || (ring && ring->exit_rounds) ? NULL
								     : create_ring(epoch, ring);
	if (!ring)
		lm_rings_count_stray();
	errno = kept;
	return ring;
}

/* Returns the thread's ring, which it may then write until set_busy(false), or NULL. */
LM_ALWAYS_INLINE struct lm_ring *enter(void)
{
	uint32_t epoch = lm_epoch();
	if (LM_UNLIKELY(!epoch))
		return NULL;
	if (LM_UNLIKELY(own.is_busy)) {
		if (!own.is_muted)
			lm_rings_count_stray();
		return NULL;
	}
	set_busy(true);
	struct lm_ring *ring = own.ring;
	if (LM_UNLIKELY(ring->epoch != epoch) && !(ring = replace_ring()))
		set_busy(false);
	return ring;
}

LM_ALWAYS_INLINE uint64_t head_of(const struct lm_ring *ring)
{
	return atomic_load_explicit(&ring->head, memory_order_relaxed);
}

LM_ALWAYS_INLINE bool has_room(struct lm_ring *ring, size_t words, enum lm_urgency urgency)
{
	return LM_LIKELY(head_of(ring) + words <= ring->limit) ||
	       (words <= LM_CHUNK_WORDS && lm_ring_make_room(ring, words, urgency));
}

/* Whether the event is to be written at `head`. An end shares the fate of its begin, and one whose
 * begin came before the capture is no loss. */
LM_ALWAYS_INLINE bool admit(struct lm_ring *ring, enum lm_record_kind kind, size_t words,
			    enum lm_urgency urgency)
{
	bool is_kept;
	if (lm_record_ends(kind)) {
		if (LM_UNLIKELY(!ring->depth))
			return false;
		uint32_t depth = --ring->depth;
		is_kept = depth < LM_DEEPEST && ring->is_kept[depth] &&
			  has_room(ring, words, LM_USE_RESERVE);
	} else if (lm_record_begins(kind)) {
		uint32_t depth = ring->depth++;
		is_kept = depth < LM_DEEPEST &&
			  (ring->is_kept[depth] = has_room(ring, words, urgency));
	} else {
		is_kept = has_room(ring, words, urgency);
	}
	if (LM_UNLIKELY(!is_kept))
		atomic_fetch_add_explicit(&ring->dropped, 1, memory_order_relaxed);
	return is_kept;
}

LM_ALWAYS_INLINE void publish(struct lm_ring *ring, uint64_t head, size_t words, uint64_t ticks)
{
	lm_store_word(&ring->words[head & ring->mask] + 1, ticks);
	atomic_store_explicit(&ring->head, head + words, memory_order_release);
}

LM_ALWAYS_INLINE void put_brief(enum lm_record_kind kind, uint64_t value, uint64_t ticks,
				enum lm_urgency urgency)
{
	struct lm_ring *ring = enter();
	if (!ring)
		return;
	if (admit(ring, kind, LM_BRIEF_WORDS, urgency)) {
		uint64_t head = head_of(ring);
		if (ticks)
			atomic_store_explicit(&ring->has_past_times, true, memory_order_relaxed);
		lm_store_word(&ring->words[head & ring->mask], lm_brief_header(kind, value));
		publish(ring, head, LM_BRIEF_WORDS, ticks ? ticks : lm_ticks());
	}
	set_busy(false);
}

LM_ALWAYS_INLINE void let_functions_go_first(void)
{
	if (LM_UNLIKELY(own.before_events) && !own.is_busy)
		own.before_events();
}

/* One with too many arguments or too much text is dropped and counted. */
static void put_full(const struct lm_record *record, enum lm_urgency urgency)
{
	let_functions_go_first();
	struct lm_ring *ring = enter();
	if (!ring)
		return;
	size_t words =
		record->arg_count <= LM_MOST_ARGS ? lm_record_words(record) : LM_CHUNK_WORDS + 1;
	if (admit(ring, record->kind, words, urgency)) {
		uint64_t head = head_of(ring);
		lm_record_store(record, words, &ring->words[head & ring->mask]);
		publish(ring, head, words, lm_ticks());
	}
	set_busy(false);
}

static void put_with_args(const struct lm_record *record, const struct lagmap_arg_ *given,
			  enum lm_urgency urgency)
{
	struct lm_record_arg args[LM_MOST_ARGS];
	for (size_t i = 0; i < LM_MIN(record->arg_count, LM_COUNT(args)); i++) {
		args[i] = (struct lm_record_arg){ given[i].type, lm_record_text(given[i].key),
						  .bits = given[i].bits };
		if (given[i].type == LAGMAP_STRING_)
			args[i].text = lm_record_text(given[i].text);
	}
	struct lm_record whole = *record;
	whole.args = args;
	put_full(&whole, urgency);
}

void lagmap_begin_(const struct lagmap_site_ *site)
{
	let_functions_go_first();
	put_brief(LM_RECORD_SITE_BEGIN, lm_site_id(site), 0, LM_MAY_DROP);
}

void lagmap_end_(void)
{
	let_functions_go_first();
	put_brief(LM_RECORD_END, 0, 0, LM_MAY_DROP);
}

void lagmap_emit_(const struct lagmap_site_ *site, enum lagmap_kind_ kind, const char *name,
		  double value, const struct lagmap_arg_ *args, size_t count)
{
	static const enum lm_record_kind kinds[] = { [LAGMAP_BEGIN_] = LM_RECORD_BEGIN,
						     [LAGMAP_INSTANT_] = LM_RECORD_INSTANT,
						     [LAGMAP_COUNTER_] = LM_RECORD_COUNTER };
	struct lm_record record = { kinds[kind], lm_site_id(site), lagmap_bits_(value),
				    .arg_count = count };
	if (!site->name)
		record.name = lm_record_text(name);
	if (count)
		put_with_args(&record, args, LM_MAY_DROP);
	else
		put_full(&record, LM_MAY_DROP);
}

void lm_emit_instant(const struct lagmap_site_ *site, const char *name,
		     const struct lagmap_arg_ *args, size_t count)
{
	struct lm_record record = { LM_RECORD_INSTANT, lm_site_id(site),
				    .name = lm_record_text(name), .arg_count = count };
	put_with_args(&record, args, LM_MUST_WAIT);
}

static void put_marker(enum lm_record_kind kind, struct lm_span name, int64_t number)
{
	put_full(&(struct lm_record){ kind, LM_NO_SITE, (uint64_t)number, name }, LM_MAY_DROP);
}

void lm_emit_marker(char phase, const char *name, int64_t number)
{
	if (phase == 'E')
		lagmap_end_();
	else
		put_marker(phase == 'B'	  ? LM_RECORD_BEGIN
			   : phase == 'S' ? LM_RECORD_ASYNC_BEGIN
			   : phase == 'F' ? LM_RECORD_ASYNC_END
					  : LM_RECORD_WHOLE_COUNTER,
			   lm_record_text(name), number);
}

/* Begins and ends are told apart here, because the ring must follow the nesting. */
void lm_emit_marker_text(struct lm_span text)
{
	while (text.size && (text.at[text.size - 1] == '\n' || text.at[text.size - 1] == '\0'))
		text.size--;
	struct lm_marker marker;
	if (lm_span_is(text, "E") || lm_span_starts(text, "E|"))
		lagmap_end_();
	else if (lm_span_starts(text, "B|") && lm_marker_parse(text, &marker))
		put_marker(LM_RECORD_BEGIN, lm_record_cut(marker.name), 0);
	else if (text.size)
		put_marker(LM_RECORD_MARKER, lm_record_cut(text), 0);
}

static void write_method_marker(char phase, uint32_t id)
{
	char name[LM_METHOD_NAME_SIZE];
	lm_write_marker(phase, lm_method_name(id, name).at);
}

void lagmap_private_method_begin(uint32_t id)
{
	if (!lm_epoch()) {
		write_method_marker('B', id);
		return;
	}
	let_functions_go_first();
	put_brief(LM_RECORD_METHOD_BEGIN, id, 0, LM_MUST_WAIT);
}

void lagmap_private_method_end(uint32_t id)
{
	if (!lm_epoch()) {
		write_method_marker('E', id);
		return;
	}
	let_functions_go_first();
	put_brief(LM_RECORD_METHOD_END, id, 0, LM_MUST_WAIT);
}

void lagmap_private_function_begin(const char *name, uint64_t ticks)
{
	put_brief(LM_RECORD_FUNCTION_BEGIN, (uintptr_t)name, ticks, LM_MUST_WAIT);
}

void lagmap_private_function_end(uint64_t ticks, bool is_repaired)
{
	if (LM_UNLIKELY(is_repaired))
		put_brief(LM_RECORD_REPAIRED_END, 0, ticks, LM_MUST_WAIT);
	else
		put_brief(LM_RECORD_END, 0, ticks, LM_MUST_WAIT);
}

void lagmap_private_before_events(void (*flush)(void))
{
	own.before_events = flush;
}
