/* Every wait on a link: the one place that minds cancellation, the timeout and the peer's end. */
#include "os/error.h"
#include "os/system.h"
#include "protocol/link.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <unistd.h>

/*
 * A lane looks at its cancel flag this often. A healthy worker answers sooner, so cancelling a job
 * seldom costs one.
 */
enum { SLICE_MS = 20 };

/* A launcher may report why the worker ended only after the worker's stdout has closed. */
enum { LAST_WORDS_MS = 250 };

static int peer_ended(const struct psort_link *link)
{
	return psi_fail(-EPIPE, "%s", link->is_worker ? "the driver is gone" : "it ended");
}

static bool is_cancelled(const struct psi_link *link)
{
	return psi_is_raised(link->cancelled);
}

void psi_link_restart_timeout(struct psi_link *link)
{
	link->progress_ns = link->timeout_ms == PSI_NEVER ? 0 : psi_now_ns();
	link->overdue = false;
}

/* Returns whether there were any bytes. */
static bool drain_stderr(struct psi_link *link)
{
	char text[4096];
	const ssize_t got = read(link->stderr_fd, text, sizeof text);

	if (got <= 0) {
		if (got == 0 || (errno != EAGAIN && errno != EINTR))
			link->stderr_fd = -1;
		return false;
	}

	const size_t fresh = psi_min((size_t)got, sizeof link->said - 1);
	const size_t kept = psi_min(link->said_bytes, sizeof link->said - 1 - fresh);

	memmove(link->said, link->said + link->said_bytes - kept, kept);
	memcpy(link->said + kept, text + (size_t)got - fresh, fresh);
	link->said_bytes = kept + fresh;
	return true;
}

const char *psi_link_last_words(struct psi_link *link, bool wait)
{
	const uint64_t deadline = psi_now_ns() + LAST_WORDS_MS * UINT64_C(1000000);

	while (link->stderr_fd >= 0 && !is_cancelled(link) && psi_now_ns() < deadline) {
		poll(&(struct pollfd){ .fd = link->stderr_fd, .events = POLLIN }, 1,
		     wait ? SLICE_MS : 0);
		if (!drain_stderr(link) && !wait)
			break;
	}
	while (link->said_bytes && (unsigned char)link->said[link->said_bytes - 1] <= ' ')
		link->said_bytes--;
	link->said[link->said_bytes] = '\0';
	return link->said;
}

/* A peer that is ready may finish its message, but a slow one only for one slice. */
static bool must_cancel(struct psi_link *link, bool ready)
{
	if (!is_cancelled(link)) {
		link->cancel_seen_ns = 0;
		return false;
	}
	if (!link->cancel_seen_ns)
		link->cancel_seen_ns = psi_now_ns();
	return !ready || (psi_now_ns() - link->cancel_seen_ns) / 1000000 >= SLICE_MS;
}

int psort_link_wait(struct psort_link *base, int fd, short events)
{
	struct psi_link *const link = (struct psi_link *)base;
	const bool timed = link->timeout_ms != PSI_NEVER;
	struct pollfd fds[] = { { .fd = fd, .events = events },
				{ .fd = fd == base->input_fd ? -1 : base->input_fd,
				  .events = psi_hangup_events },
				{ .fd = link->stderr_fd, .events = POLLIN } };

	if (poll(fds, PSI_COUNT(fds), timed || !base->is_worker ? SLICE_MS : -1) < 0 &&
	    errno != EINTR)
		return psi_fail_errno("cannot wait for the peer");
	if (fds[2].revents)
		drain_stderr(link);
	if (!fds[0].revents && fds[1].revents)
		return peer_ended(base);
	if (must_cancel(link, fds[0].revents))
		return psi_fail(-ECANCELED, "the job was cancelled");
	if (timed && (psi_now_ns() - link->progress_ns) / 1000000 >= link->timeout_ms) {
		/* It may be we who were stopped, so what is ready by now gets its chance. */
		if (link->overdue)
			return psi_fail(-ETIMEDOUT, "%s was silent for %" PRIu64 " ms",
					base->is_worker ? "the driver" : "it", link->timeout_ms);
		link->overdue = true;
	}
	return 0;
}

/* Turns the result of a read or a write into bytes moved, 0 to try again, or -errno. */
static ssize_t account(struct psi_link *link, ssize_t moved, const char *verb)
{
	if (moved > 0) {
		psi_link_restart_timeout(link);
		return moved;
	}
	if (moved == 0 || errno == EPIPE || errno == ECONNRESET)
		return peer_ended(&link->base);
	return errno == EAGAIN || errno == EINTR ? 0 : psi_fail_errno("cannot %s the peer", verb);
}

/* A worker's stdin may block, which is harmless: the driver sends first, or ends it. */
static ssize_t read_some(struct psi_link *link, int fd, void *data, size_t bytes)
{
	ssize_t got = 0;

	while (!got) {
		got = psort_link_wait(&link->base, fd, POLLIN);
		if (!got)
			got = account(link, read(fd, data, bytes), "read from");
	}
	return got;
}

int psort_link_read(struct psort_link *link, int fd, size_t *filled)
{
	const ssize_t got =
		read_some((struct psi_link *)link, fd, (unsigned char *)link->buffer + *filled,
			  link->capacity - *filled);

	if (got < 0)
		return (int)got;
	*filled += (size_t)got;
	return 0;
}

int psi_link_read_exactly(struct psi_link *link, void *data, size_t bytes)
{
	for (size_t done = 0; done < bytes;) {
		const ssize_t got = read_some(link, link->base.input_fd,
					      (unsigned char *)data + done, bytes - done);

		if (got < 0)
			return (int)got;
		done += (size_t)got;
	}
	return 0;
}

int psort_link_write(struct psort_link *link, int fd, const void *data, size_t bytes)
{
	for (size_t done = 0; done < bytes;) {
		ssize_t put = account((struct psi_link *)link,
				      write(fd, (const unsigned char *)data + done, bytes - done),
				      "write to");

		if (!put)
			put = psort_link_wait(link, fd, POLLOUT);
		if (put < 0)
			return (int)put;
		done += (size_t)put;
	}
	return 0;
}
