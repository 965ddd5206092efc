/*
 * The pool: helper threads, the library's own or the host's, and the offers of work that they take.
 * An offer may be taken late or never, so whoever makes one must be able to do the work alone.
 */
#ifndef PSI_EXECUTOR_POOL_H
#define PSI_EXECUTOR_POOL_H

#include "executor/ambient.h"
#include "executor/memory.h"

#include <locale.h>
#include <stdatomic.h>

struct psi_pool;

/* As in struct psort_host. */
struct psi_lender {
	int (*submit)(void (*task)(void *argument), void *argument, void *context);
	void *context;
};

/*
 * A pool in which up to most threads help at once. It starts none until there is an offer, and none
 * at all if the lender has submit. Returns NULL without memory; a NULL pool takes no offer.
 */
struct psi_pool *psi_pool_new(const struct psi_allocator *allocator, struct psi_lender lender,
			      unsigned most);
/* Takes no more offers, and joins its own threads. They last until then. */
void psi_pool_close(struct psi_pool *pool);
/* Closes it too. Every help has ended. The host's last task frees it, if some have yet to run. */
void psi_pool_free(struct psi_pool *pool);

/* Whether it has no helper, so that an offer would cost the start of one. */
bool psi_pool_is_empty(struct psi_pool *pool);
/*
 * For a helper between two tasks: leaves the CPU of the thread that it helps, if it finds itself
 * there. A host's thread stays where it is. cpu may be -1.
 */
void psi_pool_make_way(const struct psi_pool *pool, int cpu);

/* Work for other threads. It stays where it is from an offer to the end. */
struct psi_help {
	struct psi_pool *pool;
	void (*work)(void *argument);
	void *argument;
	unsigned most;	 /* threads in work at once */
	locale_t locale; /* borrowed */
	struct psi_ambient ambient;

	/* The pool's lock guards these. */
	unsigned offers; /* not yet taken; it is in the pool's list while there are any */
	atomic_uint running;
	struct psi_help *next;
};

/* Its helpers will run in this thread's present locale. It holds nothing until an offer. */
void psi_help_init(struct psi_help *help, struct psi_pool *pool, unsigned most,
		   void (*work)(void *argument), void *argument);
/*
 * Asks for count more calls of work on other threads, and returns at once. At most help->most
 * offers stay open. Any thread may offer, even from work, and under a lock that work takes.
 * Returns false if the pool has no thread, and could get none.
 */
bool psi_help_offer(struct psi_help *help, unsigned count);
/*
 * Withdraws the offers that are open, and waits for the calls that have begun. Only those may offer
 * meanwhile. Afterwards it may be offered again. The caller has disabled thread cancellation.
 */
void psi_help_end(struct psi_help *help);

#endif
