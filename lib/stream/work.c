/* A stream that fits one load needs no driver, so its own is made only when a load is full. */
#include "stream/work.h"

#include "os/machine.h"

#include <errno.h>

static int run_within_budget(void *context, struct psi_setting setting)
{
	struct psi_work *const work = context;

	setting.one_thread = work->one_thread;
	setting.lanes_max = work->one_thread  ? 1 :
			    setting.workspace ? setting.workspace->lane_count :
						psi_default_lanes();

	const struct psi_tuning tuning = psi_budget_tuning(work->budget, &setting.lanes_max);

	setting.tuning = &tuning;
	return work->errand.run(work->errand.context, setting);
}

static int submit(struct psi_work *work, bool awaited)
{
	struct psort_job *job;
	const int err = psi_driver_submit_errand(
		work->driver, (struct psi_errand){ run_within_budget, work }, awaited, &job);

	if (err)
		return err;
	pthread_mutex_lock(&work->lock);
	work->job = job;
	if (work->cancelled)
		psort_job_cancel(job);
	pthread_mutex_unlock(&work->lock);
	return 0;
}

static int start_own_driver(struct psi_work *work)
{
	struct psort_options options = { .size = sizeof options, .workers = psi_default_lanes() };

	psi_budget_tuning(work->budget, &options.workers);

	const int err = psort_driver_new(&work->own_driver, &options);

	work->driver = work->own_driver;
	return err;
}

int psi_work_start(struct psi_work *work, struct psi_errand errand, bool awaited)
{
	int err;

	work->errand = errand;
	if (!awaited && !work->one_thread) {
		err = work->driver ? 0 : start_own_driver(work);
		if (!err)
			err = submit(work, false);
		if (err != -EAGAIN) /* else no thread can start, and this one does the work */
			return err;
	}
	/* A failure raises the flag too, and is what the stream then repeats. */
	if (!work->driver)
		return run_within_budget(work, (struct psi_setting){ .stop = &work->cancelled });
	err = submit(work, true);
	/* It runs only once it is waited for, and would hold up the driver's other jobs. */
	return err || (awaited && !work->one_thread) ? err : psi_work_finish(work);
}

int psi_work_finish(struct psi_work *work)
{
	struct psort_job *const job = work->job;

	if (!job)
		return 0;

	const int err = psort_job_wait(job);

	pthread_mutex_lock(&work->lock);
	work->job = NULL;
	pthread_mutex_unlock(&work->lock);
	psort_job_free(job);
	return err;
}

void psi_work_cancel(struct psi_work *work)
{
	pthread_mutex_lock(&work->lock);
	work->cancelled = true;
	psort_job_cancel(work->job);
	pthread_mutex_unlock(&work->lock);
}

void psi_work_free(struct psi_work *work)
{
	psort_job_free(work->job);
	psort_driver_free(work->own_driver);
}

void psi_work_report(const struct psi_setting *setting, struct psort_event event)
{
	event.size = sizeof event;
	event.chunk = PSORT_NO_CHUNK;
	if (setting->observer.observe)
		setting->observer.observe(&event, setting->observer.context);
}
