/* atrace.h - sections that close by themselves, in C and C++.
 *
 *	void decode(void)
 *	{
 *		ATRACE_CALL();
 *		...
 *		ATRACE_NAME("second half");
 *		...
 *	}
 *
 * A section closes however its block is left: return, break, goto or a C++ exception, but not
 * longjmp. Defining LAGMAP_DISABLE removes the macros' calls. See trace.h about TRACE_ON.
 */
#ifndef LAGMAP_ATRACE_H
#define LAGMAP_ATRACE_H

#include "trace.h"

/* Taken for the sake of code written for Android. No tag filters anything. */
#ifndef ATRACE_TAG
#define ATRACE_TAG 1
#endif

LAGMAP_UNTRACED_ static inline void atrace_begin(uint64_t tag, const char *name)
{
	(void)tag;
	atrace_begin_body(name);
}

LAGMAP_UNTRACED_ static inline void atrace_end(uint64_t tag)
{
	(void)tag;
	atrace_end_body();
}

#ifdef __cplusplus

class ScopedTrace
{
      public:
	LAGMAP_UNTRACED_ ScopedTrace(uint64_t tag, const char *name) : tag_(tag)
	{
		atrace_begin(tag, name);
	}
	LAGMAP_UNTRACED_ ~ScopedTrace()
	{
		atrace_end(tag_);
	}

      private:
	/* Not defined: a copy would end the section twice. */
	ScopedTrace(const ScopedTrace &);
	ScopedTrace &operator=(const ScopedTrace &);

	uint64_t tag_;
};

#define LAGMAP_ATRACE_SCOPE_(number, name) ScopedTrace lagmap_atrace_##number(ATRACE_TAG, name)

#else

LAGMAP_UNTRACED_ static inline void lagmap_atrace_leave_(const uint64_t *tag)
{
	atrace_end(*tag);
}

#define LAGMAP_ATRACE_SCOPE_(number, name) \
	const uint64_t lagmap_atrace_##number \
		__attribute__((cleanup(lagmap_atrace_leave_), unused)) = \
			(atrace_begin(ATRACE_TAG, name), ATRACE_TAG)

#endif

#define LAGMAP_ATRACE_NUMBERED_(number, name) LAGMAP_ATRACE_SCOPE_(number, name)

/* A section from here to the end of the block. */
#ifdef LAGMAP_DISABLE
#define ATRACE_NAME(name) ((void)sizeof(name))
#else
#define ATRACE_NAME(name) LAGMAP_ATRACE_NUMBERED_(__COUNTER__, name)
#endif

/* The same, named after the function. */
#define ATRACE_CALL() ATRACE_NAME(__func__)

#endif
