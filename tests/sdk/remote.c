/* remote.c - both ends of the control socket. The process is its own client. */
#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "clock.h"
#include "emit.h"
#include "scene.h"
#include "system.h"
#include "wire/control.h"

#define NOBODY 65534

static int connect_to(pid_t pid)
{
	int client = lm_control_connect(pid);
	CHECK(client >= 0);
	return client;
}

/* Returns the reply's error. */
static int ask(int client, struct lm_control_request request, const char *path)
{
	int file = path ? open(path, O_WRONLY | O_CREAT | O_TRUNC, 0666) : -1;
	struct lm_control_reply reply;
	CHECK(lm_control_ask(client, &request, file, &reply) == 0);
	CHECK(!reply.error == !*reply.message);
	if (path)
		close(file);
	return reply.error;
}

#define REQUEST(...) ((struct lm_control_request){ .command = __VA_ARGS__ })

static void record_both(const char *name)
{
	LAGMAP_INSTANT("gpu", name);
	LAGMAP_INSTANT("dsp", name);
}

static void conversation(char **words)
{
	(void)words;
	int client = connect_to(getpid()), other = connect_to(getpid());
	record_both("before");
	CHECK(ask(client, REQUEST(LM_CONTROL_STOP), NULL) == ESRCH);
	CHECK(ask(client, REQUEST(LM_CONTROL_START), NULL) == EINVAL);
	CHECK(ask(client, REQUEST(99), NULL) == EINVAL);
	CHECK(!ask(client, REQUEST(LM_CONTROL_START, true, .categories = "dsp"), "stream"));
	CHECK(ask(other, REQUEST(LM_CONTROL_START), "refused") == EBUSY);
	close(other);
	record_both("streamed");
	CHECK(!ask(client, REQUEST(LM_CONTROL_STOP), NULL));
	record_both("between");

	CHECK(!ask(client, REQUEST(LM_CONTROL_START, true, true), "flight"));
	record_both("flown");
	CHECK(!ask(client, REQUEST(LM_CONTROL_DUMP), "dump"));
	close(client);
	while (lm_epoch())
		lm_sleep(LM_MILLISECOND);
}

static void strangers(char **words)
{
	(void)words;
	CHECK(lm_control_connect(getppid()) == -ECONNREFUSED);
	int client = connect_to(getpid());
	struct lm_control_reply reply;
	CHECK(send(client, "start", 5, 0) == 5);
	CHECK(recv(client, &reply, sizeof(reply), 0) == sizeof(reply) && reply.error == EPROTO);
	CHECK(ask(connect_to(getpid()), REQUEST(LM_CONTROL_STOP), NULL) == ESRCH);
}

/* A forked child listens too, under its own pid. */
static void other_user(char **words)
{
	(void)words;
	pid_t child = fork();
	if (!child) {
		CHECK(ask(connect_to(getpid()), REQUEST(LM_CONTROL_STOP), NULL) == ESRCH);
		CHECK(setuid(NOBODY) == 0);
		CHECK(ask(connect_to(getppid()), REQUEST(LM_CONTROL_STOP), NULL) == EACCES);
		_exit(0);
	}
	int status;
	CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static void unasked(char **words)
{
	(void)words;
	CHECK(lm_control_connect(getpid()) == -ECONNREFUSED);
}

int main(int argc, char **argv)
{
	(void)argc;
	static const struct scene scenes[] = {
		{ "conversation", conversation },
		{ "strangers", strangers },
		{ "other-user", other_user },
		{ "unasked", unasked },
	};
	return play(scenes, LM_COUNT(scenes), argv);
}
