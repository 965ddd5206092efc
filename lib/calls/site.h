/* Where a call runs: on the driver that its thread uses, or on threads and memory of its own. */
#ifndef PSI_CALLS_SITE_H
#define PSI_CALLS_SITE_H

#include "calls/call.h"

#include <sys/types.h>

/* What a driver lends to calls. A driver begins with its site, and that with its context. */
struct psi_site {
	struct psi_context context;
	struct psi_workspace workspace;
	pid_t pid;
	/* As psi_call, on its worker processes. NULL if it has none. */
	int (*call_workers)(struct psi_site *site, const struct psi_call *call,
			    const struct psi_setting *setting);
};

/* The site of psort_driver_use's driver, or NULL. */
static inline struct psi_site *psi_used_site(void)
{
	return (struct psi_site *)psi_ambient()->used;
}

/* Whether this thread is inside one of the site's jobs or its observer, and so cannot wait. */
bool psi_site_is_calling(const struct psi_site *site);

/* The setting for an order with these flags. site may be NULL. */
struct psi_setting psi_setting_at(struct psi_site *site, unsigned flags);

/* The same, for a call that names no driver. */
struct psi_setting psi_plain_setting(unsigned flags);
/* As psi_call in that setting, but on the workers where they can serve. */
int psi_plain_call(const struct psi_call *call, unsigned flags);

#endif
