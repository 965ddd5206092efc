/* Makes, starts, stops and frees a driver. */
#include "driver/driver.h"

#include <errno.h>
#include <unistd.h>

int psi_driver_check(const struct psort_driver *driver)
{
	if (!driver)
		return psi_fail(-EINVAL, "the driver is NULL");
	if (driver->site.pid != getpid())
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
		psi_pool_free(driver->site.context.pool);
		pthread_mutex_destroy(&driver->observer.lock);
		pthread_mutex_destroy(&driver->runner_lock);
		pthread_cond_destroy(&driver->changed);
		pthread_mutex_destroy(&driver->lock);
		psi_release(driver);
	}
	pthread_setcancelstate(cancel_state, NULL);
}

/* No thread starts until there is work for it, but worker processes do. */
static int start(struct psort_driver *driver, const struct psort_options *options,
		 const struct psort_host *host)
{
	const struct psi_config *const config = &driver->config;
	struct psi_site *const site = &driver->site;
	const int err = psi_config_init(&driver->config, options, host);

	if (err)
		return err;
	site->context = (struct psi_context){
		.pool = psi_pool_new(config->allocator, config->lender, config->workers - 1),
		.allocator = config->allocator,
		.observer = options->observe ? &driver->observer : NULL,
		.lanes = config->workers,
	};
	if (!site->context.pool)
		return -ENOMEM;
	if (!config->has_transport)
		return 0;
	driver->crew = psi_allocate(config->allocator, 1, sizeof *driver->crew);
	site->call_workers = psi_driver_call;
	return driver->crew ? psi_driver_call(site, NULL, &(struct psi_setting){ 0 }) : -ENOMEM;
}

int psort_driver_new(struct psort_driver **result, const struct psort_options *given)
{
	struct psort_options options;
	struct psort_host host;

	if (!result)
		return psi_fail(-EINVAL, "the place for the driver is NULL");
	*result = NULL;

	int cancel_state, err = psi_options_copy(&options, &host, given);

	if (err)
		return err;

	struct psort_driver *const driver =
		psi_allocate(&(struct psi_allocator){ host.allocate, host.release, host.context },
			     1, sizeof *driver);

	if (!driver)
		return -ENOMEM;
	driver->site.pid = getpid();
	driver->observer.observe = options.observe;
	driver->observer.context = options.observe_context;
	driver->references = 1;
	pthread_mutex_init(&driver->observer.lock, NULL);
	pthread_mutex_init(&driver->runner_lock, NULL);
	pthread_mutex_init(&driver->lock, NULL);
	pthread_cond_init(&driver->changed, NULL);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	err = start(driver, &options, &host);
	pthread_setcancelstate(cancel_state, NULL);
	if (err)
		psort_driver_free(driver);
	else
		*result = driver;
	return err;
}

/* The workers go first, since they would die with the threads that started them. */
static void stop(struct psort_driver *driver)
{
	if (driver->crew && driver->crew->config)
		psi_crew_stop(driver->crew, &driver->site.context);
	psi_release(driver->crew);
	psi_help_end(&driver->runner);
	psi_pool_free(driver->runner.pool);
	psi_pool_close(driver->site.context.pool);
	psi_workspace_free(&driver->site.workspace);
	psi_config_free(&driver->config);
}

void psort_driver_free(struct psort_driver *driver)
{
	if (!driver || psi_site_is_calling(&driver->site))
		return;
	if (psi_used_site() == &driver->site)
		psort_driver_use(NULL);
	if (driver->site.pid != getpid())
		return;

	const int cancel_state = psi_driver_lock(driver);

	driver->closing = true;
	for (struct psort_job *job = driver->first, *next; job; job = next) {
		next = job->next;
		psi_queue_cancel(job);
	}
	pthread_cond_broadcast(&driver->changed);
	while (driver->first || driver->runner_jobs)
		pthread_cond_wait(&driver->changed, &driver->lock);
	pthread_mutex_unlock(&driver->lock);

	stop(driver);

	pthread_mutex_lock(&driver->lock);
	psi_driver_unlock(driver, cancel_state, true);
}

unsigned psort_driver_workers(const struct psort_driver *driver)
{
	return driver ? driver->config.workers : 0;
}

struct psort_driver *psort_driver_use(struct psort_driver *driver)
{
	struct psort_driver *const before = (struct psort_driver *)psi_used_site();

	psi_ambient()->used = driver ? &driver->site.context : NULL;
	return before;
}
