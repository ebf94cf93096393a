/* standin.c - a library that traces as Android's libcutils does, for a machine without Android.
 *
 * -DCHECKED writes through __write_chk, -DBY_ADDRESS through a GLOB_DAT slot, and -DSILENT not at
 * all. -DTRACER has the names of libutils before SDK 18. STANDIN_MARKER names its marker, and
 * STANDIN_TAGS what the system has enabled.
 */
#include "standin.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>

_Atomic uint64_t atrace_enabled_tags = UINT64_C(1) << 63;
_Atomic int atrace_marker_fd = -1;

/* As when a system property has changed. */
EXPORT void atrace_update_tags(void);
void atrace_update_tags(void)
{
	const char *tags = getenv("STANDIN_TAGS");
	atrace_enabled_tags = tags ? strtoull(tags, NULL, 0) : 0;
}

static void initialise(void)
{
	const char *marker = getenv("STANDIN_MARKER");
	atrace_marker_fd = marker ? open(marker, O_WRONLY | O_CREAT | O_APPEND, 0600) : -1;
	atrace_update_tags();
}

void atrace_setup(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, initialise);
}

#ifndef TRACER
EXPORT void atrace_begin_body(const char *name);
void atrace_begin_body(const char *name)
{
	put_marker('B', name);
}

EXPORT void atrace_end_body(void);
void atrace_end_body(void)
{
	put_marker('E', "");
}
#endif

/* A write that is no marker. */
EXPORT void greet(void);
void greet(void)
{
	put(STDOUT_FILENO, "hello\n", 6);
}

/* Enough relative relocations for a linker to pack them in groups. */
static char bytes[12];
EXPORT char *const pointers[] = { bytes,     bytes + 1, bytes + 2, bytes + 3, bytes + 4, bytes + 5,
				  bytes + 6, bytes + 7, bytes + 8, bytes + 9, bytes + 10 };
