/* control.h - starting and stopping the in-process capture of another process.
 *
 * A process that has liblagmap and LAGMAP_CONTROL=1 listens on an abstract Unix socket named after
 * its pid. It answers only its own user and root, and a client talks only to the pid it meant.
 * Each request is one message and gets one reply. The client opens the output and passes the
 * descriptor, so the process needs no access to the client's folders.
 *
 * A capture that a client started ends when that client disconnects. When the process exits, it
 * completes a streamed file and the socket reads as closed.
 */
#ifndef LM_WIRE_CONTROL_H
#define LM_WIRE_CONTROL_H

#include <stdbool.h>
#include <stdint.h>

#define LM_CONTROL_VERSION 1

enum lm_control_command {
	/* With a file. In flight mode it is written at the stop, or when the process exits. */
	LM_CONTROL_START = 1,
	/* With a file, in flight mode. Also for a capture that the process started. */
	LM_CONTROL_DUMP,
	/* Also for a capture that the process started. The file is complete at the reply. */
	LM_CONTROL_STOP,
	/* With a file for triggers, in flight mode. `categories` has the rule: see section_watch.h.
	 */
	LM_CONTROL_WATCH,
};

struct lm_control_request {
	uint32_t version; /* filled in by lm_control_ask */
	uint32_t command;
	uint32_t is_perfetto; /* else the file is systrace text */
	uint32_t is_flight;
	union {
		uint32_t ring_kb;   /* 0 for the process's default */
		uint32_t latest_ms; /* how much a dump is to have; 0 for all */
	};
	char categories[1024]; /* empty for the process's default */
};

struct lm_control_reply {
	int32_t error; /* 0 or an errno value: EBUSY if a capture is running, ESRCH if none is */
	char message[1024];
};

/* All of these return a negative errno value on failure. */

/* Returns a socket. -ECONNREFUSED if the process does not listen. */
int lm_control_connect(int32_t pid);

/* Sends a request, with `file` unless that is negative, and waits for the reply. -EPIPE if the
 * process has gone, -ETIMEDOUT if it is silent for 30 seconds. */
int lm_control_ask(int socket, const struct lm_control_request *request, int file,
		   struct lm_control_reply *ret);

/* Returns the socket on which this process listens. */
int lm_control_listen(void);

/* Returns the socket of the next client. -EACCES, having told it so, if it is another user's. */
int lm_control_accept(int listener);

/* Waits for a request. *file is the descriptor that came with it, or -1. -EPIPE if the client has
 * gone, -EPROTO if the message is not a request of this version. */
int lm_control_receive(int socket, struct lm_control_request *ret, int *file);

/* `message` is cut to fit. */
int lm_control_reply(int socket, int error, const char *message);

#endif
