#include "record/recorder.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/path.h"
#include "record/caller.h"
#include "record/child.h"
#include "record/programs.h"
#include "record/target.h"

/* Between drains. A buffer that was found more than this full shortens the next wait. */
#define LONGEST_WAIT (100 * LM_MILLISECOND)
#define SHORTEST_WAIT (5 * LM_MILLISECOND)
#define WANTED_FULLNESS 0.25
/* Any program gives a few while it starts, and alone those tell nothing. */
#define FEWEST_STACKS 10

struct recorder {
	const struct lm_record_request *request;
	const struct lm_logger *logger;
	struct lm_signals signals;
	struct lm_target target;
	struct lm_scratch scratch;
	struct lm_tracing tracing, *kernel; /* NULL without tracefs */
	struct lm_programs programs;
	struct lm_caller caller;
	struct lm_child command;
	struct lm_sampler *sampler; /* NULL without stacks */
	struct lm_triggers triggers;
	int64_t saved_at; /* stays 0 under --when, whose files may overlap */
	unsigned snapshots;
	struct lm_arena arena;
};

static int open_kernel(struct recorder *recorder, struct lm_error *err)
{
	const struct lm_record_request *request = recorder->request;
	const char *tracefs;
	int rc = lm_tracefs_find(request->tracefs, &recorder->arena, err, &tracefs);
	if (!rc)
		rc = lm_tracefs_check_writable(tracefs, "tracing_on", err);
	if (rc == LM_EUSAGE && (request->command || request->pid)) {
		recorder->logger->warn("no access to tracefs, so the kernel's events are not "
				       "recorded: %s",
				       err->message);
		return 0;
	}
	if (rc)
		return rc;
	recorder->kernel = &recorder->tracing;
	rc = lm_tracing_init(recorder->kernel, tracefs, &request->kernel, &recorder->scratch,
			     recorder->logger, err);
	if (!rc && *request->when.name && recorder->kernel->spool.is_text)
		return lm_fail(err, LM_EUSAGE, "--when needs the kernel's pages, not its text");
	if (!rc && *request->when.name)
		lm_triggers_watch(&recorder->triggers, recorder->kernel);
	if (!rc && recorder->kernel->spool.is_text && recorder->target.is_perfetto &&
	    !request->tools->text_to_perfetto)
		return lm_fail(err, LM_EUSAGE,
			       "%s: this build writes the kernel's text only as text; give -o a "
			       "name that ends in .txt",
			       request->output);
	return rc;
}

static int prepare_command(struct recorder *recorder, struct lm_error *err)
{
	struct lm_tracing *kernel = recorder->kernel;
	struct lm_caller *caller = &recorder->caller;
	const char *marker =
		kernel ? lm_arena_printf(&recorder->arena, "%s/trace_marker", kernel->folder)
		       : NULL;
	if (kernel && !marker)
		return lm_fail_memory(err);
	int rc = lm_programs_prepare(&recorder->programs, marker, caller->uid, err);
	if (rc || !caller->uid || !kernel || !lm_tracefs_is_live(kernel->top))
		return rc;
	caller->marker = marker;
	caller->tracefs = kernel->top;
	return lm_changes_lend(&kernel->changes, kernel->folder, "trace_marker", caller->uid, err);
}

static int prepare(struct recorder *recorder, struct lm_error *err)
{
	const struct lm_record_request *request = recorder->request;
	int rc = lm_target_open(&recorder->target, request->output, request->is_output_typed,
				request->tools, err);
	if (rc)
		return rc;
	struct stat st;
	if (strcmp(request->output, "-") != 0 &&
	    (stat(request->output, &st) != 0 || S_ISREG(st.st_mode)))
		recorder->scratch.beside = lm_path_directory(request->output, &recorder->arena);
	recorder->programs = (struct lm_programs){
		recorder->target.is_perfetto, request->kernel.is_flight, request->categories,
		&recorder->scratch,	      recorder->logger,		 &request->when
	};
	recorder->triggers =
		(struct lm_triggers){ &request->when, request->most_saves, recorder->logger };
	if (request->command && !request->as_root &&
	    (rc = lm_caller_find(&recorder->arena, err, &recorder->caller)))
		return rc;
	if ((rc = open_kernel(recorder, err)) || !request->command)
		return rc;
	return prepare_command(recorder, err);
}

static void announce(const struct recorder *recorder)
{
	const struct lm_record_request *request = recorder->request;
	struct lm_buf text = { 0 };
	if (recorder->kernel)
		lm_buf_printf(&text, " markers and %zu of the kernel's event types",
			      recorder->kernel->enabled);
	if (request->pid)
		lm_buf_printf(&text, "%s process %d", recorder->kernel ? ", and" : "",
			      request->pid);
	if (request->seconds)
		lm_buf_printf(&text, " for %g s", request->seconds);
	else if (!request->command)
		lm_buf_puts(&text, request->pid ? " until it exits, or Ctrl-C" : " until Ctrl-C");
	if (request->kernel.is_flight)
		lm_buf_printf(&text, "; 'kill -USR1 %d' saves the latest", (int)getpid());
	if (text.size)
		recorder->logger->note("recording%s", lm_buf_text(&text));
	if (request->command && recorder->caller.uid)
		recorder->logger->note("%s runs as %s; --as-root runs it as root",
				       request->command[0], recorder->caller.name);
	lm_buf_deinit(&text);
}

/* A copy of tracefs has the events of another machine and time. */
static void open_sampler(struct recorder *recorder)
{
	const struct lm_record_request *request = recorder->request;
	const char *tracefs = recorder->kernel ? recorder->kernel->top : NULL;
	struct lm_sampling_request sampling = {
		request->sample_rate,	request->stack_kb,  request->kernel.is_flight, tracefs,
		request->tools->stacks, &recorder->scratch, recorder->logger,
	};
	struct lm_error err;
	if (!request->sample_rate || !(request->command || request->pid) ||
	    (tracefs && !lm_tracefs_is_live(tracefs)))
		return;
	if (!recorder->target.is_perfetto)
		recorder->logger->note("text has no place for stacks; a .pftrace has");
	else if (lm_sampler_create(&sampling, &err, &recorder->sampler))
		recorder->logger->warn("no stacks are sampled: %s", err.message);
}

static void sample(void *context, pid_t pid)
{
	struct recorder *recorder = context;
	struct lm_error err;
	if (!recorder->sampler ||
	    !lm_sampler_start(recorder->sampler, pid, recorder->request->command, &err))
		return;
	recorder->logger->warn("no stacks are sampled: %s", err.message);
	lm_sampler_destroy(recorder->sampler);
	recorder->sampler = NULL;
}

static int attach(struct recorder *recorder, struct lm_error *err)
{
	const struct lm_record_request *request = recorder->request;
	if (kill(request->pid, 0) != 0 && errno == ESRCH)
		return lm_fail(err, LM_EUSAGE, "--pid: there is no process %d", request->pid);
	sample(recorder, request->pid);
	return lm_programs_attach(&recorder->programs, request->pid,
				  recorder->sampler && !request->categories, err);
}

static int start(struct recorder *recorder, struct lm_error *err)
{
	const struct lm_record_request *request = recorder->request;
	open_sampler(recorder);
	int rc = recorder->kernel ? lm_tracing_start(recorder->kernel, err) : 0;
	if (!rc && request->pid)
		rc = attach(recorder, err);
	if (rc)
		return rc;
	announce(recorder);
	bool shares_output = strcmp(request->output, "-") == 0;
	struct lm_child_setup setup = { request->command,
					.output = shares_output ? STDERR_FILENO : 0,
					.prepare = recorder->caller.uid ? lm_caller_become : NULL,
					.context = &recorder->caller,
					.watch = sample,
					.watcher = recorder };
	return request->command
		       ? lm_child_start(&recorder->command, &setup, &recorder->signals, err)
		       : 0;
}

static void tell_losses(const struct recorder *recorder)
{
	const struct lm_spool *spool = &recorder->kernel->spool;
	const struct lm_tracing_request *request = &recorder->request->kernel;
	if (request->is_flight && spool->covered_from) {
		recorder->logger->note("the buffers wrapped: all CPUs cover the last %.3f s; a "
				       "larger -b than %" PRId64 " keeps more",
				       (double)(spool->covered_to - spool->covered_from) /
					       LM_SECOND,
				       request->buffer_kb);
		return;
	}
	if (spool->since)
		return;
	if (request->is_flight && !spool->gaps.count)
		recorder->logger->note("no buffer wrapped: all CPUs cover the whole recording");
	lm_vec_for_each(const struct lm_spooled_cpu, cpu, &spool->cpus)
		if (cpu->lost)
			recorder->logger->warn("CPU %u lost %" PRIu64 " events", cpu->number,
					       cpu->lost);
	if (spool->gaps.count)
		recorder->logger->warn("the kernel's buffer was too small; try -b %" PRId64
				       ", or fewer events",
				       LM_MAX(4 * request->buffer_kb, LM_DEFAULT_BUFFER_KB));
}

static void tell_contents(const struct recorder *recorder, const char *path,
			  const struct lm_recording *recording)
{
	uint64_t own = 0, stacks = recording->samples->stacks;
	for (size_t i = 0; i < recording->part_count; i++)
		own += recording->parts[i].events;
	struct lm_buf text = { 0 };
	if (recorder->kernel) {
		tell_losses(recorder);
		lm_buf_printf(&text, "%" PRIu64 " events from the kernel",
			      recording->kernel_events);
	}
	if (own || !(recorder->kernel || stacks))
		lm_buf_printf(&text, "%s%" PRIu64 "%s from %zu process%s", text.size ? ", " : "",
			      own, text.size ? "" : " events", recording->part_count,
			      recording->part_count == 1 ? "" : "es");
	if (stacks)
		lm_buf_printf(&text, "%s%" PRIu64 " stacks", text.size ? ", " : "", stacks);
	recorder->logger->note("wrote %s: %s", path, lm_buf_text(&text));
	lm_buf_deinit(&text);
	if (recorder->request->command && recorder->kernel && !own && !recording->markers &&
	    !stacks)
		recorder->logger->note("%s marked no sections; if it has some, link it with "
				       "liblagmap, or compile trace.c with -DTRACE_ON",
				       recorder->request->command[0]);
}

static int save(struct recorder *recorder, struct lm_target *target, int64_t since,
		struct lm_sample_set *samples, struct lm_error *err)
{
	const struct lm_programs *programs = &recorder->programs;
	struct lm_recording recording = { recorder->kernel,	 programs->parts.items,
					  programs->parts.count, recorder->request->tools,
					  &recorder->scratch,	 samples };
	int64_t offset =
		recorder->tracing.spool.watch ? lm_tracing_boot_offset(&recorder->tracing) : 0;
	if (recorder->tracing.spool.watch)
		lm_spool_look_back(&recorder->tracing.spool, since ? LM_MAX(since - offset, 0) : 0,
				   lm_now() - offset);
	int rc = lm_target_write(target, &recording, recorder->request->context, err);
	if (!rc)
		tell_contents(recorder, target->path, &recording);
	return rc;
}

/* Call lm_sample_set_deinit whatever the result. */
static int take_samples(struct recorder *recorder, int64_t since, struct lm_error *err,
			struct lm_sample_set *ret)
{
	since = LM_MAX(since, recorder->saved_at);
	recorder->saved_at = *recorder->request->when.name ? 0 : lm_now();
	return recorder->sampler ? lm_sample_set_init(ret, recorder->sampler, since, err) : 0;
}

/* The recording is worth more than one snapshot of it, so a failure to write is only warned of. */
static int save_snapshot(struct recorder *recorder, int64_t since, struct lm_error *err)
{
	struct lm_sample_set samples = { 0 };
	int rc = take_samples(recorder, since, err, &samples);
	if (rc || (recorder->kernel && (rc = lm_tracing_snapshot(recorder->kernel, err))) ||
	    (rc = lm_programs_snapshot(&recorder->programs, since, err))) {
		lm_sample_set_deinit(&samples);
		return rc;
	}
	char path[PATH_MAX];
	struct lm_target target;
	lm_target_numbered(recorder->scratch.beside ? recorder->request->output : "trace.txt",
			   ++recorder->snapshots, path);
	if (lm_target_open(&target, path, false, recorder->request->tools, err) ||
	    save(recorder, &target, since, &samples, err))
		recorder->logger->warn("%s", err->message);
	lm_target_close(&target);
	lm_sample_set_deinit(&samples);
	return recorder->kernel && !recorder->kernel->spool.watch
		       ? lm_spool_empty(&recorder->kernel->spool, err)
		       : 0;
}

/* With `is_last`, a file that is not due yet is saved too. */
static int tend(struct recorder *recorder, bool drains, bool is_last, struct lm_error *err)
{
	struct lm_triggers *triggers = &recorder->triggers;
	int64_t now = lm_now(), since;
	int rc = drains ? lm_spool_drain(&recorder->tracing.spool, true, err) : 0;
	if (rc || !recorder->request->kernel.is_flight)
		return rc;
	lm_triggers_read_markers(triggers, now);
	for (struct lm_trigger trigger; lm_programs_take_trigger(&recorder->programs, &trigger);)
		lm_triggers_add(triggers, &trigger);
	if (triggers->failed)
		return lm_fail_memory(err);
	return lm_triggers_take(triggers, is_last ? INT64_MAX : now, &since)
		       ? save_snapshot(recorder, since, err)
		       : 0;
}

static bool has_ended(struct recorder *recorder, int64_t deadline)
{
	lm_child_check(&recorder->command);
	return recorder->signals.ending || lm_now() >= deadline ||
	       (recorder->request->command && !recorder->command.is_running) ||
	       lm_programs_is_detached(&recorder->programs);
}

static int wait_for_end(struct recorder *recorder, struct lm_error *err)
{
	const struct lm_record_request *request = recorder->request;
	struct lm_spool *spool = &recorder->tracing.spool;
	bool drains =
		recorder->kernel && !spool->is_text && (!request->kernel.is_flight || spool->watch);
	int64_t started = lm_now(), wait = SHORTEST_WAIT;
	int64_t length = (int64_t)(LM_MIN(request->seconds, INT32_MAX) * LM_SECOND);
	int64_t deadline = request->seconds ? started + length : INT64_MAX;
	int rc = 0;
	while (!rc && !has_ended(recorder, deadline)) {
		int64_t now = lm_now();
		if (length && !request->command)
			recorder->logger->progress("recording",
						   (double)(now - started) / (double)length);
		int number = lm_signals_wait(&recorder->signals, LM_MIN(now + wait, deadline));
		if (number == SIGUSR1 && request->kernel.is_flight)
			rc = save_snapshot(recorder, 0, err);
		else if (!number)
			rc = tend(recorder, drains, false, err);
		wait = drains && spool->fullness > WANTED_FULLNESS
			       ? LM_MAX(wait / 4, SHORTEST_WAIT)
			       : LM_MIN(wait + wait / 4, LONGEST_WAIT);
	}
	if (!rc && request->kernel.is_flight && !(rc = tend(recorder, drains, true, err)))
		lm_triggers_sum_up(&recorder->triggers);
	return rc;
}

/* Returns the status to pass on. Dying of the signal that ended the recording is no failure. */
static int end_command(struct recorder *recorder)
{
	struct lm_child *command = &recorder->command;
	const struct lm_signals *signals = &recorder->signals;
	int number =
		signals->ending == SIGINT || signals->ending == SIGQUIT || signals->ending == SIGHUP
			? signals->ending
			: SIGTERM;
	bool was_told = command->is_running || signals->ending;
	if (lm_child_end(command, &recorder->signals, signals->is_from_terminal ? 0 : number)) {
		recorder->logger->warn("%s did not end when told to, and was killed",
				       recorder->request->command[0]);
		return 0;
	}
	return was_told && command->status == 128 + number ? 0 : command->status;
}

static int fail_empty(const struct recorder *recorder, struct lm_error *err)
{
	const char *const *command = recorder->request->command;
	return lm_fail(err, LM_EUSAGE,
		       "nothing was recorded, as %s gave too few samples and wrote no events of "
		       "its own; link it with liblagmap and enable its categories, or run as root "
		       "for the kernel's events",
		       command ? command[0] : "the process");
}

static void hand_over_files(const struct recorder *recorder)
{
	const struct lm_record_request *request = recorder->request;
	struct lm_buf paths = { 0 };
	char path[PATH_MAX];
	for (unsigned number = 1; number <= recorder->snapshots; number++)
		lm_buf_printf(&paths, "%s\n", lm_target_numbered(request->output, number, path));
	lm_buf_puts(&paths, request->output);
	const char *all = lm_buf_text(&paths);
	request->tools->keep(request->context, paths.failed ? request->output : all);
	lm_buf_deinit(&paths);
}

static int run(struct recorder *recorder, struct lm_error *err)
{
	int rc = prepare(recorder, err);
	if (rc || (rc = start(recorder, err)))
		return rc;
	rc = wait_for_end(recorder, err);
	lm_sampler_stop(recorder->sampler);
	lm_programs_stop(&recorder->programs);
	if (!rc && recorder->kernel)
		rc = lm_tracing_stop(recorder->kernel, err);
	/* An instance cannot be removed while the command has its marker open. */
	int status = end_command(recorder);
	lm_tracing_restore(&recorder->tracing);
	struct lm_sample_set samples = { 0 };
	if (!rc && !(rc = lm_programs_gather(&recorder->programs, err)))
		rc = take_samples(recorder, 0, err, &samples);
	bool is_empty = !rc && !recorder->kernel && !recorder->programs.parts.count &&
			samples.stacks < FEWEST_STACKS && !recorder->programs.attached &&
			!recorder->snapshots;
	if (!rc)
		rc = is_empty ? fail_empty(recorder, err)
			      : save(recorder, &recorder->target, 0, &samples, err);
	lm_sample_set_deinit(&samples);
	if (is_empty && status) {
		recorder->logger->warn("%s", err->message);
		return status;
	}
	if (rc)
		return rc;
	if (recorder->request->tools->keep && recorder->scratch.beside && !recorder->target.is_page)
		hand_over_files(recorder);
	if (status) /* for the run log */
		lm_error_set(err, 0, "%s exited with status %d", recorder->request->command[0],
			     status);
	return status;
}

int lm_record(const struct lm_record_request *request, struct lm_error *err)
{
	struct recorder recorder = { request, request->logger };
	lm_signals_hold(&recorder.signals);
	int rc = run(&recorder, err);
	lm_sampler_destroy(recorder.sampler);
	lm_triggers_deinit(&recorder.triggers);
	lm_programs_deinit(&recorder.programs);
	lm_tracing_deinit(&recorder.tracing);
	lm_scratch_deinit(&recorder.scratch);
	lm_target_close(&recorder.target);
	lm_arena_deinit(&recorder.arena);
	lm_signals_release(&recorder.signals);
	return rc;
}
