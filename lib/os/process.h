/* A child process behind three pipes, in a host that may reap it or ignore SIGCHLD. */
#ifndef PSI_OS_PROCESS_H
#define PSI_OS_PROCESS_H

#include <sys/types.h>

/* Where a child finds the one extra descriptor that it is given. */
enum { PSI_INHERITED_FD = 3 };

struct psi_process {
	pid_t pid; /* 0: none, and the other fields mean nothing */
	int pidfd; /* -1 where Linux has none */
	/* Our ends, which never block. */
	int stdin_fd;
	int stdout_fd;
	int stderr_fd;
};

/* Without a program, searches PATH for argv[0]. extra_fd may be -1, and stays the caller's. */
int psi_process_start(struct psi_process *process, const char *program, char *const *argv,
		      int extra_fd);
/*
 * Closes its stdin, and waits up to grace_ms for its end. What is left of it and its group then
 * gets SIGTERM, and after a moment SIGKILL. It is reaped.
 */
void psi_process_stop(struct psi_process *process, unsigned grace_ms);

#endif
