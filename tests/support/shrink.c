/* The linker sends the start of every sort through here. */
#include "support/shrink.h"

#include "engine/state.h"
#include "support/test.h"

void __real_psi_sort_begin(struct psi_sort *sort, const struct psi_setting *setting, size_t rows);
void __wrap_psi_sort_begin(struct psi_sort *sort, const struct psi_setting *setting, size_t rows);

atomic_bool stop_engine;

static struct psi_workspace workspace;
static struct psi_tuning tuning;   /* in use if it has lane_rows */
static struct psi_context context; /* in use if it has lanes */

void __wrap_psi_sort_begin(struct psi_sort *sort, const struct psi_setting *setting, size_t rows)
{
	struct psi_setting changed = *setting;

	if (tuning.lane_rows)
		changed.tuning = &tuning;
	if (!setting->workspace && context.lanes) {
		if (!setting->context.lanes) {
			changed.context.pool = context.pool;
			changed.context.lanes = context.lanes;
		}
		changed.workspace = &workspace;
		changed.context.stop = setting->context.stop ? setting->context.stop : &stop_engine;
	}
	__real_psi_sort_begin(sort, &changed, rows);
}

void lend_lanes(unsigned lanes)
{
	if (lanes != context.lanes) {
		restore_engine();
		context.pool = psi_pool_new(NULL, (struct psi_lender){ 0 }, lanes - 1);
		context.lanes = lanes;
		assert_non_null(context.pool);
	}
	tuning.lane_rows = 0;
}

void shrink_engine(uint64_t seed, unsigned lanes)
{
	lend_lanes(lanes);
	tuning.lane_rows = 8;
	tuning.task_rows = 64;
	tuning.chunk_bytes = (size_t)256 << random_below(&seed, 5);
	tuning.lane_bytes = tuning.chunk_bytes << random_below(&seed, 4);
	tuning.buffers_bytes = 4096;
	tuning.block_bytes = (size_t)16 << random_below(&seed, 6);
	tuning.buckets = (size_t)4 << random_below(&seed, 6);
	tuning.scratch_bytes = random_below(&seed, 3) ? 0 : 1 << 20;
}

void restore_engine(void)
{
	psi_workspace_free(&workspace);
	psi_pool_free(context.pool);
	context = (struct psi_context){ 0 };
	tuning.lane_rows = 0;
}
