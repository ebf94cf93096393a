/* fir.h - the sound: a test signal, and the filter that it goes through. */
#ifndef CONVOLVER_FIR_H
#define CONVOLVER_FIR_H

#include <stdint.h>

#define SAMPLE_RATE 48000
#define CHANNELS 2
#define FRAMES 128
#define TAPS 1024

/* The input that one block of output depends on: the block itself, after its history. */
#define WINDOW (TAPS - 1 + FRAMES)

struct filter {
	float taps[TAPS];
};

struct block {
	float samples[CHANNELS][FRAMES];
};

/* A short reverberation: noise that dies away. */
void filter_init(struct filter *filter);

void filter_apply(const struct filter *filter, const float window[restrict WINDOW],
		  float out[restrict FRAMES]);

/* Noise between -0.5 and 0.5, which is silent before frame 0. */
float signal_at(int channel, int64_t frame);

/* The largest difference between a block and the definition of convolution, in double precision. */
double filter_error(const struct filter *filter, int64_t sequence, const struct block *block);

#endif
