/* program_file.h - the file that one process wrote, which may have been cut short when it died. */
#ifndef LM_PROGRAM_FILE_H
#define LM_PROGRAM_FILE_H

#include "wire/packet_writer.h"

struct lm_program_file {
	struct lm_span mapped;
	struct lm_span bytes; /* without a last packet or line that was cut short */
	uint64_t events;
	struct lm_packet_losses losses; /* text tells only of dropped events and of no end */
};

/* Fills in all that follows `mapped`. */
void lm_program_file_survey(struct lm_program_file *file, bool is_perfetto);

/* Such a file cannot itself say that it is unfinished. */
bool lm_program_file_is_cut(const struct lm_program_file *file);

bool lm_program_file_has_loss(const struct lm_program_file *file);

/* Readers keep only a trace's last statistics, so this writes those of all the files together. */
void lm_program_files_put_losses(const struct lm_program_file *files, size_t count,
				 struct lm_packet_writer *writer);

#endif
