#include "analysis/needs.h"

#include <ctype.h>
#include <stdio.h>

#include "analysis/detector_file.h"
#include "analysis/findings.h"
#include "base/nearest.h"

struct checker {
	const struct lm_focus *focus;
	const struct lm_detector *detector;
	unsigned line;
	struct lm_error *err;
	struct lm_buf missing, how_to_record; /* of the alternatives of one need */
	bool lacks_android;
};

static void add_phrase(struct lm_buf *out, const char *separator, const char *phrase)
{
	lm_buf_puts(out, out->size && phrase && *phrase ? separator : "");
	lm_buf_puts(out, phrase);
}

static int note_row(void *context, sqlite3_stmt *row, struct lm_error *err)
{
	(void)row;
	(void)err;
	*(bool *)context = true;
	return 0;
}

static bool is_table_or_column(struct lm_span need)
{
	for (size_t i = 0; i < need.size; i++)
		if (!isalnum((unsigned char)need.at[i]) && need.at[i] != '_' && need.at[i] != '.')
			return false;
	return need.size > 0;
}

static int fail_unknown(const struct checker *checker, struct lm_span need)
{
	char typed[128];
	snprintf(typed, sizeof(typed), "%.*s", LM_SPAN_ARG(need));
	struct lm_nearest nearest = { .typed = typed };
	for (size_t kind = 0; kind < LM_DATA_KINDS; kind++)
		lm_nearest_offer(&nearest, lm_data_infos[kind].name);
	return lm_detector_fail(checker->detector, checker->line, checker->err,
				"'%s' is no table, table.column or kind of data; the nearest kind "
				"is '%s'",
				typed, nearest.best);
}

/* A table counts if it has a row, and a column if it has a value. */
static int check_table(struct checker *checker, struct lm_span need, bool *ret)
{
	if (!is_table_or_column(need))
		return fail_unknown(checker, need);
	struct lm_span column = need, table = lm_span_split(&column, '.');
	struct lm_buf text = { 0 };
	lm_buf_printf(&text, "SELECT 1 FROM [%.*s] t", LM_SPAN_ARG(table));
	if (column.at)
		lm_buf_printf(&text, " WHERE t.[%.*s] IS NOT NULL", LM_SPAN_ARG(column));
	lm_buf_puts(&text, " LIMIT 1");
	*ret = false;
	int rc = text.failed ? lm_fail_memory(checker->err)
			     : lm_sql_run(checker->focus->subject->sql, "needs", lm_buf_span(&text),
					  note_row, ret, checker->err);
	text.size = 0;
	lm_buf_printf(&text, "nothing in %.*s", LM_SPAN_ARG(need));
	if (!*ret && !checker->how_to_record.size) /* else an alternative has said it better */
		add_phrase(&checker->missing, " and ", lm_buf_text(&text));
	lm_buf_deinit(&text);
	return rc == LM_EUSAGE ? fail_unknown(checker, need) : rc;
}

static int check_alternative(struct checker *checker, struct lm_span need, bool *ret)
{
	enum lm_data kind = lm_data_named(need);
	if (kind == LM_DATA_KINDS)
		return check_table(checker, need, ret);
	const struct lm_recorded *recorded = &checker->focus->recorded;
	*ret = recorded->has[kind];
	if (!*ret) {
		add_phrase(&checker->missing, " and ", lm_data_infos[kind].missing);
		add_phrase(&checker->how_to_record, "; or ", lm_how_to_record(recorded, kind));
		checker->lacks_android |=
			lm_data_infos[kind].is_android_only && !recorded->is_android;
	}
	return 0;
}

static int check_need(struct checker *checker, const struct lm_header_value *need,
		      struct lm_needs *needs)
{
	bool is_met = false, lacked_android = checker->lacks_android;
	checker->line = need->line;
	checker->missing.size = checker->how_to_record.size = 0;
	for (struct lm_span rest = lm_span_of(need->text); rest.at;) {
		bool has = false;
		int rc = check_alternative(checker, lm_span_trim(lm_span_split(&rest, '|')), &has);
		if (rc)
			return rc;
		is_met |= has;
	}
	add_phrase(is_met ? &needs->lacking : &needs->missing, ", ",
		   lm_buf_text(&checker->missing));
	if (is_met)
		checker->lacks_android = lacked_android;
	else
		add_phrase(&needs->how_to_record, "; ", lm_buf_text(&checker->how_to_record));
	return 0;
}

int lm_needs_init(struct lm_needs *needs, const struct lm_focus *focus,
		  const struct lm_detector *detector, struct lm_error *err)
{
	*needs = (struct lm_needs){ 0 };
	struct checker checker = { .focus = focus, .detector = detector, .err = err };
	int rc = 0;
	for (size_t i = 0; i < detector->needs.values.count && !rc; i++)
		rc = check_need(&checker, &detector->needs.values.items[i], needs);

	/* Where one of these holds, what else is missing is beside the point. */
	const char *cause = checker.lacks_android     ? LM_NOT_ANDROID
			    : focus->subject->process ? NULL
						      : "no process in the trace";
	if (cause) {
		needs->missing.size = needs->how_to_record.size = 0;
		lm_buf_puts(&needs->missing, cause);
	}
	if (!rc && (checker.missing.failed || checker.how_to_record.failed ||
		    needs->missing.failed || needs->how_to_record.failed || needs->lacking.failed))
		rc = lm_fail_memory(err);
	lm_buf_deinit(&checker.missing);
	lm_buf_deinit(&checker.how_to_record);
	return rc;
}

void lm_needs_deinit(struct lm_needs *needs)
{
	lm_buf_deinit(&needs->missing);
	lm_buf_deinit(&needs->how_to_record);
	lm_buf_deinit(&needs->lacking);
}
