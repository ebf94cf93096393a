#include "engine/loaded.h"

#include <stdlib.h>

#include "analysis/module_tables.h"

static int load(const char *path, const struct lm_read_options *options, bool is_to_be_kept,
		struct lm_error *err, struct lm_loaded **ret)
{
	struct lm_loaded *loaded = calloc(1, sizeof(*loaded));
	if (!loaded)
		return lm_fail_memory(err);
	loaded->holders = 1;
	if (strcmp(path, "-") == 0 || stat(path, &loaded->file) != 0)
		loaded->file = (struct stat){ 0 };
	loaded->name_stamp = is_to_be_kept ? lm_reading_stamp(options) : 0;
	loaded->path = lm_arena_copy(&loaded->arena, lm_span_of(path));
	int rc = loaded->path && lm_reading_copy(&loaded->reading, options, &loaded->arena)
			 ? lm_trace_load(path, &loaded->reading.options, err, &loaded->trace)
			 : lm_fail_memory(err);
	/* After a cancellation no binary is opened, so functions may have been left unnamed. */
	if (rc || (rc = lm_host_check(lm_host_current(), err)))
		lm_loaded_close(loaded);
	else
		*ret = loaded;
	return rc;
}

void lm_loaded_forget(struct lm_loaded *loaded)
{
	lm_why_deinit(&loaded->why);
	loaded->why = (struct lm_why){ 0 };
	lm_subject_deinit(&loaded->subject);
	lm_settings_deinit(&loaded->asked);
	loaded->asked = (struct lm_settings){ 0 };
}

static void forget_connection(struct lm_loaded *loaded)
{
	lm_sql_destroy(loaded->sql);
	lm_rt_views_destroy(loaded->views);
	lm_why_tables_destroy(loaded->why_tables);
	loaded->sql = NULL;
	loaded->why_tables = NULL;
	loaded->views = NULL;
}

void lm_loaded_close(struct lm_loaded *loaded)
{
	if (!loaded || --loaded->holders)
		return;
	forget_connection(loaded);
	lm_loaded_forget(loaded);
	lm_trace_destroy(loaded->trace);
	lm_arena_deinit(&loaded->arena);
	free(loaded);
}

int lm_loaded_get(const struct lm_engine_request *request, const char *path,
		  const struct lm_read_options *options, struct lm_error *err,
		  struct lm_loaded **ret)
{
	int rc = lm_host_admit(path, err);
	if (!rc && options->method_map)
		rc = lm_host_admit(options->method_map, err);
	if (rc)
		return rc;

	struct lm_loaded *loaded = request->trace;
	bool has_flags = options->counter_count || options->method_map;
	if (!loaded || strcmp(loaded->path, path) != 0 ||
	    (has_flags && !lm_reading_is(&loaded->reading, options)))
		loaded = request->cache ? lm_cache_find(request->cache, path, options) : NULL;
	if (loaded) {
		if ((rc = lm_source_check(loaded->trace->source, err)))
			return rc;
		loaded->holders++;
	} else if ((rc = load(path, options, request->cache, err, &loaded))) {
		return rc;
	} else if (request->cache) {
		lm_cache_add(request->cache, loaded);
	}
	lm_reading_warn(loaded->trace->source);
	*ret = loaded;
	return 0;
}

int lm_loaded_open(const struct lm_engine_request *request, struct lm_error *err,
		   struct lm_loaded **ret)
{
	const struct lm_call *call = request->call;
	if (!call->operands.count)
		return lm_fail(err, LM_EUSAGE, "no trace was given");
	const struct lm_host *earlier =
		lm_host_enter(request->host ? request->host : lm_host_current());
	struct lm_reading reading;
	int rc = lm_reading_init(&reading, call, err);
	if (!rc)
		rc = lm_loaded_get(request, call->operands.items[0], &reading.options, err, ret);
	lm_host_enter(earlier);
	return rc;
}

int lm_loaded_open_empty(struct lm_error *err, struct lm_loaded **ret)
{
	struct lm_loaded *loaded = calloc(1, sizeof(*loaded));
	if (!loaded)
		return lm_fail_memory(err);
	loaded->holders = 1;
	struct lm_source *source;
	int rc = lm_source_open_memory("empty", lm_span_of("# tracer: nop\n"),
				       &loaded->reading.options, err, &source);
	if (rc || (rc = lm_trace_create(source, err, &loaded->trace)))
		lm_loaded_close(loaded);
	else
		*ret = loaded;
	return rc;
}

int lm_loaded_subject(struct lm_loaded *loaded, const struct lm_settings *settings,
		      struct lm_error *err, const struct lm_subject **ret)
{
	struct lm_settings *asked = &loaded->asked;
	*ret = &loaded->subject;
	if (loaded->subject.trace && lm_same_text(asked->process, settings->process) &&
	    asked->process_is_from_flag == settings->process_is_from_flag &&
	    lm_same_text(asked->temp_prefix, settings->temp_prefix))
		return 0;
	lm_loaded_forget(loaded);
	asked->process_is_from_flag = settings->process_is_from_flag;
	asked->temp_prefix = lm_arena_copy(&asked->arena, lm_span_of(settings->temp_prefix));
	if (settings->process)
		asked->process = lm_arena_copy(&asked->arena, lm_span_of(settings->process));
	int rc = asked->temp_prefix && !asked->process == !settings->process
			 ? lm_subject_init(&loaded->subject, loaded->trace, settings, err)
			 : lm_fail_memory(err);
	if (rc)
		lm_loaded_forget(loaded);
	return rc;
}

int lm_loaded_why(struct lm_loaded *loaded, const struct lm_settings *settings,
		  struct lm_error *err, struct lm_why **ret)
{
	const struct lm_subject *subject;
	int rc = lm_loaded_subject(loaded, settings, err, &subject);
	if (!rc && !loaded->why.subject &&
	    (rc = lm_why_init(&loaded->why, subject, &loaded->asked, err)))
		lm_loaded_forget(loaded);
	*ret = &loaded->why;
	return rc;
}

static int connect_sql(struct lm_loaded *loaded, struct lm_error *err)
{
	int rc = lm_sql_create(loaded->trace, err, &loaded->sql);
	if (!rc)
		rc = lm_rt_views_create(loaded->trace, loaded->sql, err, &loaded->views);
	if (!rc)
		rc = lm_why_tables_create(loaded->trace, loaded->sql, err, &loaded->why_tables);
	if (!rc)
		rc = lm_module_tables_add(loaded->trace, loaded->sql, err);
	if (!rc)
		rc = lm_sql_include(loaded->sql, LM_RT_MODULE, err);
	if (rc)
		forget_connection(loaded);
	return rc;
}

int lm_loaded_sql(struct lm_loaded *loaded, double seconds, struct lm_error *err,
		  struct lm_sql **ret)
{
	int rc = loaded->sql ? 0 : connect_sql(loaded, err);
	if (rc)
		return rc;
	const struct lm_host *host = lm_host_current();
	if (host && host->may_read)
		lm_sql_confine(loaded->sql);
	lm_sql_limit(loaded->sql, (struct lm_sql_limits){ seconds });
	*ret = loaded->sql;
	return 0;
}
