/* Where a stream's sorting and merging run: on a helper, or on the spot. */
#ifndef PSI_STREAM_WORK_H
#define PSI_STREAM_WORK_H

#include "driver/lease.h"
#include "stream/budget.h"

struct psi_stage {
	int (*run)(void *context, struct psi_setting setting);
	void *context;
};

struct psi_work {
	const struct psi_budget *budget;
	struct psi_lease lease;
	struct psi_workspace workspace;
	atomic_bool cancelled;
	struct psi_stage stage;
	struct psi_help help;
	bool offered;
	atomic_bool unclaimed;
	struct psi_result result;
};

/* Starts a stage, after the last has finished. With awaited, the caller finishes it next. */
int psi_work_start(struct psi_work *work, struct psi_stage stage, bool awaited);
/* Waits for the stage, if there is one, and returns its result. */
int psi_work_finish(struct psi_work *work);
void psi_work_cancel(struct psi_work *work);
void psi_work_free(struct psi_work *work);

static inline int psi_work_run(struct psi_work *work, struct psi_stage stage)
{
	return psi_work_start(work, stage, true);
}

/* Shows an event of the stream's to the observer. */
void psi_work_report(const struct psi_setting *setting, struct psort_event event);

/* The time, or 0 if nobody observes. */
static inline uint64_t psi_work_clock(const struct psi_work *work)
{
	return work->lease.context.observer ? psi_now_ns() : 0;
}

#endif
