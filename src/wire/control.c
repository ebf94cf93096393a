#include "wire/control.h"

#include <errno.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/un.h>
#include <unistd.h>

#define PATIENCE_SECONDS 30
#define BACKLOG 4

union one_descriptor {
	struct cmsghdr header;
	char room[CMSG_SPACE(sizeof(int))];
};

static socklen_t address_of(int32_t pid, struct sockaddr_un *ret)
{
	*ret = (struct sockaddr_un){ .sun_family = AF_UNIX };
	int size = snprintf(ret->sun_path + 1, sizeof(ret->sun_path) - 1, "lagmap-%d", (int)pid);
	return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)size);
}

static bool get_peer(int socket, struct ucred *ret)
{
	socklen_t size = sizeof(*ret);
	return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, ret, &size) == 0;
}

static int close_with(int socket, int error)
{
	close(socket);
	return -error;
}

/* Neither side may hang on one that has stopped. */
static bool limit_waits(int socket)
{
	struct timeval patience = { .tv_sec = PATIENCE_SECONDS };
	return setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)) == 0 &&
	       setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience)) == 0;
}

static int failure_of(ssize_t size)
{
	if (!size || errno == ECONNRESET)
		return -EPIPE;
	return errno == EAGAIN ? -ETIMEDOUT : -errno;
}

int lm_control_connect(int32_t pid)
{
	int client = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	if (client < 0)
		return -errno;
	struct sockaddr_un address;
	socklen_t size = address_of(pid, &address);
	struct ucred peer;
	if (!limit_waits(client) || connect(client, (struct sockaddr *)&address, size) != 0 ||
	    !get_peer(client, &peer))
		return close_with(client, errno);
	return peer.pid == pid ? client : close_with(client, ECONNREFUSED);
}

int lm_control_ask(int socket, const struct lm_control_request *request, int file,
		   struct lm_control_reply *ret)
{
	struct lm_control_request sent = *request;
	sent.version = LM_CONTROL_VERSION;
	struct msghdr message = { .msg_iov = &(struct iovec){ &sent, sizeof(sent) },
				  .msg_iovlen = 1 };
	union one_descriptor control = { .room = { 0 } };
	if (file >= 0) {
		control.header.cmsg_level = SOL_SOCKET;
		control.header.cmsg_type = SCM_RIGHTS;
		control.header.cmsg_len = CMSG_LEN(sizeof(file));
		memcpy(CMSG_DATA(&control.header), &file, sizeof(file));
		message.msg_control = &control;
		message.msg_controllen = sizeof(control);
	}
	ssize_t size = TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_NOSIGNAL));
	if (size < 0 && failure_of(size) != -EPIPE)
		return failure_of(size);

	/* A refusal can be read even though its sender has hung up, once the reset has been. */
	do
		size = recv(socket, ret, sizeof(*ret), 0);
	while (size < 0 && (errno == EINTR || errno == ECONNRESET));
	if (size <= 0)
		return failure_of(size);
	ret->message[sizeof(ret->message) - 1] = '\0';
	return size == sizeof(*ret) ? 0 : -EPROTO;
}

int lm_control_listen(void)
{
	int listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (listener < 0)
		return -errno;
	struct sockaddr_un address;
	socklen_t size = address_of(getpid(), &address);
	if (bind(listener, (struct sockaddr *)&address, size) != 0 ||
	    listen(listener, BACKLOG) != 0)
		return close_with(listener, errno);
	return listener;
}

int lm_control_accept(int listener)
{
	int client = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
	if (client < 0)
		return -errno;
	struct ucred peer;
	if (!limit_waits(client) || !get_peer(client, &peer))
		return close_with(client, errno);
	if (peer.uid == geteuid() || peer.uid == 0)
		return client;
	lm_control_reply(client, EACCES, "the process belongs to another user");
	return close_with(client, EACCES);
}

int lm_control_receive(int socket, struct lm_control_request *ret, int *file)
{
	union one_descriptor control;
	struct msghdr message = { .msg_iov = &(struct iovec){ ret, sizeof(*ret) },
				  .msg_iovlen = 1,
				  .msg_control = &control,
				  .msg_controllen = CMSG_LEN(sizeof(*file)) };
	*file = -1;
	ssize_t size = TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC));
	if (size < 0)
		return failure_of(size);
	struct cmsghdr *header = CMSG_FIRSTHDR(&message);
	int passed = -1;
	if (header && header->cmsg_level == SOL_SOCKET && header->cmsg_type == SCM_RIGHTS &&
	    header->cmsg_len == CMSG_LEN(sizeof(passed)))
		memcpy(&passed, CMSG_DATA(header), sizeof(passed));
	if (size != sizeof(*ret) || message.msg_flags & MSG_TRUNC ||
	    ret->version != LM_CONTROL_VERSION) {
		if (passed >= 0)
			close(passed);
		return size ? -EPROTO : -EPIPE;
	}
	ret->categories[sizeof(ret->categories) - 1] = '\0';
	*file = passed;
	return 0;
}

int lm_control_reply(int socket, int error, const char *message)
{
	struct lm_control_reply reply = { .error = error };
	memcpy(reply.message, message, strnlen(message, sizeof(reply.message) - 1));
	ssize_t size = TEMP_FAILURE_RETRY(send(socket, &reply, sizeof(reply), MSG_NOSIGNAL));
	return size < 0 ? failure_of(size) : 0;
}
