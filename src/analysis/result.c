#include "analysis/result.h"

#include <stdlib.h>

#include "analysis/header.h"
#include "analysis/result_parts.h"
#include "analysis/tables/window_tables.h"

static int find_culprits(const struct lm_focus *focus, struct lm_error *err,
			 struct lm_result *result, struct lm_findings *findings)
{
	return focus->catalog->page_why
		       ? 0
		       : lm_culprits_attach(focus, &result->explanation.kept, err, findings);
}

static int find_markers(const struct lm_focus *focus, struct lm_error *err,
			struct lm_result *result)
{
	size_t domains = focus->catalog->settings->domains.count;
	result->domain_was_seen = lm_arena_alloc(&result->arena, (domains + 1) * sizeof(bool));
	bool has_room = result->domain_was_seen &&
			lm_markers_find(focus, result->domain_was_seen, &result->markers);
	return has_room ? find_culprits(focus, err, result, &result->markers) : lm_fail_memory(err);
}

static int run_detectors(struct lm_focus *focus, struct lm_error *err, struct lm_result *result)
{
	int rc = lm_window_tables_add(focus, err);
	for (size_t i = 0; i < focus->catalog->detectors.count && !rc; i++) {
		struct lm_findings *findings = lm_vec_push(&result->findings);
		rc = findings ? lm_detect(focus, &focus->catalog->detectors.items[i], err, findings)
			      : lm_fail_memory(err);
		if (!rc)
			rc = find_culprits(focus, err, result, findings);
	}
	return !rc && lm_names_failed(&focus->names) ? lm_fail_memory(err) : rc;
}

int lm_result_create(const struct lm_subject *subject, const struct lm_catalog *catalog,
		     struct lm_error *err, struct lm_result **ret)
{
	struct lm_result *result = calloc(1, sizeof(*result));
	if (!result)
		return lm_fail_memory(err);
	struct lm_focus focus;
	int rc = lm_focus_init(&focus, subject, catalog, err);
	if (!rc)
		rc = lm_header_find(&focus, err, result);
	if (!rc)
		rc = find_markers(&focus, err, result);
	if (!rc)
		rc = run_detectors(&focus, err, result);
	for (size_t i = 0; catalog->page_why && i < LM_MEASURED_SOURCES; i++)
		result->measures[i].status = LM_STATUS_UNAVAILABLE;
	if (!rc && !catalog->page_why)
		rc = lm_measures_find(&focus, result->measures)
			     ? lm_scopes_explain(&focus, err, result)
			     : lm_fail_memory(err);
	if (!rc)
		rc = lm_origins_find(&focus, err, result);
	result->has_method_names = subject->trace->source->methods.methods.count;
	lm_focus_deinit(&focus);
	if (rc)
		lm_result_destroy(result);
	else
		*ret = result;
	return rc;
}

void lm_result_destroy(struct lm_result *result)
{
	if (!result)
		return;
	lm_vec_for_each(struct lm_findings, findings, &result->findings)
		lm_findings_deinit(findings);
	lm_vec_deinit(&result->findings);
	lm_findings_deinit(&result->markers);
	for (size_t i = 0; i < LM_MEASURED_SOURCES; i++)
		lm_findings_deinit(&result->measures[i]);
	lm_explanation_deinit(&result->explanation);
	lm_vec_deinit(&result->origins);
	lm_vec_deinit(&result->losses);
	lm_vec_deinit(&result->warnings);
	lm_vec_deinit(&result->startup.reasons);
	lm_arena_deinit(&result->arena);
	free(result);
}
