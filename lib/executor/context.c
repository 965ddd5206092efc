/* Hands out the tasks of a step, and shows events. */
#include "executor/context.h"

struct step {
	atomic_size_t next_task;
	atomic_uint last_lane;
	size_t tasks;
	psi_task_fn *run;
	void *argument;
};

static void claim_tasks(struct step *step, unsigned lane)
{
	for (size_t task; (task = step->next_task++) < step->tasks;)
		step->run(step->argument, lane, task);
}

/* There is one offer for each further lane, so the lanes never run out. */
static void help_with(void *argument)
{
	struct step *const step = argument;

	claim_tasks(step, ++step->last_lane);
}

void psi_run(const struct psi_context *context, size_t tasks, psi_task_fn *run, void *argument)
{
	const unsigned lanes = (unsigned)psi_min(context->lanes, tasks);

	if (lanes < 2) {
		for (size_t task = 0; task < tasks; task++)
			run(argument, context->lane, task);
		return;
	}

	struct step step = { 0, context->lane, tasks, run, argument };
	struct psi_help help;

	psi_help_init(&help, context->pool, lanes - 1, help_with, &step);
	help.ambient = *psi_ambient();
	psi_help_offer(&help, lanes - 1);
	claim_tasks(&step, context->lane);
	psi_help_end(&help);
}

void psi_observe(struct psi_observer *observer, struct psort_event *events, size_t count,
		 size_t *rows_done)
{
	struct psi_scope scope;

	/* What the observer itself sorts would wait for the lock that it holds. */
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
