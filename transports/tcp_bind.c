/* Chooses where the driver listens, so that workers on other machines can reach it. */
#include "tcp.h"

#include "os/fd.h"

#include <errno.h>
#include <limits.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

/* The system cuts this to its own limit. SOMAXCONN may be 128, fewer than there may be workers. */
enum { BACKLOG = INT_MAX };

union address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

static int parse_address(struct psi_tcp_endpoint *endpoint, const char *address)
{
	const char *const colon = strrchr(address, ':');
	const char *const port = colon ? colon + 1 : "";
	const char *host = address;
	size_t length = colon ? (size_t)(colon - address) : 0;

	if (length >= 2 && host[0] == '[' && host[length - 1] == ']') {
		host++;
		length -= 2;
	}
	if (!*port || port[strspn(port, "0123456789")] || strlen(port) >= sizeof endpoint->port ||
	    strtoul(port, NULL, 10) > 65535 || length >= sizeof endpoint->host)
		return psort_link_fail(-EINVAL, "the address \"%s\" is not host:port", address);
	memcpy(endpoint->host, host, length);
	memcpy(endpoint->port, port, strlen(port));
	return 0;
}

/* Learns the port that the system chose, and whether the socket is bound to every interface. */
static int learn_address(struct psi_tcp_endpoint *endpoint)
{
	union address bound = { .v6 = { 0 } };
	socklen_t size = sizeof bound;

	if (getsockname(endpoint->fd, &bound.any, &size) < 0)
		return -1;

	const bool v4 = bound.any.sa_family == AF_INET;

	snprintf(endpoint->port, sizeof endpoint->port, "%hu",
		 ntohs(v4 ? bound.v4.sin_port : bound.v6.sin6_port));
	if (v4 ? bound.v4.sin_addr.s_addr == INADDR_ANY :
		 IN6_IS_ADDR_UNSPECIFIED(&bound.v6.sin6_addr))
		endpoint->loopback = v4 ? "127.0.0.1" : "::1";
	return 0;
}

/* With dual, an IPv6 socket must take IPv4 too. Returns 0 or -errno, with no message. */
static int listen_on(struct psi_tcp_endpoint *endpoint, const struct sockaddr *address,
		     socklen_t size, bool dual)
{
	const int fd = psi_tcp_socket(address->sa_family), on = 1, off = 0;

	endpoint->fd = fd;
	if (fd < 0)
		return -errno;
	setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
	if ((!dual || setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof off) == 0) &&
	    bind(fd, address, size) == 0 && listen(fd, BACKLOG) == 0 &&
	    learn_address(endpoint) == 0)
		return 0;
	psi_fd_close(&endpoint->fd);
	return -errno;
}

static int listen_everywhere(struct psi_tcp_endpoint *endpoint)
{
	const in_port_t port = htons((uint16_t)strtoul(endpoint->port, NULL, 10));
	const union address v6 = { .v6 = { .sin6_family = AF_INET6, .sin6_port = port } };
	const union address v4 = { .v4 = { .sin_family = AF_INET, .sin_port = port } };

	if (listen_on(endpoint, &v6.any, sizeof v6.v6, true))
		return listen_on(endpoint, &v4.any, sizeof v4.v4, false);
	endpoint->loopback = "127.0.0.1"; /* a machine may have turned ::1 off */
	return 0;
}

static bool is_loopback(const struct addrinfo *found)
{
	union address address;

	memcpy(&address, found->ai_addr, found->ai_addrlen);
	return found->ai_family == AF_INET ? ntohl(address.v4.sin_addr.s_addr) >> 24 == 127 :
					     IN6_IS_ADDR_LOOPBACK(&address.v6.sin6_addr);
}

/* With or without its domain. */
static bool is_own_name(const char *host)
{
	const size_t length = strcspn(host, ".");
	char own[256] = "";

	return gethostname(own, sizeof own - 1) == 0 && strcspn(own, ".") == length &&
	       strncasecmp(own, host, length) == 0 &&
	       strncasecmp(host, "localhost", strlen("localhost")) != 0;
}

/*
 * Debian gives a machine's own name a loopback address, though to other machines that name means
 * one of its interfaces. Any other name for loopback means what it says.
 */
static int listen_as(struct psi_tcp_endpoint *endpoint, const struct addrinfo *list)
{
	int err = -EADDRNOTAVAIL;

	for (const struct addrinfo *at = list; at && err; at = at->ai_next)
		if (!is_loopback(at))
			err = listen_on(endpoint, at->ai_addr, at->ai_addrlen, false);
	for (const struct addrinfo *at = list; at && err; at = at->ai_next)
		if (is_loopback(at))
			err = is_own_name(endpoint->host) ?
				      listen_everywhere(endpoint) :
				      listen_on(endpoint, at->ai_addr, at->ai_addrlen, false);
	return err;
}

int psi_tcp_bind(struct psi_tcp_endpoint *endpoint, const char *address)
{
	struct addrinfo *list = NULL;
	int err = parse_address(endpoint, address);

	if (!err && *endpoint->host)
		err = psi_tcp_resolve(endpoint->host, endpoint->port, &list);
	if (err)
		return err;
	err = list ? listen_as(endpoint, list) : listen_everywhere(endpoint);
	if (endpoint->loopback && !is_own_name(endpoint->host))
		*endpoint->host = '\0';
	if (list)
		freeaddrinfo(list);
	return err ? psort_link_fail(err, "cannot listen on %s", address) : 0;
}
