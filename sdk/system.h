/* system.h - what the library asks of Linux, in ways that glibc, musl and bionic all allow. */
#ifndef LM_SDK_SYSTEM_H
#define LM_SDK_SYSTEM_H

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

#include "wire/span.h"

int32_t lm_own_tid(void);

/* NULL if it is unset or empty, and in a set-id program. */
const char *lm_environment(const char *name);

/* As much of a file as fits, followed by a NUL. Empty if it cannot be read. */
struct lm_span lm_read_start(const char *path, char *room, size_t size);

/* A number in /proc/self/stat, counted as proc(5) counts them. 0 if it is unknown. */
int64_t lm_own_stat(int field);

enum lm_loading {
	LM_LOADED_AT_START, /* or libc does not tell */
	LM_LOADED_FOR_GOOD,
	LM_LOADED_AS_PLUG_IN, /* dlclose may unload it */
};

/* How the library came. The first call must come from its constructor. */
enum lm_loading lm_loading(void);

static inline bool lm_is_plug_in(void)
{
	return lm_loading() == LM_LOADED_AS_PLUG_IN;
}

/* Whether an exported function is among the nearest callers. False if libc does not tell. The first
 * call loads libc's unwinder. */
bool lm_is_called_by(const char *function);

/* For the calling thread. Leaves the mask that it had in *before. */
void lm_block_signals(sigset_t *before);

/* Tells open files apart; 0 if `file` is not open. Some programs close descriptors that are not
 * theirs, and the library must not touch whatever gets the number next. */
uint64_t lm_file_identity(int file);

/* Less than a second. A signal may end it early. */
void lm_sleep(int64_t ns);

/* In a program built with ThreadSanitizer, that sees this library's calls to libc but not its
 * atomics. These tell it that what came before a publishing is visible after a receiving. */
void lm_note_publishing(void *address);
void lm_note_receiving(void *address);

/* Something that one thread sleeps on. Any thread, or a signal handler, may ring it. */
typedef atomic_int lm_bell;

void lm_bell_ring(lm_bell *bell);

/* Returns once the bell has rung since the last wait, or after `ns`, less than a second. */
void lm_bell_wait(lm_bell *bell, int64_t ns);

/* A thread of the library, to which no signal is delivered. Returns 0 or a negative errno value. */
int lm_helper_start(pthread_t *ret, const char *name, void *(*run)(void *));
void lm_helper_join(pthread_t helper);

/* In a forked child, where none exists. */
void lm_helpers_forget(void);

/* For when the main thread leaves through pthread_exit: the process must still end with the last
 * of the program's own threads, which the helpers would prevent. */
void lm_helpers_end_with_program(void);

#endif
