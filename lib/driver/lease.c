/* A lease holds a reference to its driver, which keeps the pool and the observer in memory. */
#include "driver/lease.h"

#include "driver/driver.h"

#include <errno.h>
#include <unistd.h>

int psi_lease_begin(struct psi_lease *lease, struct psort_driver *given,
		    const struct psort_order *order)
{
	const bool alone = order->flags & PSORT_ONE_THREAD;
	int err = given ? psi_driver_check(given) : 0;

	if (given && !err)
		err = psi_driver_check_order(given, order);
	if (err)
		return err;

	struct psort_driver *const driver = given ? given : (struct psort_driver *)psi_used_site();
	const struct psi_setting setting = given ? psi_setting_at(&given->site, order->flags) :
						   psi_plain_setting(order->flags);

	*lease = (struct psi_lease){ .context = setting.context, .pid = alone ? 0 : getpid() };
	/* Without a workspace, the used driver is the parent process's. */
	if (setting.workspace) {
		const int cancel_state = psi_driver_lock(driver);

		driver->references++;
		psi_driver_unlock(driver, cancel_state, false);
		lease->driver = driver;
		lease->has_workers = driver->config.has_transport && order->key_count && !alone;
	} else if (!lease->context.lanes) {
		lease->context.lanes = psi_default_lanes();
		lease->context.pool =
			psi_pool_new(NULL, (struct psi_lender){ 0 }, lease->context.lanes - 1);
	}
	return 0;
}

static bool is_forked(const struct psi_lease *lease)
{
	return lease->pid && lease->pid != getpid();
}

void psi_lease_end(const struct psi_lease *lease)
{
	if (is_forked(lease))
		return;
	if (lease->driver)
		psi_driver_unlock(lease->driver, psi_driver_lock(lease->driver), true);
	else
		psi_pool_free(lease->context.pool);
}

int psi_lease_check(const struct psi_lease *lease)
{
	return is_forked(lease) ?
		       psi_fail(-ECHILD,
				"the stream belongs to the parent process; make a new one") :
		       0;
}

void psi_lease_help(const struct psi_lease *lease, struct psi_help *help, unsigned most,
		    void (*work)(void *argument), void *argument)
{
	psi_help_init(help, lease->context.pool, most, work, argument);
	help->ambient.used = lease->driver ? &lease->driver->site.context : NULL;
}

int psi_lease_call(const struct psi_lease *lease, const struct psi_call *call,
		   const struct psi_setting *setting)
{
	return lease->has_workers ? psi_driver_call(&lease->driver->site, call, setting) :
				    psi_call(call, setting);
}

void psi_lease_wake(const struct psi_lease *lease)
{
	if (!lease->has_workers || is_forked(lease))
		return;

	const int cancel_state = psi_driver_lock(lease->driver);

	pthread_cond_broadcast(&lease->driver->changed);
	psi_driver_unlock(lease->driver, cancel_state, false);
}
