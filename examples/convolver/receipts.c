#include "receipts.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define TOLERANCE 1e-4

static void write_table(const struct engine *engine, FILE *file)
{
	static const char *const dispositions[] = { "completed_accepted", "stale_rejected",
						    "late_rejected",	  "provider_failed",
						    "device_lost",	  "cancelled_teardown" };
	static const char *const outputs[] = { "gpu_delivered",	    "cpu_fallback_delivered",
					       "silence_delivered", "passthrough_delivered",
					       "priming",	    "invalid_rejected" };
	fputs("generation,sequence,gpu_terminal,delivery\n", file);
	for (int64_t sequence = 0; sequence < engine->end; sequence++) {
		const struct receipt *receipt = &engine->receipts[sequence];
		fprintf(file, "%" PRId64 ",%" PRId64 ",%s,%s\n", receipt->generation, sequence,
			receipt->is_admitted ? dispositions[receipt->disposition] : "",
			receipt->is_due ? outputs[receipt->output] : "");
	}
}

/* Block N of the file answers block N of the input: the priming is left out. */
static void write_audio(const struct engine *engine, FILE *file)
{
	for (int64_t sequence = 0; sequence < engine->end; sequence++) {
		float frames[FRAMES][CHANNELS];
		for (int frame = 0; frame < FRAMES; frame++)
			for (int channel = 0; channel < CHANNELS; channel++)
				frames[frame][channel] =
					engine->receipts[sequence].audio.samples[channel][frame];
		fwrite(frames, sizeof(frames), 1, file);
	}
}

static bool save(const struct engine *engine, const char *path,
		 void (*write)(const struct engine *engine, FILE *file))
{
	if (!path)
		return true;
	FILE *file = fopen(path, "wb");
	if (!file)
		return fail("%s: cannot create: %s", path, strerror(errno));
	write(engine, file);
	bool has_failed = ferror(file);
	return (!fclose(file) && !has_failed) ||
	       fail("%s: cannot write: %s", path, strerror(errno));
}

bool save_receipts(const struct engine *engine)
{
	return save(engine, engine->options->receipt, write_table) &&
	       save(engine, engine->options->audio, write_audio);
}

bool summarise_receipts(const struct engine *engine)
{
	int64_t due = 0, missed = 0, convolved = 0;
	double error = 0;
	for (int64_t sequence = 0; sequence < engine->end; sequence++) {
		const struct receipt *receipt = &engine->receipts[sequence];
		if (!receipt->is_due)
			continue;
		due++;
		missed += receipt->output != LAGMAP_RT_GPU_DELIVERED;
		if (receipt->output != LAGMAP_RT_GPU_DELIVERED &&
		    receipt->output != LAGMAP_RT_CPU_FALLBACK_DELIVERED)
			continue;
		convolved++;
		error = fmax(error, filter_error(&engine->filter, sequence, &receipt->audio));
	}
	printf("Blocks: %" PRId64 " due, %" PRId64 " missed\n", due, missed);
	if (error > TOLERANCE)
		return fail("the audio differs from the direct reference by %g", error);
	printf("Audio: %" PRId64 " convolved blocks are within %g of the direct reference\n",
	       convolved, TOLERANCE);
	return true;
}
