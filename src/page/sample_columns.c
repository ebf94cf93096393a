/* sample_columns.c - callstack samples, the tree of calls that they point into, and each frame's
 * function under its real name. */
#include "page/parts.h"
#include "report/why_json.h"

static bool is_own(const struct lm_frame_site *site)
{
	return site->is_named && site->claim >= LM_SITE_PROGRAM;
}

static struct lm_hot_function function_at(const struct lm_strings *strings,
					  const struct lm_frame_site *site)
{
	const struct lm_site_name names[] = { site->name, site->caller, site->callee };
	struct lm_hot_function function = { .library = lm_str_text(strings, site->library),
					    .file = lm_str_text(strings, site->file),
					    .line = site->line,
					    .is_own = is_own(site),
					    .is_java = site->is_java };
	for (size_t role = 0; role < LM_FUNCTION_ROLES; role++)
		function.names[role] =
			(struct lm_function_name){ lm_str_text(strings, names[role].shown),
						   lm_str_text(strings, names[role].symbol) };
	return function;
}

/* Only these may get another name, or a place in the checkout. */
static bool is_placed(const struct lm_frame_site *site)
{
	return site->name.symbol || is_own(site);
}

/* viewer/trace/samples.js and viewer/why/page_trace.c know the fields. */
static void put_site(struct lm_pack *pack, struct lm_frame_site site, const json_t *function)
{
	const json_t *place = json_array_get(json_object_get(function, "places"), 0);
	lm_str name = site.name.shown;
	if (function)
		site.name.shown =
			lm_intern_text(pack->pool.strings, lm_json_text_at(function, "name"));
	if (lm_json_text_at(place, "file")) {
		site.file = lm_intern_text(pack->pool.strings, lm_json_text_at(place, "file"));
		site.line = (int32_t)json_integer_value(json_object_get(place, "line"));
	}
	const lm_str texts[] = { site.outermost.shown == name ? site.name.shown
							      : site.outermost.shown,
				 site.caller.shown,
				 site.name.shown,
				 site.callee.shown,
				 site.library,
				 site.file };
	for (size_t i = 0; i < LM_COUNT(texts); i++)
		lm_pack_put(pack, lm_pack_text(pack, texts[i]));
	lm_pack_put(pack, site.line);
	lm_pack_put(pack, site.claim);
	lm_pack_put(pack, site.is_named);
	lm_pack_put(pack, site.is_java);
}

int lm_pack_sites(struct lm_pack *pack, const struct lm_why *why, struct lm_placing_job job,
		  struct lm_error *err)
{
	size_t count = why->sites ? why->subject->trace->source->stacks.frames.table.count : 0;
	LM_VEC(struct lm_hot_function) functions = { 0 };
	bool has_room = true;
	for (size_t i = 0; has_room && i < count; i++)
		has_room =
			!is_placed(&why->sites[i]) ||
			lm_vec_append(&functions, function_at(pack->pool.strings, &why->sites[i]));
	/* They are placed as the functions of one cause. */
	const struct lm_cause cause = { .functions = functions.items,
					.function_count = functions.count };
	json_t *placed = has_room ? lm_why_cause(&cause, &job) : NULL, *none = NULL;
	int rc = placed ? lm_report_place_names(&job, &(struct lm_origins){ 0 }, err, &none)
			: lm_fail_memory(err);
	for (size_t i = 0, next = 0; !rc && i < count; i++)
		put_site(pack, why->sites[i],
			 is_placed(&why->sites[i])
				 ? json_array_get(json_object_get(placed, "functions"), next++)
				 : NULL);
	lm_pack_end(pack, "sites", LM_CODING_PLAIN);
	json_decref(none);
	json_decref(placed);
	lm_placing_job_deinit(&job);
	lm_vec_deinit(&functions);
	return rc;
}

void lm_pack_samples(struct lm_pack *pack, const struct lm_trace *trace)
{
	const struct lm_stack_callsites *callsites = &trace->source->stacks.callsites;
	lm_pack_table(pack, "samples", &trace->samples.table,
		      "ts utid cpu callsite_id event weight on_cpu");
	lm_pack_table(pack, "callsites", &callsites->table, "frame_id");
	for (uint32_t row = 0; row < callsites->table.count; row++)
		lm_pack_put(pack, lm_pack_id(callsites->parent_id[row]));
	lm_pack_end(pack, "callsites.parent_id", LM_CODING_DELTA);
}
