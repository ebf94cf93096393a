#include "mcp/server.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "mcp/protocol.h"

/* Past this many, the client is kept waiting. */
#define MOST_CALLS 1024
#define PROGRESS_SECONDS 0.5
/* Calls that came before the end of the input are answered, so that a script can pipe them in.
 * Only SQL can run without end, and it gets this long. */
#define LAST_QUERY_SECONDS 3

struct pending_call {
	struct lm_rpc rpc;
	struct lm_tool_host host;
	struct mcp_server *server;
	double began, told; /* progress, last */
	bool is_withdrawn;  /* by the client, which wants no answer */
	struct pending_call *next;
};

struct mcp_server {
	const struct lm_toolbox *toolbox;
	int output;
	pthread_mutex_t lock; /* for the rest, and for writing */
	pthread_cond_t changed;
	struct pending_call *first, **end; /* the first is at work */
	size_t count;
	bool has_ended, is_unheard;
};

/* Under the lock. */
static void send_message(struct mcp_server *server, const json_t *message)
{
	static const char no_memory[] =
		"{\"jsonrpc\":\"2.0\",\"error\":{\"code\":-32603,\"message\":\"out of memory\"}}";
	char *line = message ? json_dumps(message, JSON_COMPACT) : NULL;
	server->is_unheard |= !lm_write_all(server->output, lm_span_of(line ? line : no_memory)) ||
			      !lm_write_all(server->output, lm_span_of("\n"));
	free(line);
}

/* Each task's share starts again from 0, and progress must rise, so that is the time taken. */
static void tell_progress(void *context, const char *task, double share)
{
	struct pending_call *call = context;
	pthread_mutex_lock(&call->server->lock);
	if (!call->is_withdrawn && lm_seconds(CLOCK_MONOTONIC) >= call->told + PROGRESS_SECONDS) {
		call->told = lm_seconds(CLOCK_MONOTONIC);
		json_t *message =
			lm_rpc_progress(&call->rpc, call->told - call->began, task, share);
		send_message(call->server, message);
		json_decref(message);
	}
	pthread_mutex_unlock(&call->server->lock);
}

static json_t *answer_call(struct pending_call *call)
{
	struct lm_buf text = { 0 };
	call->began = lm_seconds(CLOCK_MONOTONIC);
	bool is_error = !lm_tool_run(call->server->toolbox, call->rpc.tool, call->rpc.arguments,
				     &call->host, &text);
	json_t *reply = lm_rpc_answer(
		&call->rpc, text.failed ? lm_span_of("out of memory") : lm_buf_span(&text),
		is_error || text.failed);
	lm_buf_deinit(&text);
	return reply;
}

static void *work(void *context)
{
	struct mcp_server *server = context;
	pthread_mutex_lock(&server->lock);
	while (server->first || !server->has_ended) {
		struct pending_call *call = server->first;
		if (!call) {
			pthread_cond_wait(&server->changed, &server->lock);
			continue;
		}
		bool is_wanted = !call->is_withdrawn && !server->is_unheard;
		pthread_mutex_unlock(&server->lock);
		call->rpc.reply = is_wanted ? answer_call(call) : NULL;
		pthread_mutex_lock(&server->lock);
		if (is_wanted && !call->is_withdrawn)
			send_message(server, call->rpc.reply);
		if (!(server->first = call->next))
			server->end = &server->first;
		server->count--;
		lm_rpc_deinit(&call->rpc);
		free(call);
		pthread_cond_broadcast(&server->changed);
	}
	pthread_mutex_unlock(&server->lock);
	return NULL;
}

/* Takes the request's contents. Under the lock. */
static void enqueue(struct mcp_server *server, struct lm_rpc *rpc)
{
	while (server->count == MOST_CALLS)
		pthread_cond_wait(&server->changed, &server->lock);
	struct pending_call *call = malloc(sizeof(*call));
	if (!call) {
		rpc->reply = lm_rpc_answer(rpc, lm_span_of("out of memory"), true);
		send_message(server, rpc->reply);
		return;
	}
	*call = (struct pending_call){ *rpc, .server = server };
	call->host.context = call;
	call->host.progress = rpc->progress_token ? tell_progress : NULL;
	*rpc = (struct lm_rpc){ 0 };
	*server->end = call;
	server->end = &call->next;
	server->count++;
	pthread_cond_broadcast(&server->changed);
}

static void take_line(struct mcp_server *server, struct lm_framer *framer, bool *is_initialized)
{
	struct lm_rpc rpc;
	lm_rpc_init(&rpc, framer, is_initialized);
	lm_framer_reset(framer);
	pthread_mutex_lock(&server->lock);
	if (rpc.action == LM_RPC_REPLY)
		send_message(server, rpc.reply);
	else if (rpc.action == LM_RPC_CALL)
		enqueue(server, &rpc);
	for (struct pending_call *call = server->first; rpc.action == LM_RPC_CANCEL && call;
	     call = call->next)
		if (json_equal(call->rpc.id, rpc.id))
			call->host.engine.is_cancelled = call->is_withdrawn = true;
	pthread_mutex_unlock(&server->lock);
	lm_rpc_deinit(&rpc);
}

static int read_messages(struct mcp_server *server, int input, struct lm_error *err)
{
	struct lm_framer framer = { 0 };
	bool is_initialized = false;
	char block[1 << 16];
	int rc = 0;
	for (ssize_t size; !rc && (size = read(input, block, sizeof(block)));) {
		if (size < 0 && errno != EINTR)
			rc = lm_fail(err, LM_EINPUT, "standard input: cannot read: %s",
				     strerror(errno));
		for (struct lm_span rest = { block, (size_t)LM_MAX(size, 0) }; rest.size;)
			if (lm_framer_take(&framer, &rest))
				take_line(server, &framer, &is_initialized);
	}
	take_line(server, &framer, &is_initialized);
	return rc;
}

static void wind_up(struct mcp_server *server)
{
	pthread_mutex_lock(&server->lock);
	server->has_ended = true;
	pthread_cond_broadcast(&server->changed);
	while (server->first) {
		struct timespec due = { 0 };
		clock_gettime(CLOCK_MONOTONIC, &due);
		due.tv_sec += LAST_QUERY_SECONDS;
		if (pthread_cond_clockwait(&server->changed, &server->lock, CLOCK_MONOTONIC,
					   &due) &&
		    server->first && server->first->rpc.tool == &lm_command_query)
			server->first->host.engine.is_cancelled = true;
	}
	pthread_mutex_unlock(&server->lock);
}

int lm_mcp_serve(int input, int output, const struct lm_toolbox *toolbox, struct lm_error *err)
{
	struct mcp_server server = { toolbox, output, PTHREAD_MUTEX_INITIALIZER,
				     PTHREAD_COND_INITIALIZER, .end = &server.first };
	pthread_t worker;
	int cause = pthread_create(&worker, NULL, work, &server);
	if (cause)
		return lm_fail(err, LM_ENOMEM, "cannot start a thread: %s", strerror(cause));
	int rc = read_messages(&server, input, err);
	wind_up(&server);
	pthread_join(worker, NULL);
	return rc;
}
