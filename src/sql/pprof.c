/* pprof.c - the aggregate _pprof(nanoseconds, name...), which gives a profile in pprof's format.
 *
 * Each row is a sample, whose stack is its names from the root on, less those that are NULL.
 * Without rows the result is NULL.
 */
#include "sql/functions.h"
#include "wire/proto_writer.h"

/* The fields of perftools.profiles.Profile, and of the messages in it. */
enum {
	SAMPLE_TYPE = 1,
	SAMPLE = 2,
	LOCATION = 4,
	FUNCTION = 5,
	STRING_TABLE = 6
};
enum {
	TYPE_NAME = 1,
	TYPE_UNIT = 2
};
enum {
	SAMPLE_LOCATION = 1,
	SAMPLE_VALUE = 2
};
enum {
	LOCATION_ID = 1,
	LOCATION_LINE = 4,
	LINE_FUNCTION = 1
};
enum {
	FUNCTION_ID = 1,
	FUNCTION_NAME = 2
};

/* A name's place in the string table is also the id of its function and of its location. */
struct profile {
	struct lm_strings *names;
	struct lm_map places; /* by lm_str */
	uint32_t string_count;
	struct lm_buf head, samples;
};

static uint32_t add_string(struct profile *profile, struct lm_span text)
{
	lm_pb_put_bytes(&profile->head, STRING_TABLE, text);
	return profile->string_count++;
}

static void begin_profile(struct profile *profile)
{
	profile->names = lm_strings_create();
	add_string(profile, lm_span_of(""));
	uint32_t name = add_string(profile, lm_span_of("duration"));
	uint32_t unit = add_string(profile, lm_span_of("ns"));
	size_t type = lm_pb_begin(&profile->head, SAMPLE_TYPE);
	lm_pb_put_uint(&profile->head, TYPE_NAME, name);
	lm_pb_put_uint(&profile->head, TYPE_UNIT, unit);
	lm_pb_end(&profile->head, type);
}

/* LM_NONE when out of memory. */
static uint32_t locate(struct profile *profile, const char *text)
{
	lm_str name = lm_intern_text(profile->names, text);
	uint32_t id = lm_map_get(&profile->places, name, 0);
	if (!name || id != LM_NONE)
		return id;
	struct lm_buf *out = &profile->head;
	id = add_string(profile, lm_span_of(text));
	size_t function = lm_pb_begin(out, FUNCTION);
	lm_pb_put_uint(out, FUNCTION_ID, id);
	lm_pb_put_uint(out, FUNCTION_NAME, id);
	lm_pb_end(out, function);
	size_t location = lm_pb_begin(out, LOCATION);
	lm_pb_put_uint(out, LOCATION_ID, id);
	size_t line = lm_pb_begin(out, LOCATION_LINE);
	lm_pb_put_uint(out, LINE_FUNCTION, id);
	lm_pb_end(out, line);
	lm_pb_end(out, location);
	return lm_map_put(&profile->places, name, 0, id) ? id : LM_NONE;
}

static void add_sample(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	struct profile *profile = sqlite3_aggregate_context(context, sizeof(*profile));
	if (profile && !profile->string_count)
		begin_profile(profile);
	if (!profile || !profile->names) {
		sqlite3_result_error_nomem(context);
		return;
	}
	size_t sample = lm_pb_begin(&profile->samples, SAMPLE);
	for (int i = count - 1; i > 0; i--) {
		if (sqlite3_value_type(arguments[i]) == SQLITE_NULL)
			continue;
		uint32_t id = locate(profile, (const char *)sqlite3_value_text(arguments[i]));
		if (id == LM_NONE)
			sqlite3_result_error_nomem(context);
		lm_pb_put_uint(&profile->samples, SAMPLE_LOCATION, id);
	}
	lm_pb_put_int(&profile->samples, SAMPLE_VALUE,
		      count ? sqlite3_value_int64(arguments[0]) : 0);
	lm_pb_end(&profile->samples, sample);
}

static void give_profile(sqlite3_context *context)
{
	struct profile *profile = sqlite3_aggregate_context(context, 0);
	if (!profile)
		return;
	lm_buf_append(&profile->head, lm_buf_span(&profile->samples));
	if (profile->head.failed || profile->samples.failed)
		sqlite3_result_error_nomem(context);
	else
		sqlite3_result_blob64(context, profile->head.data, profile->head.size,
				      SQLITE_TRANSIENT);
	lm_strings_destroy(profile->names);
	lm_map_deinit(&profile->places);
	lm_buf_deinit(&profile->head);
	lm_buf_deinit(&profile->samples);
}

int lm_sql_add_pprof(struct lm_sql *sql, struct lm_error *err)
{
	return sqlite3_create_function(sql->db, "_pprof", -1, SQLITE_UTF8, sql, NULL, add_sample,
				       give_profile)
		       ? lm_fail_memory(err)
		       : 0;
}
