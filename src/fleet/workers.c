/* workers.c - processes that each read one trace at a time, so that a crash or a hang costs no
 * other.
 *
 * Only the parent touches the store. It sends a path and gets the message of trace_rows.h, each
 * behind its size. A worker lives until the queue is empty or a trace ends it.
 */
#include <errno.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/parallel.h"
#include "fleet/trace_rows.h"

#define LEAST_SECONDS 60
#define BYTES_PER_SECOND 1e6
#define SAVE_EVERY_SECONDS 2
/* Workers run dry while the store is saved, so on a slow disk that is done less often. */
#define WORK_PER_SAVING 20
#define LONGEST_POLL_MS 200
/* A query that fails on so many traces, and works on none, is wrong itself. */
#define MOST_BAD_QUERIES 20

struct fleet_worker {
	pid_t pid; /* 0 if there is none yet */
	int socket;
	int64_t reading; /* 0 while idle */
	int64_t size, mtime;
	struct lm_buf path, name, answer;
	double seconds, most_seconds;
	bool is_second_try;
};

struct pool {
	struct lm_fleet *fleet;
	struct lm_store *store;
	struct fleet_worker *workers;
	struct pollfd *polled;
	size_t count;
	unsigned threads; /* of each */
	int64_t serial, done, bad_queries;
};

static bool send_all(int socket, const char *at, size_t size)
{
	for (ssize_t sent = 0; size; at += sent, size -= (size_t)sent)
		if ((sent = send(socket, at, size, MSG_NOSIGNAL)) < 0)
			return false;
	return true;
}

static bool send_sized(int socket, struct lm_span bytes)
{
	return send_all(socket, (const char *)&bytes.size, sizeof(bytes.size)) &&
	       send_all(socket, bytes.at, bytes.size);
}

/* Takes what has come. 1 once it is whole, and -1 if the other side has left. */
static int receive(int socket, struct lm_buf *message, struct lm_span *ret)
{
	const size_t part = 1 << 16;
	char *room = lm_buf_room(message, part);
	ssize_t got = room ? recv(socket, room, part, 0) : -1;
	if (got <= 0)
		return -1;
	message->size += (size_t)got;
	size_t size;
	if (message->size < sizeof(size))
		return 0;
	memcpy(&size, message->data, sizeof(size));
	*ret = (struct lm_span){ lm_buf_text(message) + sizeof(size), size };
	return message->size - sizeof(size) >= size;
}

static _Noreturn void serve(const struct pool *pool, int socket, pid_t parent)
{
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
		_exit(1);
	for (size_t i = 0; i < pool->count; i++)
		if (pool->workers[i].pid)
			close(pool->workers[i].socket);
	lm_host_enter(NULL);
	struct lm_buf request = { 0 }, answer = { 0 };
	struct lm_span path;
	for (int state; (state = receive(socket, &request, &path)) >= 0;) {
		if (!state)
			continue;
		lm_trace_rows(pool->fleet, path.at, pool->threads, &answer);
		if (answer.failed || !send_sized(socket, lm_buf_span(&answer)))
			_exit(1);
		request.size = 0;
	}
	_exit(0);
}

static void start(struct pool *pool, struct fleet_worker *worker)
{
	int ends[2];
	pid_t parent = getpid(), pid = -1;
	bool has_ends = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0;
	if (has_ends && (pid = fork()) == 0) {
		close(ends[0]);
		serve(pool, ends[1], parent);
	}
	if (pid < 0)
		pool->store->rc =
			lm_fail(pool->store->err, LM_ENOMEM,
				"cannot start a worker: %s; try fewer --jobs", strerror(errno));
	if (has_ends)
		close(ends[1]);
	if (has_ends && pid < 0)
		close(ends[0]);
	worker->pid = LM_MAX(pid, 0);
	worker->socket = pid < 0 ? -1 : ends[0];
}

/* Returns the signal that had ended it, if it is known. One that is stuck in the kernel, as on a
 * dead mount, would never be reaped. */
static int stop(struct fleet_worker *worker)
{
	int status = 0;
	if (!worker->pid)
		return 0;
	kill(worker->pid, SIGKILL);
	close(worker->socket);
	for (int tries = 0; tries < 2000 && waitpid(worker->pid, &status, WNOHANG) == 0; tries++)
		usleep(500);
	worker->pid = 0;
	return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

/* A worker that has died meanwhile shows so when it is polled. */
static void hand_over(struct pool *pool, struct fleet_worker *worker)
{
	if (!worker->pid)
		start(pool, worker);
	worker->seconds = 0;
	worker->answer.size = 0;
	if (worker->pid)
		send_sized(worker->socket, lm_buf_span(&worker->path));
}

static void take_next(struct pool *pool, struct fleet_worker *worker)
{
	sqlite3_stmt *row = lm_store_ask(
		pool->store,
		"SELECT serial, id, coalesce(path, name), name, size, mtime FROM queue "
		"JOIN reading ON id = reading WHERE serial > ? ORDER BY serial LIMIT 1",
		"i", pool->serial);
	worker->reading = 0;
	if (!lm_store_next(pool->store, row))
		return;
	pool->serial = sqlite3_column_int64(row, 0);
	worker->reading = sqlite3_column_int64(row, 1);
	worker->path.size = worker->name.size = 0;
	lm_buf_puts(&worker->path, lm_store_text(row, 2));
	lm_buf_puts(&worker->name, lm_store_text(row, 3));
	worker->size = sqlite3_column_int64(row, 4);
	worker->mtime = sqlite3_column_int64(row, 5);
	sqlite3_reset(row);
	worker->most_seconds = pool->fleet->timeout
				       ? pool->fleet->timeout
				       : LEAST_SECONDS + (double)worker->size / BYTES_PER_SECOND;
	worker->is_second_try = false;
	if (lm_store_has_room(pool->store, !worker->path.failed && !worker->name.failed))
		hand_over(pool, worker);
}

static void keep_failure(struct pool *pool, int64_t reading, enum lm_outcome outcome,
			 const char *reason)
{
	lm_store_do(pool->store, "UPDATE reading SET state = ?, error = ? WHERE id = ?", "tti",
		    outcome == LM_OUTCOME_BAD	      ? "bad"
		    : outcome == LM_OUTCOME_BAD_QUERY ? "bad_query"
						      : "unlucky",
		    reason, reading);
	pool->done++;
}

static bool bind_all(struct lm_span *message, sqlite3_stmt *statement, int first, int count)
{
	bool is_whole = statement;
	for (int i = 0; i < count && is_whole; i++)
		is_whole = lm_message_bind(message, statement, first + i);
	return is_whole;
}

static bool keep_choice(struct lm_store *store, int64_t reading, struct lm_span *message)
{
	sqlite3_stmt *statement =
		lm_store_ask(store,
			     "UPDATE reading SET (state, process, build, device, sdk, system, "
			     "episodes, ms, stand_in) = ('read', ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9) "
			     "WHERE id = ?1",
			     "i", reading);
	bool is_whole = bind_all(message, statement, 2, LM_READING_VALUES);
	for (int64_t serial = 0; is_whole; serial++) {
		lm_store_finish(store, statement);
		if (!message->size || lm_span_skip(message, LM_NEXT_CHOICE))
			break;
		statement = lm_store_ask(store, "INSERT INTO fact VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
					 "ii", reading, serial);
		is_whole = bind_all(message, statement, 3, LM_FACT_VALUES);
	}
	return is_whole;
}

static void keep_rows(struct pool *pool, int64_t reading, struct lm_span message)
{
	struct lm_store *store = pool->store;
	bool is_whole = keep_choice(store, reading, &message);
	for (int64_t choice = 1; is_whole && message.size; choice++) {
		lm_store_do(store,
			    "INSERT INTO reading(settings, name, choice) "
			    "SELECT settings, name, ? FROM reading WHERE id = ?",
			    "ii", choice, reading);
		is_whole = keep_choice(store, sqlite3_last_insert_rowid(store->db), &message);
	}
	if (is_whole)
		pool->done++;
	else
		keep_failure(pool, reading, LM_OUTCOME_UNLUCKY, "its rows cannot be stored");
}

/* The archive itself stays unread, so that each run looks into it again. */
static void keep_runs(struct pool *pool, const struct fleet_worker *worker, struct lm_span message)
{
	lm_store_do(pool->store, "UPDATE reading SET is_listed = 0 WHERE id = ?", "i",
		    worker->reading);
	pool->done++;
	for (const char *run; (run = lm_message_text(&message));) {
		char *path =
			sqlite3_mprintf("%.*s%s", LM_SPAN_ARG(lm_buf_span(&worker->path)), run);
		char *name =
			sqlite3_mprintf("%.*s%s", LM_SPAN_ARG(lm_buf_span(&worker->name)), run);
		if (lm_store_has_room(pool->store, path && name))
			lm_fleet_enlist(pool->fleet, path, name, worker->size, worker->mtime);
		sqlite3_free(path);
		sqlite3_free(name);
	}
}

void lm_fleet_check_query(struct lm_store *store, int64_t failures)
{
	if (lm_store_do(store, "SELECT 1 FROM trace", ""))
		return;
	sqlite3_stmt *row = lm_store_ask(store,
					 "SELECT error, min(name) FROM reading WHERE is_listed AND "
					 "state = 'bad_query' HAVING count(*) >= ?",
					 "i", failures);
	if (lm_store_next(store, row))
		store->rc = lm_fail(store->err, LM_EUSAGE, "%s", lm_store_text(row, 0));
	sqlite3_reset(row);
}

static void take_answer(struct pool *pool, struct fleet_worker *worker, struct lm_span message)
{
	enum lm_outcome outcome = (unsigned char)*message.at;
	message = lm_span_after(message, 1);
	if (outcome == LM_OUTCOME_ARCHIVE)
		keep_runs(pool, worker, message);
	/* It goes on to the next trace while this one's rows are stored. */
	int64_t reading = worker->reading;
	struct lm_buf answer = worker->answer;
	worker->answer = (struct lm_buf){ 0 };
	take_next(pool, worker);
	if (outcome == LM_OUTCOME_READ)
		keep_rows(pool, reading, message);
	if (outcome >= LM_OUTCOME_BAD) {
		const char *reason = lm_message_text(&message);
		keep_failure(pool, reading, outcome, reason);
		/* Shard 1/1 is a batch that another program chose, and no sample of the fleet. */
		if (outcome == LM_OUTCOME_BAD_QUERY && ++pool->bad_queries == MOST_BAD_QUERIES &&
		    pool->fleet->shards != 1)
			lm_fleet_check_query(pool->store, MOST_BAD_QUERIES);
	}
	lm_buf_deinit(&answer);
}

/* An earlier trace, or a lack of memory, may be what ended a worker, so a new one tries again. */
static void take_death(struct pool *pool, struct fleet_worker *worker, bool has_hung)
{
	int signal = stop(worker);
	lm_buf_deinit(&worker->answer);
	if (!has_hung && !worker->is_second_try) {
		worker->is_second_try = true;
		hand_over(pool, worker);
		return;
	}
	char reason[128];
	if (has_hung)
		snprintf(reason, sizeof(reason),
			 "timed out after %.4g s; --timeout gives it longer", worker->most_seconds);
	else
		snprintf(reason, sizeof(reason), "crashed its worker twice%s%s", signal ? ": " : "",
			 signal ? strsignal(signal) : "");
	keep_failure(pool, worker->reading, LM_OUTCOME_UNLUCKY, reason);
	take_next(pool, worker);
}

/* False once all are idle. */
static bool attend(struct pool *pool)
{
	bool is_busy = false;
	for (size_t i = 0; i < pool->count; i++) {
		struct fleet_worker *worker = &pool->workers[i];
		if (!worker->reading)
			take_next(pool, worker);
		pool->polled[i] = (struct pollfd){ worker->reading ? worker->socket : -1, POLLIN };
		is_busy |= worker->reading != 0;
	}
	if (!is_busy || pool->store->rc)
		return false;
	double before = lm_seconds(CLOCK_MONOTONIC);
	poll(pool->polled, pool->count, LONGEST_POLL_MS);
	/* Time that the whole run spent suspended is no trace's fault. */
	double waited = fmin(lm_seconds(CLOCK_MONOTONIC) - before, 2 * LONGEST_POLL_MS / 1000.0);
	for (size_t i = 0; i < pool->count && !pool->store->rc; i++) {
		struct fleet_worker *worker = &pool->workers[i];
		struct lm_span message = { 0 };
		int state = pool->polled[i].revents
				    ? receive(worker->socket, &worker->answer, &message)
				    : 0;
		if (state > 0 && message.size)
			take_answer(pool, worker, message);
		else if (state ||
			 (worker->reading && (worker->seconds += waited) > worker->most_seconds))
			take_death(pool, worker, !state);
	}
	return true;
}

void lm_fleet_work(struct lm_fleet *fleet)
{
	struct lm_store *store = &fleet->store;
	static const char queued[] = "SELECT max(serial) FROM queue";
	int64_t total = lm_store_do(store, queued, "");
	int64_t known =
		lm_store_do(store, "SELECT count(*) FROM reading WHERE is_listed", "") - total;
	if (known > 0 && !store->rc)
		lm_note("%lld of the traces are in %s already; reading %lld", (long long)known,
			store->path, (long long)total);
	unsigned cores = lm_worker_count((unsigned)fleet->jobs);
	struct pool pool = { fleet, store, calloc(cores, sizeof(*pool.workers)),
			     calloc(cores, sizeof(*pool.polled)) };
	pool.count = pool.workers && pool.polled ? cores : 0;
	lm_store_has_room(store, pool.count);
	pool.threads = fleet->jobs || !total ? 1 : (unsigned)LM_MAX(cores / total, 1);
	lm_store_save(store, NULL);
	for (double due = lm_seconds(CLOCK_MONOTONIC) + SAVE_EVERY_SECONDS; attend(&pool);) {
		lm_progress("traces", (double)pool.done / (double)LM_MAX(total, pool.serial));
		double before = lm_seconds(CLOCK_MONOTONIC);
		if (before < due || lm_store_save(store, NULL))
			continue;
		double after = lm_seconds(CLOCK_MONOTONIC);
		due = after + fmax(SAVE_EVERY_SECONDS, WORK_PER_SAVING * (after - before));
	}
	lm_store_save(store, NULL);
	for (size_t i = 0; i < pool.count; i++) {
		stop(&pool.workers[i]);
		lm_buf_deinit(&pool.workers[i].path);
		lm_buf_deinit(&pool.workers[i].name);
		lm_buf_deinit(&pool.workers[i].answer);
	}
	free(pool.workers);
	free(pool.polled);
}
