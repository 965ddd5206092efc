/*
 * A helper is a thread of the pool's own, or a task that the host has accepted. Either one takes
 * the oldest open offer, does its work, and looks for the next. With nothing to do it spins for a
 * moment; then a thread sleeps, and a task returns to the host.
 *
 * A helper belongs to the pool and not to an offer. So a task that starts late finds a later offer
 * or none, and points to nothing but the pool, which the last task frees. And tasks that have yet
 * to start count as helpers, so a busy host never holds more than the pool's most.
 */
#include "executor/pool.h"

#include "os/base.h"
#include "os/system.h"
#include "os/thread.h"

/* The gap between two steps of a sort is often shorter than a sleep and a wake-up. */
enum { SPIN_NS = 50 * 1000 };

/* A move to another CPU takes a hundredth of this. */
enum { MOVE_GAP_NS = 2 * 1000 * 1000 };

/* A new thread that has an idle CPU has mostly begun by then. */
enum { BEGIN_NS = 30 * 1000 };

/* The lock is held for less time than a sleep takes. */
enum { LOCK_TRIES = 200 };

/* A thread that is woken or started does the same for so many, to spread the system calls. */
enum { FAN_OUT = 2 };

struct psi_pool {
	struct psi_lender lender;
	unsigned most;
	atomic_uint news; /* changes after each offer, for those who spin */

	pthread_mutex_t lock;
	pthread_cond_t woken;
	pthread_cond_t returned; /* from work, or from starting a thread */
	struct psi_help *open;	 /* the oldest first */
	unsigned helpers;	 /* even those that are being started */
	unsigned working;
	unsigned asleep;
	unsigned wake_ups; /* that no sleeper has used yet */
	uint64_t due_ns;   /* when its first thread should have begun; 0 once that is settled */
	bool has_begun;	   /* some thread has taken the lock */
	bool closed;
	bool orphaned; /* its owner has freed it */
	unsigned thread_count;
	pthread_t threads[];
};

/* The pool for which this thread is in the host's submit. */
static _Thread_local const struct psi_pool *submitting;

static void lock(struct psi_pool *pool)
{
	for (int i = 0; i < LOCK_TRIES; i++)
		if (pthread_mutex_trylock(&pool->lock) == 0)
			return;
	pthread_mutex_lock(&pool->lock);
}

static void unlock(struct psi_pool *pool)
{
	pthread_mutex_unlock(&pool->lock);
}

static void unlock_or_free(struct psi_pool *pool)
{
	const bool last = pool->orphaned && !pool->helpers;

	unlock(pool);
	if (!last)
		return;
	pthread_cond_destroy(&pool->woken);
	pthread_cond_destroy(&pool->returned);
	pthread_mutex_destroy(&pool->lock);
	psi_release(pool);
}

/* It does not yield: two threads that yield to each other never sleep, and stay on one CPU. */
static void spin_while(const atomic_uint *value, unsigned seen, uint64_t end_ns)
{
	while (*value == seen && psi_now_ns() < end_ns)
		continue;
}

/* The link that leads to help in the list of open offers; with NULL, the last. */
static struct psi_help **link_to(struct psi_pool *pool, const struct psi_help *help)
{
	struct psi_help **link = &pool->open;

	while (*link != help)
		link = &(*link)->next;
	return link;
}

static void set_offers(struct psi_help *help, unsigned offers)
{
	if (offers && !help->offers) {
		help->next = NULL;
		*link_to(help->pool, NULL) = help;
	} else if (!offers && help->offers) {
		*link_to(help->pool, help) = help->next;
	}
	help->offers = offers;
}

/* How many more helpers could work now than are on their way. */
static size_t shortage(const struct psi_pool *pool)
{
	const size_t coming = pool->helpers - pool->working - pool->asleep;
	size_t wanted = 0;

	for (const struct psi_help *help = pool->open; help && !pool->closed; help = help->next)
		wanted += psi_min(help->offers, help->most - help->running);
	wanted = psi_min(wanted, pool->most - pool->working);
	return wanted - psi_min(wanted, coming);
}

static void *run_thread(void *argument);
static void run_task(void *argument);

/* Drops the lock meanwhile. Returns whether the pool has one more helper. */
static bool add_helper(struct psi_pool *pool)
{
	pthread_t thread = { 0 };
	bool added;

	PSI_ASSERT(pool->helpers < pool->most);
	pool->helpers++;
	unlock(pool);
	if (pool->lender.submit) {
		const struct psi_pool *const outer = submitting;

		submitting = pool;
		added = pool->lender.submit(run_task, pool, pool->lender.context) == 0;
		submitting = outer;
	} else {
		added = psi_thread_start(&thread, run_thread, pool);
	}
	lock(pool);
	if (!added)
		pool->helpers--;
	else if (!pool->lender.submit)
		pool->threads[pool->thread_count++] = thread;
	if (pool->thread_count == 1 && !pool->has_begun)
		pool->due_ns = psi_now_ns() + BEGIN_NS;
	if (pool->closed)
		pthread_cond_broadcast(&pool->returned);
	return added;
}

/* Gets up to count helpers for the open offers. It may drop the lock meanwhile. */
static void recruit(struct psi_pool *pool, unsigned count)
{
	for (; count && shortage(pool); count--) {
		if (pool->asleep) {
			pool->asleep--;
			pool->wake_ups++;
			unlock(pool);
			pthread_cond_signal(&pool->woken);
			lock(pool);
		} else if (!add_helper(pool)) {
			break;
		}
	}
}

static void do_work(const struct psi_help *help)
{
	struct psi_ambient *const ambient = psi_ambient();
	const struct psi_ambient own_ambient = *ambient;
	const locale_t own_locale = uselocale(help->locale);

	*ambient = help->ambient;
	help->work(help->argument);
	*ambient = own_ambient;
	uselocale(own_locale);
}

/* Returns whether there was an offer to take. It then drops the lock meanwhile. */
static bool take_offer(struct psi_pool *pool)
{
	struct psi_help *help = pool->closed ? NULL : pool->open;

	while (help && help->running == help->most)
		help = help->next;
	if (!help)
		return false;
	set_offers(help, help->offers - 1);
	help->running++;
	pool->working++;
	if (!pool->lender.submit)
		recruit(pool, FAN_OUT);
	unlock(pool);
	do_work(help);
	lock(pool);
	pool->working--;
	if (--help->running == 0)
		pthread_cond_broadcast(&pool->returned);
	return true;
}

/* Takes offers until none has come for a moment. It returns with none left that it could take. */
static void serve(struct psi_pool *pool)
{
	for (uint64_t end_ns = 0;;) {
		const unsigned news = pool->news;

		if (take_offer(pool)) {
			end_ns = psi_now_ns() + SPIN_NS;
			continue;
		}
		if (pool->closed || psi_now_ns() >= end_ns)
			return;
		unlock(pool);
		spin_while(&pool->news, news, end_ns);
		lock(pool);
	}
}

static void *run_thread(void *argument)
{
	struct psi_pool *const pool = argument;

	lock(pool);
	pool->has_begun = true;
	pool->due_ns = 0;
	for (serve(pool); !pool->closed; serve(pool)) {
		pool->asleep++;
		while (!pool->wake_ups && !pool->closed)
			pthread_cond_wait(&pool->woken, &pool->lock);
		if (pool->wake_ups)
			pool->wake_ups--;
		else
			pool->asleep--;
	}
	unlock(pool);
	return NULL;
}

/* A host may run the task within submit, on the very thread that wanted help. That is none. */
static void run_task(void *argument)
{
	struct psi_pool *const pool = argument;

	lock(pool);
	if (submitting != pool)
		serve(pool);
	pool->helpers--;
	unlock_or_free(pool);
}

struct psi_pool *psi_pool_new(const struct psi_allocator *allocator, struct psi_lender lender,
			      unsigned most)
{
	struct psi_pool *const pool = psi_allocate(
		allocator, 1, sizeof *pool + (lender.submit ? 0 : most) * sizeof(pthread_t));

	if (!pool)
		return NULL;
	pool->lender = lender;
	pool->most = most;
	pthread_mutex_init(&pool->lock, NULL);
	pthread_cond_init(&pool->woken, NULL);
	pthread_cond_init(&pool->returned, NULL);
	return pool;
}

void psi_pool_close(struct psi_pool *pool)
{
	if (!pool)
		return;
	lock(pool);
	pool->closed = true;
	while (!pool->lender.submit && pool->thread_count < pool->helpers)
		pthread_cond_wait(&pool->returned, &pool->lock);

	const unsigned threads = pool->thread_count;

	pool->helpers -= threads;
	pool->thread_count = 0;
	unlock(pool);
	pool->news++;
	pthread_cond_broadcast(&pool->woken);
	for (unsigned i = 0; i < threads; i++)
		pthread_join(pool->threads[i], NULL);
}

void psi_pool_free(struct psi_pool *pool)
{
	if (!pool)
		return;
	psi_pool_close(pool);
	lock(pool);
	PSI_ASSERT(!pool->open);
	pool->orphaned = true;
	unlock_or_free(pool);
}

bool psi_pool_is_empty(struct psi_pool *pool)
{
	lock(pool);

	const bool empty = !pool->helpers;

	unlock(pool);
	return empty;
}

/*
 * When another process keeps one of two CPUs busy, Linux is content to leave both our threads on
 * the other. They then get one CPU between them, where they could have one and a half.
 */
void psi_pool_make_way(const struct psi_pool *pool, int cpu)
{
	static _Thread_local uint64_t next_ns;

	if (pool->lender.submit || cpu < 0 || psi_current_cpu() != cpu || psi_now_ns() < next_ns)
		return;
	psi_leave_cpu(pthread_self(), cpu, pool->most + 1);
	next_ns = psi_now_ns() + MOVE_GAP_NS;
}

/*
 * Linux may also queue a new thread behind the one that started it, though another CPU is idle. It
 * then waits out a short sort, and cannot move itself. Until it has had the lock, which the caller
 * holds, it can neither end nor change its affinity.
 */
static void move_late_thread(struct psi_pool *pool)
{
	const int cpu = pool->due_ns && !pool->closed ? psi_current_cpu() : -1;

	if (cpu < 0 || psi_now_ns() < pool->due_ns)
		return;
	pool->due_ns = 0;
	psi_leave_cpu(pool->threads[0], cpu, pool->most + 1);
}

void psi_help_init(struct psi_help *help, struct psi_pool *pool, unsigned most,
		   void (*work)(void *argument), void *argument)
{
	*help = (struct psi_help){ .pool = pool,
				   .work = work,
				   .argument = argument,
				   .most = most,
				   .locale = uselocale((locale_t)0) };
}

bool psi_help_offer(struct psi_help *help, unsigned count)
{
	struct psi_pool *const pool = help->pool;

	if (!pool)
		return false;
	lock(pool);
	move_late_thread(pool);
	set_offers(help, (unsigned)psi_min(help->most, (size_t)help->offers + count));
	recruit(pool, pool->lender.submit ? pool->most : FAN_OUT);

	const bool has_helpers = pool->helpers && !pool->closed;

	unlock(pool);
	pool->news++;
	return has_helpers;
}

void psi_help_end(struct psi_help *help)
{
	struct psi_pool *const pool = help->pool;

	if (!pool)
		return;
	lock(pool);
	for (uint64_t end_ns = 0; set_offers(help, 0), help->running;) {
		const unsigned running = help->running;
		const uint64_t now_ns = psi_now_ns();

		end_ns = end_ns ? end_ns : now_ns + SPIN_NS;
		if (now_ns < end_ns) {
			unlock(pool);
			spin_while(&help->running, running, end_ns);
			lock(pool);
		} else {
			pthread_cond_wait(&pool->returned, &pool->lock);
		}
	}
	unlock(pool);
}
