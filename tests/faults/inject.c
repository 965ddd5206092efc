/*
 * The wrappers. Left out are the calls that cannot fail as the library makes them (close, kill,
 * clock_gettime, locks). Counters are relaxed, so that they hide no race from TSan.
 */
#include "faults/inject.h"

#include "support/test.h"

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <poll.h>
#include <pthread.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static struct plan plan;
static atomic_bool active;
static atomic_long calls, io_calls, draws, blocks, mapped_bytes, taken;
static const char *_Atomic first_failed;

static long add(atomic_long *counter, long amount)
{
	return atomic_fetch_add_explicit(counter, amount, memory_order_relaxed) + amount;
}

void inject(struct plan next)
{
	plan = next;
	calls = io_calls = draws = 0;
	first_failed = NULL;
	active = true;
}

void inject_switch(bool on)
{
	active = on;
}

const char *injected(void)
{
	return first_failed;
}

struct holdings holdings(void)
{
	return (struct holdings){ blocks, mapped_bytes };
}

long resources_taken(void)
{
	return taken;
}

static bool fails(const char *name, int error)
{
	if (!active || !plan.at || (plan.only && strcmp(plan.only, name) != 0))
		return false;

	const long call = add(&calls, 1);

	if (call < plan.at || (call > plan.at && !plan.lasting))
		return false;
	if (call == plan.at)
		first_failed = name;
	errno = plan.error ? plan.error : error;
	return true;
}

/* Half of the time 0, and otherwise any number. */
static uint64_t noise(void)
{
	if (!active || !plan.noise)
		return 0;

	uint64_t state = (plan.noise << 32) + (uint64_t)add(&draws, 1);
	const uint64_t value = next_random(&state);

	return value & 1 ? value >> 1 : 0;
}

static bool interrupted(void)
{
	if (!noise())
		return false;
	errno = EINTR;
	return true;
}

static bool io_fails(const char *name, int error)
{
	const bool skipped = active && plan.io_step && add(&io_calls, 1) % plan.io_step &&
			     !(plan.lasting && first_failed);

	return interrupted() || (!skipped && fails(name, error));
}

static size_t shortened(size_t bytes)
{
	const uint64_t value = noise();

	return value && bytes ? 1 + (size_t)(value % bytes) : bytes;
}

static void *counted(void *block)
{
	add(&blocks, block != NULL);
	add(&taken, 1);
	return block;
}

/* With 64-bit offsets, glibc gives some functions another name. */
#ifdef __GLIBC__
#define LARGE(name) name##64
#else
#define LARGE(name) name
#endif

#define PASTE(a, b) a##b
#define REAL(name) PASTE(__real_, name)
/* Opens the definition of a wrapper. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and a declarator */
#define WRAP(type, name, ...)                   \
	type REAL(name)(__VA_ARGS__);           \
	type PASTE(__wrap_, name)(__VA_ARGS__); \
	type PASTE(__wrap_, name)(__VA_ARGS__)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Memory and threads. */

WRAP(void *, malloc, size_t size)
{
	return fails("malloc", ENOMEM) ? NULL : counted(REAL(malloc)(size));
}

WRAP(void *, calloc, size_t count, size_t size)
{
	return fails("calloc", ENOMEM) ? NULL : counted(REAL(calloc)(count, size));
}

WRAP(char *, strdup, const char *text)
{
	return fails("strdup", ENOMEM) ? NULL : counted(REAL(strdup)(text));
}

WRAP(char *, realpath, const char *path, char *to)
{
	char *const real = fails("realpath", ENOMEM) ? NULL : REAL(realpath)(path, to);

	return to ? real : counted(real);
}

WRAP(void, free, void *block)
{
	add(&blocks, block ? -1 : 0);
	REAL(free)(block);
}

WRAP(void *, LARGE(mmap), void *at, size_t bytes, int access, int flags, int fd, off_t offset)
{
	void *const memory = fails("mmap", ENOMEM) ?
				     MAP_FAILED :
				     REAL(LARGE(mmap))(at, bytes, access, flags, fd, offset);

	add(&taken, fd < 0);
	add(&mapped_bytes, memory == MAP_FAILED ? 0 : (long)bytes);
	return memory;
}

WRAP(int, munmap, void *at, size_t bytes)
{
	add(&mapped_bytes, -(long)bytes);
	return REAL(munmap)(at, bytes);
}

WRAP(int, madvise, void *at, size_t bytes, int advice)
{
	return fails("madvise", EINVAL) ? -1 : REAL(madvise)(at, bytes, advice);
}

WRAP(int, pthread_create, pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
     void *context)
{
	add(&taken, 1);
	return fails("pthread_create", EAGAIN) ?
		       errno :
		       REAL(pthread_create)(thread, attributes, run, context);
}

WRAP(int, sched_getaffinity, pid_t pid, size_t size, cpu_set_t *set)
{
	return fails("sched_getaffinity", EPERM) ? -1 : REAL(sched_getaffinity)(pid, size, set);
}

/* Processes. */

#define SPAWN_PARAMETERS                                                         \
	pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions, \
		const posix_spawnattr_t *attributes, char *const *argv, char *const *env

WRAP(int, posix_spawn, SPAWN_PARAMETERS)
{
	return fails("posix_spawn", EAGAIN) ?
		       errno :
		       REAL(posix_spawn)(pid, path, actions, attributes, argv, env);
}

WRAP(int, posix_spawnp, SPAWN_PARAMETERS)
{
	return fails("posix_spawnp", EAGAIN) ?
		       errno :
		       REAL(posix_spawnp)(pid, path, actions, attributes, argv, env);
}

WRAP(int, posix_spawn_file_actions_adddup2, posix_spawn_file_actions_t *actions, int from, int to)
{
	return fails("adddup2", ENOMEM) ? errno :
					  REAL(posix_spawn_file_actions_adddup2)(actions, from, to);
}

WRAP(int, posix_spawn_file_actions_addclose, posix_spawn_file_actions_t *actions, int fd)
{
	return fails("addclose", ENOMEM) ? errno :
					   REAL(posix_spawn_file_actions_addclose)(actions, fd);
}

/* The library's only direct system call. */
WRAP(long, syscall, long number, ...)
{
	va_list arguments;

	va_start(arguments, number);

	const int first = va_arg(arguments, int), second = va_arg(arguments, int);
	const bool opens = number == SYS_pidfd_open;
	void *const info = opens ? NULL : va_arg(arguments, void *);
	const int flags = opens ? 0 : va_arg(arguments, int);

	va_end(arguments);
	/* Linux before 6.9 cannot signal a pidfd's group. */
	if (opens ? fails("pidfd_open", ENOSYS) : fails("pidfd_send_signal", EINVAL))
		return -1;
	return REAL(syscall)(number, first, second, info, flags);
}

/* Linux 5.3 has pidfds, but cannot wait for one. */
WRAP(int, waitid, idtype_t type, id_t id, siginfo_t *info, int flags)
{
	return type > P_PGID && fails("waitid", EINVAL) ? -1 : REAL(waitid)(type, id, info, flags);
}

/* Descriptors and files. */

WRAP(int, LARGE(open), const char *path, int flags, ...)
{
	return fails("open", EMFILE) ? -1 : REAL(LARGE(open))(path, flags, 0600);
}

/* Without Linux, this is how a temporary file is opened. It never asks for O_TMPFILE. */
WRAP(int, LARGE(mkostemp), char *path, int flags)
{
	return plan.error != EOPNOTSUPP && fails("open", EMFILE) ?
		       -1 :
		       REAL(LARGE(mkostemp))(path, flags);
}

WRAP(int, LARGE(fcntl), int fd, int command, ...)
{
	va_list arguments;

	va_start(arguments, command);

	const intptr_t argument = va_arg(arguments, intptr_t);

	va_end(arguments);
	return fails("fcntl", EMFILE) ? -1 : REAL(LARGE(fcntl))(fd, command, argument);
}

WRAP(int, access, const char *path, int mode)
{
	return fails("access", EIO) ? -1 : REAL(access)(path, mode);
}

WRAP(int, pipe2, int *ends, int flags)
{
	return fails("pipe2", EMFILE) ? -1 : REAL(pipe2)(ends, flags);
}

WRAP(int, pipe, int *ends)
{
	return fails("pipe", EMFILE) ? -1 : REAL(pipe)(ends);
}

WRAP(int, shm_open, const char *name, int flags, mode_t mode)
{
	return fails("shm_open", EMFILE) ? -1 : REAL(shm_open)(name, flags, mode);
}

WRAP(int, LARGE(ftruncate), int fd, off_t bytes)
{
	return fails("ftruncate", ENOSPC) ? -1 : REAL(LARGE(ftruncate))(fd, bytes);
}

WRAP(int, eventfd, unsigned count, int flags)
{
	return fails("eventfd", EMFILE) ? -1 : REAL(eventfd)(count, flags);
}

WRAP(int, memfd_create, const char *name, unsigned flags)
{
	return fails("memfd_create", EMFILE) ? -1 : REAL(memfd_create)(name, flags);
}

WRAP(int, LARGE(fallocate), int fd, int mode, off_t offset, off_t bytes)
{
	return interrupted() || fails("fallocate", ENOSPC) ?
		       -1 :
		       REAL(LARGE(fallocate))(fd, mode, offset, bytes);
}

WRAP(int, LARGE(fstat), int fd, struct stat *status)
{
	return fails("fstat", ENOMEM) ? -1 : REAL(LARGE(fstat))(fd, status);
}

/* Moving bytes. */

WRAP(int, poll, struct pollfd *fds, nfds_t count, int timeout_ms)
{
	return io_fails("poll", ENOMEM) ? -1 : REAL(poll)(fds, count, timeout_ms);
}

WRAP(ssize_t, read, int fd, void *data, size_t bytes)
{
	return io_fails("read", EIO) ? -1 : REAL(read)(fd, data, shortened(bytes));
}

WRAP(ssize_t, write, int fd, const void *data, size_t bytes)
{
	return io_fails("write", EIO) ? -1 : REAL(write)(fd, data, shortened(bytes));
}

WRAP(ssize_t, LARGE(pread), int fd, void *data, size_t bytes, off_t at)
{
	return io_fails("pread", EIO) ? -1 : REAL(LARGE(pread))(fd, data, shortened(bytes), at);
}

WRAP(ssize_t, LARGE(pwrite), int fd, const void *data, size_t bytes, off_t at)
{
	return io_fails("pwrite", ENOSPC) ? -1 :
					    REAL(LARGE(pwrite))(fd, data, shortened(bytes), at);
}

/* Sockets. */

WRAP(int, socketpair, int family, int type, int protocol, int *ends)
{
	return fails("socketpair", EMFILE) ? -1 : REAL(socketpair)(family, type, protocol, ends);
}

WRAP(int, socket, int family, int type, int protocol)
{
	return fails("socket", EMFILE) ? -1 : REAL(socket)(family, type, protocol);
}

WRAP(int, setsockopt, int fd, int level, int name, const void *value, socklen_t size)
{
	return fails("setsockopt", ENOMEM) ? -1 : REAL(setsockopt)(fd, level, name, value, size);
}

WRAP(int, bind, int fd, const struct sockaddr *address, socklen_t size)
{
	return fails("bind", EADDRINUSE) ? -1 : REAL(bind)(fd, address, size);
}

WRAP(int, listen, int fd, int backlog)
{
	return fails("listen", EADDRINUSE) ? -1 : REAL(listen)(fd, backlog);
}

WRAP(int, getsockname, int fd, struct sockaddr *address, socklen_t *size)
{
	return fails("getsockname", ENOBUFS) ? -1 : REAL(getsockname)(fd, address, size);
}

WRAP(int, accept4, int fd, struct sockaddr *address, socklen_t *size, int flags)
{
	return interrupted() || fails("accept", ENOMEM) ? -1 :
							  REAL(accept4)(fd, address, size, flags);
}

WRAP(int, accept, int fd, struct sockaddr *address, socklen_t *size)
{
	return interrupted() || fails("accept", ENOMEM) ? -1 : REAL(accept)(fd, address, size);
}

WRAP(int, getsockopt, int fd, int level, int name, void *value, socklen_t *size)
{
	return fails("getsockopt", ENOMEM) ? -1 : REAL(getsockopt)(fd, level, name, value, size);
}

WRAP(int, connect, int fd, const struct sockaddr *address, socklen_t size)
{
	if (fails("connect", ENETUNREACH))
		return -1;

	/* An interrupted attempt goes on. */
	const int result = REAL(connect)(fd, address, size);

	return result < 0 && errno == EINPROGRESS && interrupted() ? -1 : result;
}

WRAP(int, getaddrinfo, const char *host, const char *port, const struct addrinfo *hints,
     struct addrinfo **list)
{
	return fails("getaddrinfo", ENOMEM) ? EAI_MEMORY :
					      REAL(getaddrinfo)(host, port, hints, list);
}

WRAP(int, getentropy, void *data, size_t bytes)
{
	return fails("getentropy", EIO) ? -1 : REAL(getentropy)(data, bytes);
}

WRAP(int, gethostname, char *name, size_t size)
{
	return fails("gethostname", EPERM) ? -1 : REAL(gethostname)(name, size);
}
