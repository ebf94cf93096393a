#include "sql/connection.h"

#include <stdlib.h>
#include <strings.h>

#define STEPS_BETWEEN_LOOKS 20000 /* of SQLite's machine */

void lm_sql_tune_process(void)
{
	sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
}

static int should_stop(void *stop)
{
	return lm_stop_is_due(stop);
}

static int open_database(struct lm_sql *sql, struct lm_error *err)
{
	int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
	if (sqlite3_open_v2(":memory:", &sql->db, flags, NULL) ||
	    sqlite3_exec(sql->db, "PRAGMA temp_store = MEMORY", NULL, NULL, NULL))
		return lm_fail_memory(err);
	sqlite3_progress_handler(sql->db, STEPS_BETWEEN_LOOKS, should_stop, &sql->stop);
	/* Queries written for Perfetto often put strings in double quotes. */
	sqlite3_db_config(sql->db, SQLITE_DBCONFIG_DQS_DML, 1, NULL);
	sqlite3_db_config(sql->db, SQLITE_DBCONFIG_DQS_DDL, 1, NULL);
	/* A script from elsewhere is a question about a trace, and must not bring in code. */
	sqlite3_enable_load_extension(sql->db, 0);
	sqlite3_db_config(sql->db, SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER, 0, NULL);
	return 0;
}

static int set_up(struct lm_sql *sql, struct lm_error *err)
{
	sql->matches = calloc(1, sizeof(*sql->matches));
	int rc = sql->matches ? open_database(sql, err) : lm_fail_memory(err);
	if (!rc)
		rc = lm_sql_add_trace_tables(sql, err);
	if (!rc)
		rc = lm_sql_add_args(sql, err);
	if (!rc)
		rc = lm_sql_add_functions(sql, err);
	if (!rc)
		rc = lm_sql_add_clocks(sql, err);
	if (!rc)
		rc = lm_sql_add_hints(sql, err);
	if (!rc)
		rc = lm_sql_include(sql, "prelude", err);
	lm_vec_for_each(struct lm_entry, entry, &sql->catalog)
		entry->is_fixed = true;
	return rc;
}

int lm_sql_create(struct lm_trace *trace, struct lm_error *err, struct lm_sql **ret)
{
	struct lm_sql *sql = calloc(1, sizeof(*sql));
	if (!sql)
		return lm_fail_memory(err);
	sql->trace = trace;
	int rc = set_up(sql, err);
	if (rc) {
		lm_sql_destroy(sql);
		return rc;
	}
	*ret = sql;
	return 0;
}

void lm_sql_destroy(struct lm_sql *sql)
{
	if (!sql)
		return;
	lm_routines_forget(sql);
	sqlite3_close(sql->db);
	lm_vec_deinit(&sql->catalog);
	lm_vec_deinit(&sql->routines);
	lm_vec_deinit(&sql->loans);
	lm_vec_for_each(struct lm_table *, rows, &sql->computed)
		lm_table_deinit(*rows);
	lm_vec_deinit(&sql->computed);
	lm_dialect_deinit(&sql->dialect);
	lm_arg_list_deinit(&sql->last_set.args);
	for (size_t i = 0; sql->met_sets && i < LM_MET_SETS; i++)
		lm_arg_list_deinit(&sql->met_sets[i].args);
	free(sql->met_sets);
	lm_arg_keys_deinit(&sql->arg_keys);
	free(sql->matches);
	free(sql->interner);
	free(sql);
}

sqlite3 *lm_sql_database(struct lm_sql *sql)
{
	return sql->db;
}

/* VACUUM begins with an ATTACH. Other pragmas than these name files or set the process's limits. */
static int authorize(void *context, int action, const char *name, const char *argument,
		     const char *database, const char *trigger)
{
	(void)context, (void)argument, (void)database, (void)trigger;
	static const char *const pragmas[] = {
		"table_info",	 "table_xinfo",	    "table_list",	   "index_info",
		"index_list",	 "function_list",   "module_list",	   "collation_list",
		"database_list", "compile_options", "case_sensitive_like",
	};
	if (action != SQLITE_PRAGMA)
		return action == SQLITE_ATTACH ? SQLITE_DENY : SQLITE_OK;
	for (size_t i = 0; i < LM_COUNT(pragmas); i++)
		if (!strcasecmp(name, pragmas[i]))
			return SQLITE_OK;
	return SQLITE_DENY;
}

void lm_sql_confine(struct lm_sql *sql)
{
	sqlite3_set_authorizer(sql->db, authorize, NULL);
	sqlite3_limit(sql->db, SQLITE_LIMIT_ATTACHED, 0);
	/* Nothing can stop the work on one value. */
	sqlite3_limit(sql->db, SQLITE_LIMIT_LENGTH, 64 << 20);
	sqlite3_db_config(sql->db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
}

void lm_sql_limit(struct lm_sql *sql, struct lm_sql_limits limits)
{
	lm_stop_reset(&sql->stop, limits);
}

int lm_sql_check(struct lm_sql *sql, struct lm_error *err)
{
	return lm_stop_explain(&sql->stop, err);
}

int lm_sql_include(struct lm_sql *sql, const char *module, struct lm_error *err)
{
	return lm_modules_include(sql, module, NULL, err);
}
