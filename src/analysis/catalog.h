/* catalog.h - the detectors of a run: the built-in files and the user's, under the settings.
 *
 * A detector is one SQL file: a header of "-- key: value" lines, then one SELECT. Loading checks
 * the header; the SELECT is checked when a trace is analysed. A loaded catalog does not change,
 * and any thread may read it.
 */
#ifndef LM_CATALOG_H
#define LM_CATALOG_H

#include "analysis/domains.h"
#include "config/config.h"
#include "source/checkout.h"

/* Told by the parameter's name. */
enum lm_mask_kind {
	LM_MASK_NONE,
	LM_MASK_NAME,	/* name_glob: selects slices by their name */
	LM_MASK_THREAD, /* thread_glob: selects slices by their thread's name */
	LM_MASK_SKIP,	/* skip_glob: removes names that the other two selected */
};

struct lm_parameter {
	const char *name;
	const char *text; /* the value in force */
	bool is_number;	  /* because its default is one */
	double number;
	enum lm_mask_kind mask;
};

/* parameter = topN(column) * factor, or pN(column) * factor */
struct lm_calibration {
	const char *parameter, *column;
	bool is_percentile;
	int rank;
	double factor;
	unsigned line;
};

/* What a header line says, and where. `text` is NULL if there is no such line. */
struct lm_header_value {
	const char *text;
	unsigned line;
};

struct lm_header_list {
	LM_VEC(struct lm_header_value) values;
};

struct lm_detector {
	const char *name, *title;
	const char *path; /* for messages */
	bool is_built_in, is_replacement, is_off;
	LM_VEC(struct lm_parameter) parameters;
	LM_VEC(struct lm_calibration) calibrations;
	struct lm_header_list needs;		   /* each holds alternatives: "sched | slice" */
	struct lm_header_list identity;		   /* columns */
	struct lm_header_value fires, note, blind; /* SQL expressions */
	struct lm_span source;			   /* the whole file */
	unsigned sql_line;			   /* where the header ends */
};

struct lm_catalog {
	const struct lm_settings *settings;
	struct lm_lazy_checkout *checkout;    /* at the settings' root */
	LM_VEC(struct lm_detector) detectors; /* sorted by name */
	struct lm_domain_index domains;
	/* How many of a detector's groups that do not fire a result keeps, largest first. The
	 * caller may change it before the first analysis. */
	size_t most_quiet;
	struct lm_arena arena;
	/* Set for an analysis that only a page shows. It is then of this one's subject, and has no
	 * measures and no causes, which the page finds when it is asked. */
	struct lm_why *page_why;
};

/* Loads the built-in detectors and those in the settings' .lagmap/detectors, then checks and
 * applies the settings' overrides. A fault is LM_EUSAGE, with its file and line and the nearest
 * valid name. The settings must outlive the catalog. Call deinit whatever the result. */
int lm_catalog_init(struct lm_catalog *catalog, const struct lm_settings *settings,
		    struct lm_error *err);

/* Accepts a zeroed struct. */
void lm_catalog_deinit(struct lm_catalog *catalog);

/* NULL if there is none of that name. */
struct lm_parameter *lm_detector_parameter(const struct lm_detector *detector, const char *name);

/* Whether any of the detector's masks of this kind matches. */
bool lm_detector_matches(const struct lm_detector *detector, enum lm_mask_kind kind,
			 const char *text);

#endif
