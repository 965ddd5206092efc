/*
 * The lane pool. Each thread sleeps on a semaphore of its own, so only those needed wake. Lane i
 * starts, wakes and joins lanes 2i + 1 and 2i + 2, so that no thread makes all the system calls.
 */
#include "os/pool.h"

#include "os/base.h"
#include "os/error.h"
#include "os/memory.h"
#include "os/semaphore.h"

#include <errno.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>

/* Comparators run on these threads, and musl's default is only 128 KiB. */
enum { STACK_MIN_BYTES = 2 << 20 };

struct lane {
	struct psi_pool *pool;
	pthread_t thread;
	struct psi_semaphore start;
	struct psi_semaphore ready; /* it has tried to start its two */
	bool started;
};

struct psi_pool {
	void (*work)(void *context, unsigned lane); /* NULL tells a thread to end */
	void *context;
	locale_t locale;
	unsigned working_lanes;
	struct psi_semaphore done;
	unsigned lanes_wanted;
	unsigned lane_count; /* up to the first that did not start */
	struct lane lanes[];
};

/* A sandbox may say EPERM or ENOSYS, but the callers go on without the thread all the same. */
static int cannot_start(int error)
{
	return psi_fail(-EAGAIN, "cannot start a thread: %s", strerror(error));
}

int psi_thread_start(pthread_t *thread, void *(*run)(void *), void *context)
{
	static const int faults[] = { SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS };
	pthread_attr_t attributes;
	sigset_t blocked, saved;
	size_t stack_bytes;

	sigfillset(&blocked);
	for (size_t i = 0; i < PSI_COUNT(faults); i++)
		sigdelset(&blocked, faults[i]);

	int error = pthread_attr_init(&attributes);

	if (error)
		return cannot_start(error);
	pthread_attr_getstacksize(&attributes, &stack_bytes);
	pthread_attr_setstacksize(&attributes, psi_max(stack_bytes, STACK_MIN_BYTES));
	pthread_sigmask(SIG_SETMASK, &blocked, &saved);
	error = pthread_create(thread, &attributes, run, context);
	pthread_sigmask(SIG_SETMASK, &saved, NULL);
	pthread_attr_destroy(&attributes);
	return error ? cannot_start(error) : 0;
}

static void wake_after(struct psi_pool *pool, unsigned lane)
{
	for (unsigned i = 2 * lane + 1; i <= 2 * lane + 2 && i < pool->working_lanes; i++)
		psi_semaphore_post(&pool->lanes[i].start);
}

static void *serve(void *context);

static void start_after(struct psi_pool *pool, unsigned lane)
{
	for (unsigned i = 2 * lane + 1; i <= 2 * lane + 2 && i < pool->lanes_wanted; i++) {
		struct lane *const child = &pool->lanes[i];

		child->started = psi_thread_start(&child->thread, serve, child) == 0;
	}
}

static void end_after(struct psi_pool *pool, unsigned lane)
{
	const unsigned end = (unsigned)psi_min(2 * lane + 3, pool->lanes_wanted);

	for (unsigned i = 2 * lane + 1; i < end; i++)
		psi_semaphore_post(&pool->lanes[i].start);
	for (unsigned i = 2 * lane + 1; i < end; i++)
		if (pool->lanes[i].started)
			pthread_join(pool->lanes[i].thread, NULL);
}

static bool is_parent(const struct psi_pool *pool, unsigned lane)
{
	return 2 * lane + 1 < pool->lanes_wanted;
}

static void *serve(void *context)
{
	struct lane *const lane = context;
	struct psi_pool *const pool = lane->pool;
	const unsigned index = (unsigned)(lane - pool->lanes);

	if (is_parent(pool, index)) {
		start_after(pool, index);
		psi_semaphore_post(&lane->ready);
	}
	for (psi_semaphore_take(&lane->start); pool->work; psi_semaphore_take(&lane->start)) {
		wake_after(pool, index);
		uselocale(pool->locale);
		pool->work(pool->context, index);
		uselocale(LC_GLOBAL_LOCALE);
		psi_semaphore_post(&pool->done);
	}
	end_after(pool, index);
	return NULL;
}

int psi_pool_new(struct psi_pool **result, unsigned lanes)
{
	struct psi_pool *const pool = psi_allocate(1, sizeof *pool + lanes * sizeof(struct lane));

	*result = pool;
	if (!pool)
		return -ENOMEM;
	psi_semaphore_init(&pool->done);
	pool->lanes_wanted = lanes;
	for (unsigned i = 1; i < lanes; i++) {
		pool->lanes[i].pool = pool;
		psi_semaphore_init(&pool->lanes[i].start);
		psi_semaphore_init(&pool->lanes[i].ready);
	}
	start_after(pool, 0);
	for (unsigned i = 1; is_parent(pool, i); i++)
		if (pool->lanes[i].started)
			psi_semaphore_take(&pool->lanes[i].ready);
	pool->lane_count = 1;
	while (pool->lane_count < lanes && pool->lanes[pool->lane_count].started)
		pool->lane_count++;
	return 0;
}

void psi_pool_free(struct psi_pool *pool)
{
	if (!pool)
		return;
	pool->work = NULL;
	end_after(pool, 0);
	for (unsigned i = 1; i < pool->lanes_wanted; i++) {
		psi_semaphore_destroy(&pool->lanes[i].start);
		psi_semaphore_destroy(&pool->lanes[i].ready);
	}
	psi_semaphore_destroy(&pool->done);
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
		psi_semaphore_take(&pool->done);
}
