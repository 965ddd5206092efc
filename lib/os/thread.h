/* Threads and their signals. */
#ifndef PSI_OS_THREAD_H
#define PSI_OS_THREAD_H

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

/* Starts a thread that blocks all but the fault signals. Returns whether it could. */
bool psi_thread_start(pthread_t *thread, void *(*run)(void *), void *context);

struct psi_shield {
	sigset_t mask;
	sigset_t pending;
};

/* Between these two, a failed write of this thread raises neither SIGPIPE nor SIGXFSZ. */
void psi_shield_raise(struct psi_shield *shield);
void psi_shield_lower(const struct psi_shield *shield);

#endif
