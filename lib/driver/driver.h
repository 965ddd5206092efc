/* A driver and its queue of jobs. One lock guards both. */
#ifndef PSI_DRIVER_DRIVER_H
#define PSI_DRIVER_DRIVER_H

#include "calls/site.h"
#include "driver/crew.h"
#include "order/columns.h"

#include <locale.h>

enum psi_job_state { PSI_JOB_QUEUED, PSI_JOB_RUNNING, PSI_JOB_ENDED };

struct psort_job {
	struct psort_driver *driver;
	struct psort_job *previous;
	struct psort_job *next;
	enum psi_job_state state;
	bool on_caller;	  /* the thread that waits for it runs it, and not the runner */
	bool abandoned;	  /* freed from its own callback, so its end frees it */
	atomic_bool stop; /* unless the setting has another */
	int latch[2];	  /* made on demand */
	locale_t locale;
	struct psort_request request;
	struct psi_columns columns;  /* the request's */
	const struct psi_call *call; /* if set, in place of the request */
	struct psi_setting setting;  /* its stop is never NULL */
	struct psi_result result;
	/* A submitted job's copies. */
	struct psort_order order;
	struct psort_key *keys;
};

struct psort_driver {
	struct psi_site site;
	struct psi_config config;
	struct psi_observer observer;
	struct psi_crew *crew; /* NULL without a transport; its first job starts it */

	pthread_mutex_t lock;
	pthread_cond_t changed;
	unsigned references;	 /* the caller's, and one for each job and lease: they outlive it */
	struct psort_job *first; /* running, or next to run */
	struct psort_job *last;
	size_t runner_jobs; /* that are not on_caller and have not ended, or are about to be queued
			     */
	bool closing;

	/*
	 * The runner stands in for a caller, so it is no helper of the site's, but has its own
	 * pool.
	 */
	struct psi_help runner;
	pthread_mutex_t runner_lock; /* for offers, which are made without the other lock */
};

/* Fails in a forked child, which has none of the driver's threads and may hold its lock. */
int psi_driver_check(const struct psort_driver *driver);
/* Refuses an order that the driver's transport cannot carry. */
int psi_driver_check_order(const struct psort_driver *driver, const struct psort_order *order);
/* Runs a call, which may be NULL for none, as a job, and waits for it. */
int psi_driver_call(struct psi_site *site, const struct psi_call *call,
		    const struct psi_setting *setting);
/* Takes the lock. Thread cancellation is off until the unlock, which takes the result. */
int psi_driver_lock(struct psort_driver *driver);
/* Also drops a reference if asked, and frees the driver with the last. */
void psi_driver_unlock(struct psort_driver *driver, int cancel_state, bool release);

/* The rest need the lock. */

/*
 * Queues a job, and sets *handle, if given, before it can start. Drops the lock meanwhile. -EAGAIN:
 * it is not on_caller, and there is no runner.
 */
int psi_queue_add(struct psort_driver *driver, struct psort_job *job, struct psort_job **handle);
/* Waits, or runs what this thread may, until something has changed for a job that has not ended. */
void psi_queue_advance(struct psort_job *job);
void psi_queue_cancel(struct psort_job *job);

/* Frees what a submitted job owns, but not its reference. */
void psi_job_destroy(struct psort_job *job);

#endif
