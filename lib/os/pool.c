/* The lane pool: each thread sleeps on a semaphore of its own, so only those needed wake. */
#include "os/pool.h"

#include "os/base.h"
#include "os/error.h"
#include "os/memory.h"

#include <errno.h>
#include <locale.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>

/* Comparators run on these threads, and musl's default is only 128 KiB. */
enum { STACK_MIN_BYTES = 2 << 20 };

/* The gap between two phases of a sort is often shorter than a sleep and a wake-up. */
enum { SPIN_NS = 50 * 1000 };

struct lane {
	struct psi_pool *pool;
	pthread_t thread;
	sem_t start;
};

struct psi_pool {
	void (*work)(void *context, unsigned lane); /* NULL tells a thread to end */
	void *context;
	locale_t locale;
	unsigned working_lanes;
	sem_t done;
	unsigned lane_count;
	struct lane lanes[];
};

int psi_thread_start(pthread_t *thread, void *(*run)(void *), void *context)
{
	static const int faults[] = { SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS };
	pthread_attr_t attributes;
	sigset_t blocked, saved;
	size_t stack_bytes;

	sigfillset(&blocked);
	for (size_t i = 0; i < PSI_COUNT(faults); i++)
		sigdelset(&blocked, faults[i]);
	pthread_attr_init(&attributes);
	pthread_attr_getstacksize(&attributes, &stack_bytes);
	pthread_attr_setstacksize(&attributes, psi_max(stack_bytes, STACK_MIN_BYTES));
	pthread_sigmask(SIG_SETMASK, &blocked, &saved);

	const int error = pthread_create(thread, &attributes, run, context);

	pthread_sigmask(SIG_SETMASK, &saved, NULL);
	pthread_attr_destroy(&attributes);
	errno = error;
	return error ? psi_fail_errno("cannot start a thread") : 0;
}

/* It does not yield: two lanes that yield to each other never sleep, and stay on one CPU. */
static void take(sem_t *semaphore)
{
	for (const uint64_t start = psi_now_ns(); psi_now_ns() - start < SPIN_NS;)
		if (sem_trywait(semaphore) == 0)
			return;
	while (sem_wait(semaphore) < 0)
		continue; /* a signal */
}

/* Lanes wake as a tree, so that no one thread makes all the system calls. */
static void wake_after(struct psi_pool *pool, unsigned lane)
{
	for (unsigned i = 2 * lane + 1; i <= 2 * lane + 2 && i < pool->working_lanes; i++)
		sem_post(&pool->lanes[i].start);
}

static void *serve(void *context)
{
	struct lane *const lane = context;
	struct psi_pool *const pool = lane->pool;
	const unsigned index = (unsigned)(lane - pool->lanes);

	for (take(&lane->start); pool->work; take(&lane->start)) {
		wake_after(pool, index);
		uselocale(pool->locale);
		pool->work(pool->context, index);
		uselocale(LC_GLOBAL_LOCALE);
		sem_post(&pool->done);
	}
	return NULL;
}

int psi_pool_new(struct psi_pool **result, unsigned lanes)
{
	struct psi_pool *const pool = psi_allocate(1, sizeof *pool + lanes * sizeof(struct lane));

	*result = pool;
	if (!pool)
		return -ENOMEM;
	sem_init(&pool->done, 0, 0);
	for (pool->lane_count = 1; pool->lane_count < lanes; pool->lane_count++) {
		struct lane *const lane = &pool->lanes[pool->lane_count];

		lane->pool = pool;
		sem_init(&lane->start, 0, 0);

		const int err = psi_thread_start(&lane->thread, serve, lane);

		if (err) {
			sem_destroy(&lane->start);
			return err;
		}
	}
	return 0;
}

void psi_pool_free(struct psi_pool *pool)
{
	if (!pool)
		return;
	pool->work = NULL;
	for (unsigned i = 1; i < pool->lane_count; i++)
		sem_post(&pool->lanes[i].start);
	for (unsigned i = 1; i < pool->lane_count; i++) {
		pthread_join(pool->lanes[i].thread, NULL);
		sem_destroy(&pool->lanes[i].start);
	}
	sem_destroy(&pool->done);
	free(pool);
}

unsigned psi_pool_lanes(const struct psi_pool *pool)
{
	return pool ? pool->lane_count : 1;
}

bool psi_pool_is_calling(const struct psi_pool *pool)
{
	for (unsigned i = 1; i < psi_pool_lanes(pool); i++)
		if (pthread_equal(pool->lanes[i].thread, pthread_self()))
			return true;
	return false;
}

void psi_pool_run(struct psi_pool *pool, unsigned lanes, void (*work)(void *context, unsigned lane),
		  void *context)
{
	if (lanes > 1) {
		pool->work = work;
		pool->context = context;
		pool->locale = uselocale((locale_t)0);
		pool->working_lanes = lanes;
		wake_after(pool, 0);
	}
	work(context, 0);
	for (unsigned i = 1; i < lanes; i++)
		take(&pool->done);
}
