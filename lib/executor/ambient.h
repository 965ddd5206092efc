/* What a thread carries from call to call, and passes on to those that help it. */
#ifndef PSI_EXECUTOR_AMBIENT_H
#define PSI_EXECUTOR_AMBIENT_H

#include <stdbool.h>

struct psi_context;

/* Says that a thread works for owner, and so must not wait for it. It lies on a stack. */
struct psi_scope {
	const void *owner;
	const struct psi_scope *outer;
};

struct psi_ambient {
	struct psi_context *used; /* that of psort_driver_use's driver, or NULL */
	const struct psi_scope *scope;
};

/* The calling thread's. */
struct psi_ambient *psi_ambient(void);

void psi_scope_enter(struct psi_scope *scope, const void *owner);
void psi_scope_leave(const struct psi_scope *scope);
bool psi_is_within(const void *owner);

#endif
