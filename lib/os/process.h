/* A child process behind three pipes, in a host that may reap it or ignore SIGCHLD. */
#ifndef PSI_OS_PROCESS_H
#define PSI_OS_PROCESS_H

#include <stdbool.h>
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

/* Searches PATH for argv[0] if asked. extra_fd may be -1, and stays the caller's. */
int psi_process_start(struct psi_process *process, char *const *argv, bool search, int extra_fd);
/* Closes its stdin, waits up to grace_ms for its end, kills it and its group, and reaps it. */
void psi_process_stop(struct psi_process *process, unsigned grace_ms);

#endif
