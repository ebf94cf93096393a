/* limits.h - the bounds on times and CPUs that every format is held to. */
#ifndef LM_LIMITS_H
#define LM_LIMITS_H

#include <stdint.h>

/* Times past this (146 years) are refused, so that adding or subtracting two cannot overflow. */
#define LM_LATEST_TIME (INT64_MAX / 2)

#define LM_MOST_CPUS 1024

#endif
