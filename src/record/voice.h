/* voice.h - how a recording that takes a while tells its user what happens on the way. */
#ifndef LM_VOICE_H
#define LM_VOICE_H

#include "base/error.h"

/* Each of the first two takes one line. None is NULL. */
struct lm_voice {
	void (*note)(const char *format, ...) LM_PRINTF(1);
	void (*warn)(const char *format, ...) LM_PRINTF(1);
	void (*progress)(void *label, double share);
};

#endif
