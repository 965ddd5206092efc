/* Runs numbered tasks on short-lived threads, and gets memory on huge pages for them. */
#include "tasks.h"

#include "report.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20 };

static size_t thread_limit = TASK_THREADS_MAX;

struct batch {
	atomic_size_t next_task;
	atomic_uint next_thread;
	size_t count;
	task_fn *run;
	void *context;
};

void tasks_start(unsigned workers)
{
	cpu_set_t cpus;

	if (sched_getaffinity(0, sizeof cpus, &cpus) == 0)
		thread_limit = least(thread_limit, (size_t)CPU_COUNT(&cpus));
	if (workers)
		thread_limit = least(thread_limit, workers);
}

static void *take_tasks(void *context)
{
	struct batch *const batch = context;
	const unsigned thread = batch->next_thread++;

	for (size_t task; (task = batch->next_task++) < batch->count;)
		batch->run(batch->context, task, thread);
	return NULL;
}

void tasks_run(size_t count, task_fn *run, void *context)
{
	struct batch batch = { .count = count, .run = run, .context = context };
	pthread_t threads[TASK_THREADS_MAX];
	size_t started = 0;

	/* If a thread cannot start, the others do its share. */
	while (started + 1 < least(count, thread_limit) &&
	       pthread_create(&threads[started], NULL, take_tasks, &batch) == 0)
		started++;
	take_tasks(&batch);
	while (started)
		pthread_join(threads[--started], NULL);
}

/* Huge pages are ten times as fast to touch first, and spare the TLB when lines are gathered. */
void *allocate(size_t count, size_t size)
{
	size_t bytes;
	void *memory = NULL;

	if (__builtin_mul_overflow(count, size, &bytes) ||
	    posix_memalign(&memory, bytes < HUGE_PAGE ? 64 : HUGE_PAGE, bytes ? bytes : 1))
		die("out of memory for %.0f bytes; the whole input must fit in memory",
		    (double)count * (double)size);
	if (bytes >= HUGE_PAGE)
		madvise(memory, bytes, MADV_HUGEPAGE);
	return memory;
}
