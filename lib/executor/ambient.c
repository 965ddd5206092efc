/* Keeps each thread's struct psi_ambient. */
#include "executor/ambient.h"

#include "os/base.h"

static _Thread_local struct psi_ambient ambient;

struct psi_ambient *psi_ambient(void)
{
	return &ambient;
}

void psi_scope_enter(struct psi_scope *scope, const void *owner)
{
	*scope = (struct psi_scope){ owner, ambient.scope };
	ambient.scope = scope;
}

void psi_scope_leave(const struct psi_scope *scope)
{
	PSI_ASSERT(ambient.scope == scope);
	ambient.scope = scope->outer;
}

bool psi_is_within(const void *owner)
{
	const struct psi_scope *scope = ambient.scope;

	while (scope && scope->owner != owner)
		scope = scope->outer;
	return scope;
}
