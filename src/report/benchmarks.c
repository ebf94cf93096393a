#include "report/benchmarks.h"

#include <stdlib.h>

#include "analysis/numbers.h"
#include "base/file.h"
#include "report/report_load.h"

#define MOST_BYTES (256u << 20)

static const unsigned percentiles[] = { 50, 90, 95, 99 };

/* Appends an iteration's value to the list of each percentile, which is NULL once memory ran out.
 */
static bool add_percentiles(const json_t *samples, json_t **lists)
{
	size_t count = json_array_size(samples);
	double *sorted = malloc((count + 1) * sizeof(*sorted));
	if (!sorted)
		return false;
	for (size_t i = 0; i < count; i++)
		sorted[i] = json_number_value(json_array_get(samples, i));
	lm_sort_numbers(sorted, count);
	for (size_t i = 0; i < LM_COUNT(percentiles) && count; i++) {
		size_t rank = percentiles[i] * (count - 1);
		double low = sorted[rank / 100], high = sorted[(rank + 99) / 100];
		lm_json_push(&lists[i], json_real(low + (high - low) * (double)(rank % 100) / 100));
	}
	free(sorted);
	return true;
}

static void add_row(json_t **rows, const char *metric, json_t *detail, json_t *values)
{
	bool is_empty = values && !json_array_size(values);
	json_t *row = json_pack("{so so*}", "location", lm_json_text(metric), "detail", detail);
	lm_json_set(&row, "values", values);
	if (is_empty)
		json_decref(row);
	else
		lm_json_push(rows, row);
}

static void add_sampled(json_t **rows, const char *metric, const json_t *runs)
{
	json_t *lists[LM_COUNT(percentiles)];
	for (size_t i = 0; i < LM_COUNT(percentiles); i++)
		lists[i] = json_array();
	bool has_room = true;
	for (size_t i = 0; i < json_array_size(runs) && has_room; i++)
		has_room = add_percentiles(json_array_get(runs, i), lists);
	for (size_t i = 0; i < LM_COUNT(percentiles); i++) {
		json_t *detail = json_sprintf("P%u", percentiles[i]);
		has_room = has_room && detail;
		add_row(rows, metric, detail, lists[i]);
	}
	if (!has_room)
		lm_json_push(rows, NULL);
}

/* It is named as its traces are. */
static json_t *make_test(const json_t *test, const char *device)
{
	json_t *rows = json_array();
	const char *name;
	const json_t *metric;
	json_object_foreach(json_object_get(test, "metrics"), name, metric)
		add_row(&rows, name, NULL, json_incref(json_object_get(metric, "runs")));
	json_object_foreach(json_object_get(test, "sampledMetrics"), name, metric)
		add_sampled(&rows, name, json_object_get(metric, "runs"));
	const char *class = lm_json_text_at(test, "className"), *dot = strrchr(class, '.');
	return json_pack(
		"{so ss ss? so}", "name",
		json_sprintf("%s_%s", dot ? dot + 1 : class, lm_json_text_at(test, "name")),
		"class", class, "device", device, "rows", rows);
}

int lm_benchmarks_parse(const char *name, struct lm_span bytes, struct lm_error *err,
			json_t **benchmarks)
{
	json_t *data;
	int rc = lm_benchmark_data_parse(name, bytes, err, &data);
	if (rc)
		return rc;
	const json_t *build = json_object_get(json_object_get(data, "context"), "build");
	*benchmarks = *benchmarks ? *benchmarks : json_array();
	lm_json_for_each(test, json_object_get(data, "benchmarks"))
		lm_json_push(benchmarks, make_test(test, lm_json_text_at(build, "model")));
	json_decref(data);
	return *benchmarks ? 0 : lm_fail_memory(err);
}

int lm_benchmarks_load(const char *path, struct lm_error *err, json_t **benchmarks)
{
	struct lm_buf bytes = { 0 };
	int rc = lm_file_read(path, MOST_BYTES, err, &bytes);
	if (!rc)
		rc = lm_benchmarks_parse(path, lm_buf_span(&bytes), err, benchmarks);
	lm_buf_deinit(&bytes);
	return rc;
}
