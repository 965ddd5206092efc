/* The socket transport: a Unix socket pair, or TCP when the driver has an address. */
#include "tcp.h"

#include "os/system.h"

#include <errno.h>
#include <sys/socket.h>

static int open_address(void **shared, const char *address)
{
	return address ? psi_tcp_listen(shared, address) : 0;
}

/* A send buffer that holds a whole message saves wake-ups. The system may grant less. */
static int prepare_link(struct psort_link *link)
{
	const int buffer_bytes = (int)link->capacity;
	int ends[2];

	if (link->shared)
		return psi_tcp_prepare(link);
	if (psi_socket_pair(ends) == 0) {
		link->fd = psort_link_adopt_fd(ends[0]);
		link->worker_fd = psort_link_adopt_fd(ends[1]);
	}
	if (link->fd < 0 || link->worker_fd < 0)
		return psort_link_fail(-errno, "cannot make a socket pair");
	setsockopt(link->fd, SOL_SOCKET, SO_SNDBUF, &buffer_bytes, sizeof buffer_bytes);
	return 0;
}

static int connect_link(struct psort_link *link)
{
	if (link->fd >= 0)
		return 0;
	return link->is_worker ? psi_tcp_dial(link) : psi_tcp_accept(link);
}

static int send_message(struct psort_link *link, size_t bytes)
{
	return psort_link_write(link, link->fd, link->buffer, bytes);
}

static int receive_message(struct psort_link *link, size_t *filled)
{
	return psort_link_read(link, link->fd, filled);
}

const struct psort_transport *psort_transport_socket(void)
{
	static const struct psort_transport transport = { .size = sizeof transport,
							  .name = "socket",
							  .open = open_address,
							  .release = psi_tcp_release,
							  .prepare = prepare_link,
							  .connect = connect_link,
							  .send = send_message,
							  .receive = receive_message,
							  .close = psi_tcp_forget };

	return &transport;
}
