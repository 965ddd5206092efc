/* The context that goes down the calls: who may help, where memory comes from, and who watches. */
#ifndef PSI_EXECUTOR_CONTEXT_H
#define PSI_EXECUTOR_CONTEXT_H

#include "executor/pool.h"
#include "os/base.h"

#include <psort/event.h>

#include <pthread.h>

/* Everything that runs on one driver shares its observer. */
struct psi_observer {
	void (*observe)(const struct psort_event *event, void *context);
	void *context;
	pthread_mutex_t lock;
};

/* It is passed by value, so a callee may change its own copy. Any pointer may be NULL. */
struct psi_context {
	struct psi_pool *pool;
	const struct psi_allocator *allocator;
	struct psi_observer *observer;
	atomic_bool *stop; /* raised by a cancel or a failure */
	unsigned lane;	   /* the calling thread's; its helpers get the next numbers */
	unsigned lanes;	   /* the most threads that work at once, with the calling one */
};

typedef void psi_task_fn(void *argument, unsigned lane, size_t task);

/*
 * Runs every task, even after a stop, and waits for them all. The calling thread claims tasks in
 * order, and so does each helper that arrives. No two threads have the same lane.
 */
void psi_run(const struct psi_context *context, size_t tasks, psi_task_fn *run, void *argument);
/*
 * As psi_run, for tasks that are short and alike. If the pool has no helper yet, the calling thread
 * times the first tasks, and asks for help only if the rest would repay the start of a thread.
 */
void psi_run_short(const struct psi_context *context, size_t tasks, psi_task_fn *run,
		   void *argument);

/* A context in which the given lane works without helpers. */
static inline struct psi_context psi_alone(struct psi_context context, unsigned lane)
{
	context.lane = lane;
	context.lanes = 1;
	return context;
}

static inline bool psi_must_stop(const struct psi_context *context)
{
	return psi_is_raised(context->stop);
}

/*
 * Sets the size of each event and shows it to the observer, if there is one. Any thread may call
 * this. If rows_done is given, the rows of each PSORT_PHASE_PLACE event are added to *rows_done,
 * and every event reports that sum.
 */
void psi_observe(struct psi_observer *observer, struct psort_event *events, size_t count,
		 size_t *rows_done);

/* The allocator of the driver that this thread uses, or NULL. */
static inline const struct psi_allocator *psi_used_allocator(void)
{
	const struct psi_context *const used = psi_ambient()->used;

	return used ? used->allocator : NULL;
}

#endif
