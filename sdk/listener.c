#include "listener.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "clock.h"
#include "emit.h"
#include "session.h"
#include "settings.h"
#include "wire/control.h"

#define RETRY_PAUSE (100 * LM_MILLISECOND)

enum {
	LISTENER,
	FIRST_CLIENT,
	SOCKETS = FIRST_CLIENT + 4,
};

static struct {
	uint64_t identity; /* of the listening socket; 0 while there is none */
	pthread_t thread;
	atomic_int sockets[SOCKETS]; /* -1 where there is none */
	uint32_t epochs[SOCKETS];    /* of the capture that each client started */
} listener;

static bool has_sockets(void)
{
	return listener.identity &&
	       lm_file_identity(listener.sockets[LISTENER]) == listener.identity;
}

static void close_socket(size_t index)
{
	int socket = atomic_exchange(&listener.sockets[index], -1);
	if (socket >= 0)
		close(socket);
}

static int start_for(size_t client, const struct lm_control_request *request,
		     const struct lm_given_file *given, struct lm_error *err)
{
	struct lagmap_config config = {
		sizeof(config),
		.mode = request->is_flight ? LAGMAP_MODE_FLIGHT : LAGMAP_MODE_STREAM,
		.categories = request->categories,
		.ring_kb = request->ring_kb,
	};
	int rc = lm_settings_settle(&config, given, err, &config);
	if (!rc && !(rc = lm_session_start(&config, LM_CLAIM_ANY, given, err)))
		listener.epochs[client] = lm_epoch();
	return rc;
}

static int obey(size_t client, const struct lm_control_request *request, int file,
		struct lm_error *err)
{
	struct lm_given_file given = { file, request->is_perfetto ? &lm_perfetto_format
								  : &lm_systrace_format };
	if (request->command == LM_CONTROL_START)
		return start_for(client, request, file < 0 ? NULL : &given, err);
	if (request->command == LM_CONTROL_WATCH && file >= 0)
		return lm_session_watch(file, request->categories, err);
	if (request->latest_ms)
		given.since = lm_boot_ns() - request->latest_ms * LM_MILLISECOND;
	if (request->command == LM_CONTROL_DUMP && file >= 0)
		return lm_session_dump(&given, err);
	if (request->command == LM_CONTROL_STOP)
		return lm_session_stop(0, err);
	return lm_fail(err, -EINVAL, "the request is unknown, or lacks its file");
}

static void serve(size_t client)
{
	struct lm_control_request request;
	struct lm_error err;
	int socket = listener.sockets[client], file;
	int rc = lm_control_receive(socket, &request, &file);
	if (rc == -EPROTO)
		lm_control_reply(socket, EPROTO, "the process has another release of liblagmap");
	if (!rc) {
		int outcome = obey(client, &request, file, &err);
		if (file >= 0)
			close(file);
		rc = lm_control_reply(socket, -outcome, outcome ? err.message : "");
	}
	if (!rc)
		return;
	if (listener.epochs[client])
		lm_session_stop(listener.epochs[client], &err);
	close_socket(client);
}

static void welcome(void)
{
	int socket = lm_control_accept(listener.sockets[LISTENER]);
	if (socket < 0) {
		/* Out of descriptors, say, in which case the client is still waiting. */
		lm_sleep(RETRY_PAUSE);
		return;
	}
	for (size_t i = FIRST_CLIENT; i < SOCKETS; i++) {
		if (listener.sockets[i] < 0) {
			listener.sockets[i] = socket;
			listener.epochs[i] = 0;
			return;
		}
	}
	lm_control_reply(socket, EBUSY, "too many recorders are connected to the process");
	close(socket);
}

static void *listen_for_requests(void *unused)
{
	for (;;) {
		struct pollfd polled[SOCKETS];
		for (size_t i = 0; i < SOCKETS; i++)
			polled[i] = (struct pollfd){ listener.sockets[i], POLLIN };
		if (TEMP_FAILURE_RETRY(poll(polled, SOCKETS, -1)) < 0 ||
		    polled[LISTENER].revents & ~POLLIN || !has_sockets())
			return unused;
		for (size_t i = FIRST_CLIENT; i < SOCKETS; i++)
			if (polled[i].revents)
				serve(i);
		if (polled[LISTENER].revents)
			welcome();
	}
}

int lm_listener_start(void)
{
	int socket = lm_control_listen();
	if (socket < 0)
		return socket;
	for (size_t i = 0; i < SOCKETS; i++)
		listener.sockets[i] = i == LISTENER ? socket : -1;
	listener.identity = lm_file_identity(socket);
	int rc = lm_helper_start(&listener.thread, "lagmap-control", listen_for_requests);
	if (rc)
		lm_listener_forget();
	return rc;
}

void lm_listener_stop(void)
{
	if (has_sockets() && shutdown(listener.sockets[LISTENER], SHUT_RDWR) == 0) {
		lm_helper_join(listener.thread);
		lm_listener_forget();
	}
}

void lm_listener_forget(void)
{
	if (has_sockets())
		for (size_t i = 0; i < SOCKETS; i++)
			close_socket(i);
	listener.identity = 0;
}
