#include "record/programs.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/directory.h"
#include "base/path.h"
#include "record/signals.h"
#include "wire/control.h"

#define FILE_PREFIX "process-"
#define TRIGGERS_FILE "%s/triggers"
#define RULE_FORMAT "%" PRId64 " %s"

static void forget_parts(struct lm_programs *programs)
{
	lm_vec_for_each(const struct lm_program_file, part, &programs->parts)
		lm_scratch_unmap(part->mapped);
	lm_vec_deinit(&programs->parts);
}

void lm_programs_deinit(struct lm_programs *programs)
{
	forget_parts(programs);
	if ((programs->attached || programs->watched) && programs->socket >= 0)
		close(programs->socket);
	if (programs->file)
		fclose(programs->file);
	if (programs->triggers)
		fclose(programs->triggers);
}

static bool set_variable(const char *name, const char *value)
{
	return (value ? setenv(name, value, true) : unsetenv(name)) == 0;
}

int lm_programs_prepare(struct lm_programs *programs, const char *marker, uid_t user,
			struct lm_error *err)
{
	int rc = lm_scratch_make_inbox(programs->scratch, user, err, programs->inbox);
	if (rc)
		return rc;
	char output[PATH_MAX + 32], triggers[PATH_MAX + 32], rule[sizeof(*programs->rule) + 32];
	snprintf(triggers, sizeof(triggers), TRIGGERS_FILE, programs->inbox);
	snprintf(rule, sizeof(rule), RULE_FORMAT, programs->rule->limit, programs->rule->name);
	snprintf(output, sizeof(output), "%s/" FILE_PREFIX "%%p.%s", programs->inbox,
		 programs->is_perfetto ? "pftrace" : "txt");
	bool ok =
		set_variable("LAGMAP_OUTPUT", output) && set_variable("LAGMAP_CONTROL", "1") &&
		set_variable("LAGMAP_FLIGHT", programs->is_flight ? "1" : NULL) &&
		set_variable(LM_TRIGGERS_VARIABLE, programs->is_flight ? triggers : NULL) &&
		set_variable(LM_WATCH_VARIABLE, *programs->rule->name ? rule : NULL) &&
		(!marker || set_variable("LAGMAP_MARKER", marker)) &&
		(!programs->categories || set_variable("LAGMAP_CATEGORIES", programs->categories));
	return ok ? 0 : lm_fail_memory(err);
}

/* Returns 0 or an errno value. `file` may be NULL. */
static int ask(const struct lm_programs *programs, int socket, enum lm_control_command command,
	       FILE *file, struct lm_control_reply *reply)
{
	struct lm_control_request request = { .command = command,
					      .is_perfetto = programs->is_perfetto,
					      .is_flight = programs->is_flight };
	snprintf(request.categories, sizeof(request.categories), "%s",
		 programs->categories ? programs->categories : "");
	if (command == LM_CONTROL_WATCH)
		snprintf(request.categories, sizeof(request.categories), RULE_FORMAT,
			 programs->rule->limit, programs->rule->name);
	if (command == LM_CONTROL_DUMP && programs->since)
		request.latest_ms = (uint32_t)LM_MIN(
			(lm_now() - programs->since) / LM_MILLISECOND + 1, UINT32_MAX);
	int rc = lm_control_ask(socket, &request, file ? fileno(file) : -1, reply);
	if (rc)
		snprintf(reply->message, sizeof(reply->message), "%s", strerror(-rc));
	return rc ? -rc : reply->error;
}

static int fail_connecting(int32_t pid, int cause, struct lm_error *err)
{
	if (cause == ECONNREFUSED)
		return lm_fail(err, LM_EUSAGE,
			       "process %d does not listen for lagmap; it must be linked with "
			       "liblagmap and started with LAGMAP_CONTROL=1. Its markers and its "
			       "scheduling are recorded without --pid",
			       pid);
	return lm_fail(err, LM_EUSAGE, "cannot reach process %d: %s", pid, strerror(cause));
}

int lm_programs_attach(struct lm_programs *programs, int32_t pid, bool is_optional,
		       struct lm_error *err)
{
	struct lm_control_request request;
	if (programs->categories && strlen(programs->categories) >= sizeof(request.categories))
		return lm_fail(err, LM_EUSAGE, "--categories takes at most %zu bytes",
			       sizeof(request.categories) - 1);
	int rc = lm_scratch_open(programs->scratch, err, &programs->file);
	if (rc)
		return rc;
	if ((programs->socket = lm_control_connect(pid)) == -ECONNREFUSED && is_optional) {
		programs->logger->note("process %d is only sampled; to have the rings of its "
				       "liblagmap too, start it with LAGMAP_CONTROL=1",
				       pid);
		programs->watched = pid;
		programs->socket = (int)syscall(SYS_pidfd_open, pid, 0);
		return 0;
	}
	if (programs->socket < 0)
		return fail_connecting(pid, -programs->socket, err);
	programs->attached = pid;
	struct lm_control_reply reply;
	if (ask(programs, programs->socket, LM_CONTROL_START, programs->file, &reply))
		return lm_fail(err, LM_EUSAGE, "process %d did not start a capture: %s", pid,
			       reply.message);
	if (!programs->is_flight ||
	    (rc = lm_scratch_open(programs->scratch, err, &programs->triggers)))
		return rc;
	fcntl(fileno(programs->triggers), F_SETFL, O_APPEND);
	if (ask(programs, programs->socket, LM_CONTROL_WATCH, programs->triggers, &reply) &&
	    *programs->rule->name)
		programs->logger->warn("--when does not see the sections of process %d, whose "
				       "liblagmap may be too old: %s",
				       pid, reply.message);
	return 0;
}

/* The first process of a command makes the file. */
bool lm_programs_take_trigger(struct lm_programs *programs, struct lm_trigger *ret)
{
	char path[PATH_MAX + 32];
	snprintf(path, sizeof(path), TRIGGERS_FILE, programs->inbox);
	int fd = programs->triggers || !*programs->inbox
			 ? -1
			 : open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	if (fd >= 0 && !(programs->triggers = fdopen(fd, "rb")))
		close(fd);
	bool is_whole = programs->triggers && pread(fileno(programs->triggers), ret, sizeof(*ret),
						    programs->triggers_read) == sizeof(*ret);
	programs->triggers_read += is_whole ? (off_t)sizeof(*ret) : 0;
	return is_whole;
}

bool lm_programs_is_detached(const struct lm_programs *programs)
{
	struct pollfd socket = { programs->socket, programs->watched ? POLLIN : POLLRDHUP };
	if (programs->watched && programs->socket < 0)
		return kill(programs->watched, 0) != 0 && errno == ESRCH;
	return (programs->attached || programs->watched) && poll(&socket, 1, 0) > 0;
}

typedef int visit_fn(struct lm_programs *programs, int32_t pid, int file, struct lm_error *err);

static int visit_file(struct lm_programs *programs, const char *path, visit_fn *function,
		      struct lm_error *err)
{
	struct lm_span name = lm_span_of(lm_path_name(path));
	if (!lm_span_skip(&name, FILE_PREFIX))
		return 0;
	int file = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	if (file < 0) {
		programs->logger->warn("%s: cannot open: %s", path, strerror(errno));
		return 0;
	}
	int rc = function(programs, (int32_t)strtol(name.at, NULL, 10), file, err);
	close(file);
	return rc;
}

/* Each process that has a file, in order of pid. */
static int visit(struct lm_programs *programs, visit_fn *function, struct lm_error *err)
{
	if (programs->attached)
		return function(programs, programs->attached, fileno(programs->file), err);
	if (!*programs->inbox)
		return 0;
	struct lm_arena arena = { 0 };
	struct lm_paths files = { 0 };
	int rc = lm_directory_list(programs->inbox, &arena, err, &files);
	for (size_t i = 0; !rc && i < files.list.count; i++)
		rc = visit_file(programs, files.list.items[i], function, err);
	lm_vec_deinit(&files.list);
	lm_arena_deinit(&arena);
	return rc;
}

/* Whether the process did it. One that has exited, or has ended its capture itself, is no fault. */
static bool tell(struct lm_programs *programs, int32_t pid, enum lm_control_command command,
		 FILE *file)
{
	int socket = programs->attached ? programs->socket : lm_control_connect(pid);
	if (socket < 0)
		return false;
	struct lm_control_reply reply;
	int cause = ask(programs, socket, command, file, &reply);
	if (!programs->attached)
		close(socket);
	if (cause && cause != EPIPE && cause != ECONNRESET && cause != ESRCH)
		programs->logger->warn("process %d did not hand over all its events: %s", pid,
				       reply.message);
	return !cause;
}

static int stop_one(struct lm_programs *programs, int32_t pid, int file, struct lm_error *err)
{
	(void)file, (void)err;
	tell(programs, pid, LM_CONTROL_STOP, NULL);
	return 0;
}

void lm_programs_stop(struct lm_programs *programs)
{
	struct lm_error reported_when_gathering;
	visit(programs, stop_one, &reported_when_gathering);
}

static void tell_losses(const struct lm_programs *programs, int32_t pid,
			const struct lm_packet_losses *losses)
{
	if (losses->unfinished_writers)
		programs->logger->warn(
			"process %d ended without completing its capture, as after a "
			"SIGKILL; its last events may be missing",
			pid);
	if (programs->is_flight && (losses->events_dropped || losses->chunks_overwritten))
		programs->logger->note(
			"the rings of process %d wrapped; a larger LAGMAP_RING_KB keeps more", pid);
	else if (losses->events_dropped)
		programs->logger->warn("process %d lost %" PRIu64
				       " of its own events; try a larger "
				       "LAGMAP_RING_KB",
				       pid, losses->events_dropped);
}

static int take_file(struct lm_programs *programs, int32_t pid, int fd, struct lm_error *err)
{
	struct lm_program_file file = { 0 };
	int rc = lm_scratch_map(fd, err, &file.mapped);
	if (rc)
		return rc;
	lm_program_file_survey(&file, programs->is_perfetto);
	tell_losses(programs, pid, &file.losses);
	bool is_wanted = file.events || lm_program_file_has_loss(&file);
	if (is_wanted && lm_vec_append(&programs->parts, file))
		return 0;
	lm_scratch_unmap(file.mapped);
	return is_wanted ? lm_fail_memory(err) : 0;
}

int lm_programs_gather(struct lm_programs *programs, struct lm_error *err)
{
	forget_parts(programs);
	return visit(programs, take_file, err);
}

static bool is_older(int file, int64_t since)
{
	struct stat status;
	return since && fstat(file, &status) == 0 &&
	       time(NULL) - status.st_mtime > (lm_now() - since) / LM_SECOND + 1;
}

/* A process that has exited has left its last events in its own file. */
static int take_dump(struct lm_programs *programs, int32_t pid, int own_file, struct lm_error *err)
{
	FILE *dump;
	int rc = lm_scratch_open(programs->scratch, err, &dump);
	if (rc)
		return rc;
	bool was_dumped = tell(programs, pid, LM_CONTROL_DUMP, dump);
	if (was_dumped || !is_older(own_file, programs->since))
		rc = take_file(programs, pid, was_dumped ? fileno(dump) : own_file, err);
	fclose(dump);
	return rc;
}

int lm_programs_snapshot(struct lm_programs *programs, int64_t since, struct lm_error *err)
{
	programs->since = since;
	forget_parts(programs);
	return visit(programs, take_dump, err);
}
