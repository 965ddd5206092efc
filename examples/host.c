/*
 * A server that has its own pool of threads and a memory account for each query, and lends both to
 * libpsort. Each query is a task of the pool, with a driver of its own. The second has too small an
 * account for its indices, and fails alone.
 */
#include <psort/psort.h>

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum { THREADS = 3, QUEUE_ROOM = 16, ROWS = 1000000, FIRST = ROWS / 2 };

struct task {
	void (*run)(void *argument);
	void *argument;
};

static struct {
	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct task queue[QUEUE_ROOM];
	size_t added, taken, ended;
} pool = { PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER };

/* A full queue refuses, and the sort then does with less help. */
static int submit(void (*run)(void *), void *argument, void *context)
{
	(void)context;
	pthread_mutex_lock(&pool.lock);

	const bool full = pool.added - pool.taken == QUEUE_ROOM;

	if (!full)
		pool.queue[pool.added++ % QUEUE_ROOM] = (struct task){ run, argument };
	pthread_cond_broadcast(&pool.changed);
	pthread_mutex_unlock(&pool.lock);
	return full ? -EAGAIN : 0;
}

/* Runs tasks until all have ended. */
static void *serve(void *unused)
{
	pthread_mutex_lock(&pool.lock);
	while (pool.ended < pool.added) {
		if (pool.taken == pool.added) {
			pthread_cond_wait(&pool.changed, &pool.lock);
			continue;
		}

		const struct task task = pool.queue[pool.taken++ % QUEUE_ROOM];

		pthread_mutex_unlock(&pool.lock);
		task.run(task.argument);
		pthread_mutex_lock(&pool.lock);
		pool.ended++;
		pthread_cond_broadcast(&pool.changed);
	}
	pthread_mutex_unlock(&pool.lock);
	return unused;
}

/* It must outlive the query's last task, which may run after the driver is freed. */
struct query {
	size_t allowed_bytes;
	atomic_size_t used_bytes;
	int err;
	size_t indices[FIRST];
};

static void *allocate(size_t bytes, size_t alignment, void *context)
{
	struct query *const query = context;
	const bool allowed =
		atomic_fetch_add(&query->used_bytes, bytes) + bytes <= query->allowed_bytes;
	void *const memory = allowed ? aligned_alloc(alignment, bytes) : NULL;

	if (!memory)
		query->used_bytes -= bytes;
	return memory;
}

static void release(void *memory, size_t bytes, void *context)
{
	struct query *const query = context;

	free(memory);
	query->used_bytes -= bytes;
}

static uint64_t prices[ROWS];

static void run_query(void *argument)
{
	static const struct psort_key key = { .type = PSORT_UINT, .length = sizeof *prices };
	static const struct psort_order order = { sizeof *prices, &key, 1 };
	struct query *const query = argument;
	const struct psort_host host = { sizeof host, allocate, release, submit, query };
	const struct psort_options options = { sizeof options, .workers = THREADS, .host = &host };
	struct psort_driver *driver;

	query->err = psort_driver_new(&driver, &options);
	if (query->err)
		return;

	/* Until it is undone, every call of this thread runs on the pool and the account. */
	struct psort_driver *const before = psort_driver_use(driver);

	query->err = psort_partial_argsort(prices, ROWS, &order, FIRST, query->indices);
	psort_driver_use(before);
	psort_driver_free(driver);
}

static struct query queries[2];

int main(void)
{
	pthread_t threads[THREADS - 1];
	size_t started = 0;

	for (uint64_t i = 0; i < ROWS; i++)
		prices[i] = i * 7919 % ROWS;
	queries[0].allowed_bytes = 64 << 20;
	queries[1].allowed_bytes = 1 << 20;
	submit(run_query, &queries[0], NULL);
	submit(run_query, &queries[1], NULL);
	while (started < THREADS - 1 && !pthread_create(&threads[started], NULL, serve, NULL))
		started++;
	serve(NULL);
	while (started)
		pthread_join(threads[--started], NULL);
	for (const struct query *query = queries; query < queries + 2; query++) {
		printf("%zu MiB: ", query->allowed_bytes >> 20);
		if (query->err)
			printf("%s", query->err == -ENOMEM ? "out of memory" : "failed");
		else
			printf("the median is %u", (unsigned)prices[query->indices[FIRST - 1]]);
		printf(", %zu bytes still held\n", (size_t)query->used_bytes);
	}
	return 0;
}
