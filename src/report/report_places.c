#include "report/report_places.h"

#include "analysis/family.h"
#include "analysis/result_parts.h"
#include "render/code_cell.h"
#include "report/report_samples.h"
#include "report/why_json.h"
#include "retrace/retraced.h"
#include "source/place.h"
#include "source/slice_names.h"
#include "wire/contention.h"

struct listed_row {
	json_t *row;
	const char *location; /* NULL if it is a thread's name */
};

/* A frame of a row that waits in the batch. */
struct unplaced_row {
	json_t *row;
	const char *role;
	uint32_t number;
	const char *name_key; /* of a sampled function, which takes the real name */
};

struct listed_function {
	json_t *json;
	const struct lm_hot_function *function;
};

struct placing {
	const struct lm_placing_job *job;
	const struct lm_settings *settings;
	const struct lm_checkout *checkout; /* NULL until it is needed */
	LM_VEC(struct listed_row) rows;
	struct lm_retrace batch;
	LM_VEC(struct unplaced_row) pending;
	struct lm_sampled_rows sampled;
	LM_VEC(struct listed_function) functions;
	struct lm_natives natives;
	struct lm_error *err;
};

void lm_placing_job_deinit(struct lm_placing_job *job)
{
	lm_vec_for_each(const struct lm_listed_cause, listed, &job->causes)
		json_decref(listed->json);
	lm_vec_deinit(&job->causes);
}

static int index_checkout(struct placing *placing)
{
	return lm_lazy_checkout_get(placing->job->catalog->checkout, placing->err,
				    &placing->checkout);
}

static int add_place(struct placing *placing, json_t *row, const char *role, const char *symbol,
		     struct lm_place place, bool is_retraced)
{
	json_t *made = json_pack("{ss so so so sb sb}", "role", role, "symbol",
				 lm_json_text(symbol), "file", lm_json_text(place.file), "line",
				 place.line ? json_integer(place.line) : json_null(), "exact",
				 place.is_exact, "retraced", is_retraced);
	return json_array_append_new(json_object_get(row, "places"), made)
		       ? lm_fail_memory(placing->err)
		       : 0;
}

/* Whoever names a checkout wants it searched, so then any name may be a section. */
static bool may_be_section(const struct lm_catalog *catalog, const char *name)
{
	return catalog->settings->is_root_given || lm_is_marker(&catalog->domains, name, NULL);
}

static const struct lm_origin *find_origin(const struct lm_repeats *repeats, const char *location)
{
	const struct lm_origin *origin = NULL;
	for (size_t i = 0; repeats && i < repeats->results.count && !origin; i++)
		origin = lm_origins_get(repeats->results.items[i], location);
	return origin;
}

/* A composable is code whoever wrote it. Any other name has a place only if the checkout bears
 * that out. */
static int place_location(struct placing *placing, json_t *row, const char *location,
			  const struct lm_origin *origin)
{
	struct lm_span name = lm_span_of(location);
	bool is_composable = lm_is_composable(name),
	     is_section = may_be_section(placing->job->catalog, location);
	bool is_class = lm_names_class(name);
	bool is_method = lm_names_method(name, placing->job->has_method_names);
	if (!origin && !is_composable && !is_section && !is_class && !is_method)
		return 0;
	int rc = index_checkout(placing);
	if (rc)
		return rc;
	const struct lm_checkout *checkout = placing->checkout;
	struct lm_place place = { 0 };
	if (is_composable)
		place = lm_place_composable(checkout, name);
	if (!place.file && origin)
		place = lm_place_path(checkout, lm_span_of(origin->path), origin->line);
	if (!place.file && is_section)
		place = lm_place_section(checkout, name);
	if (!place.file && is_class)
		place = lm_place_class(checkout, name);
	if (!place.file && is_method)
		place = lm_place_frame(checkout, &(struct lm_java_frame){ .symbol = location });
	if (!is_composable)
		return place.file ? add_place(placing, row, "location", location, place, false) : 0;
	name.size = (size_t)(strrchr(location, '(') - 1 - location);
	const char *symbol = lm_arena_copy(&placing->batch.arena, name);
	return symbol ? add_place(placing, row, "location", symbol, place, false)
		      : lm_fail_memory(placing->err);
}

static bool request_frame(struct placing *placing, json_t *row, const char *role,
			  struct lm_call_site named)
{
	struct lm_java_frame frame;
	if (!lm_java_class(named.symbol).size)
		return true;
	if (!lm_java_frame_init(&frame, named.symbol, named.position, &placing->batch.arena))
		return false;
	const struct unplaced_row pending = { row, role, lm_retrace_add(&placing->batch, &frame) };
	return pending.number != LM_NONE && lm_vec_append(&placing->pending, pending);
}

static bool request_sites(struct placing *placing, json_t *row, struct lm_contention lock)
{
	return request_frame(placing, row, "owner", lock.owner) &&
	       request_frame(placing, row, "blocked", lock.blocked);
}

static bool request_contention(struct placing *placing, json_t *row)
{
	struct lm_contention frames =
		lm_contention_parse(lm_span_of(lm_json_text_at(row, "detail")));
	if (!frames.owner.symbol.at && !frames.blocked.symbol.at)
		frames = lm_contention_parse(lm_span_of(lm_json_text_at(row, "location")));
	return request_sites(placing, row, frames);
}

static int place_retraced(struct placing *placing, json_t *row, const char *role,
			  const struct lm_retraced *retraced)
{
	int rc = index_checkout(placing);
	if (rc)
		return rc;
	struct lm_place place = lm_place_frame(placing->checkout, &retraced->frames[0]);
	if (lm_retraced_is_in_doubt(retraced))
		place.line = 0;
	return add_place(placing, row, role, retraced->symbol, place,
			 retraced->outcome != LM_RETRACE_UNCHANGED);
}

static int place_pending(struct placing *placing, const struct unplaced_row *pending)
{
	const struct lm_retraced *real = lm_retrace_result(&placing->batch, pending->number);
	if (pending->name_key) {
		struct lm_buf name = { 0 };
		lm_put_short_names(&name, lm_span_of(real->symbol));
		int failed =
			json_object_set_new(pending->row, pending->name_key, lm_json_buf(&name));
		lm_buf_deinit(&name);
		if (failed)
			return lm_fail_memory(placing->err);
	}
	return pending->role ? place_retraced(placing, pending->row, pending->role, real) : 0;
}

static bool request_function(struct placing *placing, json_t *json,
			     const struct lm_hot_function *function)
{
	if (!function || !json)
		return true;
	placing->sampled.has_natives |= function->is_own && !function->is_java;
	for (size_t role = 0; role < LM_FUNCTION_ROLES; role++) {
		const struct lm_java_frame frame = { function->names[role].symbol, .line = -1 };
		if (!frame.symbol)
			continue;
		const struct unplaced_row pending = {
			json, role == LM_FUNCTION_ITSELF && !function->file ? "location" : NULL,
			lm_retrace_add_caller(&placing->batch, &frame, LM_NONE),
			lm_function_keys[role]
		};
		if (pending.number == LM_NONE || !lm_vec_append(&placing->pending, pending))
			return false;
	}
	return lm_vec_append(&placing->functions, (struct listed_function){ json, function });
}

static bool is_checkout_named(const struct placing *placing)
{
	return placing->checkout && (placing->settings->is_root_given || placing->settings->path);
}

/* A file that the checkout has goes by its path there. */
static int place_function(struct placing *placing, const struct listed_function *listed)
{
	const struct lm_hot_function *function = listed->function;
	if (!function->is_own || function->is_java || !is_checkout_named(placing))
		return 0;
	struct lm_place place =
		function->file ? lm_place_path(placing->checkout, lm_span_of(function->file),
					       (uint32_t)function->line)
			       : lm_natives_place(&placing->natives, function->names->shown,
						  function->library);
	if (!place.file)
		return 0;
	json_array_clear(json_object_get(listed->json, "places"));
	return add_place(placing, listed->json, "location", function->names->shown, place, false);
}

/* A name such as `main` says nothing of its project, so functions are only looked for in a checkout
 * that was named, by --root or by its config. */
static int index_for_samples(struct placing *placing)
{
	const struct lm_settings *settings = placing->settings;
	bool wants_natives =
		placing->sampled.has_natives && (settings->is_root_given || settings->path);
	int rc = placing->sampled.has_java || wants_natives ? index_checkout(placing) : 0;
	if (!rc && wants_natives && !lm_natives_init(&placing->natives, placing->checkout))
		return lm_fail_memory(placing->err);
	return rc;
}

/* The place is the commonest own function, even if more stacks have none. */
static int place_own_share(struct placing *placing, json_t *row, const struct lm_shares *ours)
{
	lm_vec_for_each(const struct lm_share, share, &ours->list) {
		if (share->method.frames)
			return place_retraced(placing, row, "sampled", &share->method);
		if (share->definition.file)
			return add_place(placing, row, "sampled", share->name, share->definition,
					 false);
	}
	return 0;
}

static int place_samples(struct placing *placing, const struct lm_sampled_row *row, const char *app)
{
	const struct lm_evidence_sources sources = { &placing->batch,
						     row->first_request,
						     placing->checkout,
						     &placing->natives,
						     app,
						     is_checkout_named(placing) };
	struct lm_evidence evidence;
	bool has_room = lm_evidence_init(&evidence, row->sampled, &sources) &&
			lm_report_add_evidence(row->row, &evidence);
	int rc = has_room ? place_own_share(placing, row->row, &evidence.ours)
			  : lm_fail_memory(placing->err);
	lm_evidence_deinit(&evidence);
	return rc;
}

/* A cause is at the innermost of its sections that has a place. Each wait on the way is at its
 * section, and one for a lock at both call sites too. */
static int place_cause(struct placing *placing, const struct lm_listed_cause *listed)
{
	const struct lm_cause *cause = listed->cause;
	const json_t *places = json_object_get(listed->json, "places");
	int rc = 0;
	for (size_t i = cause->stack.count; i-- && !rc && !json_array_size(places);) {
		const char *name = cause->stack.items[i];
		bool is_origin = cause->origin.path && strcmp(cause->origin.location, name) == 0;
		rc = place_location(placing, listed->json, name, is_origin ? &cause->origin : NULL);
	}
	for (size_t i = 0; i < cause->hop_count && !rc; i++) {
		const struct lm_hop *hop = &cause->via[i];
		json_t *row = json_array_get(json_object_get(listed->json, "via"), i);
		struct lm_contention lock = lm_contention_parse(lm_span_of(hop->lock));
		bool is_placed = listed->shared_hops >> i & 1;
		if ((!is_placed && !request_sites(placing, row, lock)) ||
		    !request_function(placing, json_object_get(row, "function"), hop->function) ||
		    !request_function(placing, json_object_get(row, "woken_in"), hop->woken_in) ||
		    (i + 1 == cause->hop_count &&
		     !request_frame(placing, listed->json, "owner", lock.owner)))
			return lm_fail_memory(placing->err);
		if (hop->section && !is_placed)
			rc = place_location(placing, row, hop->section,
					    hop->origin.path ? &hop->origin : NULL);
	}
	const json_t *functions = json_object_get(listed->json, "functions");
	for (size_t i = 0; i < cause->function_count && !rc; i++)
		if (!request_function(placing, json_array_get(functions, i), &cause->functions[i]))
			rc = lm_fail_memory(placing->err);
	if (!rc && cause->sampled &&
	    !lm_report_request_stacks(listed->json, cause->sampled, &placing->batch,
				      &placing->sampled))
		rc = lm_fail_memory(placing->err);
	return rc;
}

static int place_rows(struct placing *placing)
{
	int rc = 0;
	for (size_t i = 0; i < placing->rows.count && !rc; i++) {
		const struct listed_row *listed = &placing->rows.items[i];
		if (!request_contention(placing, listed->row))
			return lm_fail_memory(placing->err);
		if (listed->location)
			rc = place_location(placing, listed->row, listed->location,
					    find_origin(placing->job->repeats, listed->location));
	}
	lm_vec_for_each(const struct lm_listed_cause, listed, &placing->job->causes)
		rc = rc ? rc : place_cause(placing, listed);
	const struct lm_settings *settings = placing->settings;
	const char *app = settings->package ? settings->package : placing->job->process_name;
	if (!rc)
		rc = lm_retrace_run(&placing->batch, settings->mapping, app, placing->err);
	lm_vec_for_each(const struct unplaced_row, pending, &placing->pending)
		rc = rc ? rc : place_pending(placing, pending);
	rc = rc ? rc : index_for_samples(placing);
	lm_vec_for_each(const struct lm_sampled_row, row, &placing->sampled.list)
		rc = rc ? rc : place_samples(placing, row, app);
	lm_vec_for_each(const struct listed_function, listed, &placing->functions)
		rc = rc ? rc : place_function(placing, listed);
	return rc;
}

static bool lists_threads(const struct lm_repeats *repeats, size_t detector)
{
	lm_vec_for_each(struct lm_result *const, result, &repeats->results)
		if (lm_findings_column(&(*result)->findings.items[detector], "_is_thread") >= 0)
			return true;
	return false;
}

static bool list_rows(struct placing *placing, const json_t *rows, bool are_threads)
{
	for (size_t i = 0; i < json_array_size(rows); i++) {
		json_t *row = json_array_get(rows, i);
		const char *location = are_threads ? NULL : lm_json_text_at(row, "location");
		if (!lm_vec_append(&placing->rows, (struct listed_row){ row, location }))
			return false;
	}
	return true;
}

/* A user's detector may have a column of that name. */
static bool set_code(json_t *row)
{
	if (json_object_get(row, "code"))
		return true;
	struct lm_buf cell = { 0 };
	lm_code_cell_put(&cell, json_object_get(row, "places"));
	json_t *code = cell.size || cell.failed ? lm_json_buf(&cell) : json_null();
	lm_buf_deinit(&cell);
	return json_object_set_new(row, "code", code) == 0;
}

static bool add_warning(json_t *report, struct lm_warning warning)
{
	json_t *made = lm_json_warning(warning.id, lm_json_text(warning.text));
	return json_array_append_new(json_object_get(report, "warnings"), made) == 0;
}

static bool conclude(const struct placing *placing, json_t *report)
{
	lm_vec_for_each(const struct listed_row, listed, &placing->rows)
		if (!set_code(listed->row))
			return false;
	const struct lm_retrace *batch = &placing->batch;
	lm_vec_for_each(const struct lm_warning, warning, &batch->warnings)
		if (!add_warning(report, *warning))
			return false;
	const char *gaps = placing->checkout ? lm_checkout_gaps(placing->checkout) : NULL;
	if (gaps && !add_warning(report, (struct lm_warning){ "unread_sources", gaps }))
		return false;
	json_t *retraced = lm_report_retraced(batch, placing->settings->mapping);
	return json_object_set_new(report, "retraced", retraced) == 0;
}

static void placing_deinit(struct placing *placing)
{
	lm_vec_deinit(&placing->rows);
	lm_vec_deinit(&placing->pending);
	lm_vec_deinit(&placing->functions);
	lm_vec_deinit(&placing->sampled.list);
	lm_natives_deinit(&placing->natives);
	lm_retrace_deinit(&placing->batch);
}

int lm_report_place(const struct lm_placing_job *job, json_t *report, struct lm_error *err)
{
	const struct lm_repeats *repeats = job->repeats;
	struct placing placing = { .job = job, .settings = job->catalog->settings, .err = err };
	const json_t *detectors = json_object_get(report, "detectors");
	bool has_room = list_rows(&placing, json_object_get(report, "markers"), false);
	for (size_t i = 0; i < json_array_size(detectors) && has_room; i++)
		has_room =
			list_rows(&placing, json_object_get(json_array_get(detectors, i), "rows"),
				  lists_threads(repeats, i));
	has_room = has_room &&
		   lm_report_request_samples(repeats, report, &placing.batch, &placing.sampled);
	int rc = has_room ? place_rows(&placing) : lm_fail_memory(err);
	if (!rc && !conclude(&placing, report))
		rc = lm_fail_memory(err);
	placing_deinit(&placing);
	return rc;
}

/* Most names have no place, and one row serves all of those. */
int lm_report_place_names(const struct lm_placing_job *job, const struct lm_origins *names,
			  struct lm_error *err, json_t **ret)
{
	struct placing placing = { .job = job, .settings = job->catalog->settings, .err = err };
	json_t *rows = json_array(), *row = NULL;
	int rc = 0;
	for (size_t i = 0; !rc && rows && i < names->list.count; i++) {
		const struct lm_origin *name = &names->list.items[i];
		size_t pending = placing.pending.count;
		row = row ? row : json_pack("{s[]}", "places");
		rc = row && request_sites(&placing, row,
					  lm_contention_parse(lm_span_of(name->location)))
			     ? place_location(&placing, row, name->location,
					      name->path ? name : NULL)
			     : lm_fail_memory(err);
		if (placing.pending.count == pending &&
		    !json_array_size(json_object_get(row, "places")))
			continue;
		lm_json_set(&row, "name", json_integer((json_int_t)i));
		lm_json_push(&rows, row);
		row = NULL;
	}
	json_decref(row);
	if (!rc)
		rc = rows ? place_rows(&placing) : lm_fail_memory(err);
	placing_deinit(&placing);
	if (rc)
		json_decref(rows);
	else
		*ret = rows;
	return rc;
}
