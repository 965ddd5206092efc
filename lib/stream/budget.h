/*
 * How a stream spends its memory. A sixth is left to the engine, and the rest is one arena:
 *
 *	while rows are pushed:		load 0 | load 1 | output | extent
 *	while runs are read back:	windows       | output     | extent
 */
#ifndef PSI_STREAM_BUDGET_H
#define PSI_STREAM_BUDGET_H

#include "engine/workspace.h"

struct psi_budget {
	size_t bytes;
	size_t row_max_bytes; /* with its texts */
	size_t load_bytes;
	size_t merge_bytes; /* all of the arena but the extent */
	size_t extent_bytes;
};

/* wanted_bytes may be 0. Without may_ask, a budget that is given is not held against the limits. */
int psi_budget_init(struct psi_budget *budget, size_t wanted_bytes, size_t row_size, bool may_ask);
/* Returns -EMSGSIZE, and names the budget that a row of this size needs. */
int psi_refuse_row(const struct psi_budget *budget, size_t row_bytes);
/* Sizes that keep the engine within its share on so many lanes, which it may lower. */
struct psi_tuning psi_budget_tuning(const struct psi_budget *budget, unsigned *lanes);

#endif
