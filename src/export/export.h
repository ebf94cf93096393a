/* export.h - writing a trace, or a part of one, in a format that other tools open. */
#ifndef LM_EXPORT_H
#define LM_EXPORT_H

#include <stdio.h>

#include "model/moment.h"

enum lm_export_format {
	LM_EXPORT_PERFETTO,
	LM_EXPORT_SYSTRACE,
	LM_EXPORT_JSON,
};

/* What a format has no place for. */
enum lm_omission {
#define LM_OMISSION(id, description) LM_OMIT_##id,
#include "export/omissions.def"
#undef LM_OMISSION
	LM_OMISSIONS
};

/* Each says what is counted, in the plural. */
extern const char *const lm_omission_descriptions[LM_OMISSIONS];

struct lm_export {
	enum lm_export_format format;
	FILE *stream;
	const char *name;		/* of the stream, for messages */
	uint64_t omitted[LM_OMISSIONS]; /* added to as the trace is written */
};

int lm_convert(struct lm_source *source, struct lm_export *export, struct lm_error *err);

/* It holds `from` and ends just before `to`. */
struct lm_cut_range {
	int64_t from, to;
};

struct lm_cut_request {
	struct lm_moment from, to;
	/* A glob, or NULL. Narrows the range to the longest slice in it that matches. */
	const char *around;
	/* Globs. If there are any, other processes keep only their scheduling and their names. */
	const char *const *processes;
	size_t process_count;
};

struct lm_cut_result {
	struct lm_cut_range range; /* from the trace's start, as far as it reaches */
	uint64_t matches;	   /* of `around` */
	lm_str chosen;		   /* the name of the longest */
};

/* Needs memory for the range and for what is open at its edges, however long the trace is. Fails
 * with LM_ENOANSWER if the request selects nothing. */
int lm_cut(struct lm_source *source, const struct lm_cut_request *request, struct lm_export *export,
	   struct lm_error *err, struct lm_cut_result *ret);

#endif
