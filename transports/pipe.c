/* The pipe transport: messages use the worker's stdin and stdout, which ssh and srun carry. */
#include "os/system.h"

#include <psort/transport.h>

#include <stdatomic.h>

/*
 * A pipe that holds a whole message saves most wake-ups. But on Linux sizes come from a quota that
 * all the user's programs share, 64 MiB by default, so one process takes at most a quarter of that.
 */
enum { CHUNK_PIPE_BYTES = 1 << 20, REPLY_PIPE_BYTES = 1 << 17, ENLARGED_LINKS_MAX = 14 };

static atomic_int enlarged_links;

static int connect_link(struct psort_link *link)
{
	if (link->is_worker)
		return 0;
	link->state = &enlarged_links;
	if (enlarged_links++ >= ENLARGED_LINKS_MAX) {
		enlarged_links--;
		link->state = NULL;
		return 0;
	}
	psi_enlarge_pipe(link->output_fd, CHUNK_PIPE_BYTES);
	psi_enlarge_pipe(link->input_fd, REPLY_PIPE_BYTES);
	return 0;
}

static int send_message(struct psort_link *link, size_t bytes)
{
	return psort_link_write(link, link->output_fd, link->buffer, bytes);
}

static int receive_message(struct psort_link *link, size_t *filled)
{
	return psort_link_read(link, link->input_fd, filled);
}

static void close_link(struct psort_link *link)
{
	if (link->state)
		enlarged_links--;
}

const struct psort_transport *psort_transport_pipe(void)
{
	static const struct psort_transport transport = { .size = sizeof transport,
							  .name = "pipe",
							  .connect = connect_link,
							  .send = send_message,
							  .receive = receive_message,
							  .close = close_link };

	return &transport;
}
