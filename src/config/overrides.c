/* overrides.c - what the config and --set say about detectors, as one list. */
#include "config/config_parts.h"

bool lm_overrides_add_section(struct lm_settings *settings, const struct lm_node *detectors,
			      bool applies)
{
	for (const struct lm_member *at = lm_tree_first(detectors); at; at = at->next) {
		bool is_on = true;
		lm_tree_boolean(at->value, &is_on);
		struct lm_override entry = { .detector = at->key,
					     .detector_origin = at->origin,
					     .is_off = !is_on,
					     .applies = applies };
		if (!lm_vec_append(&settings->overrides, entry))
			return false;

		entry.applies = applies && !settings->defaults;
		for (const struct lm_member *given = at->value->members; given;
		     given = given->next) {
			entry.parameter = given->key;
			entry.value = given->value->text;
			entry.parameter_origin = given->origin;
			if (!lm_vec_append(&settings->overrides, entry))
				return false;
		}
	}
	return true;
}

/* Setting a parameter also undoes the config's switching its detector off. */
static bool contradicts(const struct lm_override *flag, const struct lm_override *earlier)
{
	if (strcmp(earlier->detector, flag->detector) != 0)
		return false;
	return earlier->parameter ? strcmp(earlier->parameter, flag->parameter) == 0
				  : earlier->is_off;
}

int lm_overrides_add_flag(struct lm_settings *settings, const char *assignment,
			  struct lm_error *err)
{
	struct lm_span value = lm_span_of(assignment);
	struct lm_span parameter = lm_span_trim(lm_span_split(&value, '='));
	struct lm_span detector = lm_span_split(&parameter, '.');
	if (!value.at || !parameter.size || !detector.size)
		return lm_fail(err, LM_EUSAGE,
			       "--set takes DETECTOR.PARAM=VALUE, such as "
			       "main_thread_block.min_slice_ms=24, not '%s'",
			       assignment);

	struct lm_arena *arena = &settings->arena;
	const char *typed = lm_arena_copy(arena, lm_span_of(assignment));
	const char *origin = lm_arena_printf(arena, "--set %s", assignment);
	struct lm_override flag = { .detector = lm_arena_copy(arena, detector),
				    .detector_origin = origin,
				    .parameter = lm_arena_copy(arena, parameter),
				    .value = lm_arena_copy(arena, value),
				    .parameter_origin = origin,
				    .applies = true };
	if (!typed || !origin || !flag.detector || !flag.parameter || !flag.value)
		return lm_fail_memory(err);

	lm_vec_for_each(struct lm_override, earlier, &settings->overrides)
		if (contradicts(&flag, earlier))
			earlier->applies = false;
	if (!lm_vec_append(&settings->overrides, flag) || !lm_vec_append(&settings->set, typed))
		return lm_fail_memory(err);
	return 0;
}
