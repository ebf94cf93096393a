#include "analysis/repeats.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/parallel.h"

struct repeat_job {
	const char *path;
	struct lm_result *result;
	struct lm_error err;
	const struct lm_result *model; /* whose process to take, on a second go; else NULL */
	bool is_fatal;		       /* the fault is not this trace's */
};

struct repeat_batch {
	const struct lm_catalog *catalog;
	lm_read_observer *observer;
	struct repeat_job *jobs;
	size_t count, done;
	struct lm_read_options whole, each;
	pthread_mutex_t progress_lock;
	atomic_bool is_abandoned;
	bool is_second_go;
};

static void analyse(const struct lm_catalog *catalog, struct lm_trace *trace,
		    struct repeat_job *job)
{
	struct lm_settings settings = *catalog->settings;
	if (job->model)
		settings.process = job->model->process_name;
	struct lm_subject subject;
	struct lm_result *result = NULL;
	if (!lm_subject_init(&subject, trace, &settings, &job->err))
		job->is_fatal = lm_result_create(&subject, catalog, &job->err, &result);
	lm_subject_deinit(&subject);
	if (!result)
		return;
	if (job->model) {
		result->chosen_by = job->model->chosen_by;
		result->runners_up.count = 0;
		result->choice = job->model->choice;
	}
	lm_result_destroy(job->result);
	job->result = result;
}

static void run_job(void *context, size_t index, unsigned worker)
{
	(void)worker;
	struct repeat_batch *batch = context;
	struct repeat_job *job = &batch->jobs[index];
	struct lm_trace *trace = NULL;
	if (batch->is_abandoned || (batch->is_second_go && !job->model))
		return;
	if (!lm_trace_load(job->path, &batch->each, &job->err, &trace)) {
		if (batch->observer && !job->model)
			batch->observer(trace->source);
		analyse(batch->catalog, trace, job);
	}
	lm_trace_destroy(trace);
	job->is_fatal |= job->err.code == LM_ENOMEM;
	if (job->is_fatal)
		batch->is_abandoned = true;

	if (batch->whole.progress && !batch->each.progress && !job->model) {
		pthread_mutex_lock(&batch->progress_lock);
		batch->whole.progress(batch->whole.progress_context,
				      (double)++batch->done / (double)batch->count);
		pthread_mutex_unlock(&batch->progress_lock);
	}
}

static bool have_one_process(const struct lm_result *a, const struct lm_result *b)
{
	return a && b && a->process_name && b->process_name &&
	       strcmp(a->process_name, b->process_name) == 0;
}

/* Each trace chose for itself, and a few late frames or a busy moment may have swayed it. The
 * process that most chose is that of all; of equals, the one with the better claim. Returns whether
 * any must be analysed again. */
static bool agree_on_process(struct repeat_batch *batch)
{
	const struct lm_result *model = NULL;
	struct repeat_job *end = batch->jobs + batch->count;
	size_t most = 0, dissenters = 0;
	for (const struct repeat_job *job = batch->jobs; job < end && most <= batch->count / 2;
	     job++) {
		size_t votes = 0;
		for (const struct repeat_job *other = job; other < end; other++)
			votes += have_one_process(job->result, other->result);
		if (votes > most ||
		    (votes && votes == most && job->result->chosen_by < model->chosen_by)) {
			model = job->result;
			most = votes;
		}
	}
	for (struct repeat_job *job = batch->jobs; model && job < end; job++) {
		if (job->result && !have_one_process(model, job->result) &&
		    strcmp(job->path, "-") != 0) {
			job->model = model;
			dissenters++;
		}
	}
	return dissenters;
}

/* Takes the jobs' results. */
static int gather(struct lm_repeats *repeats, struct repeat_job *jobs, size_t count,
		  struct lm_error *err)
{
	const struct repeat_job *fatal = NULL;
	bool has_room = true;
	for (struct repeat_job *job = jobs; job < jobs + count; job++) {
		fatal = !fatal && job->is_fatal ? job : fatal;
		if (job->result && lm_vec_append(&repeats->results, job->result))
			continue;
		/* The first line has the cause; a list of processes may follow. */
		struct lm_span lines = lm_span_of(job->err.message);
		const char *cause = lm_arena_copy(&repeats->arena, lm_span_split(&lines, '\n'));
		has_room = has_room && !job->result && cause &&
			   lm_vec_append(&repeats->skipped, cause);
		lm_result_destroy(job->result);
	}
	if (!has_room)
		return lm_fail_memory(err);
	if (!fatal && repeats->results.count)
		return 0;
	*err = fatal ? fatal->err : jobs[0].err;
	if (!fatal && count > 1)
		lm_error_prefix(err, "none of the %zu traces can be analysed; the first: ", count);
	return err->code;
}

int lm_repeats_init(struct lm_repeats *repeats, const struct lm_catalog *catalog,
		    const struct lm_paths *paths, const struct lm_read_options *options,
		    lm_read_observer *observer, struct lm_error *err)
{
	*repeats = (struct lm_repeats){ .catalog = catalog };
	struct repeat_batch batch = { .catalog = repeats->catalog,
				      .observer = observer,
				      .count = paths->list.count,
				      .progress_lock = PTHREAD_MUTEX_INITIALIZER };
	batch.jobs = calloc(batch.count + 1, sizeof(*batch.jobs));
	if (!batch.jobs)
		return lm_fail_memory(err);
	for (size_t i = 0; i < batch.count; i++)
		batch.jobs[i].path = paths->list.items[i];
	if (options)
		batch.whole = batch.each = *options;
	unsigned workers = lm_worker_count(batch.whole.threads);
	if (batch.count > 1) {
		batch.each.threads = (unsigned)LM_MAX(workers / batch.count, 1);
		batch.each.progress = NULL;
	}
	lm_parallel_for(batch.count, workers, run_job, &batch);
	batch.is_second_go = !catalog->settings->process && agree_on_process(&batch);
	if (batch.is_second_go)
		lm_parallel_for(batch.count, workers, run_job, &batch);
	int rc = gather(repeats, batch.jobs, batch.count, err);
	free(batch.jobs);
	return rc;
}

int lm_repeats_init_loaded(struct lm_repeats *repeats, const struct lm_catalog *catalog,
			   struct lm_trace *trace, struct lm_error *err)
{
	*repeats = (struct lm_repeats){ .catalog = catalog };
	struct repeat_job job = { 0 };
	if (catalog->page_why)
		job.is_fatal = lm_result_create(catalog->page_why->subject, catalog, &job.err,
						&job.result);
	else
		analyse(catalog, trace, &job);
	return gather(repeats, &job, 1, err);
}

void lm_repeats_deinit(struct lm_repeats *repeats)
{
	lm_vec_for_each(struct lm_result *, result, &repeats->results)
		lm_result_destroy(*result);
	lm_vec_deinit(&repeats->results);
	lm_vec_deinit(&repeats->skipped);
	lm_arena_deinit(&repeats->arena);
}

const struct lm_result *lm_repeats_first(const struct lm_repeats *repeats)
{
	lm_vec_for_each(struct lm_result *const, result, &repeats->results)
		if ((*result)->has_process)
			return *result;
	return repeats->results.items[0];
}
