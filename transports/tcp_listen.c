/*
 * The driver's side of TCP. All its links share one listener. Whichever lane is waiting accepts
 * every caller and reads its token without blocking, so a wrong or silent one delays nobody. No
 * caller is ever sent a byte before its token has matched.
 */
#include "tcp.h"

#include <errno.h>
#include <limits.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

/* Callers that have yet to show a token. One more drops the oldest. */
enum { CALLERS_MAX = 128, HOST_SIZE = 256 };

/* Linux cuts this to its own limit. musl's SOMAXCONN is 128, fewer than there may be workers. */
enum { BACKLOG = INT_MAX };

struct caller {
	int fd;
	size_t token_chars;
	char token[PSI_TOKEN_CHARS];
};

/* A link whose worker has been given a token. */
struct invitation {
	struct invitation *next;
	char token[PSI_TOKEN_CHARS + 1];
	int fd; /* of the caller that showed it */
};

struct listener {
	int fd;
	char host[HOST_SIZE];
	char port[sizeof "65535"];
	/* If it listens on every interface, the way there from this machine. */
	const char *loopback;
	pthread_mutex_t lock;
	struct invitation *invitations;
	struct caller callers[CALLERS_MAX]; /* the oldest first */
	size_t caller_count;
};

static int parse_address(struct listener *listener, const char *address)
{
	const char *const colon = strrchr(address, ':');
	const char *const port = colon ? colon + 1 : "";
	const char *host = address;
	size_t length = colon ? (size_t)(colon - address) : 0;

	if (length >= 2 && host[0] == '[' && host[length - 1] == ']') {
		host++;
		length -= 2;
	}
	if (!*port || port[strspn(port, "0123456789")] || strlen(port) >= sizeof listener->port ||
	    strtoul(port, NULL, 10) > 65535 || length >= sizeof listener->host)
		return psort_link_fail(-EINVAL, "the address \"%s\" is not host:port", address);
	memcpy(listener->host, host, length);
	memcpy(listener->port, port, strlen(port));
	return 0;
}

/* Learns the port that Linux chose, and whether the socket is bound to every interface. */
static int learn_address(struct listener *listener)
{
	union {
		struct sockaddr any;
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
	} bound;
	socklen_t size = sizeof bound;

	memset(&bound, 0, sizeof bound);
	if (getsockname(listener->fd, &bound.any, &size) < 0)
		return -1;

	const bool v4 = bound.any.sa_family == AF_INET;

	snprintf(listener->port, sizeof listener->port, "%hu",
		 ntohs(v4 ? bound.v4.sin_port : bound.v6.sin6_port));
	if (v4 ? bound.v4.sin_addr.s_addr == INADDR_ANY :
		 IN6_IS_ADDR_UNSPECIFIED(&bound.v6.sin6_addr))
		listener->loopback = v4 ? "127.0.0.1" : "::1";
	return 0;
}

static int listen_on(struct listener *listener, const struct addrinfo *address)
{
	const int on = 1;

	listener->fd = psi_tcp_socket(address);
	if (listener->fd < 0)
		return -errno;
	setsockopt(listener->fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
	if (bind(listener->fd, address->ai_addr, address->ai_addrlen) == 0 &&
	    listen(listener->fd, BACKLOG) == 0 && learn_address(listener) == 0)
		return 0;

	const int err = -errno;

	close(listener->fd);
	listener->fd = -1;
	return err;
}

int psi_tcp_listen(void **shared, const char *address)
{
	struct listener *const listener = calloc(1, sizeof *listener);
	struct addrinfo *list;

	if (!listener)
		return psort_link_fail(-ENOMEM, "cannot listen on %s", address);
	listener->fd = -1;

	int err = parse_address(listener, address);

	if (!err)
		err = psi_tcp_resolve(*listener->host ? listener->host : NULL, listener->port,
				      &list);
	if (!err) {
		for (const struct addrinfo *at = list; at && listener->fd < 0; at = at->ai_next)
			err = listen_on(listener, at);
		freeaddrinfo(list);
		if (err)
			psort_link_fail(err, "cannot listen on %s", address);
	}
	if (err) {
		free(listener);
		return err;
	}
	pthread_mutex_init(&listener->lock, NULL);
	*shared = listener;
	return 0;
}

void psi_tcp_release(void *shared)
{
	struct listener *const listener = shared;

	if (!listener)
		return;
	close(listener->fd);
	pthread_mutex_destroy(&listener->lock);
	free(listener);
}

int psi_tcp_prepare(struct psort_link *link)
{
	struct listener *const listener = link->shared;
	unsigned char secret[PSI_TOKEN_CHARS / 2];
	char own_name[HOST_SIZE] = "";
	const char *host = listener->host;

	if (listener->loopback)
		host = link->is_remote ? own_name : listener->loopback;
	if (getentropy(secret, sizeof secret) < 0 || gethostname(own_name, sizeof own_name - 1) < 0)
		return psort_link_fail(-errno, "cannot make a ticket");

	struct invitation *const invitation = calloc(1, sizeof *invitation);

	if (!invitation)
		return psort_link_fail(-ENOMEM, "cannot make a ticket");
	for (size_t i = 0; i < sizeof secret; i++)
		snprintf(invitation->token + 2 * i, 3, "%02x", secret[i]);
	snprintf(link->ticket, sizeof link->ticket, "%s %s %s", invitation->token, listener->port,
		 host);
	invitation->fd = -1;
	link->state = invitation;
	pthread_mutex_lock(&listener->lock);
	invitation->next = listener->invitations;
	listener->invitations = invitation;
	pthread_mutex_unlock(&listener->lock);
	return 0;
}

/* Takes the same time wherever they differ. */
static bool same_token(const char *a, const char *b)
{
	int difference = 0;

	for (size_t i = 0; i < PSI_TOKEN_CHARS; i++)
		difference |= a[i] ^ b[i];
	return !difference;
}

/* Returns whether the caller is still to be heard. If not, it has been admitted or dropped. */
static bool hear(struct listener *listener, struct caller *caller)
{
	const ssize_t got = read(caller->fd, caller->token + caller->token_chars,
				 PSI_TOKEN_CHARS - caller->token_chars);

	if (got < 0 && (errno == EAGAIN || errno == EINTR))
		return true;
	if (got > 0 && (caller->token_chars += (size_t)got) < PSI_TOKEN_CHARS)
		return true;
	for (struct invitation *at = listener->invitations; at && got > 0; at = at->next) {
		if (at->fd < 0 && same_token(at->token, caller->token)) {
			at->fd = caller->fd;
			return false;
		}
	}
	close(caller->fd);
	return false;
}

static void drop_oldest(struct listener *listener)
{
	close(listener->callers[0].fd);
	memmove(listener->callers, listener->callers + 1,
		--listener->caller_count * sizeof *listener->callers);
}

static int hear_everyone(struct listener *listener)
{
	size_t kept = 0;

	for (size_t i = 0; i < listener->caller_count; i++)
		if (hear(listener, &listener->callers[i]))
			listener->callers[kept++] = listener->callers[i];
	listener->caller_count = kept;
	for (size_t i = 0; i < CALLERS_MAX; i++) {
		struct caller caller = { .fd = psort_link_adopt_fd(
						 accept4(listener->fd, NULL, NULL,
							 SOCK_CLOEXEC | SOCK_NONBLOCK)) };
		const bool starved = caller.fd < 0 && (errno == EMFILE || errno == ENFILE ||
						       errno == ENOMEM || errno == ENOBUFS);

		if (starved && !listener->caller_count)
			return psort_link_fail(-errno, "cannot accept the worker's connection");
		if (caller.fd < 0 && !starved)
			break; /* nobody, or a caller that went wrong: accept(2) says to go on */
		if (!starved && !hear(listener, &caller))
			continue;
		if (starved || listener->caller_count == CALLERS_MAX)
			drop_oldest(listener);
		if (!starved)
			listener->callers[listener->caller_count++] = caller;
	}
	return 0;
}

int psi_tcp_accept(struct psort_link *link)
{
	struct listener *const listener = link->shared;
	struct invitation *const invitation = link->state;
	int err = 0;

	while (!err) {
		pthread_mutex_lock(&listener->lock);
		err = hear_everyone(listener);

		const bool admitted = invitation->fd >= 0;

		pthread_mutex_unlock(&listener->lock);
		if (admitted) {
			link->fd = invitation->fd;
			psi_tcp_forget(link);
			return 0;
		}
		if (!err)
			err = psort_link_wait(link, listener->fd, POLLIN);
	}
	return err;
}

/* Withdraws the link's token. With the last, whoever is still silent is dropped. */
void psi_tcp_forget(struct psort_link *link)
{
	struct listener *const listener = link->shared;
	struct invitation *const invitation = link->state;

	if (!invitation)
		return;
	pthread_mutex_lock(&listener->lock);

	struct invitation **at = &listener->invitations;

	while (*at != invitation)
		at = &(*at)->next;
	*at = invitation->next;
	while (!listener->invitations && listener->caller_count)
		drop_oldest(listener);
	pthread_mutex_unlock(&listener->lock);
	if (invitation->fd >= 0 && invitation->fd != link->fd)
		close(invitation->fd);
	free(invitation);
	link->state = NULL;
}
