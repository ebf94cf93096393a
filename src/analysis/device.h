/* device.h - the state that the machine was in during the window. */
#ifndef LM_DEVICE_H
#define LM_DEVICE_H

#include "analysis/focus.h"

/* NaN is "not recorded". A counter's last value before the window holds into it. */
struct lm_device {
	double cpu_mhz; /* weighted by the time that the process ran */
	double max_temp_c;
	double max_cooling; /* above 0 when throttled */
	double min_free_mb;
	double samples, samples_with_stack; /* of the process */
};

/* False when out of memory. */
bool lm_device_find(const struct lm_focus *focus, struct lm_device *ret);

#endif
