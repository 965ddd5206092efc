/*
 * A lease: the use of a driver's lanes and memory, beside its jobs, for as long as a stream lives.
 */
#ifndef PSI_DRIVER_LEASE_H
#define PSI_DRIVER_LEASE_H

#include "calls/site.h"

#include <psort/driver.h>

struct psi_lease {
	struct psi_context context;  /* with at least 1 lane, and no stop */
	struct psort_driver *driver; /* or NULL, and then the pool is the lease's own */
	bool has_workers;	     /* they can serve the order */
	pid_t pid;		     /* that began it; 0 with PSORT_ONE_THREAD */
};

/*
 * Leases the given driver; or else the one that the thread uses; or else the default lanes. It
 * starts no thread, and may be copied. It fails only for a given driver that cannot take the order,
 * and then needs no end. It stays valid if the driver is freed first, but gets no more help.
 */
int psi_lease_begin(struct psi_lease *lease, struct psort_driver *driver,
		    const struct psort_order *order);
/* Every help in its pool has ended. The caller has disabled thread cancellation. */
void psi_lease_end(const struct psi_lease *lease);
/* -ECHILD in a forked child, which must then not touch the pool. Ending the lease is safe. */
int psi_lease_check(const struct psi_lease *lease);

/* As psi_help_init. If a callback of the helpers sorts, it does so on the lease's driver. */
void psi_lease_help(const struct psi_lease *lease, struct psi_help *help, unsigned most,
		    void (*work)(void *argument), void *argument);

/*
 * As psi_call, and with has_workers as a job of the driver that the calling thread waits for. That
 * job ends soon after the setting's stop is raised; if it is still queued, after psi_lease_wake.
 */
int psi_lease_call(const struct psi_lease *lease, const struct psi_call *call,
		   const struct psi_setting *setting);
/* From any thread, after raising a stop. */
void psi_lease_wake(const struct psi_lease *lease);

#endif
