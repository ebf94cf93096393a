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

#endif
