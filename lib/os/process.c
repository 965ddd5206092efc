/*
 * Starts and stops children. posix_spawn, because fork is slow in a large host and unsafe in a
 * threaded one. The host may have reaped a child, so no exit status is read, and a pid is signalled
 * only just after it was seen to be still ours.
 */
#include "os/process.h"

#include "os/base.h"
#include "os/error.h"
#include "os/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* A killed process is gone in far less, unless it is stuck in the kernel. */
enum { KILL_WAIT_MS = 2000 };

/* waitid's P_PIDFD, which older C libraries do not name. */
enum { WAIT_PIDFD = 3 };

/* Every end lies above the descriptors that the child is given, so no dup2 overwrites one. */
static int make_pipe(int *ours, int *theirs, bool we_write)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return -1;
	*ours = psi_fd_raise(ends[we_write], PSI_INHERITED_FD + 1);
	*theirs = psi_fd_raise(ends[!we_write], PSI_INHERITED_FD + 1);
	return *ours < 0 || *theirs < 0 ? -1 : fcntl(*ours, F_SETFL, O_NONBLOCK);
}

/* Returns an errno. A process group of its own keeps the terminal's Ctrl-C from the child. */
static int spawn(pid_t *pid, char *const *argv, bool search, const int fds[PSI_INHERITED_FD + 1])
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t signals;
	int error = 0;

	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK |
						      POSIX_SPAWN_SETSIGDEF);
	sigemptyset(&signals);
	posix_spawnattr_setsigmask(&attributes, &signals);
	sigfillset(&signals);
	posix_spawnattr_setsigdefault(&attributes, &signals);
	posix_spawn_file_actions_init(&actions);
	for (int fd = 0; fd <= PSI_INHERITED_FD && !error; fd++)
		error = fds[fd] < 0 ? posix_spawn_file_actions_addclose(&actions, fd) :
				      posix_spawn_file_actions_adddup2(&actions, fds[fd], fd);
	if (!error)
		error = (search ? posix_spawnp : posix_spawn)(pid, argv[0], &actions, &attributes,
							      argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return error;
}

static void close_all(struct psi_process *process)
{
	psi_fd_close(&process->stdin_fd);
	psi_fd_close(&process->stdout_fd);
	psi_fd_close(&process->stderr_fd);
	psi_fd_close(&process->pidfd);
	process->pid = 0;
}

int psi_process_start(struct psi_process *process, char *const *argv, bool search, int extra_fd)
{
	int fds[PSI_INHERITED_FD + 1] = { -1, -1, -1, -1 };
	int err = 0;

	*process = (struct psi_process){ 0, -1, -1, -1, -1 };
	if (extra_fd >= 0)
		fds[PSI_INHERITED_FD] = fcntl(extra_fd, F_DUPFD_CLOEXEC, PSI_INHERITED_FD + 1);
	if ((extra_fd >= 0 && fds[PSI_INHERITED_FD] < 0) ||
	    make_pipe(&process->stdin_fd, &fds[STDIN_FILENO], true) < 0 ||
	    make_pipe(&process->stdout_fd, &fds[STDOUT_FILENO], false) < 0 ||
	    make_pipe(&process->stderr_fd, &fds[STDERR_FILENO], false) < 0)
		err = psi_fail_errno("cannot make descriptors for %s", argv[0]);
	if (!err) {
		errno = spawn(&process->pid, argv, search, fds);
		if (errno)
			err = psi_fail_errno("cannot run %s", argv[0]);
	}
	for (size_t i = 0; i < PSI_COUNT(fds); i++)
		psi_fd_close(&fds[i]);
	if (err)
		close_all(process);
	else
		process->pidfd = psi_fd_adopt((int)syscall(SYS_pidfd_open, process->pid, 0));
	return err;
}

enum state { GONE, ENDED, RUNNING };

/* flags is WNOWAIT to look, or 0 to reap. GONE: it was reaped, and the pid may be another's. */
static enum state probe(const struct psi_process *process, int flags)
{
	siginfo_t info = { 0 };
	int result = -1;

	flags |= WEXITED | WNOHANG;
	if (process->pidfd >= 0)
		result = waitid((idtype_t)WAIT_PIDFD, (id_t)process->pidfd, &info, flags);
	if (process->pidfd < 0 || (result < 0 && errno == EINVAL)) /* before Linux 5.4 */
		result = waitid(P_PID, (id_t)process->pid, &info, flags);
	if (result < 0)
		return GONE;
	return info.si_pid ? ENDED : RUNNING;
}

static enum state await_end(const struct psi_process *process, unsigned limit_ms)
{
	const uint64_t deadline = psi_now_ns() + (uint64_t)limit_ms * 1000000;
	struct pollfd end = { .fd = process->pidfd, .events = POLLIN };
	enum state state;

	while ((state = probe(process, WNOWAIT)) == RUNNING && psi_now_ns() < deadline)
		poll(&end, 1, 1);
	return state;
}

/*
 * Without a pidfd, a running child with this pid might be a newer one of the host's. It is ours if
 * our child still holds one of its pipes.
 */
static bool surely_ours(const struct psi_process *process)
{
	struct pollfd pipes[] = { { .fd = process->stdout_fd }, { .fd = process->stderr_fd } };

	return process->pidfd >= 0 || poll(pipes, PSI_COUNT(pipes), 0) < (int)PSI_COUNT(pipes);
}

void psi_process_stop(struct psi_process *process, unsigned grace_ms)
{
	if (!process->pid)
		return;
	psi_fd_close(&process->stdin_fd);
	if (await_end(process, grace_ms) != GONE && surely_ours(process)) {
		kill(process->pid, SIGKILL); /* it may have left its group */
		kill(-process->pid, SIGKILL);
	}
	if (await_end(process, KILL_WAIT_MS) == ENDED)
		probe(process, 0);
	close_all(process);
}
