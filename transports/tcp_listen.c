/*
 * The driver's side of TCP. All its links share one listener. Whichever lane is waiting accepts
 * every caller and reads its token without blocking, so a wrong or silent one delays nobody. No
 * caller is ever sent a byte before its token has matched.
 */
#include "tcp.h"

#include "executor/context.h"
#include "os/system.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

/* Callers that have yet to show a token. One more drops the oldest. */
enum { CALLERS_MAX = 128 };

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
	struct psi_tcp_endpoint endpoint;
	pthread_mutex_t lock;
	struct invitation *invitations;
	struct caller callers[CALLERS_MAX]; /* the oldest first */
	size_t caller_count;
};

int psi_tcp_listen(void **shared, const char *address)
{
	struct listener *const listener = psi_allocate(psi_used_allocator(), 1, sizeof *listener);

	if (!listener)
		return psort_link_fail(-ENOMEM, "cannot listen on %s", address);

	const int err = psi_tcp_bind(&listener->endpoint, address);

	if (err) {
		psi_release(listener);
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
	close(listener->endpoint.fd);
	pthread_mutex_destroy(&listener->lock);
	psi_release(listener);
}

int psi_tcp_prepare(struct psort_link *link)
{
	struct listener *const listener = link->shared;
	unsigned char secret[PSI_TOKEN_CHARS / 2];
	const struct psi_tcp_endpoint *const endpoint = &listener->endpoint;
	char own_name[sizeof endpoint->host] = "";
	const char *const host = *endpoint->host ? endpoint->host :
				 link->is_remote ? own_name :
						   endpoint->loopback;

	if (getentropy(secret, sizeof secret) < 0 || gethostname(own_name, sizeof own_name - 1) < 0)
		return psort_link_fail(-errno, "cannot make a ticket");

	struct invitation *const invitation =
		psi_allocate(psi_used_allocator(), 1, sizeof *invitation);

	if (!invitation)
		return psort_link_fail(-ENOMEM, "cannot make a ticket");
	for (size_t i = 0; i < sizeof secret; i++)
		snprintf(invitation->token + 2 * i, 3, "%02x", secret[i]);
	snprintf(link->ticket, sizeof link->ticket, "%s %s %s", invitation->token, endpoint->port,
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
						 psi_accept(listener->endpoint.fd)) };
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
			err = psort_link_wait(link, listener->endpoint.fd, POLLIN);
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
	psi_release(invitation);
	link->state = NULL;
}
