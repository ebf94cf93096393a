/* transcript.c - the child process that keeps the trace.dat libraries at arm's length. */
#include "read/tracedat/transcript.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "read/tracedat/scribe.h"
#include "wire/proto.h"

/* The child is stopped after this much CPU time without output; a second more per step of size. */
#define PATIENCE_SECONDS 3
#define PATIENCE_STEP ((uint64_t)20 << 20)

#define SPARE_MEMORY ((uint64_t)1 << 30)

/* How much larger than what is left of it a file that was cut short may have been. */
#define MOST_CUT_OFF(size) ((size)*16 + ((uint64_t)1 << 30))

struct child {
	struct lm_dat_job job;
	uint64_t file_size;
	int pipe;
};

static void rewind_patience(const struct child *child)
{
	time_t seconds = PATIENCE_SECONDS + (time_t)(child->file_size / PATIENCE_STEP);
	setitimer(ITIMER_PROF, &(struct itimerval){ .it_value.tv_sec = seconds }, NULL);
}

static void write_part(const struct lm_dat_job *job, struct lm_span part)
{
	const struct child *child = (const struct child *)job;
	if (!lm_write_all(child->pipe, part))
		_exit(1);
	rewind_patience(child);
}

/* A damaged count can ask for any amount. The limit also counts what came with the fork. */
static void limit_memory(const struct child *child)
{
	struct lm_buf statm = { 0 };
	struct lm_error ignored;
	uint64_t pages;
	if (lm_file_read("/proc/self/statm", BUFSIZ, &ignored, &statm))
		return;
	struct lm_span rest = lm_buf_span(&statm);
	if (!lm_span_to_uint(lm_span_split(&rest, ' '), &pages))
		return;
	rlim_t most = pages * (uint64_t)getpagesize() + child->file_size * 8 + SPARE_MEMORY;
	setrlimit(RLIMIT_DATA, &(struct rlimit){ most, most });
}

static _Noreturn void run_child(const struct child *child)
{
	static const int fatal[] = { SIGBUS, SIGSEGV, SIGFPE, SIGABRT, SIGPROF, SIGINT, SIGTERM };
	for (size_t i = 0; i < LM_COUNT(fatal); i++)
		signal(fatal[i], SIG_DFL);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	int nowhere = open("/dev/null", O_WRONLY);
	dup2(nowhere, STDOUT_FILENO);
	dup2(nowhere, STDERR_FILENO);
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
	limit_memory(child);
	rewind_patience(child);
	lm_dat_scribe(&child->job);
	_exit(0);
}

static int run(struct child *child, struct lm_spill *spill, const char *name, struct lm_error *err)
{
	int ends[2] = { -1, -1 };
	pid_t pid = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
	if (pid == 0) {
		close(ends[0]);
		child->pipe = ends[1];
		run_child(child);
	}
	int rc = pid > 0 ? 0
			 : lm_fail(err, LM_EINPUT,
				   "%s: cannot start the process that decodes it: %s", name,
				   strerror(errno));
	close(ends[1]);
	if (!rc)
		rc = lm_spill_drain(spill, ends[0], err);
	close(ends[0]);
	if (pid > 0 && rc)
		kill(pid, SIGKILL);
	while (pid > 0 && waitpid(pid, NULL, 0) < 0 && errno == EINTR)
		;
	return rc;
}

static bool is_whole(const struct lm_input *transcript)
{
	struct lm_span bytes = lm_input_bytes(transcript);
	struct lm_pb pb = lm_pb_open(bytes);
	struct lm_pb_field end;
	bool has_end = lm_pb_find(&pb, LM_DAT_END, &end);
	lm_input_release(transcript, bytes);
	return has_end;
}

/* Sets *ret to NULL if the libraries could not read the file. */
static int attempt(const struct lm_input *file, bool pads, uint64_t max_size, struct lm_error *err,
		   struct lm_input **ret)
{
	uint64_t size = lm_input_bytes(file).size;
	struct child child = { { -1, pads ? size : 0, write_part }, size, -1 };
	struct lm_spill *spill = NULL;
	int rc = lm_input_descriptor(file, pads ? MOST_CUT_OFF(size) : 0, err, &child.job.file);
	if (rc)
		return rc;
	rc = lm_spill_create(lm_input_name(file), max_size, err, &spill);
	if (!rc)
		rc = run(&child, spill, lm_input_name(file), err);
	close(child.job.file);
	rc = lm_spill_end(spill, rc, err, ret);
	if (!rc && !is_whole(*ret)) {
		lm_input_destroy(*ret);
		*ret = NULL;
	}
	return rc;
}

int lm_dat_transcribe(const struct lm_input *file, bool survives_cut, uint64_t max_size,
		      struct lm_error *err, struct lm_input **ret)
{
	struct lm_input *transcript = NULL;
	int rc = attempt(file, false, max_size, err, &transcript);
	/* libtracecmd refuses a file that is cut short, but takes zeros for empty pages. */
	if (!rc && !transcript && survives_cut)
		rc = attempt(file, true, max_size, err, &transcript);
	if (!rc && !transcript)
		rc = lm_fail(
			err, LM_EINPUT,
			"%s: is a trace.dat that libtracecmd cannot read: it is damaged, or cut "
			"short where its layout is described; 'trace-cmd dump --validate' says "
			"more",
			lm_input_name(file));
	if (!rc)
		*ret = transcript;
	return rc;
}
