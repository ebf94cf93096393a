/* lagmap.c - the ways into the library: its public calls, and the life of the process. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "emit.h"
#include "endings.h"
#include "listener.h"
#include "origin.h"
#include "session.h"
#include "settings.h"
#include "signals.h"
#include "wire/section_watch.h"

/* The first that a program may use: the capture then spans its own constructors and destructors. */
#define EARLIEST 101

static struct lm_error latest_failure;
static pthread_mutex_t failure_lock = PTHREAD_MUTEX_INITIALIZER;

static pthread_key_t main_thread_key;
static bool has_main_thread_key;

static bool has_exit_begun, is_unloading;

int lm_note_outcome(int rc, const struct lm_error *err)
{
	if (rc) {
		pthread_mutex_lock(&failure_lock);
		latest_failure = *err;
		pthread_mutex_unlock(&failure_lock);
	}
	return rc;
}

const char *lagmap_error(void)
{
	return latest_failure.message;
}

static int start(const struct lagmap_config *given, enum lm_claim claim, struct lm_error *err)
{
	struct lagmap_config config;
	int rc = lm_settings_settle(given, false, err, &config);
	return rc ? rc : lm_session_start(&config, claim, NULL, err);
}

int lagmap_start(const struct lagmap_config *config)
{
	struct lm_error err;
	return lm_note_outcome(start(config, LM_CLAIM_ANY, &err), &err);
}

static int dump_to(const char *path, struct lm_error *err)
{
	struct lm_draft draft;
	int rc = lm_draft_open(path, &draft);
	if (!rc) {
		struct lm_given_file given = { draft.file, lm_format_of(path) };
		int failure = lm_session_dump(&given, err);
		rc = lm_draft_close(&draft, !failure);
		if (failure) {
			lm_error_prefix(err, "%s: ", path);
			return failure;
		}
	}
	return rc ? lm_fail(err, rc, "%s: cannot write: %s", path, strerror(-rc)) : 0;
}

int lagmap_dump(const char *path)
{
	struct lm_error err;
	bool has_recorder = lm_session_trigger();
	if (!path)
		return has_recorder ? 0 : lm_note_outcome(lm_session_flush(&err), &err);
	struct lm_buf name = { 0 };
	lm_destination_expand(&name, path);
	int rc = name.failed ? lm_fail(&err, -ENOMEM, "out of memory")
			     : dump_to(lm_buf_text(&name), &err);
	lm_buf_deinit(&name);
	return lm_note_outcome(rc, &err);
}

int lagmap_stop(void)
{
	struct lm_error err;
	return lm_note_outcome(lm_session_stop(0, &err), &err);
}

/* What the environment asked for has no caller to fail to, so those failures are printed. */

static void listen_if_asked(void)
{
	int rc = lm_settings_is_on("LAGMAP_CONTROL") ? lm_listener_start() : 0;
	if (rc)
		fprintf(stderr, "lagmap: LAGMAP_CONTROL: cannot listen: %s\n", strerror(-rc));
}

static void record_if_asked(void)
{
	struct lagmap_config config = { sizeof(config), lm_environment("LAGMAP_OUTPUT") };
	if (lm_settings_is_on("LAGMAP_FLIGHT"))
		config.mode = LAGMAP_MODE_FLIGHT;
	struct lm_error err;
	if (config.path && lm_loading() == LM_LOADED_AT_START)
		lm_origin_hand_down();
	if (config.path && start(&config, LM_CLAIM_UNLESS_BY_PID, &err))
		fprintf(stderr, "lagmap: %s; nothing is recorded\n", err.message);
}

static void watch_if_asked(void)
{
	const char *path = lm_environment(LM_TRIGGERS_VARIABLE);
	int file = path ? open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600) : -1;
	struct lm_error no_capture;
	if (file < 0)
		return;
	lm_session_watch(file, lm_environment(LM_WATCH_VARIABLE), &no_capture);
	close(file);
}

static void on_main_thread_exit(void *unused)
{
	(void)unused;
	lm_helpers_end_with_program();
}

static void watch_main_thread(void)
{
	if (has_main_thread_key && lm_own_tid() == getpid())
		pthread_setspecific(main_thread_key, &main_thread_key);
}

static void after_fork_in_child(void)
{
	int kept = errno;
	failure_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	lm_helpers_forget();
	lm_signals_after_fork_in_child();
	lm_listener_forget();
	lm_session_after_fork_in_child();
	watch_main_thread();
	if (!lm_session_defer(listen_if_asked))
		listen_if_asked();
	errno = kept;
}

static void note_exit(void)
{
	has_exit_begun = true;
}

/* At exit, a plug-in's atexit handlers run before its destructors. In dlclose they run after those
 * that have no priority. So they do at exit if the plug-in was loaded before the program's own
 * constructors ran, which only the stack tells. */
static __attribute__((destructor)) void tell_unloading_from_exit(void)
{
	is_unloading = lm_is_plug_in() && !has_exit_begun && !lm_is_called_by("exit");
}

static __attribute__((constructor(EARLIEST))) void on_load(void)
{
	int kept = errno;
	if (lm_is_plug_in()) {
		/* So that no unwinder is loaded in the middle of dlclose. */
		lm_is_called_by("exit");
		if (atexit(note_exit) != 0)
			note_exit();
	}
	at_quick_exit(lm_endings_save);
	pthread_atfork(lm_session_before_fork, lm_session_after_fork_in_parent,
		       after_fork_in_child);
	has_main_thread_key = pthread_key_create(&main_thread_key, on_main_thread_exit) == 0;
	watch_main_thread();
	record_if_asked();
	watch_if_asked();
	listen_if_asked();
	errno = kept;
}

/* At exit, or when a plug-in that holds the static library is unloaded. */
static __attribute__((destructor(EARLIEST))) void on_unload(void)
{
	struct lm_error err;
	lm_signals_let_kill();
	int rc = is_unloading ? lm_session_stop(0, &err) : lm_session_exit(&err);
	if (rc && rc != -ESRCH)
		fprintf(stderr, "lagmap: %s\n", err.message);
	lm_listener_stop();
	lm_emit_deinit();
	if (has_main_thread_key)
		pthread_key_delete(main_thread_key);
	/* At exit, other threads may still be using these. */
	if (is_unloading) {
		lm_rings_leave_all();
		lm_close_marker();
	}
}
