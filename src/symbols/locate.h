/* locate.h - the file on this machine that tells most about a module of a trace.
 *
 * The user's places are tried first, then the recorded path, then debug files that were split
 * off. Only a file with the recorded build id counts.
 */
#ifndef LM_SYMBOLS_LOCATE_H
#define LM_SYMBOLS_LOCATE_H

#include "base/arena.h"
#include "symbols/binary.h"
#include "symbols/symbolize.h"

struct lm_located {
	struct lm_binary *binary; /* the caller's, even after a failure; NULL if none was found */
	const char *path;
	const char *code_path;	 /* of a file that has the instructions too, or NULL */
	const char *other_build; /* a file of the right name and another build id, or NULL */
};

/* Paths are kept in `arena`. False when out of memory. */
bool lm_locate(const char *recorded_path, const char *build_id, const struct lm_symbolize_job *job,
	       struct lm_arena *arena, struct lm_located *ret);

/* The same, but it goes on until it has found the instructions too. `copy` is one more path to try,
 * or NULL. Without a build id, no file counts; with LM_NO_BUILD_ID, only the recorded path does. */
bool lm_locate_code(const char *recorded_path, const char *build_id, const char *copy,
		    const struct lm_symbolize_job *job, struct lm_arena *arena,
		    struct lm_located *ret);

#endif
