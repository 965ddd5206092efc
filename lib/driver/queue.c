/* The queue: jobs run one at a time, in order, on the runner or on the thread that waits. */
#include "driver/driver.h"
#include "order/prepare.h"
#include "os/fd.h"
#include "os/system.h"

#include <errno.h>
#include <stdlib.h>

bool psi_driver_is_calling(const struct psort_driver *driver)
{
	return driver->first && driver->first->state == PSI_JOB_RUNNING &&
	       (pthread_equal(driver->running_on, pthread_self()) ||
		psi_pool_is_calling(driver->workspace.pool));
}

int psi_queue_add(struct psort_driver *driver, struct psort_job *job)
{
	if (driver->closing)
		return psi_fail(-ECANCELED, "the driver is being freed");

	const int err = job->on_caller || driver->has_runner ? 0 : psi_runner_start(driver);

	if (err)
		return err;
	job->previous = driver->last;
	*(driver->last ? &driver->last->next : &driver->first) = job;
	driver->last = job;
	driver->references++;
	if (!job->on_caller)
		pthread_cond_broadcast(&driver->changed);
	return 0;
}

void psi_job_destroy(struct psort_job *job)
{
	psi_fd_close(&job->latch[0]);
	psi_fd_close(&job->latch[1]);
	if (job->owns_locale)
		freelocale(job->locale);
	free(job->keys);
	free(job->columns.fields);
	free(job);
}

static void end_job(struct psort_job *job, int err)
{
	struct psort_driver *const driver = job->driver;

	*(job->previous ? &job->previous->next : &driver->first) = job->next;
	*(job->next ? &job->next->previous : &driver->last) = job->previous;
	job->state = PSI_JOB_ENDED;
	psi_result_save(&job->result, err);
	if (job->latch[0] >= 0)
		psi_latch_raise(job->latch);
	if (job->abandoned) {
		/* Not the last reference: psort_driver_free holds one until the queue is empty. */
		driver->references--;
		psi_job_destroy(job);
	}
	pthread_cond_broadcast(&driver->changed);
}

static int run_job(struct psort_job *job)
{
	struct psort_driver *const driver = job->driver;
	const struct psort_request *const request = &job->request;
	const struct psi_chunk_sorter sorter = psi_crew_sorter(&driver->crew);
	const struct psi_setting setting = {
		.workspace = &driver->workspace,
		.sorter = driver->config.has_transport ? &sorter : NULL,
		.one_thread = request->order && request->order->flags & PSORT_ONE_THREAD,
		.stop = &job->cancelled,
		.observer = { driver->config.observe, driver->config.observe_context,
			      request->context },
	};
	const size_t limit = request->limit ? request->limit : request->count;
	struct psi_order order;
	struct psi_ranks ranks;

	driver->crew.cancelled = &job->cancelled;
	if (job->errand.run)
		return job->errand.run(job->errand.context, setting);
	if (request->order)
		psi_order_init(&order, request->order, NULL);
	else
		psi_order_of_columns(&order, job->columns.fields, job->columns.count);
	return psi_call(&(struct psi_call){ .order = &order,
					    .rows = request->rows,
					    .count = request->count,
					    .ranks = psi_first_ranks(&ranks, limit, request->count),
					    .indices = request->indices },
			&setting);
}

void psi_queue_run_first(struct psort_driver *driver)
{
	struct psort_job *const job = driver->first;

	job->state = PSI_JOB_RUNNING;
	driver->running_on = pthread_self();
	pthread_mutex_unlock(&driver->lock);

	const locale_t own_locale = uselocale(job->locale);
	const int err = run_job(job);

	uselocale(own_locale);
	pthread_mutex_lock(&driver->lock);
	end_job(job, err);
}

void psi_queue_cancel(struct psort_job *job)
{
	struct psi_result before;

	job->cancelled = true;
	if (job->state != PSI_JOB_QUEUED)
		return;
	psi_result_save(&before, -ECANCELED); /* the message is the job's, not this thread's */
	end_job(job, psi_fail(-ECANCELED, "the job was cancelled"));
	psi_result_restore(&before);
}

static void *run_jobs(void *context)
{
	struct psort_driver *const driver = context;
	const bool has_crew = driver->config.has_transport;
	const int err =
		has_crew ? psi_crew_start(&driver->crew, &driver->config, driver->workspace.pool) :
			   0;

	pthread_mutex_lock(&driver->lock);
	psi_result_save(&driver->start, err);
	driver->started = true;
	pthread_cond_broadcast(&driver->changed);
	while (driver->first || !driver->closing) {
		if (driver->first && !driver->first->on_caller)
			psi_queue_run_first(driver);
		else
			pthread_cond_wait(&driver->changed, &driver->lock);
	}
	pthread_mutex_unlock(&driver->lock);
	if (has_crew)
		psi_crew_stop(&driver->crew, driver->workspace.pool);
	return NULL;
}

int psi_runner_start(struct psort_driver *driver)
{
	const int err = psi_thread_start(&driver->runner, run_jobs, driver);

	driver->has_runner = !err;
	return err;
}
