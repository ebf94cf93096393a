/* program_file.h - the file that one process wrote, which may have been cut short when it died. */
#ifndef LM_PROGRAM_FILE_H
#define LM_PROGRAM_FILE_H

#include "wire/packet_writer.h"

struct lm_program_file {
	int32_t pid;
	struct lm_span mapped;
	struct lm_span bytes;  /* without a last packet or line that was cut short */
	struct lm_span losses; /* in a Perfetto trace, its TraceStats; or absent */
	uint64_t events;
};

/* Fills in all that follows `mapped`. Returns whether the file is whole and tells of no loss. */
bool lm_program_file_survey(struct lm_program_file *part, bool is_perfetto);

/* Readers keep only the last TraceStats, so this writes one that adds up those of all the parts. */
void lm_program_files_put_losses(const struct lm_program_file *parts, size_t count,
				 struct lm_packet_writer *writer);

#endif
