/* os/system.h on Linux. */
#include "os/system.h"

#include "os/fd.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* P_PIDFD and PIDFD_SIGNAL_PROCESS_GROUP (Linux 6.9), which older headers do not name. */
enum { WAIT_PIDFD = 3, SIGNAL_GROUP = 1 << 2 };

enum { SOCKET_TYPE = SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK };

const int psi_shared_map_flags = MAP_SHARED | MAP_POPULATE;
const short psi_hangup_events = POLLRDHUP;

const char *psi_trusted_variable(const char *name)
{
	const char *const value = secure_getenv(name);

	return value && *value ? value : NULL;
}

/* Returns the file's path if this line of /proc/self/maps covers the address. */
static char *mapped_path(char *line, uintptr_t address)
{
	char *rest;
	const uintptr_t start = strtoul(line, &rest, 16);

	return *rest == '-' && start <= address && address < strtoul(rest + 1, NULL, 16) ?
		       strchr(rest, '/') :
		       NULL;
}

/* Unlike dladdr, the kernel gives a path that is absolute and has its links resolved. */
bool psi_find_own_file(char *path)
{
	struct psi_lines maps = { getauxval(AT_SECURE) ? -1 : psi_open_text("/proc/self/maps") };
	char line[PATH_MAX];
	const char *found = NULL;

	while (!found && psi_read_line(&maps, line, sizeof line))
		found = mapped_path(line, (uintptr_t)psi_find_own_file);
	psi_fd_close(&maps.fd);
	if (found)
		snprintf(path, PATH_MAX, "%.*s", (int)strcspn(found, "\n"), found);
	return found;
}

int psi_current_cpu(void)
{
	return sched_getcpu();
}

/* Common filters, such as systemd's for @resources, kill a process that sets an affinity. */
static bool is_unfiltered(void)
{
	struct psi_lines status = { psi_open_text("/proc/thread-self/status") };
	char line[64];
	bool found = false;

	while (!found && psi_read_line(&status, line, sizeof line))
		found = strcmp(line, "Seccomp:\t0\n") == 0;
	psi_fd_close(&status.fd);
	return found;
}

void psi_leave_cpu(pthread_t thread, int cpu, unsigned cpus_needed)
{
	cpu_set_t all, others;

	if (pthread_getaffinity_np(thread, sizeof all, &all) ||
	    CPU_COUNT(&all) < (int)cpus_needed || !is_unfiltered())
		return;
	others = all;
	CPU_CLR((size_t)cpu, &others);
	if (pthread_setaffinity_np(thread, sizeof others, &others) == 0)
		pthread_setaffinity_np(thread, sizeof all, &all);
}

/* NFS and some overlays have no O_TMPFILE. */
int psi_open_nameless(const char *directory)
{
	return open(directory, O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
}

void psi_punch_hole(int fd, uint64_t offset, uint64_t bytes)
{
	fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)offset, (off_t)bytes);
}

void psi_read_ahead(int fd, uint64_t offset, size_t bytes)
{
	posix_fadvise(fd, (off_t)offset, (off_t)bytes, POSIX_FADV_WILLNEED);
}

void psi_advise_huge_pages(void *memory, size_t bytes)
{
	madvise(memory, bytes, MADV_HUGEPAGE);
}

/* Its size is sealed too, so touching it can never raise SIGBUS. */
int psi_open_shared(size_t bytes)
{
	int fd = memfd_create("psort", MFD_CLOEXEC | MFD_ALLOW_SEALING), result;

	if (fd < 0)
		return -1;
	do
		result = fallocate(fd, 0, 0, (off_t)bytes);
	while (result < 0 && errno == EINTR);
	if (result < 0 || fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) < 0)
		psi_fd_close(&fd);
	return fd;
}

int psi_pipe(int ends[2])
{
	return pipe2(ends, O_CLOEXEC);
}

void psi_enlarge_pipe(int fd, int bytes)
{
	fcntl(fd, F_SETPIPE_SZ, bytes);
}

int psi_socket(int family)
{
	return socket(family, SOCKET_TYPE, 0);
}

int psi_socket_pair(int ends[2])
{
	return socketpair(AF_UNIX, SOCKET_TYPE, 0, ends);
}

int psi_accept(int listener)
{
	return accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
}

int psi_latch_open(int fds[2])
{
	fds[0] = psi_fd_adopt(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK | EFD_SEMAPHORE));
	fds[1] = -1;
	return fds[0] < 0 ? -1 : 0;
}

/* It counts as a semaphore, so a caller who reads it does not empty it. */
void psi_latch_raise(const int fds[2])
{
	eventfd_write(fds[0], UINT64_MAX - 1);
}

/* Headers before Linux 5.3 have no pidfds. */
#ifdef SYS_pidfd_open
#define PIDFD_CALL(name, ...) ((int)syscall(SYS_pidfd_##name, __VA_ARGS__))
#else
#define PIDFD_CALL(name, first, second, ...) ((void)(first), (void)(second), errno = ENOSYS, -1)
#endif

int psi_pidfd_open(pid_t pid)
{
	return PIDFD_CALL(open, pid, 0, 0);
}

int psi_pidfd_signal_group(int pidfd, int number)
{
	return PIDFD_CALL(send_signal, pidfd, number, NULL, SIGNAL_GROUP);
}

int psi_pidfd_reap(int pidfd, siginfo_t *info)
{
	return waitid((idtype_t)WAIT_PIDFD, (id_t)pidfd, info, WEXITED | WNOHANG);
}

void psi_die_with_parent(void)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
}

void psi_close_from(int lowest)
{
	DIR *const directory = opendir("/proc/self/fd");

	if (!directory)
		return;
	for (const struct dirent *entry; (entry = readdir(directory));) {
		const int fd = (int)strtol(entry->d_name, NULL, 10);

		if (fd >= lowest && fd != dirfd(directory))
			close(fd);
	}
	closedir(directory);
}
