/* Threads and memory for the work around the sort: reading, finding lines and writing. */
#ifndef COMMAND_TASKS_H
#define COMMAND_TASKS_H

#include <stddef.h>

/* More threads than this only wait for memory, or for their turn to write. */
enum { TASK_THREADS_MAX = 16 };

/* Uses no more threads than workers, unless that is 0. */
void tasks_start(unsigned workers);

/* Runs tasks 0 to count - 1, starting them in that order. thread is below TASK_THREADS_MAX. */
typedef void task_fn(void *context, size_t task, unsigned thread);
void tasks_run(size_t count, task_fn *run, void *context);

/* Returns memory that is not zeroed, for free, or ends the process. */
void *allocate(size_t count, size_t size);

static inline size_t least(size_t a, size_t b)
{
	return a < b ? a : b;
}

static inline size_t divide_up(size_t a, size_t b)
{
	return a / b + (a % b != 0);
}

#endif
