/* The lane pool. Lane 0 is whichever thread calls psi_pool_run; the others are the pool's. */
#ifndef PSI_OS_POOL_H
#define PSI_OS_POOL_H

#include <pthread.h>
#include <stdbool.h>

struct psi_pool;

/*
 * Starts a thread that blocks all but the fault signals, which contains SIGPIPE and SIGXFSZ.
 * Any failure is -EAGAIN.
 */
int psi_thread_start(pthread_t *thread, void *(*run)(void *), void *context);

/* If a thread cannot start, the pool has fewer lanes. Without memory, *pool is NULL. */
int psi_pool_new(struct psi_pool **pool, unsigned lanes);
void psi_pool_free(struct psi_pool *pool);
/* A NULL pool has one lane. */
unsigned psi_pool_lanes(const struct psi_pool *pool);
/* Whether the calling thread is one of the pool's own. */
bool psi_pool_is_calling(const struct psi_pool *pool);
/* Calls work once on each of the first lanes, in the caller's locale, and waits for them all. */
void psi_pool_run(struct psi_pool *pool, unsigned lanes, void (*work)(void *context, unsigned lane),
		  void *context);

#endif
