#include "report/report_json.h"

#include <stdlib.h>

#include "base/version.h"
#include "report/report_causes.h"
#include "report/report_json_parts.h"
#include "report/report_measures.h"
#include "report/report_places.h"

json_t *lm_report_spread(const double *values, size_t count)
{
	json_t *each = json_array();
	double least = NAN, most = NAN;
	json_t *last = NULL;
	for (size_t i = 0; i < count; i++) {
		/* A row that few repeats have is mostly zeros, which share one node. */
		if (i && each && values[i] == values[i - 1]) {
			lm_json_push(&each, json_incref(last));
		} else if (!isnan(values[i])) {
			least = fmin(least, values[i]);
			most = fmax(most, values[i]);
			lm_json_push(&each, last = lm_json_number(values[i]));
		}
	}
	return json_pack("{so so so}", "min", lm_json_number(least), "max", lm_json_number(most),
			 "values", each);
}

static json_t *make_process(bool exists, const char *name, int32_t pid, enum lm_chosen_by chosen_by,
			    const struct lm_runners_up *others)
{
	json_t *process = json_pack("{so so ss?}", "name", lm_json_text(name), "pid",
				    exists ? json_integer(pid) : json_null(), "chosen_by",
				    exists ? lm_choice_words[chosen_by].key : NULL);
	if (!others->count)
		return process;
	json_t *list = json_array();
	for (size_t i = 0; i < others->count; i++)
		lm_json_push(&list,
			     make_process(true, others->items[i].name, others->items[i].pid,
					  others->items[i].by, &(struct lm_runners_up){ 0 }));
	lm_json_set(&process, "runners_up", list);
	return process;
}

json_t *lm_report_process(const struct lm_subject *subject)
{
	const struct lm_process_load *process = subject->process;
	return make_process(process, process ? process->name : NULL, process ? process->pid : 0,
			    subject->chosen_by, &subject->runners_up);
}

static json_t *make_config(const struct lm_settings *settings)
{
	if (!settings->path && !settings->defaults && !settings->set.count)
		return json_null();
	return json_pack("{so so sb so}", "path", lm_json_text(settings->path), "sha",
			 lm_json_text(settings->sha), "defaults", settings->defaults, "set",
			 lm_json_texts(settings->set.items, settings->set.count));
}

json_t *lm_report_loss(const char *trace, const struct lm_loss *loss)
{
	const struct lm_stat_info *info = &lm_stat_infos[loss->count.stat];
	bool has_cpu = info->index && strcmp(info->index, "CPU") == 0 && loss->count.index >= 0;
	struct lm_buf text = { 0 };
	lm_stat_describe(&loss->count, &text);
	return json_pack("{so ss sI so so so}", "trace", lm_json_text(trace), "kind", info->name,
			 "count", (json_int_t)loss->count.value, "cpu",
			 has_cpu ? json_integer(loss->count.index) : json_null(), "in_window",
			 loss->in_window == LM_NOT_KNOWN ? json_null()
							 : json_boolean(loss->in_window == LM_YES),
			 "text", lm_json_from(&text));
}

json_t *lm_report_losses_of(const struct lm_source *source)
{
	json_t *losses = json_array();
	lm_vec_for_each(const struct lm_stat_count, count, &source->stats.counts)
		if (lm_stat_is_loss(count))
			lm_json_push(&losses,
				     lm_report_loss(source->name,
						    &(struct lm_loss){ *count, LM_NOT_KNOWN }));
	return losses;
}

static json_t *make_losses(const struct lm_repeats *repeats)
{
	json_t *losses = json_array();
	lm_vec_for_each(struct lm_result *const, result, &repeats->results)
		lm_vec_for_each(const struct lm_loss, loss, &(*result)->losses)
			lm_json_push(&losses, lm_report_loss((*result)->trace, loss));
	return losses;
}

static json_t *make_absent_markers(const struct lm_repeats *repeats)
{
	const struct lm_settings *settings = repeats->catalog->settings;
	json_t *absent = json_array();
	for (size_t i = 0; i < settings->domains.count; i++) {
		bool was_seen = false;
		lm_vec_for_each(struct lm_result *const, result, &repeats->results)
			was_seen |= (*result)->domain_was_seen[i];
		if (!was_seen)
			lm_json_push(&absent, lm_json_text(settings->domains.items[i].slice));
	}
	return absent;
}

int lm_report_create(const struct lm_repeats *repeats, struct lm_error *err, json_t **ret)
{
	double *numbers = malloc(repeats->results.count * sizeof(*numbers));
	if (!numbers)
		return lm_fail_memory(err);
	const struct lm_settings *settings = repeats->catalog->settings;
	const struct lm_result *first = lm_repeats_first(repeats);
	struct lm_placing_job job = { repeats->catalog, repeats, first->process_name,
				      first->has_method_names };
	json_t *traces = json_array();
	lm_vec_for_each(struct lm_result *const, result, &repeats->results)
		lm_json_push(&traces, lm_json_text((*result)->trace));

	json_t *report = json_pack("{si ss ss}", "schema", LM_REPORT_SCHEMA, "kind", "report",
				   "version", LM_VERSION);
	lm_json_set(&report, "traces", traces);
	lm_json_set(&report, "runs", json_integer((json_int_t)repeats->results.count));
	lm_json_set(&report, "scenario", lm_json_text(settings->scenario));
	lm_json_set(&report, "process",
		    make_process(first->has_process, first->process_name, first->pid,
				 first->chosen_by, &first->runners_up));
	lm_json_set(&report, "config", make_config(settings));
	lm_json_set(&report, "warnings", lm_report_warnings(repeats));
	lm_json_set(&report, "data_loss", make_losses(repeats));
	bool has_causes = json_object_update_new(report, lm_report_causes(&job)) == 0;
	lm_json_set(&report, "window", lm_report_window(repeats, numbers));
	lm_json_set(&report, "environment", lm_report_environment(repeats, numbers));
	lm_json_set(&report, "markers", lm_report_markers(&job));
	lm_json_set(&report, "markers_absent", make_absent_markers(repeats));
	lm_json_set(&report, "detectors", lm_report_detectors(&job));
	lm_json_set(&report, "measures", lm_report_measures(repeats));
	free(numbers);
	int rc = report && has_causes ? lm_report_place(&job, report, err) : lm_fail_memory(err);
	lm_placing_job_deinit(&job);
	if (rc)
		json_decref(report);
	else
		*ret = report;
	return rc;
}

int lm_report_from_memory(const struct lm_catalog *catalog, const char *name, struct lm_span bytes,
			  const struct lm_read_options *options, struct lm_error *err, json_t **ret)
{
	struct lm_source *source;
	struct lm_trace *trace;
	int rc = lm_source_open_memory(name, bytes, options, err, &source);
	if (rc || (rc = lm_trace_create(source, err, &trace)))
		return rc;

	struct lm_repeats repeats;
	rc = lm_repeats_init_loaded(&repeats, catalog, trace, err);
	if (!rc)
		rc = lm_report_create(&repeats, err, ret);
	lm_repeats_deinit(&repeats);
	lm_trace_destroy(trace);
	return rc;
}
