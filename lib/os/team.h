/* A team: the lanes that share one piece of work, and how they take its tasks. */
#ifndef PSI_OS_TEAM_H
#define PSI_OS_TEAM_H

#include "os/base.h"
#include "os/pool.h"

struct psi_team {
	struct psi_pool *pool;
	unsigned lane; /* the calling thread's; 0 if there are several */
	unsigned lanes;
	const atomic_bool *stop; /* raised after a failure or a cancel; may be NULL */
	atomic_size_t *touched;	 /* counts the bytes that are read and written; may be NULL */
};

typedef void psi_task_fn(void *context, unsigned lane, size_t task);

/* Runs every task, even after a stop, and waits for them. A free lane takes the next. */
void psi_team_run(const struct psi_team *team, size_t tasks, psi_task_fn *run, void *context);

/* One lane of the team, on its own. */
static inline struct psi_team psi_team_member(struct psi_team team, unsigned lane)
{
	team.lane = lane;
	team.lanes = 1;
	return team;
}

static inline bool psi_team_stopped(const struct psi_team *team)
{
	return psi_is_raised(team->stop);
}

static inline void psi_team_touch(const struct psi_team *team, size_t bytes)
{
	if (team->touched)
		*team->touched += bytes;
}

#endif
