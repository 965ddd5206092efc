/*
 * The single calls that differ by system: os/linux/ has them, and os/posix/ too. They fail as
 * system calls do, with -1 and errno. Every new descriptor is close-on-exec.
 */
#ifndef PSI_OS_SYSTEM_H
#define PSI_OS_SYSTEM_H

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* A variable of the environment; NULL if it is empty, or if the program is setuid or the like. */
const char *psi_trusted_variable(const char *name);
/* The real path of the file that holds this code, in PATH_MAX bytes. Not if setuid or the like. */
bool psi_find_own_file(char *path);

/* The CPU that this thread is on, without a system call on most machines; or -1. */
int psi_current_cpu(void);
/*
 * Moves a running thread off a CPU, if it has at least so many and the system lets it. Its affinity
 * is the same afterwards.
 */
void psi_leave_cpu(pthread_t thread, int cpu, unsigned cpus_needed);

/* Opens a new file that never has a name. EOPNOTSUPP: not here. */
int psi_open_nameless(const char *directory);
/* Advises that these bytes will be read soon. */
void psi_read_ahead(int fd, uint64_t offset, size_t bytes);
/* Lets the file system have these bytes back, if it can take them. */
void psi_punch_hole(int fd, uint64_t offset, uint64_t bytes);

void psi_advise_huge_pages(void *memory, size_t bytes);
/* Opens new memory of at least this size for other processes to map, with its pages in place. */
int psi_open_shared(size_t bytes);
/* mmap's flags for it. */
extern const int psi_shared_map_flags;

int psi_pipe(int ends[2]);
/* Asks that a pipe hold so much. */
void psi_enlarge_pipe(int fd, int bytes);
/* These give sockets of SOCK_STREAM that do not block. */
int psi_socket(int family);
int psi_socket_pair(int ends[2]);
int psi_accept(int listener);
/* What poll needs to tell that the peer of a pipe or a socket has ended. */
extern const short psi_hangup_events;

/* A latch's first descriptor is readable for good once it is raised. The second may be -1. */
int psi_latch_open(int fds[2]);
void psi_latch_raise(const int fds[2]);

/* A descriptor that is readable once a child has ended. Not every system has them. */
int psi_pidfd_open(pid_t pid);
/* As waitid with WEXITED and WNOHANG. EINVAL: this system cannot. */
int psi_pidfd_reap(int pidfd, siginfo_t *info);
/* Signals the group that the child leads, or once led. Only ESRCH says that there is none. */
int psi_pidfd_signal_group(int pidfd, int number);
/* Has this process killed when the thread that started it ends, if the system can. */
void psi_die_with_parent(void);
/* Closes every descriptor from this one on. */
void psi_close_from(int lowest);

#endif
