#include "record/android/gradle.h"

#include <errno.h>
#include <fts.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>

#include "base/escape.h"
#include "base/file.h"
#include "base/path.h"

#define SDK_TRACING \
	"-Pandroid.testInstrumentationRunnerArguments." \
	"androidx.benchmark.perfettoSdkTracing.enable=true"

struct found {
	const char *path, *name;
	off_t size;
};

struct trace_search {
	struct timespec since;
	LM_VEC(struct found) traces;
	struct lm_arena arena;
};

static int run_task(const struct lm_runner *runner, struct lm_adb *adb, struct lm_error *err)
{
	if (!lm_path_is_directory(runner->project_root))
		return lm_fail(err, LM_EUSAGE, "runner.project_root: there is no directory %s",
			       runner->project_root);
	struct lm_buf line = { 0 };
	lm_shell_put_word(&line, lm_span_of(runner->gradle));
	for (struct lm_span rest = lm_span_of(runner->gradle_task); rest.size;) {
		struct lm_span word = lm_span_split(&rest, ' ');
		if (word.size)
			lm_shell_put_word(&line, word);
	}
	for (const char *const *word = runner->gradle_args; *word; word++)
		lm_shell_put_word(&line, lm_span_of(*word));
	lm_buf_printf(&line, " %s", runner->gradle_line ? runner->gradle_line : "");
	if (runner->compose_names && !strstr(lm_buf_text(&line), "perfettoSdkTracing"))
		lm_buf_puts(&line, " " SDK_TRACING);
	int rc = line.failed ? lm_fail_memory(err)
			     : lm_adb_run_on_host(adb, "the Gradle task", lm_buf_text(&line),
						  runner->project_root, runner->timeout_s, err);
	lm_buf_deinit(&line);
	return rc;
}

static bool is_new_trace(const struct trace_search *search, const FTSENT *entry)
{
	if (entry->fts_info != FTS_F ||
	    !lm_span_ends(lm_span_of(entry->fts_name), LM_TRACE_EXTENSION))
		return false;
	struct timespec written = entry->fts_statp->st_mtim;
	return written.tv_sec != search->since.tv_sec ? written.tv_sec > search->since.tv_sec
						      : written.tv_nsec >= search->since.tv_nsec;
}

static int find_traces(struct trace_search *search, const char *root, struct lm_error *err)
{
	FTS *walk = fts_open((char *const[]){ (char *)root, NULL },
			     FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
	if (!walk)
		return lm_fail(err, LM_EUSAGE, "%s: cannot search: %s", root, strerror(errno));
	bool ok = true;
	for (FTSENT *entry; ok && (entry = fts_read(walk));) {
		if (entry->fts_info == FTS_D && entry->fts_level && entry->fts_name[0] == '.')
			fts_set(walk, entry, FTS_SKIP);
		if (!is_new_trace(search, entry))
			continue;
		const char *path = lm_arena_copy(&search->arena, lm_span_of(entry->fts_path));
		ok = path &&
		     lm_vec_append(&search->traces,
				   (struct found){ path,
						   path + entry->fts_pathlen - entry->fts_namelen,
						   entry->fts_statp->st_size });
	}
	fts_close(walk);
	return ok ? 0 : lm_fail_memory(err);
}

static int by_name(const void *first, const void *second)
{
	const struct found *a = first, *b = second;
	int order = strverscmp(a->name, b->name);
	return order ? order : strcmp(a->path, b->path);
}

static int copy(const char *from, const char *to, struct lm_error *err)
{
	struct lm_buf bytes = { 0 };
	int rc = lm_file_read(from, SIZE_MAX, err, &bytes);
	if (!rc)
		rc = lm_file_write(to, lm_buf_span(&bytes), err);
	lm_buf_deinit(&bytes);
	return rc;
}

/* A benchmark calls its traces CLASS_METHOD_iter000_DATE. */
static struct lm_span benchmark_of(const struct found *trace)
{
	const char *number = strstr(trace->name, "_iter");
	return lm_span_between(trace->name, number ? number : trace->name);
}

static int add_traces(struct trace_search *search, struct lm_trace_set *set, struct lm_error *err)
{
	struct found *first = search->traces.items, *last = lm_vec_last(&search->traces);
	qsort(first, search->traces.count, sizeof(*first), by_name);
	bool are_several = !lm_span_equal(benchmark_of(first), benchmark_of(last));
	int rc = 0;
	for (const struct found *trace = first; !rc && trace <= last; trace++) {
		/* The build may keep a second copy among its intermediate files. */
		bool is_copy = trace > first && trace->size == trace[-1].size &&
			       strcmp(trace->name, trace[-1].name) == 0;
		if (!is_copy && !(rc = copy(trace->path, set->arriving, err)))
			rc = lm_trace_set_add(
				set, are_several ? benchmark_of(trace) : lm_span_of(NULL), err);
	}
	return rc;
}

int lm_gradle_collect(const struct lm_runner *runner, struct lm_adb *adb, struct lm_trace_set *set,
		      struct lm_error *err)
{
	struct trace_search search = { 0 };
	clock_gettime(CLOCK_REALTIME_COARSE, &search.since); /* the clock that stamps files */
	int rc = run_task(runner, adb, err);
	if (!rc)
		rc = find_traces(&search, runner->project_root, err);
	if (!rc && !search.traces.count)
		rc = lm_fail(err, LM_EUSAGE,
			     "the Gradle task wrote no " LM_TRACE_EXTENSION " file under %s; check "
			     "that runner.gradle_task runs a macrobenchmark",
			     runner->project_root);
	if (!rc)
		rc = add_traces(&search, set, err);
	lm_vec_deinit(&search.traces);
	lm_arena_deinit(&search.arena);
	return rc;
}
