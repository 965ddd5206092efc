/*
 * Messages alternate, so one queue serves both directions. The sender announces a message's size,
 * and then both sides move it in pieces. On Linux a queue is a descriptor, which can be polled and
 * handed to the worker.
 */
#include "transport.h"

#include <errno.h>
#include <fcntl.h>
#include <mqueue.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* By default Linux gives each user 800 KiB for queues, which is about 95 of these. */
enum { PIECE_BYTES = 4096, PIECES = 2 };

static int prepare_link(struct psort_link *link)
{
	struct mq_attr size = { .mq_maxmsg = PIECES, .mq_msgsize = PIECE_BYTES };
	char name[64];

	snprintf(name, sizeof name, "/psort-%ld-%p", (long)getpid(), (void *)link);
	link->fd = mq_open(name, O_RDWR | O_CREAT | O_EXCL | O_NONBLOCK | O_CLOEXEC, 0600, &size);
	/* Without a name, the queue ends with the last of its two users. */
	if (link->fd >= 0)
		mq_unlink(name);
	link->fd = psort_link_adopt_fd(link->fd);
	if (link->fd >= 0)
		link->worker_fd = fcntl(link->fd, F_DUPFD_CLOEXEC, 3);
	return link->worker_fd < 0 ? psort_link_fail(-errno, "cannot make a message queue") : 0;
}

/* After a call that failed: waits if the queue was only full or empty. */
static int wait_for_queue(struct psort_link *link, short events)
{
	if (errno != EAGAIN && errno != EINTR)
		return psort_link_fail(-errno, "cannot use the message queue");
	return psort_link_wait(link, link->fd, events);
}

static int send_message(struct psort_link *link, size_t bytes)
{
	int err = psort_link_notify(link, bytes);

	for (size_t sent = 0; sent < bytes && !err;) {
		const size_t piece = bytes - sent < PIECE_BYTES ? bytes - sent : PIECE_BYTES;

		if (mq_send(link->fd, (const char *)link->buffer + sent, piece, 0) == 0)
			sent += piece;
		else
			err = wait_for_queue(link, POLLOUT);
	}
	return err;
}

static int receive_message(struct psort_link *link, size_t *filled)
{
	size_t bytes;
	int err = psort_link_await(link, &bytes);

	while (!err && *filled < bytes) {
		char piece[PIECE_BYTES]; /* mq_receive wants room for a whole one */
		const ssize_t got = mq_receive(link->fd, piece, sizeof piece, NULL);

		if (got < 0) {
			err = wait_for_queue(link, POLLIN);
		} else if (got == 0 || (size_t)got > bytes - *filled) {
			err = psort_link_fail(-EPROTO,
					      "a message is not the size that was announced");
		} else {
			memcpy((char *)link->buffer + *filled, piece, (size_t)got);
			*filled += (size_t)got;
		}
	}
	return err;
}

const struct psort_transport mqueue_transport = {
	.size = sizeof mqueue_transport,
	.name = "mqueue",
	.prepare = prepare_link,
	.send = send_message,
	.receive = receive_message,
};
