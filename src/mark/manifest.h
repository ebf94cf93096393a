/* manifest.h - how an Android module starts, by its manifest and its Gradle script. */
#ifndef LM_MARK_MANIFEST_H
#define LM_MARK_MANIFEST_H

#include "source/listing.h"

/* Classes have their full names. Text is NULL where the files say nothing. */
struct lm_manifest {
	const struct lm_listed *file;
	const char *package;	    /* the manifest's, else Gradle's `namespace` */
	const char *application_id; /* Gradle's */
	const char *application;
	LM_VEC(const char *) launchers; /* each activity once */
};

/* The text goes into the arena. XML that is not well formed is LM_EINPUT. Call deinit whatever the
 * result. */
int lm_manifest_init(struct lm_manifest *manifest, const struct lm_listing *listing,
		     const struct lm_listed *file, struct lm_arena *arena, struct lm_error *err);
void lm_manifest_deinit(struct lm_manifest *manifest);

#endif
