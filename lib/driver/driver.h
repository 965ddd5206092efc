/* A driver and its queue of jobs. One lock guards both. */
#ifndef PSI_DRIVER_DRIVER_H
#define PSI_DRIVER_DRIVER_H

#include "calls/call.h"
#include "driver/crew.h"
#include "order/columns.h"

#include <locale.h>

enum psi_job_state { PSI_JOB_QUEUED, PSI_JOB_RUNNING, PSI_JOB_ENDED };

/* Work that is no request. It is given the driver's lanes, workers and observer. */
struct psi_errand {
	int (*run)(void *context, struct psi_setting setting);
	void *context;
};

struct psort_job {
	struct psort_driver *driver;
	struct psort_job *previous;
	struct psort_job *next;
	enum psi_job_state state;
	bool on_caller;	       /* the thread that waits for it runs it */
	bool abandoned;	       /* freed from its own callback, so its end frees it */
	atomic_bool cancelled; /* or it has failed */
	int latch[2];	       /* made on demand */
	locale_t locale;
	bool owns_locale;
	struct psort_request request;
	struct psi_columns columns; /* the request's */
	struct psi_errand errand;   /* if set, in place of the request */
	struct psi_result result;
	/* A submitted job's copies. */
	struct psort_order order;
	struct psort_key *keys;
};

struct psort_driver {
	pid_t pid;
	struct psi_config config;
	struct psi_workspace workspace;
	struct psi_crew crew;

	pthread_mutex_t lock;
	pthread_cond_t changed;
	unsigned references;	 /* the caller's, and one for each job: their handles outlive it */
	struct psort_job *first; /* running, or next to run */
	struct psort_job *last;
	pthread_t running_on; /* lane 0 of a running job */
	bool closing;

	/* Lane 0 for submitted jobs, and for everything that touches a worker process. */
	bool has_runner;
	pthread_t runner;
	bool started;
	struct psi_result start;
};

/* Fails in a forked child, which has none of the driver's threads and may hold its lock. */
int psi_driver_check(const struct psort_driver *driver);
/* Refuses an order that the driver's transport cannot carry. */
int psi_driver_check_order(const struct psort_driver *driver, const struct psort_order *order);
/*
 * As psort_driver_submit. With awaited, the caller's next step is to wait for the job. Without, it
 * gets -EAGAIN if no thread can start to run it.
 */
int psi_driver_submit_errand(struct psort_driver *driver, struct psi_errand errand, bool awaited,
			     struct psort_job **job);
/* Takes the lock. Thread cancellation is off until the unlock, which takes the result. */
int psi_driver_lock(struct psort_driver *driver);
/* Also drops a reference if asked, and frees the driver with the last. */
void psi_driver_unlock(struct psort_driver *driver, int cancel_state, bool release);

/* The rest need the lock. */

/* Whether this thread is working for the running job, and so must not wait for any. */
bool psi_driver_is_calling(const struct psort_driver *driver);
int psi_queue_add(struct psort_driver *driver, struct psort_job *job);
/* Runs the first job on this thread, without the lock meanwhile, and ends it. */
void psi_queue_run_first(struct psort_driver *driver);
void psi_queue_cancel(struct psort_job *job);
int psi_runner_start(struct psort_driver *driver);

/* Frees what a submitted job owns, but not its reference. */
void psi_job_destroy(struct psort_job *job);

#endif
