/* The linker sends the library's calls of psi_budget_init here. */
#include "support/small_budget.h"

#include "stream/budget.h"

size_t small_budget;

__typeof__(psi_budget_init) __real_psi_budget_init, __wrap_psi_budget_init;

void __wrap_psi_budget_init(struct psi_budget *budget, size_t bytes, unsigned lanes, bool packs,
			    bool may_ask)
{
	__real_psi_budget_init(budget, bytes, lanes, packs, may_ask);
	if (!small_budget)
		return;
	budget->row_max_bytes = small_budget / 8;
	budget->arena_bytes = small_budget / 2;
	budget->gives_up_arena = small_budget / 8 % 3;
	budget->in_memory = budget->on_disk =
		(struct psi_sizes){ .share = small_budget / 2,
				    .block_weight = small_budget / 24,
				    .block_rows = 9,
				    .index_bytes = 300,
				    .segment_bytes = small_budget / 16 };
}
