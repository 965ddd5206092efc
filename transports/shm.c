/* The shared-memory transport: both sides map the link's buffer, so nothing is copied. */
#include "note.h"
#include "os/system.h"

#include <psort/transport.h>

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

static int prepare_link(struct psort_link *link)
{
	link->fd = psort_link_adopt_fd(psi_open_shared(link->capacity));
	if (link->fd >= 0)
		link->worker_fd = fcntl(link->fd, F_DUPFD_CLOEXEC, 3);
	if (link->worker_fd < 0)
		return psort_link_fail(-errno, "cannot make %zu bytes of shared memory",
				       link->capacity);
	return 0;
}

static int connect_link(struct psort_link *link)
{
	struct stat status;

	if (fstat(link->fd, &status) < 0 || (size_t)status.st_size < link->capacity)
		return psort_link_fail(-EBADF, "the shared memory did not reach the worker");

	void *const memory = mmap(NULL, link->capacity, PROT_READ | PROT_WRITE,
				  psi_shared_map_flags, link->fd, 0);

	if (memory == MAP_FAILED)
		return psort_link_fail(-errno, "cannot map the shared memory");
	link->buffer = memory;
	return 0;
}

static void close_link(struct psort_link *link)
{
	if (link->buffer)
		munmap(link->buffer, link->capacity);
}

const struct psort_transport *psort_transport_shm(void)
{
	static const struct psort_transport transport = { .size = sizeof transport,
							  .name = "shm",
							  .prepare = prepare_link,
							  .connect = connect_link,
							  .send = psort_link_notify,
							  .receive = psi_await_whole,
							  .close = close_link };

	return &transport;
}
