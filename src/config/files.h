/* files.h - where the config is and what it says, before any of it is parsed. */
#ifndef LM_CONFIG_FILES_H
#define LM_CONFIG_FILES_H

#include "base/path.h"

/* Echolot's config has the same shape as lagmap.yml, and stands in for it. */
#define LM_ECHOLOT_NAME "echolot.yml"

struct lm_config_file {
	const char *path; /* NULL if there is none */
	struct lm_span text;
	bool is_named; /* by --config, so it may be a pipe */
};

/* All text is in the caller's arena. */
struct lm_config_files {
	struct lm_config_file shared, local; /* lagmap.yml, and local.yml beside it */
	const char *sha;		     /* SHA-256 of the two texts in turn, in hex; or NULL */
	const char *directory, *state_directory;
};

/* Sets the paths and reads nothing. `named` is --config or NULL. False when out of memory. */
bool lm_config_files_locate(struct lm_config_files *files, const char *named,
			    struct lm_arena *arena);

/* Sets the texts and the sha. Fails with LM_EUSAGE. */
int lm_config_files_read(struct lm_config_files *files, struct lm_arena *arena,
			 struct lm_error *err);

#endif
