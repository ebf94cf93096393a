#include "session.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "capture.h"
#include "emit.h"
#include "endings.h"
#include "site.h"

#define YIELD_PAUSE (LM_MILLISECOND / 10)
/* In pauses of a millisecond, which unlike a clock do not run on while the process is stopped. */
#define LONGEST_REST 1000
#define PATIENCE 3000

enum saving {
	IMPOSSIBLE,
	POSSIBLE,
	ASKED,
	SAVED,
};

static struct {
	pthread_mutex_t lock; /* one start, dump, stop or fork at a time; guards the fields below */
	uint32_t latest_epoch;
	struct lm_capture *capture;
	struct lm_buf pattern; /* the path as given, made absolute; empty if there is none */
	struct lm_buf path;    /* the file's name, for messages */
	pthread_t tender;
	void (*resumed)(void);

	pthread_mutex_t capture_lock; /* shares the capture with the tender; taken second */
	atomic_bool is_wanted;	      /* the tender must not take it again at once */
	sigset_t mask;		      /* what the lock's holder had before */
	enum lm_finish finish;	      /* set before the next */
	atomic_bool is_stopping;
	atomic_int saving, tenders_process;
	atomic_bool is_dormant;
} session = { .lock = PTHREAD_MUTEX_INITIALIZER, .capture_lock = PTHREAD_MUTEX_INITIALIZER };

static void set_epoch(uint32_t epoch)
{
	__atomic_store_n(&lagmap_epoch_, epoch, __ATOMIC_RELEASE);
}

static uint32_t next_epoch(void)
{
	do
		session.latest_epoch += 2;
	while (!session.latest_epoch);
	return session.latest_epoch;
}

/* A fatal signal must not find its own thread in the tender's way. */
static void lock_capture(void)
{
	lm_block_signals(&session.mask);
	session.is_wanted = true;
	pthread_mutex_lock(&session.capture_lock);
	session.is_wanted = false;
}

static void unlock_both(void)
{
	sigset_t mask = session.mask;
	pthread_mutex_unlock(&session.capture_lock);
	pthread_mutex_unlock(&session.lock);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

static bool change_saving(int from, enum saving to)
{
	return atomic_compare_exchange_strong(&session.saving, &from, to);
}

void lm_session_save(void)
{
	if (session.tenders_process != getpid())
		return;
	int kept = errno;
	change_saving(POSSIBLE, ASKED);
	lm_bell_ring(&lm_rings_bell);
	for (int waited = 0; session.saving == ASKED && waited < PATIENCE;) {
		uint64_t progress = lm_rings_progress;
		lm_sleep(LM_MILLISECOND);
		waited = progress == lm_rings_progress ? waited + 1 : 0;
	}
	errno = kept;
}

void lm_session_carry_on(void)
{
	if (session.tenders_process == getpid())
		change_saving(SAVED, POSSIBLE);
}

static void rest(void)
{
	session.saving = SAVED;
	for (int i = 0; i < LONGEST_REST && session.saving == SAVED && !session.is_stopping; i++)
		lm_sleep(LM_MILLISECOND);
	change_saving(SAVED, POSSIBLE);
}

/* It also writes the file's end, because no SIGPIPE or SIGXFSZ can reach the program from here. */
static void *tend(void *unused)
{
	lm_emit_mute();
	for (bool is_last = false; !is_last;) {
		is_last = session.is_stopping;
		bool saves = !is_last && session.saving == ASKED;
		int64_t pause = 0;
		pthread_mutex_lock(&session.capture_lock);
		if (is_last)
			lm_capture_finish(session.capture, session.finish);
		else if (saves)
			lm_capture_finish(session.capture, LM_FINISH_FOR_NOW);
		else
			pause = lm_capture_tend(session.capture);
		pthread_mutex_unlock(&session.capture_lock);
		if (saves)
			rest();
		if (pause && !session.is_stopping && session.saving != ASKED)
			lm_bell_wait(&lm_rings_bell, pause);
		while (session.is_wanted)
			lm_sleep(YIELD_PAUSE);
	}
	session.saving = IMPOSSIBLE;
	return unused;
}

static void clear(void)
{
	set_epoch(0);
	session.is_dormant = false;
	session.saving = IMPOSSIBLE;
	lm_capture_destroy(session.capture);
	session.capture = NULL;
	lm_buf_deinit(&session.pattern);
	lm_buf_deinit(&session.path);
}

static int open_and_tend(enum lm_claim claim, struct lm_error *err)
{
	if (session.pattern.size) {
		const char *pattern = lm_buf_text(&session.pattern);
		int file = lm_destination_open(pattern, claim, err, &session.path);
		if (file < 0)
			return file;
		lm_writer_init(&session.capture->writer, lm_format_of(pattern), file);
		session.capture->yields_name = !strstr(pattern, "%p");
	}
	session.is_stopping = false;
	session.tenders_process = getpid();
	session.saving = session.capture->writer.file < 0 ? IMPOSSIBLE : POSSIBLE;
	int rc = lm_helper_start(&session.tender, "lagmap", tend);
	return rc ? lm_fail(err, rc, "cannot start a thread: %s", strerror(-rc)) : 0;
}

/* A forked child may be in another directory by the time that it opens its own file. */
static void keep_pattern(const char *path)
{
	char *directory = *path == '/' ? NULL : getcwd(NULL, 0);
	if (directory && !strstr(directory, "%p"))
		lm_buf_printf(&session.pattern, "%s/", directory);
	free(directory);
	lm_buf_puts(&session.pattern, path);
}

static int start(const struct lagmap_config *config, enum lm_claim claim,
		 const struct lm_given_file *given, struct lm_error *err)
{
	bool is_flight = config->mode == LAGMAP_MODE_FLIGHT;
	int rc = lm_emit_init();
	if (rc)
		return lm_fail(err, rc, "cannot create a thread key: %s", strerror(-rc));
	if (config->path)
		keep_pattern(config->path);
	session.capture =
		lm_capture_create(next_epoch(), is_flight, (uint64_t)config->exited_kb * 1024);
	if (!session.capture || session.pattern.failed || !lm_sites_choose(config->categories))
		return lm_fail(err, -ENOMEM, "out of memory");
	if (given)
		lm_writer_init(&session.capture->writer, given->format,
			       fcntl(given->file, F_DUPFD_CLOEXEC, 0));
	lm_rings_configure(config->ring_kb, is_flight);
	rc = open_and_tend(claim, err);
	if (rc)
		return rc;
	if (config->path || given) {
		lm_endings_watch();
		lm_emit_guard_stack();
	}
	set_epoch(session.latest_epoch);
	return 0;
}

int lm_session_start(const struct lagmap_config *config, enum lm_claim claim,
		     const struct lm_given_file *given, struct lm_error *err)
{
	if (config->path || given)
		lm_endings_prepare();
	pthread_mutex_lock(&session.lock);
	int rc;
	if (session.capture)
		rc = lm_fail(err, -EBUSY, "a capture is already running%s%s",
			     session.path.size ? ", into " : "", lm_buf_text(&session.path));
	else if ((rc = start(config, claim, given, err)))
		clear();
	pthread_mutex_unlock(&session.lock);
	return rc;
}

static int fail_idle(struct lm_error *err)
{
	return lm_fail(err, -ESRCH, "no capture is running");
}

static int check_own_file(struct lm_error *err)
{
	int error = session.capture->writer.error;
	return error ? lm_fail(err, -error, "%s: cannot write: %s",
			       session.path.size ? lm_buf_text(&session.path) : "the trace",
			       error == EBADF ? "the program closed the file" : strerror(error))
		     : 0;
}

int lm_session_dump(const struct lm_given_file *given, struct lm_error *err)
{
	pthread_mutex_lock(&session.lock);
	lock_capture();
	int rc;
	if (!session.capture)
		rc = fail_idle(err);
	else if (!session.capture->is_flight)
		rc = lm_fail(err, -EINVAL,
			     "cannot dump a capture in stream mode; start it in flight mode");
	else if ((rc = -lm_capture_dump(session.capture, given->format, given->file, given->since)))
		lm_error_set(err, rc, "cannot write: %s", strerror(-rc));
	unlock_both();
	return rc;
}

int lm_session_watch(int file, const char *rule, struct lm_error *err)
{
	pthread_mutex_lock(&session.lock);
	lock_capture();
	int rc = session.capture && session.capture->is_flight ? 0 : fail_idle(err);
	if (!rc) {
		lm_watch_deinit(&session.capture->watch);
		lm_watch_init(&session.capture->watch, file, rule);
	}
	unlock_both();
	return rc;
}

bool lm_session_trigger(void)
{
	int64_t now = lm_boot_ns();
	pthread_mutex_lock(&session.lock);
	bool is_told = session.capture && lm_watch_tell(&session.capture->watch,
							(struct lm_trigger){ now, now, lm_own_tid(),
									     LM_TRIGGER_DUMP });
	pthread_mutex_unlock(&session.lock);
	return is_told;
}

int lm_session_flush(struct lm_error *err)
{
	pthread_mutex_lock(&session.lock);
	lock_capture();
	int rc = 0;
	if (!session.capture) {
		rc = fail_idle(err);
	} else if (session.capture->is_flight) {
		rc = lm_fail(err, -EINVAL, "a dump in flight mode needs a path");
	} else if (!session.is_dormant) {
		lm_capture_tend(session.capture);
		rc = check_own_file(err);
	}
	unlock_both();
	return rc;
}

static int stop(enum lm_finish how, struct lm_error *err)
{
	set_epoch(0);
	if (!session.is_dormant) {
		session.finish = how;
		session.is_stopping = true;
		lm_bell_ring(&lm_rings_bell);
		lm_helper_join(session.tender);
	}
	/* Closing would not do while a child that was just forked has the descriptor too. */
	if (lm_writer_has_file(&session.capture->writer))
		flock(session.capture->writer.file, LOCK_UN);
	int rc = check_own_file(err);
	clear();
	return rc;
}

int lm_session_stop(uint32_t epoch, struct lm_error *err)
{
	pthread_mutex_lock(&session.lock);
	bool is_running = session.capture && (!epoch || epoch == session.capture->epoch);
	int rc = is_running ? stop(LM_FINISH_STOPPED, err) : fail_idle(err);
	if (!session.capture)
		lm_endings_unwatch();
	pthread_mutex_unlock(&session.lock);
	return rc;
}

/* The slots stay as they are: a forked child may have inherited the loader's lock, held for good.
 */
int lm_session_exit(struct lm_error *err)
{
	pthread_mutex_lock(&session.lock);
	int rc = session.capture ? stop(LM_FINISH_EXITED, err) : fail_idle(err);
	pthread_mutex_unlock(&session.lock);
	return rc;
}

void lm_session_resume(void)
{
	if (!session.is_dormant)
		return;
	pthread_mutex_lock(&session.lock);
	void (*resumed)(void) = NULL;
	if (atomic_exchange(&session.is_dormant, false)) {
		struct lm_error err;
		/* No caller could be told. */
		if (open_and_tend(LM_CLAIM_BY_PID, &err)) {
			fprintf(stderr, "lagmap: %s\n", err.message);
			clear();
		}
		resumed = session.resumed;
	}
	pthread_mutex_unlock(&session.lock);
	if (resumed)
		resumed();
}

bool lm_session_defer(void (*resumed)(void))
{
	session.resumed = resumed;
	return session.is_dormant;
}

void lm_session_before_fork(void)
{
	pthread_mutex_lock(&session.lock);
	lock_capture();
}

void lm_session_after_fork_in_parent(void)
{
	unlock_both();
}

/* A file that someone else gave cannot be made again, so that capture ends here. */
void lm_session_after_fork_in_child(void)
{
	struct lm_capture *inherited = session.capture;
	session.capture = NULL;
	session.saving = IMPOSSIBLE;
	if (inherited && (session.pattern.size || inherited->writer.file < 0))
		session.capture = lm_capture_create(next_epoch(), inherited->is_flight,
						    inherited->exited_bytes);
	if (session.capture) {
		session.capture->watch = inherited->watch;
		inherited->watch.identity = 0;
	}
	lm_capture_destroy(inherited);
	if (session.capture) {
		lm_buf_deinit(&session.path);
		session.is_dormant = true;
		set_epoch(session.latest_epoch);
	} else {
		clear();
	}
	lm_session_after_fork_in_parent();
}
