#include "analysis/suite.h"

#include <errno.h>
#include <fts.h>
#include <stdlib.h>

#include "analysis/names.h"
#include "base/path.h"
#include "base/sort.h"
#include "read/runs.h"

struct file {
	const char *path;
	struct lm_span test;   /* empty if it is no iteration */
	struct lm_span folder; /* below the directory that was named, with its slash */
	size_t serial;
};

struct suite_search {
	struct lm_suite *suite;
	const struct lm_read_options *options;
	LM_VEC(struct file) files;
	bool failed;
};

/* What comes before the last "_iter000"; *ret_rest is what follows that. */
static struct lm_span test_of(const char *name, const char **ret_rest)
{
	struct lm_span test = { 0 };
	*ret_rest = "";
	for (const char *at = name; (at = strstr(at, "_iter")); at++) {
		const char *number = at + strlen("_iter");
		size_t digits = strspn(number, "0123456789");
		if (digits >= 3 && strchr("_.-", number[digits])) {
			test = lm_span_between(name, at);
			*ret_rest = number + digits;
		}
	}
	return test;
}

/* Notes a file of a directory that is no repeat, or returns false. */
static bool set_aside(struct suite_search *search, const char *path)
{
	struct lm_suite *suite = search->suite;
	struct lm_span name = lm_span_of(lm_path_name(path));
	const char *rest;
	test_of(name.at, &rest);
	if (lm_span_is(name, "mapping.txt"))
		suite->mapping = path;
	else if (lm_span_is(name, "methodMapping.txt"))
		suite->method_map = path;
	else if (lm_span_ends(name, "benchmarkData.json"))
		search->failed |= !lm_vec_append(&suite->results.list, path);
	else /* The profiler's output, and the summary for Android Studio. */
		return lm_is_own_output(path) ||
		       lm_span_starts(lm_span_of(rest), "-methodTracing") ||
		       lm_span_starts(name, "additionaltestoutput.");
	return true;
}

/* An archive of separate runs stands for each of them. */
static void add_file(struct suite_search *search, const char *path, struct lm_span folder)
{
	struct lm_paths runs = { 0 };
	search->failed |= !lm_runs_list(path, search->options, &search->suite->arena, &runs);
	lm_vec_for_each(const char *, run, &runs.list) {
		const char *rest;
		struct file file = { *run, test_of(lm_path_name(*run), &rest), folder,
				     search->files.count };
		search->failed |= !lm_vec_append(&search->files, file);
	}
	lm_vec_deinit(&runs.list);
}

static int by_version(const FTSENT **a, const FTSENT **b)
{
	return strverscmp((*a)->fts_name, (*b)->fts_name);
}

static int search_below(struct suite_search *search, const char *root, struct lm_error *err)
{
	FTS *walk = fts_open((char *const[]){ (char *)root, NULL },
			     FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, by_version);
	if (!walk)
		return lm_fail(err, LM_EINPUT, "%s: cannot list: %s", root, strerror(errno));
	int rc = 0;
	for (FTSENT *entry; !rc && !search->failed && (entry = fts_read(walk));) {
		const char *name = entry->fts_name, *rest;
		if (entry->fts_level && name[0] == '.')
			fts_set(walk, entry, FTS_SKIP);
		else if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR)
			rc = lm_fail(err, entry->fts_errno == ENOMEM ? LM_ENOMEM : LM_EINPUT,
				     "%s: cannot list: %s", entry->fts_path,
				     strerror(entry->fts_errno));
		if (name[0] == '.' || entry->fts_level < 2 || !lm_path_is_file(entry->fts_path) ||
		    (!test_of(name, &rest).size &&
		     !lm_span_ends(lm_span_of(name), "benchmarkData.json")))
			continue;
		const char *path =
			lm_arena_copy(&search->suite->arena, lm_span_of(entry->fts_path));
		search->failed |= !path;
		if (!path || set_aside(search, path))
			continue;
		const char *folder = path + strlen(root);
		add_file(search, path,
			 lm_span_between(folder + strspn(folder, "/"), lm_path_name(path)));
	}
	fts_close(walk);
	return rc;
}

static int add_directory(struct suite_search *search, const char *path, struct lm_error *err)
{
	size_t files = search->files.count, results = search->suite->results.list.count;
	struct lm_paths listed = { 0 };
	int rc = lm_directory_list(path, &search->suite->arena, err, &listed);
	lm_vec_for_each(const char *, file, &listed.list)
		if (!set_aside(search, *file))
			add_file(search, *file, lm_span_of(""));
	lm_vec_deinit(&listed.list);
	if (!rc && files == search->files.count)
		rc = search_below(search, path, err);
	if (!rc && !search->failed && files == search->files.count &&
	    results == search->suite->results.list.count)
		return lm_fail(err, LM_EINPUT, "%s: the directory holds no traces", path);
	return rc;
}

static int compare_spans(struct lm_span a, struct lm_span b)
{
	int order = a.size && b.size ? memcmp(a.at, b.at, LM_MIN(a.size, b.size)) : 0;
	return order ? order : LM_ORDER(a.size, b.size);
}

static int compare_tests(const struct file *a, const struct file *b)
{
	int order = compare_spans(a->test, b->test);
	return order ? order : compare_spans(a->folder, b->folder);
}

static int compare_files(const void *left, const void *right)
{
	const struct file *a = left, *b = right;
	int order = compare_tests(a, b);
	return order ? order : LM_ORDER(a->serial, b->serial);
}

static void add_test(struct suite_search *search, const struct file *first, const struct file *end,
		     const char *pattern)
{
	struct lm_suite *suite = search->suite;
	bool has_twin =
		(first > search->files.items && lm_span_equal(first[-1].test, first->test)) ||
		(end < search->files.items + search->files.count &&
		 lm_span_equal(end->test, first->test));
	struct lm_test test = { 0 };
	if (first->test.size) {
		test.name = lm_arena_printf(&suite->arena, "%.*s%.*s",
					    has_twin ? (int)first->folder.size : 0,
					    first->folder.at, LM_SPAN_ARG(first->test));
		search->failed |= !test.name;
	}
	if (pattern && !(test.name && lm_pattern_matches(pattern, test.name)))
		return;
	for (const struct file *file = first; file < end; file++)
		search->failed |= !lm_vec_append(&test.traces.list, file->path);
	if (!lm_vec_append(&suite->tests, test)) {
		lm_vec_deinit(&test.traces.list);
		search->failed = true;
	}
}

/* Beside Macrobenchmark's traces, a file that is no iteration is a log or a baseline profile. */
static void group_files(struct suite_search *search, const char *pattern)
{
	struct file *first = search->files.items, *last = first + search->files.count;
	qsort(first, search->files.count, sizeof(*first), compare_files);
	struct file *named = first;
	while (named < last && !named->test.size)
		named++;
	if (named < last && (compare_tests(named, last - 1) || search->suite->results.list.count)) {
		first = named;
	} else if (named > first) {
		add_test(search, first, last, pattern);
		return;
	}
	for (const struct file *end = first; first < last; first += end - first) {
		while (end < last && !compare_tests(first, end))
			end++;
		add_test(search, first, end, pattern);
	}
}

int lm_suite_init(struct lm_suite *suite, const char *const *paths, size_t count,
		  const char *pattern, const struct lm_read_options *options, struct lm_error *err)
{
	*suite = (struct lm_suite){ 0 };
	struct suite_search search = { suite, options };
	int rc = count ? 0 : lm_fail(err, LM_EUSAGE, "no trace was given");
	for (size_t i = 0; i < count && !rc; i++) {
		if (lm_path_is_directory(paths[i]))
			rc = add_directory(&search, paths[i], err);
		else if (lm_span_ends(lm_span_of(paths[i]), "benchmarkData.json"))
			set_aside(&search, paths[i]);
		else
			add_file(&search, paths[i], lm_span_of(""));
	}
	if (!rc && search.files.count)
		group_files(&search, pattern);
	if (!rc && search.failed)
		rc = lm_fail_memory(err);
	if (!rc && search.files.count && !suite->tests.count)
		rc = lm_fail(err, LM_EUSAGE, "%s: no trace is of a test that matches '%s'",
			     paths[0], pattern);
	lm_vec_deinit(&search.files);
	return rc;
}

void lm_suite_deinit(struct lm_suite *suite)
{
	lm_vec_for_each(struct lm_test, test, &suite->tests)
		lm_vec_deinit(&test->traces.list);
	lm_vec_deinit(&suite->tests);
	lm_vec_deinit(&suite->results.list);
	lm_arena_deinit(&suite->arena);
}

int lm_suite_only_test(const struct lm_suite *suite, struct lm_error *err,
		       const struct lm_test **ret)
{
	*ret = suite->tests.items;
	if (!suite->tests.count)
		return lm_fail(err, LM_EINPUT,
			       "%s: Macrobenchmark's results are no trace; 'lagmap compare' reads "
			       "them",
			       suite->results.list.items[0]);
	if (suite->tests.count == 1)
		return 0;
	struct lm_buf names = { 0 };
	lm_vec_for_each(const struct lm_test, test, &suite->tests)
		lm_buf_printf(&names, "\n  %s", test->name);
	lm_error_set(err, LM_EUSAGE,
		     "the traces are of %zu tests, which are not repeats of each other; pick one "
		     "with --test:%s",
		     suite->tests.count, lm_buf_text(&names));
	lm_buf_deinit(&names);
	return LM_EUSAGE;
}
