/* Where a stream's sorting and merging run: as a driver's jobs, or on the spot. */
#ifndef PSI_STREAM_WORK_H
#define PSI_STREAM_WORK_H

#include "driver/driver.h"
#include "stream/budget.h"

struct psi_work {
	const struct psi_budget *budget;
	struct psort_driver *driver; /* NULL until some work is not awaited */
	struct psort_driver *own_driver;
	bool one_thread;
	atomic_bool cancelled;
	pthread_mutex_t lock; /* for job, which any thread may cancel */
	struct psort_job *job;
	struct psi_errand errand;
};

/* Starts an errand, after the last has finished. With awaited, the caller finishes it next. */
int psi_work_start(struct psi_work *work, struct psi_errand errand, bool awaited);
/* Waits for the errand, if there is one, and returns its result. */
int psi_work_finish(struct psi_work *work);
void psi_work_cancel(struct psi_work *work);
void psi_work_free(struct psi_work *work);

static inline int psi_work_run(struct psi_work *work, struct psi_errand errand)
{
	const int err = psi_work_start(work, errand, true);

	return err ? err : psi_work_finish(work);
}

/* Shows an event of the stream's to the observer. Only an errand may, while its lanes rest. */
void psi_work_report(const struct psi_setting *setting, struct psort_event event);

/* The time, or 0 if nobody observes. */
static inline uint64_t psi_work_clock(const struct psi_work *work)
{
	return work->driver && work->driver->config.observe ? psi_now_ns() : 0;
}

#endif
