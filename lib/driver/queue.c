/*
 * The queue: jobs run one at a time, in order, on the thread that waits or on the runner. The
 * runner is a helper, which comes when there are jobs for it and leaves when there are none.
 */
#include "driver/driver.h"
#include "order/prepare.h"
#include "os/fd.h"
#include "os/system.h"

#include <errno.h>

void psi_job_destroy(struct psort_job *job)
{
	psi_fd_close(&job->latch[0]);
	psi_fd_close(&job->latch[1]);
	psi_release(job->keys);
	psi_release(job->columns.fields);
	psi_release(job);
}

static void end_job(struct psort_job *job, int err)
{
	struct psort_driver *const driver = job->driver;

	*(job->previous ? &job->previous->next : &driver->first) = job->next;
	*(job->next ? &job->next->previous : &driver->last) = job->previous;
	job->state = PSI_JOB_ENDED;
	driver->runner_jobs -= !job->on_caller;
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

static int run_request(const struct psort_job *job, const struct psi_setting *setting)
{
	const struct psort_request *const request = &job->request;
	const size_t limit = request->limit ? request->limit : request->count;
	struct psi_order order;
	struct psi_ranks ranks;

	if (request->order)
		psi_order_init(&order, request->order, NULL);
	else
		psi_order_of_columns(&order, job->columns.fields, job->columns.count);
	return psi_call(&(struct psi_call){ .order = &order,
					    .rows = request->rows,
					    .count = request->count,
					    .ranks = psi_first_ranks(&ranks, limit, request->count),
					    .indices = request->indices },
			setting);
}

static int run_job(const struct psort_job *job)
{
	struct psort_driver *const driver = job->driver;
	struct psi_crew *const crew = driver->crew;
	const struct psi_chunk_sorter sorter = psi_crew_sorter(crew);
	struct psi_setting setting = job->setting;

	if (crew && !crew->config)
		return psi_crew_start(crew, &driver->config, &driver->site.context);
	if (crew) {
		crew->cancelled = setting.context.stop;
		setting.sorter = &sorter;
	}
	return job->call ? psi_call(job->call, &setting) : run_request(job, &setting);
}

/* Runs the first job on this thread, without the lock meanwhile, and ends it. */
static void run_first(struct psort_driver *driver)
{
	struct psort_job *const job = driver->first;
	struct psi_context *const own_used = psi_ambient()->used;
	struct psi_scope scope;

	job->state = PSI_JOB_RUNNING;
	pthread_mutex_unlock(&driver->lock);

	const locale_t own_locale = uselocale(job->locale);

	psi_scope_enter(&scope, &driver->site);
	if (driver->config.allocator || driver->config.lender.submit)
		psi_ambient()->used = &driver->site.context;

	const int err = run_job(job);

	psi_ambient()->used = own_used;
	psi_scope_leave(&scope);
	uselocale(own_locale);
	pthread_mutex_lock(&driver->lock);
	end_job(job, err);
}

static bool first_is_for_runner(const struct psort_driver *driver)
{
	return driver->first && driver->first->state == PSI_JOB_QUEUED && !driver->first->on_caller;
}

static void run_jobs(void *argument)
{
	struct psort_driver *const driver = argument;
	const int cancel_state = psi_driver_lock(driver);

	while (driver->runner_jobs) {
		if (first_is_for_runner(driver))
			run_first(driver);
		else
			pthread_cond_wait(&driver->changed, &driver->lock);
	}
	psi_driver_unlock(driver, cancel_state, false);
}

/* The host's submit may block, or run other tasks, so the queue's lock is dropped meanwhile. */
static bool call_runner(struct psort_driver *driver)
{
	struct psi_help *const runner = &driver->runner;

	pthread_mutex_unlock(&driver->lock);
	pthread_mutex_lock(&driver->runner_lock);
	if (!runner->pool) {
		psi_help_init(runner,
			      psi_pool_new(driver->config.allocator, driver->config.lender, 1), 1,
			      run_jobs, driver);
		runner->locale = LC_GLOBAL_LOCALE;
	}

	const bool comes = psi_help_offer(runner, 1);

	pthread_mutex_unlock(&driver->runner_lock);
	pthread_mutex_lock(&driver->lock);
	return comes;
}

int psi_queue_add(struct psort_driver *driver, struct psort_job *job, struct psort_job **handle)
{
	const bool calls = !job->on_caller && !driver->closing;

	driver->runner_jobs += calls;

	const bool refused = calls && !call_runner(driver);

	if (!job->on_caller)
		pthread_cond_broadcast(&driver->changed);
	if (refused || driver->closing) {
		driver->runner_jobs -= calls;
		return driver->closing ? psi_fail(-ECANCELED, "the driver is being freed") :
					 psi_fail(-EAGAIN, "cannot start a thread to run the job");
	}
	job->previous = driver->last;
	*(driver->last ? &driver->last->next : &driver->first) = job;
	driver->last = job;
	driver->references++;
	if (handle)
		*handle = job;
	return 0;
}

/* A host may run the runner late, or only after this very thread is done waiting. */
void psi_queue_advance(struct psort_job *job)
{
	struct psort_driver *const driver = job->driver;

	if (job->state == PSI_JOB_QUEUED && *job->setting.context.stop)
		psi_queue_cancel(job);
	else if ((driver->first == job && job->state == PSI_JOB_QUEUED && job->on_caller) ||
		 (driver->config.lender.submit && first_is_for_runner(driver)))
		run_first(driver);
	else
		pthread_cond_wait(&driver->changed, &driver->lock);
}

void psi_queue_cancel(struct psort_job *job)
{
	struct psi_result before;

	if (job->state != PSI_JOB_ENDED)
		*job->setting.context.stop = true;
	if (job->state != PSI_JOB_QUEUED)
		return;
	psi_result_save(&before, -ECANCELED); /* the message is the job's, not this thread's */
	end_job(job, psi_fail(-ECANCELED, "the job was cancelled"));
	psi_result_restore(&before);
}
