/*
 * The shared-memory transport: the link's buffer is a memfd that both sides map, so nothing is
 * copied. Its pages are allocated and its size is sealed, so touching it can never raise SIGBUS.
 */
#include <psort/transport.h>

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

static int allocate(int fd, size_t bytes)
{
	while (fallocate(fd, 0, 0, (off_t)bytes) < 0)
		if (errno != EINTR)
			return -1;
	return fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL);
}

static int prepare_link(struct psort_link *link)
{
	link->fd = psort_link_adopt_fd(memfd_create("psort", MFD_CLOEXEC | MFD_ALLOW_SEALING));
	if (link->fd >= 0 && allocate(link->fd, link->capacity) == 0)
		link->worker_fd = fcntl(link->fd, F_DUPFD_CLOEXEC, 3);
	if (link->worker_fd < 0)
		return psort_link_fail(-errno, "cannot make %zu bytes of shared memory",
				       link->capacity);
	return 0;
}

static int connect_link(struct psort_link *link)
{
	struct stat status;

	if (fstat(link->fd, &status) < 0 || (size_t)status.st_size != link->capacity)
		return psort_link_fail(-EBADF, "the shared memory did not reach the worker");

	void *const memory = mmap(NULL, link->capacity, PROT_READ | PROT_WRITE,
				  MAP_SHARED | MAP_POPULATE, link->fd, 0);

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
							  .receive = psort_link_await,
							  .close = close_link };

	return &transport;
}
