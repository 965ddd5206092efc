/* Spins for a moment, and then sleeps. Only a sleeper costs a lock. */
#include "os/semaphore.h"

#include "os/base.h"

/* The gap between two phases of a sort is often shorter than a sleep and a wake-up. */
enum { SPIN_NS = 50 * 1000 };

void psi_semaphore_init(struct psi_semaphore *semaphore)
{
	pthread_mutex_init(&semaphore->lock, NULL);
	pthread_cond_init(&semaphore->posted, NULL);
}

void psi_semaphore_destroy(struct psi_semaphore *semaphore)
{
	pthread_mutex_destroy(&semaphore->lock);
	pthread_cond_destroy(&semaphore->posted);
}

/* The lock is free only before the sleeper looks at the count, or once it waits. */
void psi_semaphore_post(struct psi_semaphore *semaphore)
{
	semaphore->count++;
	if (!semaphore->sleeping)
		return;
	pthread_mutex_lock(&semaphore->lock);
	pthread_mutex_unlock(&semaphore->lock);
	pthread_cond_signal(&semaphore->posted);
}

/* It does not yield: two lanes that yield to each other never sleep, and stay on one CPU. */
void psi_semaphore_take(struct psi_semaphore *semaphore)
{
	for (const uint64_t start = psi_now_ns();
	     !semaphore->count && psi_now_ns() - start < SPIN_NS;)
		continue;
	if (!semaphore->count) {
		pthread_mutex_lock(&semaphore->lock);
		semaphore->sleeping = true;
		while (!semaphore->count)
			pthread_cond_wait(&semaphore->posted, &semaphore->lock);
		semaphore->sleeping = false;
		pthread_mutex_unlock(&semaphore->lock);
	}
	semaphore->count--;
}
