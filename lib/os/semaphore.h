/* A semaphore that one thread takes from. macOS has no sem_init. */
#ifndef PSI_OS_SEMAPHORE_H
#define PSI_OS_SEMAPHORE_H

#include <pthread.h>
#include <stdatomic.h>

struct psi_semaphore {
	atomic_uint count;
	atomic_bool sleeping;
	pthread_mutex_t lock;
	pthread_cond_t posted;
};

/* It starts zeroed. Destroy it only after joining those that post to it. */
void psi_semaphore_init(struct psi_semaphore *semaphore);
void psi_semaphore_destroy(struct psi_semaphore *semaphore);
void psi_semaphore_post(struct psi_semaphore *semaphore);
void psi_semaphore_take(struct psi_semaphore *semaphore);

#endif
