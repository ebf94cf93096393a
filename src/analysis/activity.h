/* activity.h - how busy each thread and process of a trace was. */
#ifndef LM_ACTIVITY_H
#define LM_ACTIVITY_H

#include "analysis/subject.h"

/* What stands for all processes but one in a redacted trace, system_server among them. */
#define LM_REDACTED_PROCESSES "Other-Processes"

/* Fills the subject's `threads` and `processes`. False when out of memory. */
bool lm_activity_count(struct lm_subject *subject);

/* Fills its `slices`, once the process is chosen. False when out of memory. */
bool lm_activity_list_slices(struct lm_subject *subject);

/* Accepts LM_NONE. */
bool lm_is_child_of_kthreadd(const struct lm_trace *trace, uint32_t upid);

/* Whether the kernel's 15 characters of a main thread's name are the end of this process name. */
bool lm_name_is_tail_of(const char *name, const char *full_name);

/* The same for the first characters, which Linux keeps of a program's name. */
bool lm_name_is_head_of(const char *name, const char *full_name);

#endif
