#include "record/android/trace_set.h"

#include <errno.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/directory.h"
#include "base/file.h"
#include "base/path.h"

int lm_trace_set_init(struct lm_trace_set *set, const char *folder, const char *scenario,
		      const struct lm_logger *logger, struct lm_error *err)
{
	*set = (struct lm_trace_set){ folder, scenario, logger };
	if (strchr(scenario, '/') || *scenario == '.')
		return lm_fail(err, LM_EUSAGE,
			       "the scenario '%s' cannot name files; rename it without a slash or "
			       "a leading dot",
			       scenario);
	/* adb would take a relative path that starts with a dash for an option. */
	set->arriving = lm_arena_printf(&set->arena, "%s%s/.arriving-%d",
					*folder == '-' ? "./" : "", folder, (int)getpid());
	int rc = set->arriving ? lm_make_directories(folder, err) : lm_fail_memory(err);
	if (!rc && access(folder, W_OK) != 0)
		rc = lm_fail(err, LM_EOUTPUT, "%s: cannot write: %s", folder, strerror(errno));
	if (!rc)
		unlink(set->arriving); /* adb would write through a link there */
	return rc;
}

void lm_trace_set_deinit(struct lm_trace_set *set)
{
	if (set->arriving)
		unlink(set->arriving);
	lm_vec_deinit(&set->paths);
	lm_arena_deinit(&set->arena);
}

static bool is_member(const struct lm_trace_set *set, const char *file)
{
	struct lm_span name = lm_span_of(file);
	if (!lm_span_skip(&name, set->scenario))
		return false;
	if (lm_span_starts(name, "@") && strrchr(name.at, '_'))
		name = lm_span_of(strrchr(name.at, '_'));
	if (!lm_span_skip(&name, "_iter"))
		return false;
	size_t digits = strspn(name.at, "0123456789");
	return digits && lm_span_is(lm_span_after(name, digits), LM_TRACE_EXTENSION);
}

static int move(const char *from, const char *to, struct lm_error *err)
{
	if (!from || !to)
		return lm_fail_memory(err);
	if (rename(from, to) != 0)
		return lm_fail(err, LM_EOUTPUT, "%s: cannot move to %s: %s", from, to,
			       strerror(errno));
	return 0;
}

/* A name that is taken gives way to the next second's. */
static int make_archive(struct lm_trace_set *set, struct lm_error *err, const char **ret)
{
	for (time_t moment = time(NULL);; moment++) {
		struct tm local = { 0 };
		char stamp[32];
		localtime_r(&moment, &local);
		strftime(stamp, sizeof(stamp), "%Y%m%d-%H%M%S", &local);
		*ret = lm_arena_printf(&set->arena, "%s/%s-%s", set->folder, set->scenario, stamp);
		if (!*ret)
			return lm_fail_memory(err);
		if (mkdir(*ret, 0777) == 0)
			return 0;
		if (errno != EEXIST)
			return lm_fail(err, LM_EOUTPUT, "%s: cannot create: %s", *ret,
				       strerror(errno));
	}
}

static int archive_previous(struct lm_trace_set *set, struct lm_error *err)
{
	struct lm_paths files = { 0 };
	const char *archive = NULL;
	int rc = lm_directory_list(set->folder, &set->arena, err, &files);
	lm_vec_for_each(const char *, path, &files.list) {
		const char *name = lm_path_name(*path);
		if (!rc && is_member(set, name) &&
		    (archive || !(rc = make_archive(set, err, &archive))))
			rc = move(*path, lm_path_from(archive, name, &set->arena), err);
	}
	lm_vec_deinit(&files.list);
	if (!rc && archive)
		set->logger->note("the previous set is now in %s", archive);
	return rc;
}

int lm_trace_set_add(struct lm_trace_set *set, struct lm_span test, struct lm_error *err)
{
	set->repeats = lm_span_equal(test, set->test) ? set->repeats : 0;
	set->test = test;
	const char *path = lm_arena_printf(&set->arena, "%s/%s%s%.*s_iter%03zu" LM_TRACE_EXTENSION,
					   set->folder, set->scenario, test.size ? "@" : "",
					   LM_SPAN_ARG(test), set->repeats++);
	int rc = set->paths.count ? 0 : archive_previous(set, err);
	if (rc || (rc = move(set->arriving, path, err)))
		return rc;
	return lm_vec_append(&set->paths, path) ? 0 : lm_fail_memory(err);
}
