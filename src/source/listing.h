/* listing.h - the files of a checkout that matter, found by one walk.
 *
 * Folders of build output and of tools are not entered, and links to folders are not followed.
 * Every list is in the bytewise order of its paths, which are relative to the root.
 */
#ifndef LM_LISTING_H
#define LM_LISTING_H

#include "base/arena.h"
#include "source/syntax/unit.h"

#define LM_MANIFEST_PATH "src/main/AndroidManifest.xml"

struct lm_listed {
	const char *path;
	const char *name;   /* the end of `path` */
	const char *module; /* ":feature:list" */
	enum lm_language language;
	bool is_test; /* Kotlin or Java in a source set for tests */
};

struct lm_listed_vec {
	struct lm_listed *items;
	size_t count, capacity;
};

/* What had to be left out. */
struct lm_gaps {
	size_t count;
	const char *first; /* the least of their messages, so that no order of work shows */
};

struct lm_listing {
	const char *root;
	struct lm_listed_vec sources;
	struct lm_listed_vec manifests; /* each module's LM_MANIFEST_PATH */
	struct lm_listed_vec scripts;	/* Gradle's */
	struct lm_gaps gaps;
	struct lm_arena arena;
};

/* A NULL root holds nothing. Fails only when out of memory. Call deinit whatever the result. */
int lm_listing_init(struct lm_listing *listing, const char *root, struct lm_error *err);
void lm_listing_deinit(struct lm_listing *listing);

/* Replaces *out by the path that opens a listed file, and returns its text. */
const char *lm_listing_path(const struct lm_listing *listing, const char *path, struct lm_buf *out);

/* lm_unit_load() for a listed file. */
int lm_listing_load(const struct lm_listing *listing, const struct lm_listed *file,
		    struct lm_error *err, struct lm_unit *unit);

/* Keeps `message` if it is the first, so it must last. */
void lm_gaps_add(struct lm_gaps *gaps, size_t count, const char *message);

/* Adds the failure in *err, with its message copied. Fails if memory runs out, or if that was the
 * failure. */
int lm_gaps_take(struct lm_gaps *gaps, struct lm_arena *arena, struct lm_error *err);

/* Sets *ret to a sentence on the gaps, or to NULL if there are none. False when out of memory. */
bool lm_listing_describe_gaps(struct lm_listing *listing, const char **ret);

/* Whether a module is the one that --module names, as ":a:b", "a:b" or "a/b". */
bool lm_module_is(const char *module, const char *wanted);

/* Fails with LM_EUSAGE unless `wanted` is NULL or the module of some source or script. */
int lm_module_check(const struct lm_listing *listing, const char *wanted, struct lm_error *err);

#endif
