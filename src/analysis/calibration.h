/* calibration.h - thresholds from the repeats of a healthy build.
 *
 * A statistic is taken over a detector's groups, fired or not. Each group gives its median over
 * the repeats, so that "top10" means the tenth largest group however many repeats there are.
 */
#ifndef LM_CALIBRATION_H
#define LM_CALIBRATION_H

#include "analysis/repeats.h"

/* Appends a `detectors:` section for lagmap.yml, which explains each value in a comment. The
 * results must have kept every group. */
int lm_calibrate(const struct lm_repeats *repeats, size_t least_sample, struct lm_error *err,
		 struct lm_buf *out);

#endif
