/* android.h - an Android app records its own systrace, framework sections included.
 *
 * The framework's trace points are switched on inside this process, and what they write to the
 * kernel's marker is diverted into liblagmap's rings. No root, PC or kernel event is involved.
 * Any thread may call these functions, though not from a signal handler. None of them prints or
 * ends the app.
 */
#ifndef LAGMAP_ANDROID_H
#define LAGMAP_ANDROID_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Bits of libcutils's tag mask. Any other of its bits may be given too. */
#define LAGMAP_ANDROID_ALWAYS (UINT64_C(1) << 0)
#define LAGMAP_ANDROID_GRAPHICS (UINT64_C(1) << 1)
#define LAGMAP_ANDROID_INPUT (UINT64_C(1) << 2)
#define LAGMAP_ANDROID_VIEW (UINT64_C(1) << 3)
#define LAGMAP_ANDROID_APP (UINT64_C(1) << 12) /* android.os.Trace.beginSection */
#define LAGMAP_ANDROID_RESOURCES (UINT64_C(1) << 13)
#define LAGMAP_ANDROID_DALVIK (UINT64_C(1) << 14)

#pragma GCC visibility push(default)

/* Enables `tags`, or with 0 all that are named above, and records into the file `path`. With a
 * NULL path it feeds the capture that lagmap_start began, such as a flight recorder.
 *
 * Returns 0. Or it undoes what it did and returns a negative errno, and lagmap_android_status
 * names the step that failed. */
int lagmap_android_start(const char *path, uint64_t tags);

/* Puts the framework back as it was and completes the file. Other threads may go on tracing
 * meanwhile. Returns 0, also if nothing was started, or a negative errno. */
int lagmap_android_stop(void);

/* One line about the capture, which starts with "idle", "recording", "stopped" or
 * "failed at STEP". The text belongs to the calling thread and lasts until its next call. */
const char *lagmap_android_status(void);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
