/* choice.h - which process is analysed: the one that was named, else the one that the user most
 * likely cared about. */
#ifndef LM_CHOICE_H
#define LM_CHOICE_H

#include "analysis/subject.h"

/* Sets the subject's process, chosen_by, runners_up and choice. It must have its launches and
 * frames. */
int lm_choose_process(struct lm_subject *subject, const struct lm_settings *settings,
		      struct lm_error *err);

/* Whether the pattern stands for the process's whole name. */
bool lm_process_is_called(const struct lm_process_load *process, const char *pattern);

#endif
