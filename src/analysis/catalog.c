#include "analysis/catalog.h"

#include <sqlite3.h>

#include "analysis/detector_file.h"
#include "base/directory.h"
#include "base/embedded.h"
#include "base/nearest.h"
#include "base/path.h"
#include "base/sort.h"
#include "base/text.h"

#define LARGEST_FILE (1 << 20)

/* Far more than a report shows, so that a group near the top of one repeat has its true value
 * in the others; and few enough that a result stays small whatever the trace. */
#define MOST_QUIET 2000

struct lm_parameter *lm_detector_parameter(const struct lm_detector *detector, const char *name)
{
	lm_vec_for_each(struct lm_parameter, parameter, &detector->parameters)
		if (strcmp(parameter->name, name) == 0)
			return parameter;
	return NULL;
}

bool lm_detector_matches(const struct lm_detector *detector, enum lm_mask_kind kind,
			 const char *text)
{
	lm_vec_for_each(const struct lm_parameter, parameter, &detector->parameters)
		if (parameter->mask == kind && sqlite3_strglob(parameter->text, text) == 0)
			return true;
	return false;
}

static struct lm_detector *find(const struct lm_catalog *catalog, const char *name)
{
	lm_vec_for_each(struct lm_detector, detector, &catalog->detectors)
		if (strcmp(detector->name, name) == 0)
			return detector;
	return NULL;
}

static int add(struct lm_catalog *catalog, struct lm_detector detector, struct lm_error *err)
{
	int rc = lm_detector_parse(&detector, &catalog->arena, err);
	struct lm_detector *namesake = rc ? NULL : find(catalog, detector.name);
	if (namesake && namesake->is_built_in) {
		lm_detector_deinit(namesake);
		*namesake = detector;
		namesake->is_replacement = true;
	} else if (namesake) {
		rc = lm_detector_fail(&detector, lm_detector_line_of(&detector, "name:"), err,
				      "%s is the name of %s already", detector.name,
				      namesake->path);
	} else if (!rc && !lm_vec_append(&catalog->detectors, detector)) {
		rc = lm_fail_memory(err);
	}
	if (rc)
		lm_detector_deinit(&detector);
	return rc;
}

static int add_built_in(struct lm_catalog *catalog, struct lm_error *err)
{
	int rc = 0;
	for (const struct lm_embedded_file *file = lm_embedded_files; file->path && !rc; file++) {
		struct lm_detector detector = { .path = file->path,
						.is_built_in = true,
						.source = { file->text, file->size } };
		if (lm_span_starts(lm_span_of(file->path), "detectors/"))
			rc = add(catalog, detector, err);
	}
	return rc;
}

static int add_file(struct lm_catalog *catalog, const char *path, struct lm_error *err)
{
	struct lm_buf text = { 0 };
	int rc = lm_file_read_text(path, LARGEST_FILE, err, &text);
	if (rc == LM_EINPUT)
		rc = err->code = LM_EUSAGE;
	if (!rc) {
		struct lm_span source = { lm_arena_copy(&catalog->arena, lm_buf_span(&text)),
					  text.size };
		rc = source.at ? add(catalog,
				     (struct lm_detector){ .path = path, .source = source }, err)
			       : lm_fail_memory(err);
	}
	lm_buf_deinit(&text);
	return rc;
}

static int add_users(struct lm_catalog *catalog, struct lm_error *err)
{
	const char *state_directory = catalog->settings->state_directory;
	if (!state_directory)
		return 0;
	const char *directory = lm_arena_printf(&catalog->arena, "%s/detectors", state_directory);
	if (!directory)
		return lm_fail_memory(err);
	if (!lm_path_is_directory(directory))
		return 0;

	struct lm_paths files = { 0 };
	int rc = lm_directory_list(directory, &catalog->arena, err, &files);
	for (size_t i = 0; i < files.list.count && !rc; i++)
		if (lm_span_ends(lm_span_of(files.list.items[i]), ".sql"))
			rc = add_file(catalog, files.list.items[i], err);
	lm_vec_deinit(&files.list);
	return rc;
}

static int fail_no_detector(const struct lm_catalog *catalog, const struct lm_override *override,
			    struct lm_error *err)
{
	struct lm_nearest nearest = { .typed = override->detector };
	lm_vec_for_each(const struct lm_detector, detector, &catalog->detectors)
		lm_nearest_offer(&nearest, detector->name);
	return lm_fail(err, LM_EUSAGE, "%s: there is no detector '%s'; the nearest is '%s'",
		       override->detector_origin, override->detector, nearest.best);
}

static int set_parameter(struct lm_detector *detector, const struct lm_override *override,
			 struct lm_error *err)
{
	struct lm_parameter *parameter = lm_detector_parameter(detector, override->parameter);
	if (!parameter) {
		struct lm_nearest nearest = { .typed = override->parameter };
		lm_vec_for_each(const struct lm_parameter, other, &detector->parameters)
			lm_nearest_offer(&nearest, other->name);
		if (!nearest.best)
			return lm_fail(err, LM_EUSAGE, "%s: %s has no parameters",
				       override->parameter_origin, detector->name);
		return lm_fail(err, LM_EUSAGE, "%s: %s has no parameter '%s'; the nearest is '%s'",
			       override->parameter_origin, detector->name, override->parameter,
			       nearest.best);
	}
	double number = 0;
	if (parameter->is_number && (!lm_span_to_double(lm_span_of(override->value), &number) ||
				     (number < 0 && detector->is_built_in)))
		return lm_fail(err, LM_EUSAGE, "%s: %s.%s takes a number%s, not '%s'",
			       override->parameter_origin, detector->name, parameter->name,
			       detector->is_built_in ? " of at least 0" : "", override->value);
	if (override->applies) {
		parameter->text = override->value;
		parameter->number = number;
	}
	return 0;
}

static int apply_overrides(struct lm_catalog *catalog, struct lm_error *err)
{
	lm_vec_for_each(const struct lm_override, override, &catalog->settings->overrides) {
		struct lm_detector *detector = find(catalog, override->detector);
		if (!detector)
			return fail_no_detector(catalog, override, err);
		int rc = override->parameter ? set_parameter(detector, override, err) : 0;
		if (rc)
			return rc;
		if (!override->parameter && override->applies)
			detector->is_off = override->is_off;
	}
	return 0;
}

/* A parameter of this name follows the config's temp prefix, unless it is set itself. */
static void apply_temp_prefix(struct lm_catalog *catalog)
{
	lm_vec_for_each(const struct lm_detector, detector, &catalog->detectors) {
		struct lm_parameter *prefix = lm_detector_parameter(detector, "marker_prefix");
		if (prefix && strcmp(prefix->text, LM_DEFAULT_TEMP_PREFIX) == 0)
			prefix->text = catalog->settings->temp_prefix;
	}
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct lm_detector *)a)->name, ((const struct lm_detector *)b)->name);
}

int lm_catalog_init(struct lm_catalog *catalog, const struct lm_settings *settings,
		    struct lm_error *err)
{
	*catalog = (struct lm_catalog){ .settings = settings, .most_quiet = MOST_QUIET };
	if (!(catalog->checkout = lm_arena_alloc(&catalog->arena, sizeof(*catalog->checkout))))
		return lm_fail_memory(err);
	lm_lazy_checkout_init(catalog->checkout, settings->root);
	if (!lm_domain_index_init(&catalog->domains, settings))
		return lm_fail_memory(err);
	int rc = add_built_in(catalog, err);
	if (!rc)
		rc = add_users(catalog, err);
	if (rc)
		return rc;
	lm_vec_sort(&catalog->detectors, compare_names);
	apply_temp_prefix(catalog);
	return apply_overrides(catalog, err);
}

void lm_catalog_deinit(struct lm_catalog *catalog)
{
	lm_vec_for_each(struct lm_detector, detector, &catalog->detectors)
		lm_detector_deinit(detector);
	lm_vec_deinit(&catalog->detectors);
	lm_domain_index_deinit(&catalog->domains);
	if (catalog->checkout)
		lm_lazy_checkout_deinit(catalog->checkout);
	lm_arena_deinit(&catalog->arena);
}
