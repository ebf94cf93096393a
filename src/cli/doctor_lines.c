#include "cli/doctor_lines.h"

#include "base/escape.h"
#include "cli/console.h"
#include "record/kernel/diagnosis.h"

#define TEXT_COLUMN 17

const struct lm_option lm_doctor_options[] = {
	{ "quiet", 'q', NULL, "print three lines, and any failures" },
	{ "record", 0, NULL, "check that this machine can record, and fail if it cannot" },
	{ 0 },
};

static void put_line(struct lm_doctor *doctor, const char *mark, const char *name, const char *text)
{
	lm_buf_printf(&doctor->out, "%-5s %-10s ", mark, name);
	for (struct lm_span rest = lm_span_of(text ? text : "out of memory"); rest.at;) {
		lm_escape_terminal(&doctor->out, lm_span_split(&rest, '\n'));
		lm_buf_printf(&doctor->out, "\n%*s", rest.at ? TEXT_COLUMN : 0, "");
	}
}

void lm_doctor_inform(struct lm_doctor *doctor, const char *name, const char *text)
{
	if (!doctor->is_quiet)
		put_line(doctor, "info", name, text);
}

void lm_doctor_conclude(struct lm_doctor *doctor, const char *name, int rc,
			const struct lm_error *err, const char *good)
{
	if (rc && !doctor->failed++)
		doctor->first_failure = *err;
	doctor->passed += !rc;
	if (rc || !doctor->is_quiet)
		put_line(doctor, rc ? "FAIL" : "ok", name, rc ? err->message : good);
}

static void take_diagnosis(void *doctor, const char *name, enum lm_health health, const char *text)
{
	struct lm_error err;
	if (health == LM_HEALTH_LIMITED)
		lm_doctor_inform(doctor, name, text);
	else
		lm_doctor_conclude(doctor, name,
				   health == LM_HEALTH_BAD ? lm_fail(&err, LM_EUSAGE, "%s", text)
							   : 0,
				   &err, text);
}

void lm_doctor_check_recording(struct lm_doctor *doctor, const struct lm_call *call)
{
	lm_diagnose(lm_call_value(call, "tracefs"), take_diagnosis, doctor);
}

int lm_doctor_finish(struct lm_doctor *doctor, struct lm_error *err)
{
	lm_buf_printf(&doctor->out, "%u of %u checks passed\n", doctor->passed,
		      doctor->passed + doctor->failed);
	int rc = lm_console_print(&doctor->out, err);
	if (rc || !doctor->failed)
		return rc;
	*err = doctor->first_failure; /* for the run log */
	return LM_EXIT_GATE_FAILED;
}
