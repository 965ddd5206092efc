/* Hands out a team's tasks. */
#include "os/team.h"

struct tasks {
	atomic_size_t next;
	size_t count;
	psi_task_fn *run;
	void *context;
};

static void take_tasks(void *context, unsigned lane)
{
	struct tasks *const tasks = context;

	for (size_t task; (task = tasks->next++) < tasks->count;)
		tasks->run(tasks->context, lane, task);
}

void psi_team_run(const struct psi_team *team, size_t count, psi_task_fn *run, void *context)
{
	struct tasks tasks = { 0, count, run, context };

	if (team->lanes > 1)
		psi_pool_run(team->pool, (unsigned)psi_min(team->lanes, count), take_tasks, &tasks);
	else
		for (size_t task = 0; task < count; task++)
			run(context, team->lane, task);
}
