/* programs.h - the events that programs record for themselves with liblagmap.
 *
 * A command and all that it starts write a file each into a private folder, as their environment
 * tells them to. A process that is already running is handed a file over its control socket.
 * Either way the files are in the output's format and on CLOCK_BOOTTIME.
 */
#ifndef LM_PROGRAMS_H
#define LM_PROGRAMS_H

#include "base/vec.h"
#include "record/logger.h"
#include "record/program_file.h"
#include "record/scratch.h"
#include "wire/section_watch.h"

/* The caller sets the first six fields, and zeroes the rest. */
struct lm_programs {
	bool is_perfetto, is_flight;
	const char *categories; /* NULL for each program's own choice */
	struct lm_scratch *scratch;
	const struct lm_logger *logger;
	const struct lm_watch_rule *rule; /* in flight mode */

	char inbox[PATH_MAX]; /* empty without a command */
	int32_t attached;     /* a pid, or 0 */
	int32_t watched;      /* the same, for one without a capture */
	int socket;	      /* of the latter a pidfd, or -1 before Linux 5.3 */
	FILE *file, *triggers;
	off_t triggers_read;
	int64_t since;			      /* of the snapshot being taken */
	LM_VEC(struct lm_program_file) parts; /* those that have events, or tell of a loss */
};

void lm_programs_deinit(struct lm_programs *programs);

/* Sets this process's environment, for a command to inherit. `marker` may be NULL. `user` is
 * whom the command runs as, or 0 for this process's own. */
int lm_programs_prepare(struct lm_programs *programs, const char *marker, uid_t user,
			struct lm_error *err);

/* Starts a capture in a running process. With `is_optional`, one that does not listen is only
 * watched until it exits. */
int lm_programs_attach(struct lm_programs *programs, int32_t pid, bool is_optional,
		       struct lm_error *err);

/* Whether that process has exited. */
bool lm_programs_is_detached(const struct lm_programs *programs);

/* The next of those that flight captures have told of. */
bool lm_programs_take_trigger(struct lm_programs *programs, struct lm_trigger *ret);

/* Ends every capture, so that its file is whole even if a signal then ends its process. */
void lm_programs_stop(struct lm_programs *programs);

/* Each replaces `parts`: with the files, or with what flight captures hold at this moment, from
 * `since` on. */
int lm_programs_gather(struct lm_programs *programs, struct lm_error *err);
int lm_programs_snapshot(struct lm_programs *programs, int64_t since, struct lm_error *err);

#endif
