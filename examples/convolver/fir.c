#include "fir.h"

#include <math.h>

/* The same number always gives the same sample, so no generator has to be kept in step. */
static float noise(uint32_t number)
{
	number *= 0x9e3779b1u;
	number = (number ^ number >> 15) * 0x85ebca6bu;
	return (float)((number ^ number >> 13) >> 8) / (1 << 24) - 0.5f;
}

void filter_init(struct filter *filter)
{
	for (int tap = 0; tap < TAPS; tap++)
		filter->taps[tap] = noise(~(uint32_t)tap) * expf(-(float)tap / 256) / 4;
}

void filter_apply(const struct filter *filter, const float window[restrict WINDOW],
		  float out[restrict FRAMES])
{
	for (int frame = 0; frame < FRAMES; frame++)
		out[frame] = 0;
	for (int tap = 0; tap < TAPS; tap++) {
		float weight = filter->taps[tap];
		for (int frame = 0; frame < FRAMES; frame++)
			out[frame] += weight * window[TAPS - 1 - tap + frame];
	}
}

float signal_at(int channel, int64_t frame)
{
	return frame < 0 ? 0 : noise((uint32_t)(frame * CHANNELS + channel));
}

double filter_error(const struct filter *filter, int64_t sequence, const struct block *block)
{
	double largest = 0, input[WINDOW];
	for (int channel = 0; channel < CHANNELS; channel++) {
		for (int i = 0; i < WINDOW; i++)
			input[i] = signal_at(channel, sequence * FRAMES - (TAPS - 1) + i);
		for (int frame = 0; frame < FRAMES; frame++) {
			double sum = 0;
			for (int tap = 0; tap < TAPS; tap++)
				sum += filter->taps[tap] * input[TAPS - 1 + frame - tap];
			double error = fabs(sum - block->samples[channel][frame]);
			largest = fmax(largest, isnan(error) ? INFINITY : error);
		}
	}
	return largest;
}
