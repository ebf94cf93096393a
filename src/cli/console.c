#include "cli/console.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/escape.h"
#include "base/file.h"

#define BAR_WIDTH 30
#define BAR_AFTER_MS 1000
#define BAR_EVERY_MS 100

/* The terminal is one per process, and so is this. Guarded by stderr's lock. */
static struct {
	int64_t due_ms; /* 0 until work has begun */
	bool is_shown;
} bar;

static void wipe_bar(void)
{
	if (bar.is_shown)
		fputs("\r\033[K", stderr);
	bar.is_shown = false;
}

void lm_console_progress(void *label, double share)
{
	int64_t now_ms = (int64_t)(lm_seconds(CLOCK_MONOTONIC) * 1000);

	flockfile(stderr);
	if (!bar.due_ms)
		bar.due_ms = isatty(STDERR_FILENO) ? now_ms + BAR_AFTER_MS : INT64_MAX;
	if (now_ms >= bar.due_ms) {
		share = share < 0 ? 0 : LM_MIN(share, 1);
		char cells[BAR_WIDTH + 1] = { 0 };
		memset(cells, '#', (size_t)(share * BAR_WIDTH));
		fprintf(stderr, "\r%s [%-*s] %3.0f%%\033[K", (const char *)label, BAR_WIDTH, cells,
			share * 100);
		bar.due_ms = now_ms + BAR_EVERY_MS;
		bar.is_shown = true;
	}
	funlockfile(stderr);
}

void lm_console_progress_end(void)
{
	flockfile(stderr);
	wipe_bar();
	funlockfile(stderr);
}

/* False, with errno set, on failure. A reader that has left, as `head` does, is no failure: the
 * files and the exit status are still wanted. */
static bool put_unless_unread(FILE *stream, struct lm_span text)
{
	sigset_t broken_pipe, before;
	sigemptyset(&broken_pipe);
	sigaddset(&broken_pipe, SIGPIPE);
	pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
	bool is_put = fwrite(text.at, 1, text.size, stream) == text.size && !fflush(stream);
	int cause = errno;
	if (!is_put && cause == EPIPE && !sigismember(&before, SIGPIPE))
		sigtimedwait(&broken_pipe, NULL, &(struct timespec){ 0 });
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	errno = cause;
	return is_put || cause == EPIPE;
}

static int fail_printing(struct lm_error *err)
{
	return lm_fail(err, LM_EOUTPUT, "standard output: cannot write: %s", strerror(errno));
}

int lm_console_print(struct lm_buf *text, struct lm_error *err)
{
	lm_console_progress_end();
	struct lm_buf safe = { .failed = text->failed };
	lm_escape_lines(&safe, lm_buf_span(text));
	lm_buf_deinit(text);
	int rc = safe.failed					 ? lm_fail_memory(err)
		 : put_unless_unread(stdout, lm_buf_span(&safe)) ? 0
								 : fail_printing(err);
	lm_buf_deinit(&safe);
	return rc;
}

/* A CI system's log is a pipe too. One that the parent made for this command alone is data, unless
 * the parent may be that system itself. */
static bool may_be_a_log(void)
{
	struct stat ours, parents;
	if (fstat(STDOUT_FILENO, &ours) != 0 || S_ISREG(ours.st_mode))
		return false;
	char path[32];
	snprintf(path, sizeof(path), "/proc/%d/fd/1", (int)getppid());
	return getenv("CI") || getenv("TF_BUILD") || getenv("TEAMCITY_VERSION") ||
	       stat(path, &parents) != 0 || lm_is_same_file(&parents, &ours);
}

int lm_console_stream(const struct lm_buf *text, bool is_raw, struct lm_error *err)
{
	static bool has_warned;
	lm_console_progress_end();
	struct lm_buf safe = { .failed = text->failed };
	struct lm_span bytes = lm_buf_span(text);
	if (is_raw && isatty(STDOUT_FILENO)) {
		lm_escape_lines(&safe, bytes);
		bytes = lm_buf_span(&safe);
	} else if (is_raw && may_be_a_log()) {
		lm_escape_commands(&safe, bytes);
		if (safe.size > bytes.size && !has_warned)
			lm_warn("text that a CI system would obey is escaped; a file or --format "
				"json "
				"keeps it exact");
		has_warned |= safe.size > bytes.size;
		bytes = lm_buf_span(&safe);
	}
	int rc = safe.failed ? lm_fail_memory(err) : 0;
	if (!rc && (fwrite(bytes.at, 1, bytes.size, stdout) != bytes.size || fflush(stdout)))
		rc = fail_printing(err);
	lm_buf_deinit(&safe);
	return rc;
}

static ssize_t show(void *terminal, const char *bytes, size_t size)
{
	struct lm_buf safe = { 0 };
	lm_escape_lines(&safe, (struct lm_span){ bytes, size });
	bool is_shown = !safe.failed && lm_write_all(fileno(terminal), lm_buf_span(&safe));
	lm_buf_deinit(&safe);
	return is_shown ? (ssize_t)size : 0;
}

static int stop_showing(void *terminal)
{
	return fclose(terminal);
}

bool lm_console_guard(FILE **stream)
{
	if (!isatty(fileno(*stream)))
		return true;
	FILE *guarded = fopencookie(
		*stream, "w", (cookie_io_functions_t){ .write = show, .close = stop_showing });
	if (guarded) {
		setlinebuf(guarded);
		*stream = guarded;
	}
	return guarded;
}

size_t lm_console_width(const struct lm_call *call)
{
	struct winsize size;
	if (lm_call_has(call, "wide") || ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0)
		return 0;
	return size.ws_col ? size.ws_col : 80;
}

static void say(const char *label, const char *colour, const char *text, bool keep_lines)
{
	const char *no_colour = getenv("NO_COLOR");
	bool coloured = *label && isatty(STDERR_FILENO) && !(no_colour && *no_colour);
	struct lm_buf safe = { 0 };
	lm_buf_printf(&safe, "lagmap: %s%s%s", coloured ? colour : "", label,
		      coloured ? "\033[0m" : "");
	for (struct lm_span rest = lm_span_of(text); rest.at;) {
		lm_escape_terminal(&safe, lm_span_split(&rest, keep_lines ? '\n' : '\0'));
		lm_buf_putc(&safe, '\n');
	}

	flockfile(stderr);
	wipe_bar();
	if (safe.failed)
		fprintf(stderr, "lagmap: %sout of memory\n", label);
	else
		put_unless_unread(stderr, lm_buf_span(&safe));
	funlockfile(stderr);
	lm_buf_deinit(&safe);
}

static void show_message(void *context, enum lm_message_kind kind, const char *text)
{
	(void)context;
	say(kind == LM_WARNING ? "warning: " : "", "\033[33m", text, false);
}

static void show_progress(void *context, const char *task, double share)
{
	(void)context;
	lm_console_progress((void *)task, share);
}

const struct lm_host lm_console_host = { .message = show_message, .progress = show_progress };

void lm_console_warn_lines(struct lm_span lines)
{
	while (lines.size) {
		struct lm_span line = lm_span_split(&lines, '\n');
		lm_warn("%.*s", LM_SPAN_ARG(line));
	}
}

void lm_console_error(const struct lm_error *err)
{
	say("error: ", "\033[31m", err->message, true);
}
