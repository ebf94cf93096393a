/* trace.c - the calls of trace.h, as writes to the kernel's trace_marker.
 *
 * WITHOUT -DTRACE_ON THIS FILE COMPILES TO SIX EMPTY FUNCTIONS, and the trace has no sections.
 *
 * It is made to be copied into other projects, and so needs only trace.h, libc and pthreads.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

/* A project may define it for all of its files. */
#undef LAGMAP_DISABLE
#include "trace.h"

#include <stddef.h>

#ifdef TRACE_ON

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef LAGMAP_LIBRARY
#include "emit.h"
#define REMEDY "until a capture runs (use 'lagmap record', or set LAGMAP_OUTPUT)"
#else
#define REMEDY "(use 'sudo lagmap record'; without root, link liblagmap instead)"
#endif

#define LONGEST_MARKER 1023

static pthread_once_t opening = PTHREAD_ONCE_INIT;
static int marker = -1;
static int own_pid;
/* Nothing prints this, since writes fail whenever tracing is off. It is there for a debugger. */
static unsigned long failed_writes;

static void note_pid(void)
{
	own_pid = (int)getpid();
}

static void open_marker(void)
{
	const int flags = O_WRONLY | O_APPEND | O_CLOEXEC;
	/* A set-id program must not append to whichever file its caller names. */
	const char *path =
		getuid() == geteuid() && getgid() == getegid() ? getenv("LAGMAP_MARKER") : NULL;
	int has_fallback = !path || !*path;
	if (has_fallback)
		path = "/sys/kernel/tracing/trace_marker";
	marker = open(path, flags);
	int cause = errno;
	if (marker < 0 && has_fallback)
		marker = open("/sys/kernel/debug/tracing/trace_marker", flags);
	if (marker < 0)
		fprintf(stderr,
			"lagmap: %s: cannot open: %s; no sections are recorded " REMEDY "\n", path,
			strerror(cause));
	note_pid();
	pthread_atfork(NULL, NULL, note_pid);
}

/* Copies as many whole characters as fit, and returns their size. */
static size_t copy_name(char *to, size_t room, const char *name, int may_hold_bars)
{
	size_t size = strnlen(name, room);
	for (int i = 0; i < 3 && size && (name[size] & 0xc0) == 0x80; i++)
		size--;
	for (size_t i = 0; i < size; i++) {
		to[i] = name[i];
		if (name[i] == '\n' || name[i] == '\r')
			to[i] = ' ';
		else if (name[i] == '|' && !may_hold_bars)
			to[i] = '_';
	}
	return size;
}

static size_t format_marker(char *text, char phase, const char *name, int64_t number)
{
	size_t size = (size_t)snprintf(text, LONGEST_MARKER, "%c|%d", phase, own_pid);
	if (phase == 'E' && !name)
		return size;
	int has_number = phase != 'B' && phase != 'E';
	char tail[24];
	size_t tail_size =
		has_number ? (size_t)snprintf(tail, sizeof(tail), "|%" PRId64, number) : 0;
	if (!name || (!*name && has_number))
		name = "(null)";
	text[size++] = '|';
	size += copy_name(text + size, LONGEST_MARKER - size - tail_size, name, !has_number);
	memcpy(text + size, tail, tail_size);
	return size + tail_size;
}

static void write_marker(char phase, const char *name, int64_t number)
{
	int kept = errno;
	pthread_once(&opening, open_marker);
	if (marker >= 0) {
		char text[LONGEST_MARKER + 1];
		size_t size = format_marker(text, phase, name, number);
		ssize_t written;
		do
			written = write(marker, text, size);
		while (written < 0 && errno == EINTR);
		if (written < 0)
			__atomic_fetch_add(&failed_writes, 1, __ATOMIC_RELAXED);
	}
	errno = kept;
}

#ifdef LAGMAP_LIBRARY
void lm_write_marker(char phase, const char *name)
{
	write_marker(phase, name, 0);
}

void lm_close_marker(void)
{
	if (marker >= 0)
		close(marker);
	marker = -1;
}
#endif

#endif

static void mark(char phase, const char *name, int64_t number)
{
#if defined(LAGMAP_LIBRARY)
	if (lm_epoch())
		lm_emit_marker(phase, name, number);
	else
		write_marker(phase, name, number);
#elif defined(TRACE_ON)
	write_marker(phase, name, number);
#else
	(void)phase;
	(void)name;
	(void)number;
#endif
}

void atrace_begin_body(const char *name)
{
	mark('B', name, 0);
}

void atrace_end_body(void)
{
	mark('E', NULL, 0);
}

void atrace_async_begin_body(const char *name, int32_t cookie)
{
	mark('S', name, cookie);
}

void atrace_async_end_body(const char *name, int32_t cookie)
{
	mark('F', name, cookie);
}

void atrace_int_body(const char *name, int32_t value)
{
	mark('C', name, value);
}

void atrace_int64_body(const char *name, int64_t value)
{
	mark('C', name, value);
}
