/* perfetto_session.h - one recording by the perfetto program on a device. */
#ifndef LM_PERFETTO_SESSION_H
#define LM_PERFETTO_SESSION_H

#include "config/config.h"
#include "record/android/adb.h"

/* API levels. */
enum {
	LM_ANDROID_10 = 29,
	LM_ANDROID_11 = 30,
	LM_ANDROID_12 = 31,
};

/* The caller sets the first four fields, and zeroes the rest. */
struct lm_device_recorder {
	struct lm_adb *adb;
	const struct lm_settings *settings;
	int64_t api_level;
	bool takes_track_events; /* from Perfetto's SDK in the app */

	bool cannot_wait; /* its perfetto is too old for --background-wait */
	char path[64];	  /* on the device; empty between recordings */
	char pid[24];	  /* empty unless it may be running */
	int64_t duration_ms, ends_at;
};

/* Returns once it records. */
int lm_device_recorder_start(struct lm_device_recorder *recorder, struct lm_error *err);

/* Waits for the end, and copies the trace to `path`. Fails unless all of it arrived. */
int lm_device_recorder_finish(struct lm_device_recorder *recorder, const char *path,
			      struct lm_error *err);

/* Stops it if need be, and removes its file from the device. */
void lm_device_recorder_tidy(struct lm_device_recorder *recorder);

#endif
