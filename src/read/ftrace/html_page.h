/* html_page.h - the blocks of text inside a systrace HTML page. */
#ifndef LM_FTRACE_PAGE_H
#define LM_FTRACE_PAGE_H

#include "read/emit.h"

bool lm_page_detect(struct lm_span bytes);

/* Whether it is one of the pages of src/page, which hold no trace that can be read back. */
bool lm_page_is_ours(struct lm_span bytes);

/* Removes the next block of trace data from *rest. *is_whole is false if the page ends in it. */
bool lm_page_next_block(struct lm_span *rest, struct lm_span *block, bool *is_whole);

/* Whether the block is the output of `ps` that systrace adds. */
bool lm_page_is_process_dump(struct lm_span block);

/* Emits its processes and threads, at time 0. */
void lm_page_emit_process_dump(struct lm_span block, struct lm_strings *strings,
			       struct lm_emitter *emitter);

#endif
