/* android.c - the steps of an on-device capture, in order, and their undoing. */
#include <errno.h>
#include <fcntl.h>
#include <lagmap/android.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>

#include "android/hook.h"
#include "android/tags.h"
#include "base/error.h"
#include "emit.h"

#define DEFAULT_TAGS \
	(LAGMAP_ANDROID_ALWAYS | LAGMAP_ANDROID_GRAPHICS | LAGMAP_ANDROID_INPUT | \
	 LAGMAP_ANDROID_VIEW | LAGMAP_ANDROID_APP | LAGMAP_ANDROID_RESOURCES | \
	 LAGMAP_ANDROID_DALVIK)
#define STATUS_SIZE 512

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* All under the lock. */
static struct {
	struct lm_framework framework;
	uint64_t tags;
	bool owns_capture, is_recording, has_started;
	int slots;
	char failure[STATUS_SIZE]; /* empty unless the latest start or stop failed */
} state;

/* Stands in for a marker that the framework could not open. It is never closed, because a thread
 * that read it just before a stop would write to whatever took its number. */
static int placeholder_fd = -1;

static int LM_PRINTF(3) fail(int error, const char *step, const char *format, ...)
{
	int size = snprintf(state.failure, STATUS_SIZE, "failed at %s: ", step);
	va_list given;
	va_start(given, format);
	vsnprintf(state.failure + size, STATUS_SIZE - (size_t)size, format, given);
	va_end(given);
	return error;
}

static int find_framework(void)
{
	struct lm_framework *framework = &state.framework;
	if (!lm_framework_find(framework))
		return fail(-ENOENT, "symbols", "no loaded %s defines %s, as it should at SDK %d",
			    framework->names->library,
			    framework->tags ? framework->names->marker_fd : framework->names->tags,
			    framework->sdk);
	/* Left to the first trace point, this would overwrite the tags and the descriptor. */
	if (framework->setup)
		framework->setup();
	return 0;
}

static int begin_capture(const char *path)
{
	if (!path)
		return lm_epoch()
			       ? 0
			       : fail(-ESRCH, "capture", "give a path, or call lagmap_start first");
	int rc = lagmap_start(&(struct lagmap_config){ sizeof(struct lagmap_config), path });
	state.owns_capture = !rc;
	return rc ? fail(rc, "capture", "%s", lagmap_error()) : 0;
}

static int provide_marker(void)
{
	int missing = -1;
	if (*state.framework.marker_fd != missing)
		return 0;
	if (placeholder_fd < 0)
		placeholder_fd = open("/dev/null", O_WRONLY | O_CLOEXEC);
	if (placeholder_fd < 0)
		return fail(-errno, "marker", "cannot open /dev/null: %s", strerror(errno));
	atomic_compare_exchange_strong(state.framework.marker_fd, &missing, placeholder_fd);
	return 0;
}

static int install_hook(void)
{
	/* A system trace that is under way keeps its markers. */
	bool is_system_tracing =
		*state.framework.tags & ~(LAGMAP_ANDROID_ALWAYS | LM_TAG_NOT_READY);
	state.slots = lm_hook_install(&state.framework, is_system_tracing);
	if (state.slots < 0)
		return fail(state.slots, "hook", "cannot patch a slot: %s",
			    state.slots == -EMLINK ? "too many other libraries hook write"
						   : strerror(-state.slots));
	if (!state.slots)
		return fail(-ENOSYS, "hook",
			    "nothing to hook: %s imports neither write nor __write_chk",
			    state.framework.names->library);
	return 0;
}

static int enable_tags(uint64_t tags)
{
	state.tags = tags ? tags & ~LM_TAG_NOT_READY : DEFAULT_TAGS;
	int rc = lm_tags_enable(state.framework.tags, state.tags);
	return rc ? fail(rc, "tags", "cannot start a thread: %s", strerror(-rc)) : 0;
}

static void undo_diversion(void)
{
	int ours = placeholder_fd;
	atomic_compare_exchange_strong(state.framework.marker_fd, &ours, -1);
	lm_hook_remove();
}

static bool can_probe(void)
{
	return state.framework.begin && state.framework.end;
}

/* The file comes late, so that a start which cannot work leaves an earlier one alone. Until then
 * no tag of ours is on, and so nothing is missed. */
static int start(const char *path, uint64_t tags)
{
	int rc = find_framework();
	if (rc)
		return rc;
	rc = provide_marker();
	if (!rc)
		rc = install_hook();
	if (!rc)
		rc = begin_capture(path);
	if (!rc)
		rc = enable_tags(tags);
	if (rc) {
		undo_diversion();
		if (state.owns_capture)
			lagmap_stop();
		state.owns_capture = false;
		return rc;
	}
	if (can_probe()) {
		state.framework.begin("lagmap probe");
		state.framework.end();
	}
	state.is_recording = state.has_started = true;
	return 0;
}

int lagmap_android_start(const char *path, uint64_t tags)
{
	pthread_mutex_lock(&lock);
	*state.failure = '\0';
	int rc = state.is_recording ? fail(-EBUSY, "start", "a capture is running, and goes on")
				    : start(path, tags);
	pthread_mutex_unlock(&lock);
	return rc;
}

static int stop(void)
{
	*state.failure = '\0';
	lm_tags_restore();
	undo_diversion();
	int rc = state.owns_capture ? lagmap_stop() : 0;
	state.is_recording = state.owns_capture = false;
	return rc && rc != -ESRCH ? fail(rc, "output", "%s", lagmap_error()) : 0;
}

int lagmap_android_stop(void)
{
	pthread_mutex_lock(&lock);
	int rc = state.is_recording ? stop() : 0;
	pthread_mutex_unlock(&lock);
	return rc;
}

static const char *probe_result(void)
{
	if (lm_hook_has_diverted())
		return "arrived";
	return can_probe() ? "did not arrive" : "none possible";
}

const char *lagmap_android_status(void)
{
	static _Thread_local char text[STATUS_SIZE];
	pthread_mutex_lock(&lock);
	if (*state.failure || !state.has_started)
		snprintf(text, sizeof(text), "%s", *state.failure ? state.failure : "idle");
	else
		snprintf(text, sizeof(text),
			 "%s: SDK %d, symbols by %s, tags 0x%llx, slots %d, probe %s, gaps %u",
			 state.is_recording ? "recording" : "stopped", state.framework.sdk,
			 state.framework.was_hidden ? "search" : "dlsym",
			 (unsigned long long)state.tags, state.slots, probe_result(),
			 lm_tags_gaps());
	pthread_mutex_unlock(&lock);
	return text;
}
