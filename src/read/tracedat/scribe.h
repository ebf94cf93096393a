/* scribe.h - the child process's work: from libtracecmd's records to a transcript.
 *
 * The process ends when the work does, so nothing here is freed.
 */
#ifndef LM_TRACEDAT_SCRIBE_H
#define LM_TRACEDAT_SCRIBE_H

#include "wire/span.h"

struct lm_dat_job {
	int file;
	uint64_t cut_at; /* if not 0, the file was cut short here and then padded with zeros */
	/* Takes the next part of the transcript. */
	void (*write)(const struct lm_dat_job *job, struct lm_span part);
};

/* Leaves out LM_DAT_END if the file cannot be read. */
void lm_dat_scribe(const struct lm_dat_job *job);

#endif
