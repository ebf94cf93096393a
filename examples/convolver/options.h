/* options.h - the command line. */
#ifndef CONVOLVER_OPTIONS_H
#define CONVOLVER_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MOST_FAULTS 64

enum fault_kind {
	FAULT_LATE_ADMIT,
	FAULT_LATE_SUBMIT,
	FAULT_LATE_COMPLETE,
	FAULT_STALE,
	FAULT_SUBMIT_FAIL,
	FAULT_COMPLETE_FAIL,
	FAULT_DEVICE_LOST,
	FAULT_TEARDOWN,
	FAULT_RECOVER,
};

enum {
	DRIVER_TIMER,
	DRIVER_JACK,
	DRIVER_LOCKSTEP
};

enum {
	PROVIDER_CPU,
	PROVIDER_OPENCL
};

enum {
	MISS_SILENCE,
	MISS_PASSTHROUGH,
	MISS_CPU
};

enum {
	CONTROL_POSITIVE,
	CONTROL_NEGATIVE,
	CONTROL_NONE
};

struct options {
	int driver, provider, on_miss, control; /* of the enums above */
	int64_t blocks, stride, queue, drain_ms;
	const char *trace, *receipt, *audio; /* NULL where not given */
	struct {
		enum fault_kind kind;
		int64_t sequence;
	} faults[MOST_FAULTS];
	size_t fault_count;
	bool wants_help;
};

extern const char usage[];

/* Says why it fails. */
bool options_parse(struct options *options, int argc, char **argv);

bool has_fault(const struct options *options, enum fault_kind kind, int64_t sequence);

#endif
