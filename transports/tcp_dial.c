/* The worker's side of TCP, and the sockets that both sides make. */
#include "tcp.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

int psi_tcp_resolve(const char *host, const char *port, struct addrinfo **list)
{
	const struct addrinfo hints = { .ai_flags = AI_PASSIVE | AI_NUMERICSERV,
					.ai_family = host ? AF_UNSPEC : AF_INET,
					.ai_socktype = SOCK_STREAM };
	const int failure = getaddrinfo(host, port, &hints, list);

	if (!failure)
		return 0;
	return psort_link_fail(failure == EAI_MEMORY ? -ENOMEM : -EADDRNOTAVAIL,
			       "cannot resolve \"%s\" (%s)", host ? host : "",
			       gai_strerror(failure));
}

int psi_tcp_socket(const struct addrinfo *address)
{
	const int on = 1;
	const int fd = psort_link_adopt_fd(
		socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));

	if (fd >= 0)
		setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
	return fd;
}

/* Returns 0, or the socket's -errno with no message, or sets *ended if the link failed. */
static int dial_address(struct psort_link *link, const struct addrinfo *address, bool *ended)
{
	link->fd = psi_tcp_socket(address);
	if (link->fd < 0)
		return -errno;
	/* Asking again gives the state of the attempt. */
	while (connect(link->fd, address->ai_addr, address->ai_addrlen) < 0 && errno != EISCONN) {
		int err = -errno;

		if (errno == EINPROGRESS || errno == EALREADY || errno == EINTR) {
			err = psort_link_wait(link, link->fd, POLLOUT);
			*ended = err;
		}
		if (err) {
			close(link->fd);
			link->fd = -1;
			return err;
		}
	}
	return 0;
}

int psi_tcp_dial(struct psort_link *link)
{
	char *host = link->ticket;
	const char *const token = strsep(&host, " "), *const port = strsep(&host, " ");
	struct addrinfo *list;
	bool ended = false;

	if (!host || strlen(token) != PSI_TOKEN_CHARS)
		return psort_link_fail(-EPROTO, "the driver gave neither a socket nor an address");

	int err = psi_tcp_resolve(host, port, &list);

	if (err)
		return err;
	for (const struct addrinfo *at = list; at && link->fd < 0 && !ended; at = at->ai_next)
		err = dial_address(link, at, &ended);
	freeaddrinfo(list);
	if (err)
		return ended ? err :
			       psort_link_fail(err, "cannot reach the driver at %s, port %s", host,
					       port);
	return psort_link_write(link, link->fd, token, PSI_TOKEN_CHARS);
}
