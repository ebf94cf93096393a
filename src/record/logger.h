/* logger.h - how a recording that takes a while tells its user what happens on the way. */
#ifndef LM_LOGGER_H
#define LM_LOGGER_H

#include "base/error.h"

/* Each of the first two takes one line. None is NULL. */
struct lm_logger {
	void (*note)(const char *format, ...) LM_PRINTF(1);
	void (*warn)(const char *format, ...) LM_PRINTF(1);
	void (*progress)(void *label, double share);
};

#endif
