/* The worker's side of TCP, and the sockets that both sides make. */
#include "tcp.h"

#include "os/base.h"
#include "os/fd.h"
#include "os/system.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>

/*
 * Each address gets this long at first, and twice as long each round. The driver ends the rounds.
 */
enum { FIRST_DIAL_MS = 500, LONGEST_DIAL_MS = 1 << 16 };

int psi_tcp_resolve(const char *host, const char *port, struct addrinfo **list)
{
	const struct addrinfo hints = { .ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM };
	const int failure = getaddrinfo(host, port, &hints, list);

	if (!failure)
		return 0;
	return psort_link_fail(failure == EAI_MEMORY ? -ENOMEM : -EADDRNOTAVAIL,
			       "cannot resolve \"%s\" (%s)", host, gai_strerror(failure));
}

int psi_tcp_socket(int family)
{
	const int on = 1;
	const int fd = psort_link_adopt_fd(psi_socket(family));

	if (fd >= 0)
		setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
	return fd;
}

/* Returns 0 or -errno, with no message. -EPIPE means that the driver is gone. */
static int await_answer(const struct psort_link *link, unsigned limit_ms)
{
	const uint64_t deadline = psi_now_ns() + limit_ms * UINT64_C(1000000);
	struct pollfd fds[] = { { link->fd, POLLOUT }, { link->input_fd, psi_hangup_events } };
	socklen_t size = sizeof(int);
	int error;

	for (uint64_t now; !fds[0].revents;) {
		if (fds[1].revents)
			return -EPIPE;
		if ((now = psi_now_ns()) >= deadline)
			return -ETIMEDOUT;
		if (poll(fds, PSI_COUNT(fds), (int)((deadline - now) / 1000000) + 1) < 0 &&
		    errno != EINTR)
			return -errno;
	}
	return getsockopt(link->fd, SOL_SOCKET, SO_ERROR, &error, &size) < 0 ? -errno : -error;
}

/* After EINTR too, the attempt goes on. */
static int dial_address(struct psort_link *link, const struct addrinfo *address, unsigned limit_ms)
{
	link->fd = psi_tcp_socket(address->ai_family);

	int err = link->fd < 0 || connect(link->fd, address->ai_addr, address->ai_addrlen) < 0 ?
			  -errno :
			  0;

	if (err == -EINPROGRESS || err == -EINTR)
		err = await_answer(link, limit_ms);
	if (err)
		psi_fd_close(&link->fd);
	return err;
}

static int dial_any(struct psort_link *link, const struct addrinfo *list)
{
	for (unsigned limit_ms = FIRST_DIAL_MS;;
	     limit_ms += limit_ms < LONGEST_DIAL_MS ? limit_ms : 0) {
		bool silent = false;
		int err = -EADDRNOTAVAIL;

		for (const struct addrinfo *at = list; at; at = at->ai_next) {
			err = dial_address(link, at, limit_ms);
			if (!err || err == -EPIPE)
				return err;
			silent |= err == -ETIMEDOUT;
		}
		if (!silent)
			return err;
	}
}

int psi_tcp_dial(struct psort_link *link)
{
	char *host = link->ticket;
	const char *const token = strsep(&host, " "), *const port = strsep(&host, " ");
	struct addrinfo *list;

	if (!host || strlen(token) != PSI_TOKEN_CHARS)
		return psort_link_fail(-EPROTO, "the driver gave neither a socket nor an address");

	int err = psi_tcp_resolve(host, port, &list);

	if (err)
		return err;
	err = dial_any(link, list);
	freeaddrinfo(list);
	if (err)
		return psort_link_fail(err, "cannot reach the driver at %s, port %s", host, port);
	return psort_link_write(link, link->fd, token, PSI_TOKEN_CHARS);
}
