#include "record/android/compose.h"

#include <glob.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/zip.h"

#define ENABLE "androidx.tracing.perfetto.action.ENABLE_TRACING_COLD_START"
#define DISABLE "androidx.tracing.perfetto.action.DISABLE_TRACING_COLD_START"
#define LIBRARY "libtracing_perfetto.so"
#define ARTIFACT "tracing-perfetto-binary"
#define LARGEST_FILE (256 << 20)

enum result {
	NO_RECEIVER = 0,
	ENABLED = 1,
	LIBRARY_MISSING = 11,
	LIBRARY_OF_OTHER_VERSION = 12,
};

static int stop_app(const struct lm_compose *compose, struct lm_error *err)
{
	return lm_adb_shell(compose->adb, LM_WORDS("am", "force-stop", compose->package), err);
}

/* Only a fresh process takes the request, so the app is stopped first. The reply is
 * 'Broadcast completed: result=11, data="{..., "requiredVersion":"1.0.1"}"'. */
static int broadcast(const struct lm_compose *compose, struct lm_error *err, int64_t *ret)
{
	const char *const *words =
		compose->library
			? LM_WORDS("am", "broadcast", "-a", ENABLE, "--es", "persistent", "true",
				   "--es", "path", compose->library, compose->receiver)
			: LM_WORDS("am", "broadcast", "-a", ENABLE, "--es", "persistent", "true",
				   compose->receiver);
	int rc = stop_app(compose, err);
	if (rc || (rc = lm_adb_shell(compose->adb, words, err)))
		return rc;
	*ret = lm_adb_broadcast_result(compose->adb);
	return 0;
}

static const char *required_version(struct lm_adb *adb)
{
	const char *key = strstr(adb->reply, "requiredVersion");
	const char *version = key ? key + strcspn(key, "0123456789") : "";
	size_t size =
		strspn(version, "0123456789.-abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ");
	return lm_arena_copy(&adb->arena, (struct lm_span){ version, size });
}

static int find_archive(const char *version, struct lm_arena *arena, struct lm_error *err,
			const char **ret)
{
	const char *own = getenv("GRADLE_USER_HOME"), *home = getenv("HOME");
	const char *gradle =
		own && *own ? own : lm_arena_printf(arena, "%s/.gradle", home ? home : "");
	const char *pattern =
		gradle ? lm_arena_printf(arena,
					 "%s/caches/modules-2/files-2.1/androidx.tracing/" ARTIFACT
					 "/%s/*/*.aar",
					 gradle, version)
		       : NULL;
	glob_t found;
	if (!pattern)
		return lm_fail_memory(err);
	if (glob(pattern, 0, NULL, &found) != 0)
		return lm_fail(err, LM_EUSAGE,
			       "runner.compose_names: the app needs androidx.tracing:" ARTIFACT
			       ":%s, which is not in the cache in %s; make it a dependency of a "
			       "benchmark module or a debug build, and build that once",
			       version, gradle);
	*ret = lm_arena_copy(arena, lm_span_of(found.gl_pathv[0]));
	globfree(&found);
	return *ret ? 0 : lm_fail_memory(err);
}

static int extract(const char *archive, const char *member, const char *path, struct lm_error *err)
{
	struct lm_buf packed = { 0 }, library = { 0 };
	struct lm_zip zip = { 0 };
	int rc = lm_file_read(archive, LARGEST_FILE, err, &packed);
	if (!rc)
		rc = lm_zip_open(&zip, archive, lm_buf_span(&packed), err);
	while (!rc && !(rc = lm_zip_next(&zip, err)) && zip.path && strcmp(zip.path, member) != 0)
		continue;
	if (!rc && zip.path && zip.size <= LARGEST_FILE)
		rc = lm_zip_read(&zip, err, &library);
	else if (!rc)
		rc = LM_EINPUT;
	if (rc == LM_EINPUT)
		rc = lm_fail(err, LM_EUSAGE, "runner.compose_names: %s has no readable %s", archive,
			     member);
	if (!rc)
		rc = lm_file_write(path, lm_buf_span(&library), err);
	lm_zip_close(&zip);
	lm_buf_deinit(&packed);
	lm_buf_deinit(&library);
	return rc;
}

static int push_library(struct lm_compose *compose, const char *folder, struct lm_scratch *scratch,
			struct lm_error *err)
{
	struct lm_adb *adb = compose->adb;
	const char *version = required_version(adb), *archive;
	char local[PATH_MAX];
	int rc = version ? find_archive(version, &adb->arena, err, &archive) : lm_fail_memory(err);
	if (rc || (rc = lm_adb_shell(adb, LM_WORDS("getprop", "ro.product.cpu.abi"), err)) ||
	    (rc = lm_scratch_path(scratch, LIBRARY, err, local)))
		return rc;
	const char *member = lm_arena_printf(&adb->arena, "jni/%s/" LIBRARY, adb->reply);
	if (!member)
		return lm_fail_memory(err);
	if ((rc = extract(archive, member, local, err)))
		return rc;
	if (!(compose->library = lm_arena_printf(&adb->arena, "%s/" LIBRARY, folder)))
		return lm_fail_memory(err);
	return lm_adb_copy(adb, "push", local, compose->library, err);
}

int lm_compose_enable(struct lm_compose *compose, struct lm_scratch *scratch, struct lm_error *err)
{
	struct lm_adb *adb = compose->adb;
	/* The receiver keeps the request in this folder, and does not make it. */
	const char *folder =
		lm_arena_printf(&adb->arena, "/sdcard/Android/media/%s", compose->package);
	compose->receiver = lm_arena_printf(
		&adb->arena, "%s/androidx.tracing.perfetto.TracingReceiver", compose->package);
	if (!folder || !compose->receiver)
		return lm_fail_memory(err);
	int64_t result;
	int rc = lm_adb_shell(adb, LM_WORDS("mkdir", "-p", folder), err);
	if (rc || (rc = broadcast(compose, err, &result)))
		return rc;
	if ((result == LIBRARY_MISSING || result == LIBRARY_OF_OTHER_VERSION) &&
	    ((rc = push_library(compose, folder, scratch, err)) ||
	     (rc = broadcast(compose, err, &result))))
		return rc;
	if (result == NO_RECEIVER) {
		compose->receiver = NULL;
		return 0;
	}
	if (result != ENABLED)
		return lm_fail(err, LM_EUSAGE, "runner.compose_names: %s refused: %s",
			       compose->package, adb->reply);
	return stop_app(compose, err);
}

void lm_compose_disable(struct lm_compose *compose, const struct lm_logger *logger)
{
	if (!compose->receiver)
		return;
	lm_adb_end_tracing(compose->adb, DISABLE, compose->receiver, logger);
	lm_adb_tidy(compose->adb, LM_WORDS("am", "force-stop", compose->package));
	if (compose->library)
		lm_adb_tidy(compose->adb, LM_WORDS("rm", "-f", compose->library));
}
