/* A link's life, and the helpers that transports use for anything but waiting. */
#include "protocol/link.h"

#include "os/error.h"
#include "os/fd.h"
#include "os/sized.h"

#include <errno.h>

void psi_link_init(struct psi_link *link, size_t io_bytes, uint64_t timeout_ms)
{
	*link = (struct psi_link){ .base = { .size = sizeof link->base,
					     .input_fd = -1,
					     .output_fd = -1,
					     .capacity = io_bytes + PSI_FRAME_OVERHEAD,
					     .fd = -1,
					     .worker_fd = -1 },
				   .io_bytes = io_bytes,
				   .timeout_ms = timeout_ms,
				   .stderr_fd = -1 };
	psi_link_restart_timeout(link);
}

int psi_link_connect(struct psi_link *link)
{
	psi_link_restart_timeout(link);

	int err = link->transport->connect ? link->transport->connect(&link->base) : 0;

	if (!err && !link->base.buffer) {
		err = psi_buffer_reserve(&link->own_buffer, link->allocator, link->base.capacity,
					 1);
		link->base.buffer = link->own_buffer.data;
	}
	return err;
}

void psi_link_close(struct psi_link *link)
{
	if (link->transport && link->transport->close)
		link->transport->close(&link->base);
	link->transport = NULL;
	psi_fd_close(&link->base.fd);
	psi_fd_close(&link->base.worker_fd);
	psi_buffer_free(&link->own_buffer);
}

int psi_transport_copy(struct psort_transport *to, const struct psort_transport *from)
{
	const int err = psi_copy_sized(to, sizeof *to, from, "psort_transport");

	if (err)
		return err;

	const size_t length =
		to->name ? strspn(to->name, "abcdefghijklmnopqrstuvwxyz0123456789-_") : 0;

	if (!length || length > PSI_TRANSPORT_NAME_MAX || to->name[length])
		return psi_fail(-EINVAL, "a transport's name must be 1 to %d of a-z, 0-9, - and _",
				PSI_TRANSPORT_NAME_MAX);
	if (!to->send || !to->receive)
		return psi_fail(-EINVAL, "the %s transport lacks send or receive", to->name);
	return 0;
}

/* A note is a length in 4 little-endian bytes, and a newline. */
enum { NOTE_BYTES = 5 };

int psort_link_notify(struct psort_link *link, size_t bytes)
{
	unsigned char note[NOTE_BYTES] = { [NOTE_BYTES - 1] = '\n' };

	psi_store32(note, psi_little32((uint32_t)bytes));
	return psort_link_write(link, link->output_fd, note, sizeof note);
}

int psort_link_await(struct psort_link *link, size_t *bytes)
{
	unsigned char note[NOTE_BYTES];
	const int err = psi_link_read_exactly((struct psi_link *)link, note, sizeof note);

	if (err)
		return err;

	const size_t stated = psi_little32(psi_load32(note));

	if (note[NOTE_BYTES - 1] != '\n' || !stated || stated > link->capacity)
		return psi_fail(-EPROTO, "the peer announced a message of %zu bytes; %zu fit",
				stated, link->capacity);
	*bytes = stated;
	return 0;
}

int psort_link_adopt_fd(int fd)
{
	return psi_fd_adopt(fd);
}

int psort_link_fail(int error, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	psi_explain_errno(error, format, arguments);
	va_end(arguments);
	return error;
}
