/* os/system.h with POSIX alone. docs/building.md lists what is weaker for that. */
#include "os/system.h"

#include "os/base.h"
#include "os/fd.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <unistd.h>

/* The limit on descriptors may be a billion, and nothing tells which are open. */
enum { CLOSED_FDS_END = 1 << 16 };

const int psi_shared_map_flags = MAP_SHARED;
/* macOS does not watch a descriptor of which nothing is asked. */
const short psi_hangup_events = POLLHUP;

static bool is_privileged(void)
{
	return getuid() != geteuid() || getgid() != getegid();
}

const char *psi_trusted_variable(const char *name)
{
	const char *const value = getenv(name);

	return value && *value && !is_privileged() ? value : NULL;
}

/* A relative name was relative to a directory that the host may have left. */
bool psi_find_own_file(char *path)
{
	Dl_info info;

	return !is_privileged() && dladdr(&psi_hangup_events, &info) && *info.dli_fname == '/' &&
	       realpath(info.dli_fname, path);
}

int psi_open_nameless(const char *directory)
{
	(void)directory;
	errno = EOPNOTSUPP;
	return -1;
}

void psi_punch_hole(int fd, uint64_t offset, uint64_t bytes)
{
	(void)fd, (void)offset, (void)bytes;
}

void psi_read_ahead(int fd, uint64_t offset, size_t bytes)
{
	(void)fd, (void)offset, (void)bytes;
}

void psi_advise_huge_pages(void *memory, size_t bytes)
{
	(void)memory, (void)bytes;
}

/* Where such memory can be written as a file, a lack of it shows now, and not as SIGBUS. */
static bool has_pages(int fd, size_t bytes)
{
	for (size_t at = 0; at < bytes; at += 4096)
		while (pwrite(fd, "", 1, (off_t)at) < 0)
			if (errno != EINTR)
				return errno != ENOSPC && errno != ENOMEM;
	return true;
}

/* macOS takes names of up to 31 bytes. */
int psi_open_shared(size_t bytes)
{
	uint64_t secret;
	char name[32];

	if (getentropy(&secret, sizeof secret) < 0)
		return -1;
	snprintf(name, sizeof name, "/psort-%016" PRIx64, secret);

	int fd = shm_open(name, O_RDWR | O_CREAT | O_EXCL, 0600);

	if (fd >= 0 &&
	    (shm_unlink(name) < 0 || ftruncate(fd, (off_t)bytes) < 0 || !has_pages(fd, bytes)))
		psi_fd_close(&fd);
	return fd;
}

/* Passes -1 through. macOS sends SIGPIPE to any thread, so blocking it on a lane is not enough. */
static int prepare(int fd, int status_flags)
{
	if (fd >= 0 && (fcntl(fd, F_SETFD, FD_CLOEXEC) < 0 || fcntl(fd, F_SETFL, status_flags) < 0))
		psi_fd_close(&fd);
#ifdef F_SETNOSIGPIPE
	if (fd >= 0)
		fcntl(fd, F_SETNOSIGPIPE, 1);
#endif
	return fd;
}

static int keep_both_or_none(int ends[2])
{
	if (ends[0] >= 0 && ends[1] >= 0)
		return 0;
	psi_fd_close(&ends[0]);
	psi_fd_close(&ends[1]);
	return -1;
}

static int prepare_both(int ends[2], int status_flags)
{
	ends[0] = prepare(ends[0], status_flags);
	ends[1] = prepare(ends[1], status_flags);
	return keep_both_or_none(ends);
}

int psi_pipe(int ends[2])
{
	return pipe(ends) < 0 ? -1 : prepare_both(ends, 0);
}

void psi_enlarge_pipe(int fd, int bytes)
{
	(void)fd, (void)bytes;
}

int psi_socket(int family)
{
	return prepare(socket(family, SOCK_STREAM, 0), O_NONBLOCK);
}

int psi_socket_pair(int ends[2])
{
	return socketpair(AF_UNIX, SOCK_STREAM, 0, ends) < 0 ? -1 : prepare_both(ends, O_NONBLOCK);
}

int psi_accept(int listener)
{
	return prepare(accept(listener, NULL, NULL), O_NONBLOCK);
}

int psi_latch_open(int fds[2])
{
	if (psi_socket_pair(fds) < 0)
		return fds[0] = fds[1] = -1;
	fds[0] = psi_fd_adopt(fds[0]);
	fds[1] = psi_fd_adopt(fds[1]);
	return keep_both_or_none(fds);
}

/*
 * An end of file stays readable. Unlike a close, this gives one though a child shares the socket.
 */
void psi_latch_raise(const int fds[2])
{
	shutdown(fds[1], SHUT_WR);
}

int psi_pidfd_open(pid_t pid)
{
	(void)pid;
	errno = ENOSYS;
	return -1;
}

int psi_pidfd_signal_group(int pidfd, int number)
{
	(void)pidfd, (void)number;
	errno = ENOSYS;
	return -1;
}

int psi_pidfd_reap(int pidfd, siginfo_t *info)
{
	(void)pidfd, (void)info;
	errno = EINVAL;
	return -1;
}

void psi_die_with_parent(void)
{
}

/* One poll tells which of many are open. */
void psi_close_from(int lowest)
{
	const size_t end = psi_min((size_t)sysconf(_SC_OPEN_MAX), CLOSED_FDS_END);
	struct pollfd fds[256];

	for (size_t first = (size_t)lowest; first < end; first += PSI_COUNT(fds)) {
		const size_t count = psi_min(PSI_COUNT(fds), end - first);

		for (size_t i = 0; i < count; i++)
			fds[i] = (struct pollfd){ (int)(first + i), POLLIN };
		poll(fds, (nfds_t)count, 0);
		for (size_t i = 0; i < count; i++)
			if (!(fds[i].revents & POLLNVAL))
				close(fds[i].fd);
	}
}

int psi_current_cpu(void)
{
	return -1;
}

void psi_leave_cpu(pthread_t thread, int cpu, unsigned cpus_needed)
{
	(void)thread;
	(void)cpu;
	(void)cpus_needed;
}
