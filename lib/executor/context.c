/*
 * Runs one step of a sort on several threads, and shows events to the observer.
 *
 * A step is a number of tasks and one counter. Each thread takes the next task from the counter
 * until none is left, so a slow or late thread just takes fewer.
 */
#include "executor/context.h"

#include "os/system.h"

/*
 * Starting and joining a thread pays only if the work would take one thread at least this long
 * (tests/bench, "lanes").
 */
enum { START_NS = 250 * 1000 };

struct step {
	const struct psi_pool *pool;
	size_t tasks;
	psi_task_fn *run;
	void *argument;
	atomic_size_t next_task;
	atomic_uint last_lane;
	atomic_int callers_cpu; /* which the helpers keep away from */
};

/* A helper's part of a step. Each offer is taken at most once, so each helper gets a new lane. */
static void help_with(void *argument)
{
	struct step *const step = argument;
	const unsigned lane = ++step->last_lane;

	while (step->next_task < step->tasks) {
		psi_pool_make_way(step->pool, step->callers_cpu);

		const size_t task = step->next_task++;

		if (task < step->tasks)
			step->run(step->argument, lane, task);
	}
}

static void run_from(const struct psi_context *context, size_t first, size_t tasks,
		     psi_task_fn *run, void *argument)
{
	const unsigned lanes = (unsigned)psi_min(context->lanes, tasks - first);

	if (lanes < 2) {
		for (size_t task = first; task < tasks; task++)
			run(argument, context->lane, task);
		return;
	}

	struct step step = { context->pool,    tasks, run, argument, first, context->lane,
			     psi_current_cpu() };
	struct psi_help help;

	psi_help_init(&help, context->pool, lanes - 1, help_with, &step);
	help.ambient = *psi_ambient();
	psi_help_offer(&help, lanes - 1);
	for (size_t task; (task = step.next_task++) < tasks;) {
		atomic_store_explicit(&step.callers_cpu, psi_current_cpu(), memory_order_relaxed);
		run(argument, context->lane, task);
	}
	psi_help_end(&help);
	PSI_ASSERT(step.last_lane < context->lane + lanes);
}

void psi_run(const struct psi_context *context, size_t tasks, psi_task_fn *run, void *argument)
{
	run_from(context, 0, tasks, run, argument);
}

void psi_run_short(const struct psi_context *context, size_t tasks, psi_task_fn *run,
		   void *argument)
{
	size_t done = 0;

	if (context->lanes > 1 && tasks > 1 && context->pool && psi_pool_is_empty(context->pool)) {
		const uint64_t start_ns = psi_now_ns();

		/*
		 * Go on alone while the remaining tasks, at the mean so far, take under START_NS.
		 */
		do
			run(argument, context->lane, done++);
		while (done < tasks &&
		       (psi_now_ns() - start_ns) / done < START_NS / (tasks - done));
	}
	run_from(context, done, tasks, run, argument);
}

void psi_observe(struct psi_observer *observer, struct psort_event *events, size_t count,
		 size_t *rows_done)
{
	struct psi_scope scope;

	/*
	 * A sort inside the observer's callback shows no events: its thread already holds the lock.
	 */
	if (!observer || !count || psi_is_within(observer))
		return;
	pthread_mutex_lock(&observer->lock);
	psi_scope_enter(&scope, observer);
	for (struct psort_event *event = events; event < events + count; event++) {
		event->size = sizeof *event;
		if (rows_done && event->phase == PSORT_PHASE_PLACE)
			*rows_done += event->rows;
		if (rows_done)
			event->rows_done = *rows_done;
		observer->observe(event, observer->context);
	}
	psi_scope_leave(&scope);
	pthread_mutex_unlock(&observer->lock);
}
