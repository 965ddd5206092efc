/* The public calls on jobs. A request that is run is a job on its caller's stack. */
#include "driver/driver.h"
#include "order/check.h"
#include "os/sized.h"
#include "os/system.h"

#include <errno.h>
#include <unistd.h>

int psi_driver_check_order(const struct psort_driver *driver, const struct psort_order *order)
{
	if (!order->key_count && driver->config.has_transport)
		return psi_fail(-ENOTSUP, "a comparator cannot travel to a worker process; give "
					  "the order a key, or sort on threads");
	if (order->flags & PSORT_ONE_THREAD && driver->config.has_transport)
		return psi_fail(-EINVAL, "an order with PSORT_ONE_THREAD cannot use a transport");
	return 0;
}

static void init_job(struct psort_job *job, struct psort_driver *driver, struct psi_setting setting)
{
	*job = (struct psort_job){ .driver = driver,
				   .latch = { -1, -1 },
				   .locale = uselocale((locale_t)0),
				   .setting = setting };
	if (!setting.context.stop)
		job->setting.context.stop = &job->stop;
}

static size_t rows_wanted(const struct psort_request *request)
{
	return request->limit ? psi_min(request->limit, request->count) : request->count;
}

static int take_columns(struct psort_job *job)
{
	struct psort_request *const request = &job->request;

	if (request->rows || request->order)
		return psi_fail(
			-EINVAL,
			"a request has columns in place of rows and an order, not beside them");

	const int err = psi_columns_init(&job->columns, job->driver->config.allocator,
					 request->columns, request->column_count, request->count);

	request->rows = job->columns.rows;
	return err ? err :
		     psi_columns_check_indices(&job->columns, request->count, request->indices,
					       rows_wanted(request));
}

/* The job's columns need freeing, even after a failure. */
static int prepare(struct psort_job *job, struct psort_driver *driver,
		   const struct psort_request *request)
{
	init_job(job, driver,
		 psi_setting_at(&driver->site, request->order ? request->order->flags : 0));
	job->setting.job_context = request->context;
	job->request = *request;
	if (request->columns || request->column_count)
		return take_columns(job);

	int err = psi_order_check(request->order, request->rows, request->count);

	if (err)
		return err;
	PSI_ASSERT(request->order);
	if (request->indices)
		err = psi_argsort_check(request->indices, rows_wanted(request), request->rows,
					request->count * request->order->row_size);
	return err ? err : psi_driver_check_order(driver, request->order);
}

static int check_job(const struct psort_job *job)
{
	return job ? psi_driver_check(job->driver) : psi_fail(-EINVAL, "the job is NULL");
}

static int would_deadlock(void)
{
	return psi_fail(-EDEADLK, "a driver's callback cannot wait for that driver");
}

static int await_end(struct psort_job *job)
{
	while (job->state != PSI_JOB_ENDED)
		psi_queue_advance(job);
	return job->result.error;
}

static int copy_request(struct psort_request *request, const struct psort_driver *driver,
			const struct psort_request *given)
{
	const int err = given ? psi_driver_check(driver) : psi_fail(-EINVAL, "the request is NULL");

	return err ? err : psi_copy_sized(request, sizeof *request, given, "psort_request");
}

static int run_and_wait(struct psort_job *job)
{
	struct psort_driver *const driver = job->driver;
	const int cancel_state = psi_driver_lock(driver);

	job->on_caller = !driver->config.has_transport || driver->config.lender.submit;

	const int err = psi_site_is_calling(&driver->site) ? would_deadlock() :
							     psi_queue_add(driver, job, NULL);

	if (!err)
		await_end(job);
	psi_driver_unlock(driver, cancel_state, !err);
	return err ? err : psi_result_restore(&job->result);
}

int psi_driver_call(struct psi_site *site, const struct psi_call *call,
		    const struct psi_setting *setting)
{
	struct psort_job job;
	const int err = psi_driver_check((struct psort_driver *)site);

	init_job(&job, (struct psort_driver *)site, *setting);
	job.call = call;
	/* A lane's number is its worker's. */
	job.setting.context.lane = 0;
	return err ? err : run_and_wait(&job);
}

int psort_driver_run(struct psort_driver *driver, const struct psort_request *given)
{
	struct psort_request request;
	struct psort_job job;
	int err = copy_request(&request, driver, given);

	if (err)
		return err;
	err = prepare(&job, driver, &request);
	if (!err)
		err = run_and_wait(&job);
	psi_release(job.columns.fields);
	return err;
}

int psort_driver_sort(struct psort_driver *driver, void *rows, size_t count,
		      const struct psort_order *order)
{
	return psort_driver_run(driver,
				&(struct psort_request){ .size = sizeof(struct psort_request),
							 .rows = rows,
							 .count = count,
							 .order = order });
}

static int copy_order(struct psort_job *job)
{
	job->order = *job->request.order;
	if (job->order.flags & PSORT_ONE_THREAD)
		return psi_fail(-EINVAL,
				"a job runs on another thread, which PSORT_ONE_THREAD forbids");
	job->keys = psi_allocate(job->driver->config.allocator, job->order.key_count,
				 sizeof *job->keys);
	if (!job->keys)
		return -ENOMEM;
	if (job->order.key_count)
		memcpy(job->keys, job->order.keys, job->order.key_count * sizeof *job->keys);
	job->order.keys = job->keys;
	job->request.order = &job->order;
	return 0;
}

/* Without a runner, the submitter runs the job. Once that has begun, a callback may free it. */
static int run_on_submitter(struct psort_job *job, struct psort_job **result)
{
	struct psort_driver *const driver = job->driver;

	job->on_caller = true;

	const int err = psi_queue_add(driver, job, NULL);

	if (err)
		return err;
	while (job->state == PSI_JOB_QUEUED && driver->first != job)
		psi_queue_advance(job);
	*result = job;
	if (job->state == PSI_JOB_QUEUED)
		psi_queue_advance(job);
	return 0;
}

static int enqueue(struct psort_job *job, struct psort_job **result)
{
	struct psort_driver *const driver = job->driver;
	const int cancel_state = psi_driver_lock(driver);
	int err = psi_queue_add(driver, job, result);

	if (err == -EAGAIN && !psi_site_is_calling(&driver->site))
		err = run_on_submitter(job, result);
	psi_driver_unlock(driver, cancel_state, false);
	return err;
}

int psort_driver_submit(struct psort_driver *driver, const struct psort_request *given,
			struct psort_job **result)
{
	struct psort_request request;

	if (!result)
		return psi_fail(-EINVAL, "the place for the job is NULL");
	*result = NULL;

	int err = copy_request(&request, driver, given);

	if (err)
		return err;

	struct psort_job *const job = psi_allocate(driver->config.allocator, 1, sizeof *job);

	if (!job)
		return -ENOMEM;
	err = prepare(job, driver, &request);
	if (!err && request.order)
		err = copy_order(job);
	if (!err)
		err = enqueue(job, result);
	if (err)
		psi_job_destroy(job);
	return err;
}

int psort_job_fd(struct psort_job *job)
{
	int result = check_job(job);

	if (result)
		return result;

	const int cancel_state = psi_driver_lock(job->driver);

	if (job->latch[0] < 0 && psi_latch_open(job->latch) == 0 && job->state == PSI_JOB_ENDED)
		psi_latch_raise(job->latch);
	result = job->latch[0] >= 0 ? job->latch[0] :
				      psi_fail_errno("cannot make the job's descriptor");
	psi_driver_unlock(job->driver, cancel_state, false);
	return result;
}

int psort_job_wait(struct psort_job *job)
{
	int err = check_job(job);

	if (err)
		return err;

	const int cancel_state = psi_driver_lock(job->driver);

	if (job->state != PSI_JOB_ENDED && psi_site_is_calling(&job->driver->site))
		err = would_deadlock();
	else if (await_end(job))
		err = psi_result_restore(&job->result);
	psi_driver_unlock(job->driver, cancel_state, false);
	return err;
}

void psort_job_cancel(struct psort_job *job)
{
	if (!job || job->driver->site.pid != getpid())
		return;

	struct psort_driver *const driver = job->driver;
	const int cancel_state = psi_driver_lock(driver);

	psi_queue_cancel(job);
	psi_driver_unlock(driver, cancel_state, false);
}

void psort_job_free(struct psort_job *job)
{
	if (!job || job->driver->site.pid != getpid())
		return;

	struct psort_driver *const driver = job->driver;
	const int cancel_state = psi_driver_lock(driver);

	psi_queue_cancel(job);

	const bool now = job->state == PSI_JOB_ENDED || !psi_site_is_calling(&driver->site);

	if (now) {
		await_end(job);
		psi_job_destroy(job);
	} else {
		job->abandoned = true;
	}
	psi_driver_unlock(driver, cancel_state, now);
}
