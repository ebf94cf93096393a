/* detector_run.c - running one detector on one trace. */
#include "analysis/result_parts.h"

#include <float.h>

#include "analysis/detector_file.h"
#include "analysis/needs.h"
#include "analysis/samples.h"
#include "base/clock.h"
#include "base/nearest.h"

/* What a user's detector may take: far more than any that sweeps the trace needs. */
#define LEAST_SECONDS 5.0
#define SECONDS_PER_ROW 50e-6
#define LEAST_GROUPS 1000000

enum column_role {
	ROLE_ANY,
	ROLE_LOCATION,
	ROLE_DETAIL,
	ROLE_NUMBER
};

static const struct {
	const char *name;
	enum column_role role;
	bool is_required;
} known_columns[] = {
	{ "location", ROLE_LOCATION, true }, { "count", ROLE_NUMBER, true },
	{ "total_ms", ROLE_NUMBER, true },   { "max_ms", ROLE_NUMBER, true },
	{ "self_ms", ROLE_NUMBER },	     { "covered_ms", ROLE_NUMBER },
	{ "detail", ROLE_DETAIL },
};

struct detector_run {
	struct lm_sql *sql;
	const struct lm_detector *detector;
	struct lm_findings *findings;
	struct lm_error *err;
	struct lm_query *groups;
	LM_VEC(enum column_role) roles;	       /* of its columns */
	struct lm_query *fires, *note, *blind; /* NULL if the file has no such line */
	double seconds, deadline;	       /* of this thread's CPU time */
	size_t most_groups;
	bool is_stopped;
};

/* The statement's first `skipped` parameters are the caller's. */
static int bind_parameters(const struct detector_run *run, struct lm_query *query, int skipped)
{
	sqlite3_stmt *statement = lm_query_statement(query);
	for (int i = skipped + 1; i <= sqlite3_bind_parameter_count(statement); i++) {
		const char *name = sqlite3_bind_parameter_name(statement, i);
		const struct lm_parameter *parameter =
			name ? lm_detector_parameter(run->detector, name + 1) : NULL;
		if (!parameter)
			return lm_detector_fail(
				run->detector,
				lm_detector_line_of(run->detector, name ? name : "?"), run->err,
				"%s is not declared by a '-- param:' line", name ? name : "?");
		double number = parameter->number;
		if (!parameter->is_number)
			sqlite3_bind_text(statement, i, parameter->text, -1, SQLITE_STATIC);
		else if (lm_is_whole(number))
			sqlite3_bind_int64(statement, i, (int64_t)number);
		else
			sqlite3_bind_double(statement, i, number);
	}
	return 0;
}

/* Turns an SQL error in a statement built around a header line into one about that line. */
static int blame_line(const struct detector_run *run, const struct lm_header_value *value, int rc)
{
	if (rc != LM_EUSAGE)
		return rc;
	struct lm_error cause = *run->err;
	struct lm_span lines = lm_span_of(cause.message), message = lm_span_split(&lines, '\n');
	lm_span_split(&message, ' ');
	return lm_detector_fail(run->detector, value->line, run->err, "%.*s in '%s'",
				LM_SPAN_ARG(message), value->text);
}

/* Prepares a header's expression, over a row of the first `columns` columns bound as ?1, ?2... */
static int prepare_expression(const struct detector_run *run, const struct lm_header_value *value,
			      size_t columns, struct lm_query **ret)
{
	if (!value->text)
		return 0;
	sqlite3_str *text = sqlite3_str_new(NULL);
	sqlite3_str_appendall(text, "WITH _group AS (SELECT NULL");
	for (size_t i = 0; i < columns; i++)
		sqlite3_str_appendf(text, ", ?%d AS \"%w\"", (int)i + 1,
				    run->findings->columns.items[i]);
	sqlite3_str_appendf(text, ") SELECT (%s\n) FROM _group", value->text);
	char *script = sqlite3_str_finish(text);
	int rc = script ? lm_query_create_read_only(run->sql, "header", lm_span_of(script),
						    run->err, ret)
			: lm_fail_memory(run->err);
	sqlite3_free(script);
	return rc ? blame_line(run, value, rc) : bind_parameters(run, *ret, (int)columns);
}

static int require_column(const struct detector_run *run, const char *name, unsigned line)
{
	if (lm_findings_column(run->findings, name) >= 0)
		return 0;
	struct lm_nearest nearest = { .typed = name };
	lm_vec_for_each(const char *const, column, &run->findings->columns)
		lm_nearest_offer(&nearest, *column);
	if (!nearest.best)
		return lm_detector_fail(run->detector, line, run->err,
					"no SELECT follows the header");
	return lm_detector_fail(run->detector, line, run->err,
				"the SELECT has no column '%s'; the nearest is '%s'", name,
				nearest.best);
}

static enum column_role role_of(const char *column)
{
	for (size_t i = 0; i < LM_COUNT(known_columns); i++)
		if (strcmp(column, known_columns[i].name) == 0)
			return known_columns[i].role;
	return ROLE_ANY;
}

static int read_columns(struct detector_run *run)
{
	const struct lm_detector *detector = run->detector;
	sqlite3_stmt *statement = lm_query_statement(run->groups);
	for (int i = 0; i < sqlite3_column_count(statement); i++) {
		const char *name = sqlite3_column_name(statement, i);
		name = name ? lm_arena_copy(&run->findings->arena, lm_span_of(name)) : NULL;
		if (!name || !lm_vec_append(&run->findings->columns, name) ||
		    !lm_vec_append(&run->roles, role_of(name)))
			return lm_fail_memory(run->err);
	}
	int rc = 0;
	for (size_t i = 0; i < LM_COUNT(known_columns) && !rc; i++)
		if (known_columns[i].is_required)
			rc = require_column(run, known_columns[i].name, detector->sql_line);
	lm_vec_for_each(const struct lm_header_value, column, &detector->identity.values)
		rc = rc ? rc : require_column(run, column->text, column->line);
	lm_vec_for_each(const struct lm_calibration, calibration, &detector->calibrations)
		rc = rc ? rc : require_column(run, calibration->column, calibration->line);
	return rc;
}

static int prepare(struct detector_run *run)
{
	const struct lm_detector *detector = run->detector;
	int rc = lm_query_create_read_only(run->sql, detector->path, detector->source, run->err,
					   &run->groups);
	if (!rc)
		rc = read_columns(run);
	if (!rc)
		rc = bind_parameters(run, run->groups, 0);
	if (!rc)
		rc = prepare_expression(run, &detector->fires, run->findings->columns.count,
					&run->fires);
	if (!rc)
		rc = prepare_expression(run, &detector->blind, 0, &run->blind);
	return rc ? rc : prepare_expression(run, &detector->note, 0, &run->note);
}

/* The columns of every report keep their type, whatever the query gave. */
static bool read_cell(struct lm_findings *findings, sqlite3_stmt *row, int column,
		      enum column_role role, struct lm_value *cell)
{
	int type = sqlite3_column_type(row, column);
	if (type == SQLITE_NULL && (role == ROLE_ANY || role == ROLE_DETAIL))
		return true;
	bool is_number = role == ROLE_NUMBER ||
			 (role == ROLE_ANY && (type == SQLITE_INTEGER || type == SQLITE_FLOAT));
	if (!is_number) {
		const char *text = (const char *)sqlite3_column_text(row, column);
		return lm_findings_set_text(findings, cell,
					    lm_span_of(text		     ? text
						       : type == SQLITE_NULL ? LM_UNNAMED
									     : ""));
	}
	double real = sqlite3_column_double(row, column);
	if (type == SQLITE_INTEGER)
		*cell = (struct lm_value){ LM_VALUE_INTEGER,
					   .integer = sqlite3_column_int64(row, column) };
	else
		*cell = (struct lm_value){ LM_VALUE_REAL,
					   .real = fmax(fmin(real, DBL_MAX), -DBL_MAX) };
	return true;
}

static int judge(const struct detector_run *run, struct lm_finding *finding)
{
	finding->fired = true;
	if (!run->fires)
		return 0;
	sqlite3_stmt *statement = lm_query_statement(run->fires);
	for (int i = 0; i < (int)run->findings->columns.count; i++) {
		const struct lm_value *cell = &finding->cells[i];
		if (cell->type == LM_VALUE_INTEGER)
			sqlite3_bind_int64(statement, i + 1, cell->integer);
		else if (cell->type == LM_VALUE_TEXT)
			sqlite3_bind_text(statement, i + 1, cell->text, -1, SQLITE_STATIC);
		else /* SQLite takes NaN for NULL */
			sqlite3_bind_double(statement, i + 1, lm_value_number(cell));
	}
	int rc = lm_query_step(run->fires, run->err);
	finding->fired = rc > 0 && sqlite3_column_double(statement, 0) != 0;
	sqlite3_reset(statement);
	return rc < 0 ? blame_line(run, &run->detector->fires, rc) : 0;
}

static int collect(const struct detector_run *run)
{
	struct lm_findings *findings = run->findings;
	sqlite3_stmt *statement = lm_query_statement(run->groups);
	int count = lm_findings_column(findings, "count");
	int metric = lm_findings_column(findings, "self_ms");
	metric = metric < 0 ? lm_findings_column(findings, "total_ms") : metric;
	int rc;
	while ((rc = lm_query_step(run->groups, run->err)) > 0) {
		/* An aggregate without GROUP BY gives one row even where there is nothing. */
		if (sqlite3_column_type(statement, metric) == SQLITE_NULL &&
		    !sqlite3_column_int64(statement, count))
			continue;
		struct lm_finding *finding = lm_findings_add(findings);
		for (int i = 0; finding && i < (int)run->roles.count; i++)
			if (!read_cell(findings, statement, i, run->roles.items[i],
				       &finding->cells[i]))
				finding = NULL;
		if (!finding)
			return lm_fail_memory(run->err);
		finding->metric = lm_value_number(&finding->cells[metric]);
		rc = judge(run, finding);
		if (rc)
			break;
	}
	return rc;
}

/* Sets *ret to the text of a header's expression, which may be NULL. */
static int evaluate(const struct detector_run *run, const struct lm_header_value *value,
		    struct lm_query *query, const char **ret)
{
	int rc = query ? lm_query_step(query, run->err) : 0;
	*ret = NULL;
	if (rc < 0)
		return blame_line(run, value, rc);
	if (!rc || sqlite3_column_type(lm_query_statement(query), 0) == SQLITE_NULL)
		return 0;
	*ret = (const char *)sqlite3_column_text(lm_query_statement(query), 0);
	return *ret ? 0 : lm_fail_memory(run->err);
}

static int write_note(const struct detector_run *run, struct lm_needs *needs)
{
	const char *own;
	int rc = evaluate(run, &run->detector->note, run->note, &own);
	if (rc)
		return rc;
	if (!own && !needs->lacking.size)
		return 0;
	run->findings->note = lm_arena_printf(
		&run->findings->arena, "%s%s%s%s", needs->lacking.size ? "looked with " : "",
		lm_buf_text(&needs->lacking), own && needs->lacking.size ? "; " : "",
		own ? own : "");
	return run->findings->note ? 0 : lm_fail_memory(run->err);
}

static int look(const struct detector_run *run, const struct lm_focus *focus,
		struct lm_needs *needs)
{
	struct lm_findings *findings = run->findings;
	int rc = collect(run);
	if (rc)
		return rc;
	if (!lm_findings_trim(findings, focus->catalog->most_quiet) ||
	    !lm_samples_attach(focus, findings))
		return lm_fail_memory(run->err);
	findings->status = LM_STATUS_CLEAN;
	lm_vec_for_each(const struct lm_finding, finding, &findings->rows)
		if (finding->fired)
			findings->status = LM_STATUS_FIRED;
	return write_note(run, needs);
}

static int give_up(const struct detector_run *run, const struct lm_needs *needs)
{
	struct lm_findings *findings = run->findings;
	findings->status = LM_STATUS_UNAVAILABLE;
	findings->missing = lm_arena_copy(&findings->arena, lm_buf_span(&needs->missing));
	if (needs->how_to_record.size)
		findings->how_to_record =
			lm_arena_copy(&findings->arena, lm_buf_span(&needs->how_to_record));
	bool has_room =
		findings->missing && (findings->how_to_record || !needs->how_to_record.size);
	return has_room ? 0 : lm_fail_memory(run->err);
}

static bool should_stop(void *context)
{
	struct detector_run *run = context;
	run->is_stopped |= lm_seconds(CLOCK_THREAD_CPUTIME_ID) > run->deadline ||
			   run->findings->rows.count > run->most_groups;
	return run->is_stopped;
}

static void set_limits(struct detector_run *run, const struct lm_trace *trace)
{
	size_t rows = (size_t)trace->slices.table.count + trace->thread_states.table.count +
		      trace->counters.table.count + trace->kernel_event_count;
	const struct lm_parameter *own = lm_detector_parameter(run->detector, "time_limit_s");
	run->seconds = own && own->is_number ? own->number
					     : LEAST_SECONDS + SECONDS_PER_ROW * (double)rows;
	run->deadline = lm_seconds(CLOCK_THREAD_CPUTIME_ID) + run->seconds;
	run->most_groups = LEAST_GROUPS + rows;
	lm_sql_limit(run->sql,
		     (struct lm_sql_limits){ .should_stop = should_stop, .context = run });
}

static int fail_stopped(const struct detector_run *run)
{
	const struct lm_detector *detector = run->detector;
	if (run->findings->rows.count > run->most_groups)
		return lm_detector_fail(detector, detector->sql_line, run->err,
					"%s was stopped after %zu rows; does its SELECT end?",
					detector->name, run->most_groups);
	return lm_detector_fail(
		detector, detector->sql_line, run->err,
		"%s was stopped after %.3g s; if its SELECT does end, allow it more "
		"with '-- param: time_limit_s = 600'",
		detector->name, run->seconds);
}

static int run_if_able(struct detector_run *run, const struct lm_focus *focus,
		       struct lm_needs *needs)
{
	if (needs->missing.size)
		return give_up(run, needs);
	const char *blindness = NULL;
	int rc = run->groups ? 0 : prepare(run);
	if (!rc)
		rc = evaluate(run, &run->detector->blind, run->blind, &blindness);
	if (rc || !blindness)
		return rc ? rc : look(run, focus, needs);
	run->findings->is_blind = true;
	lm_buf_puts(&needs->missing, blindness);
	return needs->missing.failed ? lm_fail_memory(run->err) : give_up(run, needs);
}

/* A user's detector may read these modules unasked. They take longer to parse than a small trace
 * does to analyse, so nothing else includes them without need. */
static int prepare_users(struct detector_run *run)
{
	int rc = lm_sql_include(run->sql, LM_RT_MODULE, run->err);
	if (!rc)
		rc = lm_sql_include(run->sql, "android.startup.startups", run->err);
	return rc ? rc : prepare(run);
}

int lm_detect(const struct lm_focus *focus, const struct lm_detector *detector,
	      struct lm_error *err, struct lm_findings *out)
{
	struct detector_run run = { focus->subject->sql, detector, out, err };
	struct lm_needs needs = { 0 };
	if (!detector->is_built_in)
		set_limits(&run, focus->trace);
	int rc = detector->is_built_in ? 0 : prepare_users(&run);
	if (!rc)
		rc = lm_needs_init(&needs, focus, detector, err);
	out->status = LM_STATUS_OFF;
	if (!rc && !detector->is_off)
		rc = run_if_able(&run, focus, &needs);
	if (!detector->is_built_in)
		lm_sql_limit(run.sql, (struct lm_sql_limits){ 0 });
	if (run.is_stopped)
		rc = fail_stopped(&run);

	lm_needs_deinit(&needs);
	lm_vec_deinit(&run.roles);
	lm_query_destroy(run.groups);
	lm_query_destroy(run.fires);
	lm_query_destroy(run.note);
	lm_query_destroy(run.blind);
	return rc;
}
