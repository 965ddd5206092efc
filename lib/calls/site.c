/* Turns a site and an order's flags into a setting. */
#include "calls/site.h"

#include <errno.h>
#include <unistd.h>

bool psi_site_is_calling(const struct psi_site *site)
{
	return psi_is_within(site) || psi_is_within(site->context.observer);
}

struct psi_setting psi_setting_at(struct psi_site *site, unsigned flags)
{
	struct psi_setting setting = { 0 };

	if (site)
		setting = (struct psi_setting){ site->context, &site->workspace };
	if (flags & PSORT_ONE_THREAD) {
		setting.context.pool = NULL;
		setting.context.lanes = 1;
		if (!setting.context.allocator)
			setting.context.allocator = &psi_malloc_only;
	}
	return setting;
}

struct psi_setting psi_plain_setting(unsigned flags)
{
	struct psi_site *const site = psi_used_site();
	struct psi_setting setting = psi_setting_at(site, flags);

	if (!site)
		return setting;
	/* A forked child has none of the driver's threads, and may hold its locks. */
	if (!(flags & PSORT_ONE_THREAD) && site->pid != getpid())
		return (struct psi_setting){ { .allocator = site->context.allocator, .lanes = 1 } };
	/* An observer needs the clock, and would take a callback's events for the job's. */
	if (flags & PSORT_ONE_THREAD || psi_site_is_calling(site))
		setting.context.observer = NULL;
	return setting;
}

int psi_plain_call(const struct psi_call *call, unsigned flags)
{
	struct psi_site *const site = psi_used_site();
	const struct psi_setting setting = psi_plain_setting(flags);

	if (setting.context.pool && site->call_workers && call->order->key_count &&
	    !psi_site_is_calling(site)) {
		const int err = site->call_workers(site, call, &setting);

		/* Keys that are too long to travel are found before any row moves. */
		if (err != -EMSGSIZE)
			return err;
	}
	return psi_call(call, &setting);
}
