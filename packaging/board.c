/* board.c - what a board's lagmap has in place of the layers that it leaves out.
 *
 * It only records, and needs nothing but the kernel: the commands are record, events and doctor,
 * there is no project to keep a log in, and pages and function names are made later, on a PC.
 */
#include <grp.h>
#include <pwd.h>
#include <stdio.h>

#include "base/version.h"
#include "cli/doctor_lines.h"
#include "cli/recording.h"
#include "cli/run_log.h"
#include "cli/trace_processor.h"

const struct lm_record_tools lm_record_tools = { 0 };

struct lm_run_start lm_run_log_start(void)
{
	return (struct lm_run_start){ 0 };
}

void lm_run_log_append(const struct lm_run_start *start, const struct lm_call *call, int status,
		       const char *error)
{
	(void)start, (void)call, (void)status, (void)error;
}

int lm_trace_processor_translate(int argc, char **argv, struct lm_error *err,
				 struct lm_translation *ret)
{
	(void)argc, (void)argv, (void)ret;
	return lm_fail(err, LM_EUSAGE, "this lagmap only records; query the trace on a PC");
}

/* The C library's own would load shared libraries, so these three read the files alone. */
static struct passwd *find_account(const char *name, uid_t uid)
{
	FILE *file = fopen("/etc/passwd", "re");
	struct passwd *user = NULL;
	while (file && (user = fgetpwent(file)) &&
	       (name ? strcmp(user->pw_name, name) != 0 : user->pw_uid != uid))
		;
	if (file)
		fclose(file);
	return user;
}

struct passwd *getpwnam(const char *name)
{
	return find_account(name, 0);
}

struct passwd *getpwuid(uid_t uid)
{
	return find_account(NULL, uid);
}

int getgrouplist(const char *user, gid_t group, gid_t *groups, int *ngroups)
{
	FILE *file = fopen("/etc/group", "re");
	int count = 1;
	groups[0] = group;
	for (const struct group *entry; file && (entry = fgetgrent(file));)
		for (char **member = entry->gr_mem; *member && count < *ngroups; member++)
			if (strcmp(*member, user) == 0)
				groups[count++] = entry->gr_gid;
	if (file)
		fclose(file);
	return *ngroups = count;
}

static int run_doctor(const struct lm_call *call, struct lm_error *err)
{
	struct lm_doctor doctor = { .is_quiet = lm_call_has(call, "quiet") };
	lm_buf_puts(&doctor.out, "lagmap " LM_VERSION ", for recording only\n");
	lm_doctor_check_recording(&doctor, call);
	return lm_doctor_finish(&doctor, err);
}

static const struct lm_command doctor = {
	.name = "doctor",
	.operands = "",
	.summary = "check that this machine can record",
	.description =
		"Checks all that 'lagmap record' needs, and changes nothing. Exits 1 if recording\n"
		"cannot work.",
	.examples = "lagmap doctor --record",
	.options = { lm_doctor_options, lm_tracefs_options },
	.run = run_doctor,
};

extern const struct lm_command lm_command_record, lm_command_events;

const struct lm_command *const lm_commands[] = { &lm_command_record, &lm_command_events, &doctor,
						 NULL };
const char *const lm_command_headings[] = { "Commands", "", "" };

int lm_command_run(const struct lm_call *call, struct lm_error *err)
{
	return call->command->run(call, err);
}

const char lm_overview_examples[] = "lagmap doctor --record\nlagmap record -t 5 -o run.pftrace";
