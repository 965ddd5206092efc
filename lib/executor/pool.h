/*
 * The pool has helpers, which are the library's own threads or tasks in the host's thread pool. A
 * thread that could use help makes offers of work, and helpers take them. An offer may be taken
 * late or never, so whoever makes one must be able to do all the work alone.
 *
 * The calls come in this order:
 *
 *	psi_pool_new
 *		psi_help_init, then psi_help_offer any number of times, then psi_help_end
 *		(many helps may be open at once, from any threads)
 *	psi_pool_close, optionally
 *	psi_pool_free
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
 * Makes a pool with at most `most` helpers. It starts no thread until there is an offer, and none
 * at all if the lender has a submit function. Returns NULL without memory. A NULL pool is valid,
 * and takes no offer.
 */
struct psi_pool *psi_pool_new(const struct psi_allocator *allocator, struct psi_lender lender,
			      unsigned most);
/* Stops taking offers, and joins the pool's own threads. No thread ends before this call. */
void psi_pool_close(struct psi_pool *pool);
/*
 * Closes the pool and frees it. Every help must have ended. If the host has yet to run some of the
 * pool's tasks, the last of those frees the memory.
 */
void psi_pool_free(struct psi_pool *pool);

/* Whether the pool has no helper, so that an offer would cost the start of one. */
bool psi_pool_is_empty(struct psi_pool *pool);
/*
 * A helper calls this between two tasks, with the CPU of the thread that it helps, or -1. If the
 * helper is on that same CPU, it moves to another. A host's thread is never moved.
 */
void psi_pool_make_way(const struct psi_pool *pool, int cpu);

/* Work for other threads. The pool points to it, so it must not move until psi_help_end. */
struct psi_help {
	struct psi_pool *pool;
	void (*work)(void *argument);
	void *argument;
	unsigned most;	 /* the most threads that run work at once */
	locale_t locale; /* borrowed */
	struct psi_ambient ambient;

	/* The pool's lock guards these. */
	unsigned offers; /* not yet taken; the help is in the pool's list while this is not 0 */
	atomic_uint running;
	struct psi_help *next;
};

/* Helpers will run work in the calling thread's present locale. This allocates nothing. */
void psi_help_init(struct psi_help *help, struct psi_pool *pool, unsigned most,
		   void (*work)(void *argument), void *argument);
/*
 * Asks for count more calls of work on other threads, and returns at once. At most help->most
 * offers stay open. Any thread may offer: also from inside work, and while it holds a lock that
 * work takes. Returns false if the pool has no helper and could not get one.
 */
bool psi_help_offer(struct psi_help *help, unsigned count);
/*
 * Withdraws the open offers, and waits for the calls of work that have begun. Meanwhile only those
 * calls may offer. Afterwards the help may be offered again. The caller has disabled thread
 * cancellation.
 */
void psi_help_end(struct psi_help *help);

#endif
