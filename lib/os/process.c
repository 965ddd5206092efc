/*
 * Starts and stops children. posix_spawn, because fork is slow in a large host and unsafe in a
 * threaded one. The host may have reaped a child, so no exit status is read, and a pid is signalled
 * only just after it was seen to be still ours.
 */
#include "os/process.h"

#include "os/base.h"
#include "os/error.h"
#include "os/fd.h"
#include "os/system.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

/* A killed process is gone in far less, unless it is stuck in the kernel. */
enum { KILL_WAIT_MS = 2000 };

/* Time for a launcher to end what it has started elsewhere, as srun does its step. */
enum { TERM_WAIT_MS = 500 };

/* Time for the rest of a killed group to die, which we may have to reap. */
enum { GROUP_WAIT_MS = 50 };

/* Weak, because FreeBSD defines it in the program, where a library's linker cannot see it. */
extern char **environ __attribute__((weak)); /* NOLINT(readability-redundant-declaration) */

/* Every end lies above the descriptors that the child is given, so no dup2 overwrites one. */
static int make_pipe(int *ours, int *theirs, bool we_write)
{
	int ends[2];

	if (psi_pipe(ends) < 0)
		return -1;
	*ours = psi_fd_raise(ends[we_write], PSI_INHERITED_FD + 1);
	*theirs = psi_fd_raise(ends[!we_write], PSI_INHERITED_FD + 1);
	return *ours < 0 || *theirs < 0 ? -1 : fcntl(*ours, F_SETFL, O_NONBLOCK);
}

/* Returns an errno, as the next does. */
static int spawn_with(pid_t *pid, const char *program, char *const *argv,
		      const int fds[PSI_INHERITED_FD + 1], const posix_spawnattr_t *attributes)
{
	posix_spawn_file_actions_t actions;
	int error = posix_spawn_file_actions_init(&actions);

	if (error)
		return error;
	/* Closing a descriptor that is not open may fail the spawn, so each is opened first. */
	for (int fd = 0; fd <= PSI_INHERITED_FD && !error; fd++) {
		error = posix_spawn_file_actions_adddup2(&actions, fds[fd] < 0 ? *fds : fds[fd],
							 fd);
		if (!error && fds[fd] < 0)
			error = posix_spawn_file_actions_addclose(&actions, fd);
	}
	if (!error)
		error = (program ? posix_spawn : posix_spawnp)(pid, program ? program : argv[0],
							       &actions, attributes, argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	return error;
}

/* A process group of its own keeps the terminal's Ctrl-C from the child. */
static int spawn(pid_t *pid, const char *program, char *const *argv,
		 const int fds[PSI_INHERITED_FD + 1])
{
	posix_spawnattr_t attributes;
	sigset_t signals;
	int error = posix_spawnattr_init(&attributes);

	if (error)
		return error;
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK |
						      POSIX_SPAWN_SETSIGDEF);
	sigemptyset(&signals);
	posix_spawnattr_setsigmask(&attributes, &signals);
	sigfillset(&signals);
	posix_spawnattr_setsigdefault(&attributes, &signals);
	error = spawn_with(pid, program, argv, fds, &attributes);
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

int psi_process_start(struct psi_process *process, const char *program, char *const *argv,
		      int extra_fd)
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
		errno = spawn(&process->pid, program, argv, fds);
		if (errno)
			err = psi_fail_errno("cannot run %s", argv[0]);
	}
	for (size_t i = 0; i < PSI_COUNT(fds); i++)
		psi_fd_close(&fds[i]);
	if (err)
		close_all(process);
	else
		process->pidfd = psi_fd_adopt(psi_pidfd_open(process->pid));
	return err;
}

/*
 * Without a pidfd, the host may have reaped our child and started one with the same pid. That would
 * hold none of our pipes, and rarely lead a group.
 */
static bool is_ours(const struct psi_process *process)
{
	struct pollfd pipes[] = { { process->stdout_fd, POLLHUP },
				  { process->stderr_fd, POLLHUP } };

	return process->pidfd >= 0 || getpgid(process->pid) == process->pid ||
	       poll(pipes, PSI_COUNT(pipes), 0) < (int)PSI_COUNT(pipes);
}

/* Reaps it, if it has ended. */
static bool is_running(const struct psi_process *process)
{
	siginfo_t info = { 0 };
	int result = -1;

	if (process->pidfd >= 0)
		result = psi_pidfd_reap(process->pidfd, &info);
	if (process->pidfd < 0 || (result < 0 && errno == EINVAL))
		result = waitid(P_PID, (id_t)process->pid, &info, WEXITED | WNOHANG);
	return result == 0 && !info.si_pid && is_ours(process);
}

/*
 * For a group whose leader has ended. No pid is used again while a group has that id, so a process
 * that has it shows that our group is gone. Only a pidfd can also tell ours from a later group that
 * has lost its leader too.
 */
static bool signal_orphans(const struct psi_process *process, int number)
{
	if (process->pidfd >= 0) {
		if (psi_pidfd_signal_group(process->pidfd, number) == 0)
			return true;
		if (errno == ESRCH)
			return false;
	}
	return kill(process->pid, 0) < 0 && errno == ESRCH && kill(-process->pid, number) == 0;
}

/* They become the host's children if it is init or a subreaper. */
static void reap_orphans(const struct psi_process *process)
{
	while (waitpid(-process->pid, NULL, WNOHANG) > 0)
		continue;
}

/* Returns whether any of it or its group was left. */
static bool signal_all(const struct psi_process *process, int number)
{
	if (!is_running(process)) {
		const bool any = signal_orphans(process, number);

		if (any)
			reap_orphans(process);
		return any;
	}
	if (getpgid(process->pid) != process->pid)
		kill(process->pid, number);
	kill(-process->pid, number);
	return true;
}

/* Returns whether the end came in time. */
static bool await_end(const struct psi_process *process, unsigned limit_ms, bool with_group)
{
	const uint64_t deadline = psi_now_ns() + (uint64_t)limit_ms * 1000000;
	struct pollfd end = { .fd = process->pidfd, .events = POLLIN };

	while (with_group ? signal_all(process, 0) : is_running(process)) {
		if (psi_now_ns() >= deadline)
			return false;
		if (poll(&end, 1, 1) > 0)
			end.fd = -1; /* it would stay readable */
	}
	return true;
}

void psi_process_stop(struct psi_process *process, unsigned grace_ms)
{
	if (!process->pid)
		return;
	psi_fd_close(&process->stdin_fd);
	await_end(process, grace_ms, false);
	/* A stopped process would not hear. */
	if (signal_all(process, SIGTERM) && signal_all(process, SIGCONT) &&
	    !await_end(process, TERM_WAIT_MS, true)) {
		signal_all(process, SIGKILL);
		await_end(process, KILL_WAIT_MS, false);
		await_end(process, GROUP_WAIT_MS, true);
	}
	close_all(process);
}
