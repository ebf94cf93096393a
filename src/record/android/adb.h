/* adb.h - one Android device, reached through the adb on PATH.
 *
 * Every failure is LM_EUSAGE, and once a signal has asked for the end, every call fails.
 */
#ifndef LM_ADB_H
#define LM_ADB_H

#include "base/arena.h"
#include "base/words.h"
#include "record/child.h"
#include "record/logger.h"
#include "wire/buf.h"

struct lm_adb {
	struct lm_signals *signals; /* held; the caller sets this and zeroes the rest */
	const char *serial;
	bool is_unnamed; /* it has no serial number, and is the only device */
	/* Of the last command: all that it printed, trimmed and without carriage returns. */
	const char *reply;
	int status;

	struct lm_buf printed, line;
	struct lm_arena arena;
};

void lm_adb_deinit(struct lm_adb *adb);

/* Takes `wanted`, which is anything that `adb -s` takes, or with NULL the only device that is
 * ready, and puts it in ANDROID_SERIAL. */
int lm_adb_choose(struct lm_adb *adb, const char *wanted, struct lm_error *err);

/* Runs a command on the device, with `input` unless that is absent. Each word arrives as it is.
 * Fails only if the device could not be asked: see `status`. */
int lm_adb_ask(struct lm_adb *adb, const char *const *words, struct lm_span input,
	       struct lm_error *err);

/* The same without input, and the command must succeed. */
int lm_adb_shell(struct lm_adb *adb, const char *const *words, struct lm_error *err);

/* For tidying up: runs even after a signal, and keeps quiet. Returns whether it succeeded. */
bool lm_adb_tidy(struct lm_adb *adb, const char *const *words);

/* `direction` is "push" or "pull". */
int lm_adb_copy(struct lm_adb *adb, const char *direction, const char *from, const char *to,
		struct lm_error *err);

/* A file that was pulled, as by lm_scratch_map. */
int lm_adb_map_pulled(const char *path, struct lm_error *err, struct lm_span *ret);

/* Waits until lm_now() reaches the deadline. */
int lm_adb_pause(struct lm_adb *adb, int64_t deadline, struct lm_error *err);

/* Runs a line on this machine, in `directory`, with its output on standard error. It must succeed
 * within the time. `what` names it in messages. */
int lm_adb_run_on_host(struct lm_adb *adb, const char *what, const char *line,
		       const char *directory, int64_t timeout_s, struct lm_error *err);

/* What follows `key` on the reply's line that starts with it; absent if none does. */
struct lm_span lm_adb_value(const struct lm_adb *adb, const char *key);

/* The receiver's code in the reply of `am broadcast`: 0 if there is no such receiver. */
int64_t lm_adb_broadcast_result(const struct lm_adb *adb);

/* Tidies up with the broadcast that ends an app's tracing, or warns that it could not. */
void lm_adb_end_tracing(struct lm_adb *adb, const char *action, const char *receiver,
			const struct lm_logger *logger);

#endif
