/* A driver's life. */
#include "driver/driver.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

int psi_driver_check(const struct psort_driver *driver)
{
	if (!driver)
		return psi_fail(-EINVAL, "the driver is NULL");
	if (driver->pid != getpid())
		return psi_fail(-ECHILD,
				"the driver belongs to the parent process; make a new one");
	return 0;
}

int psi_driver_lock(struct psort_driver *driver)
{
	int cancel_state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	pthread_mutex_lock(&driver->lock);
	return cancel_state;
}

void psi_driver_unlock(struct psort_driver *driver, int cancel_state, bool release)
{
	const bool last = release && --driver->references == 0;

	pthread_mutex_unlock(&driver->lock);
	if (last) {
		pthread_cond_destroy(&driver->changed);
		pthread_mutex_destroy(&driver->lock);
		free(driver);
	}
	pthread_setcancelstate(cancel_state, NULL);
}

static int start(struct psort_driver *driver, const struct psort_options *options)
{
	int err = psi_config_init(&driver->config, options);

	if (!err)
		err = psi_workspace_start(&driver->workspace, driver->config.workers);
	if (err)
		return err;
	if (!driver->config.has_transport)
		return 0;
	if (driver->workspace.lane_count < driver->config.workers)
		return psi_fail(-EAGAIN, "cannot start a thread for each of %u worker processes",
				driver->config.workers);
	err = psi_runner_start(driver);
	while (!err && !driver->started)
		pthread_cond_wait(&driver->changed, &driver->lock);
	return err ? err : psi_result_restore(&driver->start);
}

int psort_driver_new(struct psort_driver **result, const struct psort_options *options)
{
	if (!result)
		return psi_fail(-EINVAL, "the place for the driver is NULL");

	struct psort_driver *const driver = psi_allocate(1, sizeof *driver);

	*result = NULL;
	if (!driver)
		return -ENOMEM;
	driver->pid = getpid();
	driver->references = 1;
	pthread_mutex_init(&driver->lock, NULL);
	pthread_cond_init(&driver->changed, NULL);

	const int cancel_state = psi_driver_lock(driver);
	const int err = start(driver, options);

	psi_driver_unlock(driver, cancel_state, false);
	if (err)
		psort_driver_free(driver);
	else
		*result = driver;
	return err;
}

void psort_driver_free(struct psort_driver *driver)
{
	if (!driver || driver->pid != getpid())
		return;

	const int cancel_state = psi_driver_lock(driver);

	if (psi_driver_is_calling(driver)) {
		psi_driver_unlock(driver, cancel_state, false);
		return;
	}
	driver->closing = true;
	for (struct psort_job *job = driver->first, *next; job; job = next) {
		next = job->next;
		psi_queue_cancel(job);
	}
	pthread_cond_broadcast(&driver->changed);
	while (driver->first)
		pthread_cond_wait(&driver->changed, &driver->lock);
	pthread_mutex_unlock(&driver->lock);

	if (driver->has_runner)
		pthread_join(driver->runner, NULL);
	psi_workspace_free(&driver->workspace);
	psi_config_free(&driver->config);

	pthread_mutex_lock(&driver->lock);
	psi_driver_unlock(driver, cancel_state, true);
}

unsigned psort_driver_workers(const struct psort_driver *driver)
{
	return driver ? driver->workspace.lane_count : 0;
}
