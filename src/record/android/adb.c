#include "record/android/adb.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/file.h"
#include "record/scratch.h"

#define COMMAND_SECONDS 120
#define COPY_SECONDS 1800
#define LONGEST_REPLY ((size_t)64 << 10)

/* Of `adb shell` when the connection breaks, which it does not put in words. Also a command's own.
 */
#define DISCONNECTED 255
#define NO_SERIAL "(no serial number)"

void lm_adb_deinit(struct lm_adb *adb)
{
	lm_buf_deinit(&adb->printed);
	lm_buf_deinit(&adb->line);
	lm_arena_deinit(&adb->arena);
}

static int fail_interrupted(struct lm_error *err)
{
	return lm_fail(err, LM_EUSAGE, "interrupted");
}

int lm_adb_pause(struct lm_adb *adb, int64_t deadline, struct lm_error *err)
{
	while (!adb->signals->ending && lm_signals_wait(adb->signals, deadline))
		;
	return adb->signals->ending ? fail_interrupted(err) : 0;
}

/* Sets `status`, unless it fails. */
static int run_child(struct lm_adb *adb, const char *what, struct lm_child_setup setup,
		     int64_t timeout_s, struct lm_error *err)
{
	struct lm_child child;
	setup.has_own_group = true;
	int rc = adb->signals->ending ? fail_interrupted(err)
				      : lm_child_start(&child, &setup, adb->signals, err);
	if (rc)
		return rc;
	lm_child_wait(&child, adb->signals, lm_now() + timeout_s * LM_SECOND);
	adb->status = child.status;
	if (!child.is_running)
		return 0;
	lm_child_end(&child, adb->signals, SIGTERM);
	if (adb->signals->ending)
		return fail_interrupted(err);
	return lm_fail(err, LM_EUSAGE, "%s did not finish in %" PRId64 " s, and was stopped", what,
		       timeout_s);
}

/* Files rather than pipes: the server that adb may start would hold a pipe open for good. */
static int open_holding(struct lm_span bytes)
{
	int fd = memfd_create("lagmap", MFD_CLOEXEC);
	if (fd < 0 || (lm_write_all(fd, bytes) && lseek(fd, 0, SEEK_SET) == 0))
		return fd;
	close(fd);
	return -1;
}

static int read_reply(struct lm_adb *adb, int output, struct lm_error *err)
{
	adb->printed.size = 0;
	char *text = lm_buf_room(&adb->printed, LONGEST_REPLY);
	if (!text)
		return lm_fail_memory(err);
	ssize_t size = pread(output, text, LONGEST_REPLY, 0);
	for (ssize_t i = 0; i < size; i++)
		if (text[i] && text[i] != '\r')
			text[adb->printed.size++] = text[i];
	struct lm_span trimmed = lm_span_trim(lm_buf_span(&adb->printed));
	text[lm_span_end(trimmed) - text] = '\0';
	adb->reply = trimmed.at;
	return 0;
}

static int run_adb(struct lm_adb *adb, const char *const *words, struct lm_span input,
		   int64_t timeout_s, struct lm_error *err)
{
	struct lm_child_setup setup = { words, .input = open_holding(input),
					.output = open_holding((struct lm_span){ 0 }) };
	adb->reply = "";
	int rc = setup.input < 0 || setup.output < 0
			 ? lm_fail(err, LM_EUSAGE, "cannot run adb: %s", strerror(errno))
			 : run_child(adb, "adb", setup, timeout_s, err);
	if (!rc)
		rc = read_reply(adb, setup.output, err);
	if (setup.input >= 0)
		close(setup.input);
	if (setup.output >= 0)
		close(setup.output);
	return rc;
}

/* The verb takes up to two arguments; the rest are NULL. */
static int run_on_device(struct lm_adb *adb, const char *const verb[3], struct lm_span input,
			 int64_t timeout_s, struct lm_error *err)
{
	return run_adb(adb,
		       adb->is_unnamed
			       ? LM_WORDS("adb", verb[0], verb[1], verb[2])
			       : LM_WORDS("adb", "-s", adb->serial, verb[0], verb[1], verb[2]),
		       input, timeout_s, err);
}

static int ask_state(struct lm_adb *adb, struct lm_error *err)
{
	return run_on_device(adb, LM_WORDS("get-state", NULL), (struct lm_span){ 0 },
			     COMMAND_SECONDS, err);
}

static int fail_lost(const struct lm_adb *adb, struct lm_error *err)
{
	return lm_fail(err, LM_EUSAGE, "lost touch with %s; check the cable%s%s", adb->serial,
		       *adb->reply ? ": " : "", adb->reply);
}

/* Leaves the last command's reply and status as they are, unless the device has gone. */
static int check_connection(struct lm_adb *adb, struct lm_error *err)
{
	/* How the adb program words its own failures, now and in older versions. */
	if ((adb->status && (lm_adb_value(adb, "adb: ").at || lm_adb_value(adb, "error: ").at)) ||
	    (adb->status == DISCONNECTED && !*adb->reply))
		return fail_lost(adb, err);
	if (adb->status != DISCONNECTED)
		return 0;
	const char *reply = lm_arena_copy(&adb->arena, lm_span_of(adb->reply));
	int rc = reply ? ask_state(adb, err) : lm_fail_memory(err);
	if (rc || strcmp(adb->reply, "device") != 0)
		return rc ? rc : fail_lost(adb, err);
	adb->reply = reply;
	adb->status = DISCONNECTED;
	return 0;
}

struct lm_span lm_adb_value(const struct lm_adb *adb, const char *key)
{
	for (struct lm_span rest = lm_span_of(adb->reply); rest.at;) {
		struct lm_span line = lm_span_split(&rest, '\n');
		if (lm_span_skip(&line, key))
			return lm_span_trim(line);
	}
	return (struct lm_span){ 0 };
}

int lm_adb_ask(struct lm_adb *adb, const char *const *words, struct lm_span input,
	       struct lm_error *err)
{
	/* adb joins its arguments with spaces and hands them to the device's shell. */
	adb->line.size = 0;
	for (; *words; words++)
		lm_shell_put_word(&adb->line, lm_span_of(*words));
	if (adb->line.failed)
		return lm_fail_memory(err);
	const char *line = lm_buf_text(&adb->line) + 1;
	int rc = run_on_device(adb, LM_WORDS("shell", line), input, COMMAND_SECONDS, err);
	if (rc && !adb->signals->ending)
		lm_error_prefix(err, "%s: %s: ", adb->serial, line);
	return rc ? rc : check_connection(adb, err);
}

int lm_adb_shell(struct lm_adb *adb, const char *const *words, struct lm_error *err)
{
	int rc = lm_adb_ask(adb, words, (struct lm_span){ 0 }, err);
	if (!rc && adb->status)
		return lm_fail(err, LM_EUSAGE, "%s:%s failed with status %d: %s", adb->serial,
			       lm_buf_text(&adb->line), adb->status, adb->reply);
	return rc;
}

bool lm_adb_tidy(struct lm_adb *adb, const char *const *words)
{
	struct lm_error ignored;
	int ending = adb->signals->ending;
	adb->signals->ending = 0;
	int rc = lm_adb_shell(adb, words, &ignored);
	if (ending)
		adb->signals->ending = ending;
	return !rc;
}

int lm_adb_copy(struct lm_adb *adb, const char *direction, const char *from, const char *to,
		struct lm_error *err)
{
	int rc = run_on_device(adb, LM_WORDS(direction, from, to), (struct lm_span){ 0 },
			       COPY_SECONDS, err);
	if (!rc && adb->status)
		return lm_fail(err, LM_EUSAGE, "%s: the %s of %s failed; check the cable: %s",
			       adb->serial, direction, from, adb->reply);
	return rc;
}

int lm_adb_map_pulled(const char *path, struct lm_error *err, struct lm_span *ret)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return lm_fail(err, LM_EUSAGE, "%s: adb pulled nothing: %s", path, strerror(errno));
	int rc = lm_scratch_map(fd, err, ret);
	close(fd);
	return rc;
}

int64_t lm_adb_broadcast_result(const struct lm_adb *adb)
{
	struct lm_span rest = lm_adb_value(adb, "Broadcast completed: result=");
	int64_t result = -1;
	lm_span_to_int(lm_span_split(&rest, ','), &result);
	return result;
}

void lm_adb_end_tracing(struct lm_adb *adb, const char *action, const char *receiver,
			const struct lm_logger *logger)
{
	if (!lm_adb_tidy(adb, LM_WORDS("am", "broadcast", "-a", action, receiver)))
		logger->warn(
			"the app may go on tracing at every start; to end that, run: adb shell "
			"am broadcast -a %s %s",
			action, receiver);
}

int lm_adb_run_on_host(struct lm_adb *adb, const char *what, const char *line,
		       const char *directory, int64_t timeout_s, struct lm_error *err)
{
	struct lm_child_setup setup = { LM_WORDS("/bin/sh", "-c", line), directory,
					open("/dev/null", O_RDONLY | O_CLOEXEC), STDERR_FILENO };
	if (setup.input < 0)
		return lm_fail(err, LM_EUSAGE, "/dev/null: cannot open: %s", strerror(errno));
	int rc = run_child(adb, what, setup, timeout_s, err);
	close(setup.input);
	if (!rc && adb->status)
		return lm_fail(err, LM_EUSAGE, "%s failed with status %d; its output is above",
			       what, adb->status);
	return rc;
}

static const char *remedy_for(struct lm_span state)
{
	if (lm_span_is(state, "unauthorized"))
		return "unlock it and allow USB debugging in the dialog";
	if (lm_span_is(state, "offline"))
		return "plug it in again, or run 'adb reconnect offline'";
	if (lm_span_starts(state, "no permissions"))
		return "give this user access to its USB device, with a udev rule";
	return "wait until Android has started on it";
}

struct listing {
	size_t listed, ready;
	struct lm_span serial; /* of the last that is ready */
	struct lm_buf all, unready;
};

/* A device on the network is listed as "HOST:PORT", and adb also knows it as "[tcp:]HOST". */
static bool is_called(struct lm_span serial, const char *wanted)
{
	struct lm_span name = lm_span_of(wanted);
	const char *colon = memrchr(serial.at, ':', serial.size);
	if (colon && !lm_span_skip(&name, "tcp:"))
		lm_span_skip(&name, "udp:");
	return lm_span_equal(serial, name) ||
	       (colon && lm_span_equal(lm_span_between(serial.at, colon), name));
}

/* Lines are "SERIAL<tab>STATE". Those that tell of the server starting have no tab. */
static void read_listing(const char *reply, const char *wanted, struct listing *listing)
{
	for (struct lm_span rest = lm_span_of(reply); rest.at;) {
		struct lm_span state = lm_span_split(&rest, '\n'),
			       serial = lm_span_split(&state, '\t');
		if (!state.at)
			continue;
		lm_buf_printf(&listing->all, "%s%.*s", listing->all.size ? ", " : "",
			      LM_SPAN_ARG(serial));
		listing->listed++;
		if (wanted && !is_called(serial, wanted))
			continue;
		if (lm_span_is(state, "device")) {
			listing->ready++;
			listing->serial = serial;
		} else {
			lm_buf_printf(&listing->unready, "%sthe device %.*s is %.*s: %s",
				      listing->unready.size ? "\n" : "", LM_SPAN_ARG(serial),
				      LM_SPAN_ARG(state), remedy_for(state));
		}
	}
}

static int judge(struct listing *listing, const char *wanted, struct lm_error *err)
{
	if (listing->ready == 1 &&
	    (listing->listed == 1 || !lm_span_is(listing->serial, NO_SERIAL)))
		return 0;
	if (listing->ready)
		return lm_fail(
			err, LM_EUSAGE,
			"several devices are connected (%s); choose one with --device or "
			"runner.device, by its serial or by its usb: path in 'adb devices -l'",
			lm_buf_text(&listing->all));
	if (listing->unready.size)
		return lm_fail(err, LM_EUSAGE, "%s", lm_buf_text(&listing->unready));
	if (listing->all.size)
		return lm_fail(err, LM_EUSAGE, "no device '%s' is connected, only %s", wanted,
			       lm_buf_text(&listing->all));
	return lm_fail(err, LM_EUSAGE,
		       "no device is connected; plug one in with USB debugging on, or start an "
		       "emulator");
}

/* The list leaves out these names, so adb is asked. */
static bool is_qualifier(const char *wanted)
{
	struct lm_span rest = lm_span_of(wanted), kind = lm_span_split(&rest, ':');
	return rest.at && (lm_span_is(kind, "usb") || lm_span_is(kind, "product") ||
			   lm_span_is(kind, "model") || lm_span_is(kind, "device"));
}

static int choose_by_qualifier(struct lm_adb *adb, const char *wanted, struct lm_error *err)
{
	adb->serial = wanted;
	int rc = ask_state(adb, err);
	if (!rc && strcmp(adb->reply, "device") != 0)
		return lm_fail(err, LM_EUSAGE, "the device %s is not ready: %s", wanted,
			       adb->reply);
	return rc;
}

static int choose_listed(struct lm_adb *adb, const char *wanted, struct lm_error *err)
{
	struct listing listing = { 0 };
	read_listing(adb->reply, wanted, &listing);
	int rc = judge(&listing, wanted, err);
	if (!rc && !(adb->serial = lm_arena_copy(&adb->arena, listing.serial)))
		rc = lm_fail_memory(err);
	adb->is_unnamed = lm_span_is(listing.serial, NO_SERIAL);
	lm_buf_deinit(&listing.all);
	lm_buf_deinit(&listing.unready);
	return rc;
}

int lm_adb_choose(struct lm_adb *adb, const char *wanted, struct lm_error *err)
{
	int rc = run_adb(adb, LM_WORDS("adb", "devices"), (struct lm_span){ 0 }, COMMAND_SECONDS,
			 err);
	if (rc && !adb->signals->ending)
		lm_error_prefix(err, "collect needs Android's platform tools on PATH: ");
	if (rc)
		return rc;
	if (adb->status)
		return lm_fail(err, LM_EUSAGE, "'adb devices' failed: %s", adb->reply);
	rc = is_qualifier(wanted) ? choose_by_qualifier(adb, wanted, err)
				  : choose_listed(adb, wanted, err);
	if (!rc && (adb->is_unnamed ? unsetenv("ANDROID_SERIAL")
				    : setenv("ANDROID_SERIAL", adb->serial, true)) != 0)
		rc = lm_fail_memory(err);
	return rc;
}
