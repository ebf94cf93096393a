/* detect.h - what some bytes are, told from their content alone. */
#ifndef LM_DETECT_H
#define LM_DETECT_H

#include "read/input.h"

/* Like LM_EINPUT, for bytes that are no trace at all. An archive may hold such files beside its
 * traces, so the difference matters inside lm_source_open, which never returns it. */
#define LM_EFOREIGN (-100)

enum lm_content {
	LM_CONTENT_FOREIGN,

	LM_CONTENT_TAR,
	LM_CONTENT_ZIP,
	LM_CONTENT_GZIP,
	LM_CONTENT_ZSTD,
	LM_CONTENT_ZLIB,
	LM_CONTENT_XZ,
	LM_CONTENT_BZIP2,
	LM_CONTENT_LZ4,
	LM_CONTENT_ATRACE_Z,
	LM_CONTENT_UTF16,
	LM_CONTENT_BARE_CR,
	LM_CONTENT_LAST_CONTAINER = LM_CONTENT_BARE_CR,

#define LM_FORMAT(name, ...) LM_CONTENT_##name,
#include "read/formats.def"
	LM_CONTENTS,
};

enum lm_content lm_detect_content(struct lm_span bytes);

/* For a file that nobody named, such as an archive's: what only begins like a trace, and which
 * lm_detect_content leaves for a reader to explain, is foreign. */
enum lm_content lm_detect_content_strictly(struct lm_span bytes);

/* Fails with LM_EFOREIGN and a message that says what the bytes look like and what to do. */
int lm_refuse_foreign(const char *name, struct lm_span bytes, struct lm_error *err);

/* Refuses a stream that no continuation could make a trace of. */
lm_screen_fn lm_screen_foreign;

#endif
