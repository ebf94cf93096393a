/* target.h - the file that a recording is written to, in the format that its name says. */
#ifndef LM_TARGET_H
#define LM_TARGET_H

#include "base/file.h"
#include "record/recording.h"

struct lm_target {
	const char *path;
	bool is_perfetto, is_page;
	/* A page is made from a trace, which stays under this name if that fails. */
	char trace_path[PATH_MAX];
	struct lm_output output;
};

/* Finds out now, rather than after the recording, whether it can be written. `path` is borrowed.
 * Call close whatever the result. */
int lm_target_open(struct lm_target *target, const char *path, bool is_typed,
		   const struct lm_record_tools *tools, struct lm_error *err);

/* Leaves any file of that name as it was, unless write has succeeded. */
void lm_target_close(struct lm_target *target);

/* `context` goes to the tool that makes a page. */
int lm_target_write(struct lm_target *target, struct lm_recording *recording, const void *context,
		    struct lm_error *err);

/* "flight.2.txt" for "flight.txt". */
const char *lm_target_numbered(const char *path, unsigned number, char ret[PATH_MAX]);

#endif
