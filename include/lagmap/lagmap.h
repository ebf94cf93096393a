/* lagmap.h - recording a program's own events, inside the program: no root, no daemon.
 *
 *	lagmap_start(&(struct lagmap_config){ sizeof(struct lagmap_config), "app.pftrace" });
 *	{
 *		LAGMAP_SCOPE("gpu", "upload", LAGMAP_INT("bytes", size));
 *		...
 *	}
 *	lagmap_stop();
 *
 * With LAGMAP_OUTPUT=app.pftrace in the environment, a program records from start to exit without
 * those two calls. The calls of <lagmap/trace.h> feed the same capture.
 *
 * The macros may be used on any thread and in signal handlers. After a thread's first event they
 * take no lock, allocate nothing and make no system call. While nothing is being recorded they
 * cost a load and a branch, and evaluate no argument. Defining LAGMAP_DISABLE removes them and the
 * functions, so that the program needs no liblagmap. Names that end in _ are not for programs.
 */
#ifndef LAGMAP_H
#define LAGMAP_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifndef LAGMAP_API
#define LAGMAP_API __attribute__((visibility("default")))
#endif

/* Under -finstrument-functions, a helper's own end would close the section that it began. */
#ifndef LAGMAP_UNTRACED_
#define LAGMAP_UNTRACED_ __attribute__((no_instrument_function))
#endif

enum lagmap_mode {
	/* Stream if there is a path, else flight. */
	LAGMAP_MODE_DEFAULT,
	/* A background thread writes the file. A full ring drops new events and counts them. */
	LAGMAP_MODE_STREAM,
	/* A full ring overwrites its oldest events. Nothing is written until a dump or the stop. */
	LAGMAP_MODE_FLIGHT
};

/* Zero means the default in every field but the first. */
struct lagmap_config {
	size_t size; /* sizeof(struct lagmap_config) */
	/* Perfetto's format if it ends in .pftrace or .perfetto-trace, else systrace text.
	 * %p stands for the process id. */
	const char *path;
	enum lagmap_mode mode;
	/* The categories to record, as in "gpu,dsp*". Default: LAGMAP_CATEGORIES, else all. */
	const char *categories;
	/* The size of each thread's ring. Default: LAGMAP_RING_KB, else 4096. */
	unsigned ring_kb;
	/* The memory that threads which have exited keep in flight mode. Default: 65536. */
	unsigned exited_kb;
};

#ifndef LAGMAP_DISABLE

/* These three return 0 or a negative errno value, with the reason in lagmap_error(). Any thread
 * may call them, but no signal handler. */

/* Begins a capture. `config` is copied, and NULL means all defaults. -EBUSY if one is running. */
LAGMAP_API int lagmap_start(const struct lagmap_config *config);

/* In flight mode, writes what the rings hold to `path`; the file appears whole or not at all. In
 * stream mode `path` must be NULL, and the capture's file is brought up to date. Either way
 * recording goes on. Under `lagmap record --flight` the recorder saves a file too, and `path` may
 * be NULL. -ESRCH if no capture is running. */
LAGMAP_API int lagmap_dump(const char *path);

/* Ends the capture, and completes its file if it has one. Fails if any write to that file did.
 * -ESRCH if no capture is running. A capture that is still running when the process exits, execs
 * or gets a fatal signal has its file completed then. */
LAGMAP_API int lagmap_stop(void);

/* Why the latest failed call failed. The library owns the text, and the next failure replaces it.
 */
LAGMAP_API const char *lagmap_error(void);

#else
#define lagmap_start(...) ((void)sizeof(__VA_ARGS__), lagmap_nothing_())
#define lagmap_dump(path) ((void)sizeof(path), lagmap_nothing_())
#define lagmap_stop() lagmap_nothing_()
#define lagmap_error() ""
#endif

/* In every macro the category is a string literal. The name is any string, and is copied; in the
 * _STATIC forms it is a literal too, which is cheaper. Typed arguments may follow. */

/* LAGMAP_SCOPE(category, name, arguments...): a slice from here to the end of the block. */
#define LAGMAP_SCOPE(category, ...) \
	LAGMAP_SCOPE_(LAGMAP_NAMED_, LAGMAP_UNIQUE_(lagmap_scope_, __COUNTER__), category, \
		      __VA_ARGS__, LAGMAP_LAST_)
#define LAGMAP_SCOPE_STATIC(category, ...) \
	LAGMAP_SCOPE_(LAGMAP_STATIC_, LAGMAP_UNIQUE_(lagmap_scope_, __COUNTER__), category, \
		      __VA_ARGS__, LAGMAP_LAST_)

/* LAGMAP_BEGIN(category, name, arguments...): a slice until the thread's matching LAGMAP_END. */
#define LAGMAP_BEGIN(category, ...) \
	LAGMAP_NAMED_((void), LAGMAP_BEGIN_, 0, category, __VA_ARGS__, LAGMAP_LAST_)
#define LAGMAP_BEGIN_STATIC(category, ...) \
	LAGMAP_STATIC_((void), LAGMAP_BEGIN_, 0, category, __VA_ARGS__, LAGMAP_LAST_)
#define LAGMAP_END(category) LAGMAP_IF_ON_(category, NULL, lagmap_end_())

/* LAGMAP_INSTANT(category, name, arguments...) */
#define LAGMAP_INSTANT(category, ...) \
	LAGMAP_NAMED_((void), LAGMAP_INSTANT_, 0, category, __VA_ARGS__, LAGMAP_LAST_)

/* LAGMAP_COUNTER(category, name, value, arguments...): the value of a counter of the process. */
#define LAGMAP_COUNTER(category, name, ...) LAGMAP_COUNT_(category, name, __VA_ARGS__, LAGMAP_LAST_)

/* Typed arguments. Keys and strings are copied. */
#define LAGMAP_INT(key, value) lagmap_make_arg_(key, LAGMAP_INT_, (uint64_t)(int64_t)(value), NULL)
#define LAGMAP_UINT(key, value) lagmap_make_arg_(key, LAGMAP_UINT_, (uint64_t)(value), NULL)
#define LAGMAP_BOOL(key, value) lagmap_make_arg_(key, LAGMAP_BOOL_, !!(value), NULL)
#define LAGMAP_DOUBLE(key, value) lagmap_make_arg_(key, LAGMAP_DOUBLE_, lagmap_bits_(value), NULL)
#define LAGMAP_STRING(key, value) lagmap_make_arg_(key, LAGMAP_STRING_, 0, value)

/* The rest is what the macros are made of. Compiled programs depend on these layouts. */

enum lagmap_kind_ {
	LAGMAP_BEGIN_,
	LAGMAP_INSTANT_,
	LAGMAP_COUNTER_
};

enum lagmap_type_ {
	LAGMAP_INT_,
	LAGMAP_UINT_,
	LAGMAP_BOOL_,
	LAGMAP_DOUBLE_,
	LAGMAP_STRING_
};

struct lagmap_arg_ {
	const char *key, *text;
	uint64_t bits;
	enum lagmap_type_ type;
};

/* One use of a macro. `seen` is the epoch in which its category was found to be on, or that epoch
 * plus 1 if it was off. */
struct lagmap_site_ {
	const char *category, *name;
	uint32_t seen, id;
};

/* 0 while nothing is being recorded, else an even number that no earlier capture had. */
LAGMAP_API extern uint32_t lagmap_epoch_;

LAGMAP_API int lagmap_resolve_(struct lagmap_site_ *site, uint32_t epoch);
LAGMAP_API void lagmap_begin_(const struct lagmap_site_ *site);
LAGMAP_API void lagmap_end_(void);
LAGMAP_API void lagmap_emit_(const struct lagmap_site_ *site, enum lagmap_kind_ kind,
			     const char *name, double value, const struct lagmap_arg_ *args,
			     size_t count);

LAGMAP_UNTRACED_ static inline struct lagmap_arg_
lagmap_make_arg_(const char *key, enum lagmap_type_ type, uint64_t bits, const char *text)
{
	struct lagmap_arg_ arg = { key, text, bits, type };
	return arg;
}

LAGMAP_UNTRACED_ static inline uint64_t lagmap_bits_(double value)
{
	uint64_t bits;
	__builtin_memcpy(&bits, &value, sizeof(bits));
	return bits;
}

#define LAGMAP_JOIN_(a, b) a##b
#define LAGMAP_UNIQUE_(prefix, number) LAGMAP_JOIN_(prefix, number)

/* Ends every list of arguments, because standard C has no empty one. */
#define LAGMAP_LAST_ lagmap_make_arg_(NULL, LAGMAP_INT_, 0, NULL)

#define LAGMAP_COUNT_(category, name, value, ...) \
	LAGMAP_NAMED_((void), LAGMAP_COUNTER_, (double)(value), category, name, __VA_ARGS__)
#define LAGMAP_NAMED_(result, kind, value, category, name, ...) \
	LAGMAP_EVENT_(result, kind, value, category, NULL, name, __VA_ARGS__)
#define LAGMAP_STATIC_(result, kind, value, category, name, ...) \
	LAGMAP_EVENT_(result, kind, value, category, "" name, NULL, __VA_ARGS__)

#ifdef LAGMAP_DISABLE

LAGMAP_UNTRACED_ static inline int lagmap_nothing_(void)
{
	return 0;
}

/* Operands of sizeof are checked and count as used, but give no code. */
#define LAGMAP_IF_ON_(category, literal, statements) ((void)sizeof("" category))
#define LAGMAP_EVENT_(result, kind, value, category, literal, name, ...) \
	((void)sizeof("" category), (void)sizeof(lagmap_check_(value, name, __VA_ARGS__)))
#define LAGMAP_SCOPE_(event, variable, ...) event((void), LAGMAP_BEGIN_, 0, __VA_ARGS__)
int lagmap_check_(double value, const char *name, ...);

#else

LAGMAP_UNTRACED_ static inline int lagmap_is_on_(struct lagmap_site_ *site)
{
	uint32_t epoch = __atomic_load_n(&lagmap_epoch_, __ATOMIC_RELAXED);
	if (__builtin_expect(!epoch, 1))
		return 0;
	uint32_t seen = __atomic_load_n(&site->seen, __ATOMIC_ACQUIRE);
	return seen == epoch || (seen != epoch + 1 && lagmap_resolve_(site, epoch));
}

LAGMAP_UNTRACED_ static inline void lagmap_leave_(const int *is_open)
{
	if (*is_open)
		lagmap_end_();
}

#define LAGMAP_IF_ON_(category, literal, statements) \
	do { \
		static struct lagmap_site_ lagmap_here_ = { "" category, literal, 0, 0 }; \
		if (lagmap_is_on_(&lagmap_here_)) { \
			statements; \
		} \
	} while (0)

#define LAGMAP_EVENT_(result, kind, value, category, literal, name, ...) \
	LAGMAP_IF_ON_(category, literal, LAGMAP_RECORD_(kind, value, literal, name, __VA_ARGS__); \
		      result 1)

#define LAGMAP_RECORD_(kind, value, literal, name, ...) \
	const struct lagmap_arg_ lagmap_args_[] = { __VA_ARGS__ }; \
	const size_t lagmap_count_ = sizeof(lagmap_args_) / sizeof(*lagmap_args_) - 1; \
	const char *const lagmap_literal_ = literal; \
	if (lagmap_literal_ && !lagmap_count_) \
		lagmap_begin_(&lagmap_here_); \
	else \
		lagmap_emit_(&lagmap_here_, kind, name, value, \
			     lagmap_count_ ? lagmap_args_ : NULL, lagmap_count_)

// NOLINTBEGIN(bugprone-macro-parentheses): `variable` is declared here
#define LAGMAP_SCOPE_(event, variable, ...) \
	int variable __attribute__((cleanup(lagmap_leave_), unused)) = 0; \
	event(variable =, LAGMAP_BEGIN_, 0, __VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses)

#endif

#ifdef __cplusplus
}
#endif

#endif
