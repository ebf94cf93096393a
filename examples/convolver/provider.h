/* provider.h - what the worker offloads to.
 *
 * A provider has a few slots, each with room for one job and its result. The worker packs a job
 * into a slot, submits it, and polls until the result is there. Only the worker calls.
 */
#ifndef CONVOLVER_PROVIDER_H
#define CONVOLVER_PROVIDER_H

#include <lagmap/rt.h>

#include "fir.h"

#define SLOTS 2

/* A job carries its history, so that a lost block cannot corrupt later ones. */
struct job {
	int64_t stamp;
	float windows[CHANNELS][WINDOW];
};

struct result {
	int64_t stamp; /* of the job that it came from */
	struct block block;
};

enum progress {
	RUNNING,
	COMPLETE,
	FAILED,
	DEVICE_LOST,
};

struct provider {
	char description[320];
	enum lagmap_rt_path path;
	struct job jobs[SLOTS];
	struct result results[SLOTS];

	bool (*submit)(struct provider *provider, int slot);
	/* With COMPLETE it sets *device_ns, if the device has a timer. */
	enum progress (*poll)(struct provider *provider, int slot, int64_t *device_ns);
	/* Returns when the device no longer uses any slot. */
	void (*wait)(struct provider *provider);
	void (*destroy)(struct provider *provider);
};

/* These say why they fail, and return NULL. The filter must outlive the provider. */
struct provider *cpu_provider_create(const struct filter *filter);
struct provider *opencl_provider_create(const struct filter *filter);

#endif
