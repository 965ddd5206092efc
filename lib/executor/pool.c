/*
 * A sort is a series of short parallel steps. The plain way to run a step is to give each of n
 * threads its part and wait for them all. But the threads may be a host's, and busy with other
 * work, or even with sorts that are waiting in the same way. A thread may also fail to start, or
 * start after a short step could have been over. Waiting for it would be slow at best, and at worst
 * a deadlock.
 *
 * So nobody is given work. The caller lists offers and starts on the work itself, and at the end
 * waits only for helpers that have in fact begun. A helper takes the oldest open offer, does the
 * work, and looks for the next. With nothing to do it spins for a moment. Then a thread of our own
 * sleeps, and a host's task returns to the host:
 *
 *	             add_helper             take_offer
 *	(no helper) -----------> looking <--------------> working
 *	     ^                    |  | ^
 *	     +--- a host's task --+  v | recruit
 *	                           asleep (our own threads only)
 *
 * "Looking" includes helpers that are still being started or woken, or that wait in the host's
 * queue. With the lock held, these hold:
 *
 * - working + asleep <= helpers <= most, until the pool is closed. Queued tasks count as helpers,
 *   so a busy host never holds more than `most` of them.
 * - A help is in the list of open offers exactly while its offers are not 0.
 * - A helper points only to the pool, except while it counts in a help's `running`. So a task that
 *   starts long after its sort has ended finds a later offer or none. The pool stays in memory
 *   until the last such task has run.
 *
 * The lock is never held during work, the host's submit, or the start of a thread.
 */
#include "executor/pool.h"

#include "os/base.h"
#include "os/system.h"
#include "os/thread.h"

/* A helper spins this long, since the gap between two steps is often shorter than a wake-up. */
enum { SPIN_NS = 50 * 1000 };

/* The least time between two moves of one helper. A move takes about a hundredth of this. */
enum { MOVE_GAP_NS = 2 * 1000 * 1000 };

/* A new thread that found an idle CPU has usually begun within this time. */
enum { BEGIN_NS = 30 * 1000 };

/* The lock is held for less time than a sleep takes, so a thread tries this often first. */
enum { LOCK_TRIES = 200 };

/* Each thread wakes or starts at most this many others, which spreads the system calls. */
enum { FAN_OUT = 2 };

struct psi_pool {
	struct psi_lender lender;
	unsigned most;
	atomic_uint news; /* changes after each offer; spinning helpers watch it */

	pthread_mutex_t lock;
	pthread_cond_t woken;	 /* sleeping threads wait here */
	pthread_cond_t returned; /* a helper has left its work, or a thread has been started */
	struct psi_help *open;	 /* the helps that have offers, oldest first */
	unsigned helpers;	 /* including those that are being started */
	unsigned working;
	unsigned asleep;
	unsigned wake_ups; /* granted by recruit, and not yet used by a sleeper */
	uint64_t due_ns;   /* when the first thread should have begun, or 0 */
	bool has_begun;	   /* some thread has taken the lock */
	bool closed;
	bool orphaned; /* psi_pool_free was called */
	unsigned thread_count;
	pthread_t threads[];
};

/* The pool on whose behalf this thread is inside the host's submit function, or NULL. */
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

/* Whoever leaves last frees the pool: its owner, or the last of the host's tasks. */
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

/* No sched_yield here: two threads that yield to each other never sleep, so stay on one CPU. */
static void spin_while(const atomic_uint *value, unsigned seen, uint64_t end_ns)
{
	while (*value == seen && psi_now_ns() < end_ns)
		continue;
}

/* The link that points to help in the list of open offers. For NULL, the link at the list's end. */
static struct psi_help **link_to(struct psi_pool *pool, const struct psi_help *help)
{
	struct psi_help **link = &pool->open;

	while (*link != help)
		link = &(*link)->next;
	return link;
}

static void set_offers(struct psi_help *help, unsigned offers)
{
	PSI_ASSERT(offers <= help->most);
	if (offers && !help->offers) {
		help->next = NULL;
		*link_to(help->pool, NULL) = help;
	} else if (!offers && help->offers) {
		*link_to(help->pool, help) = help->next;
	}
	help->offers = offers;
}

/* How many helpers the open offers could use now, beyond those that are looking for work. */
static size_t shortage(const struct psi_pool *pool)
{
	size_t wanted = 0;

	if (pool->closed)
		return 0;
	PSI_ASSERT(pool->working + pool->asleep <= pool->helpers && pool->helpers <= pool->most);

	const size_t looking = pool->helpers - pool->working - pool->asleep;

	for (const struct psi_help *help = pool->open; help; help = help->next)
		wanted += psi_min(help->offers, help->most - help->running);
	wanted = psi_min(wanted, pool->most - pool->working);
	return wanted - psi_min(wanted, looking);
}

static void *run_thread(void *argument);
static void run_task(void *argument);

/*
 * Starts a thread or submits a task, and returns whether that worked. It drops the lock meanwhile.
 * The helper is counted first, so that other threads do not exceed `most` in that time.
 */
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

/* Wakes or adds up to count helpers for the open offers. It may drop the lock meanwhile. */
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

/* Runs the work in the help's locale and ambient. A host's thread then gets its own back. */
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

/* Takes one offer and does its work, without the lock. Returns false if there is none to take. */
static bool take_offer(struct psi_pool *pool)
{
	struct psi_help *help = pool->closed ? NULL : pool->open;

	while (help && help->running == help->most)
		help = help->next;
	if (!help)
		return false;
	set_offers(help, help->offers - 1);
	help->running++;
	PSI_ASSERT(help->running <= help->most);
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

/*
 * Takes offers until none has come for SPIN_NS. It returns with the lock held since it last found
 * none, so an offer that comes later sees that this helper is asleep or gone, and recruits.
 */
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
	for (;;) {
		serve(pool);
		if (pool->closed)
			break;
		pool->asleep++;
		while (!pool->wake_ups && !pool->closed)
			pthread_cond_wait(&pool->woken, &pool->lock);
		/* With each wake-up, recruit has already counted one sleeper out. */
		if (pool->wake_ups)
			pool->wake_ups--;
		else
			pool->asleep--;
	}
	unlock(pool);
	return NULL;
}

/*
 * A host may run the task inside submit, on the thread that asked for help. That thread may hold a
 * lock that the work takes, so such a task does nothing.
 */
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
	/* A thread that is being started is not yet in the list, and must be joined too. */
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
 * Linux may also queue a new thread behind the one that started it, though another CPU is idle. The
 * new thread would miss a short sort, and cannot move itself, so the caller moves it. That is safe
 * because the caller holds the lock: a thread that has never had the lock can neither have ended
 * nor be changing its own affinity.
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
	set_offers(help, 0);
	for (uint64_t end_ns = 0; help->running;) {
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
		/* The work that is still running may have made new offers. */
		set_offers(help, 0);
	}
	unlock(pool);
}
