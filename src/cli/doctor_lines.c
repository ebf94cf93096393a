#include "cli/doctor_lines.h"

#include "base/escape.h"
#include "cli/console.h"
#include "record/kernel/diagnosis.h"

#define TEXT_COLUMN 17

const struct lm_option lm_checkup_options[] = {
	{ "quiet", 'q', NULL, "print three lines, and any failures" },
	{ "record", 0, NULL, "check that this machine can record, and fail if it cannot" },
	{ 0 },
};

static void put_line(struct lm_checkup *checkup, const char *mark, const char *name,
		     const char *text)
{
	lm_buf_printf(&checkup->out, "%-5s %-10s ", mark, name);
	for (struct lm_span rest = lm_span_of(text ? text : "out of memory"); rest.at;) {
		lm_escape_terminal(&checkup->out, lm_span_split(&rest, '\n'));
		lm_buf_printf(&checkup->out, "\n%*s", rest.at ? TEXT_COLUMN : 0, "");
	}
}

void lm_checkup_inform(struct lm_checkup *checkup, const char *name, const char *text)
{
	if (!checkup->is_quiet)
		put_line(checkup, "info", name, text);
}

void lm_checkup_conclude(struct lm_checkup *checkup, const char *name, int rc,
			 const struct lm_error *err, const char *good)
{
	if (rc && !checkup->failed++)
		checkup->first_failure = *err;
	checkup->passed += !rc;
	if (rc || !checkup->is_quiet)
		put_line(checkup, rc ? "FAIL" : "ok", name, rc ? err->message : good);
}

static void take_diagnosis(void *checkup, const char *name, enum lm_health health, const char *text)
{
	struct lm_error err;
	if (health == LM_HEALTH_LIMITED)
		lm_checkup_inform(checkup, name, text);
	else
		lm_checkup_conclude(checkup, name,
				    health == LM_HEALTH_BAD ? lm_fail(&err, LM_EUSAGE, "%s", text)
							    : 0,
				    &err, text);
}

void lm_checkup_recording(struct lm_checkup *checkup, const struct lm_call *call)
{
	lm_diagnose(lm_call_value(call, "tracefs"), take_diagnosis, checkup);
}

int lm_checkup_finish(struct lm_checkup *checkup, struct lm_error *err)
{
	lm_buf_printf(&checkup->out, "%u of %u checks passed\n", checkup->passed,
		      checkup->passed + checkup->failed);
	int rc = lm_console_print(&checkup->out, err);
	if (rc || !checkup->failed)
		return rc;
	*err = checkup->first_failure; /* for the run log */
	return LM_EXIT_GATE_FAILED;
}
