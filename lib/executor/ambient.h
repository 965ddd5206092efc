/*
 * What a thread carries from one call of the library to the next. A helper takes on the ambient of
 * the thread that it helps. So a callback that sorts finds the same driver, whichever thread runs
 * it.
 */
#ifndef PSI_EXECUTOR_AMBIENT_H
#define PSI_EXECUTOR_AMBIENT_H

#include <stdbool.h>

struct psi_context;

/*
 * Notes that a thread is running on behalf of owner, such as an observer whose callback it is in.
 * Waiting for that owner would be a deadlock. Scopes lie on the stack, and nest.
 */
struct psi_scope {
	const void *owner;
	const struct psi_scope *outer;
};

struct psi_ambient {
	struct psi_context *used; /* the context of psort_driver_use's driver, or NULL */
	const struct psi_scope *scope;
};

/* Returns the calling thread's ambient. */
struct psi_ambient *psi_ambient(void);

void psi_scope_enter(struct psi_scope *scope, const void *owner);
void psi_scope_leave(const struct psi_scope *scope);
/* Whether the calling thread is inside a scope of this owner. */
bool psi_is_within(const void *owner);

#endif
