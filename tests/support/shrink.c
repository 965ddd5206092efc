/* The linker sends the start of every sort through here. */
#include "support/shrink.h"

#include "engine/state.h"
#include "support/test.h"

void __real_psi_sort_begin(struct psi_sort *sort, const struct psi_setting *setting, size_t rows);
void __wrap_psi_sort_begin(struct psi_sort *sort, const struct psi_setting *setting, size_t rows);

atomic_bool stop_engine;

static struct psi_workspace workspace;
static struct psi_tuning tuning; /* in use if it has lane_rows */
static atomic_size_t touched;

void __wrap_psi_sort_begin(struct psi_sort *sort, const struct psi_setting *setting, size_t rows)
{
	struct psi_setting changed = *setting;

	if (tuning.lane_rows)
		changed.tuning = &tuning;
	if (!setting->workspace && workspace.lanes) {
		changed.workspace = &workspace;
		changed.stop = setting->stop ? setting->stop : &stop_engine;
	}
	__real_psi_sort_begin(sort, &changed, rows);
}

void count_work(unsigned lanes)
{
	if (lanes != workspace.lane_count) {
		restore_engine();
		assert_ok(psi_workspace_start(&workspace, lanes));
	}
	tuning.lane_rows = 0;
	workspace.touched = &touched;
	touched = 0;
}

size_t work_counted(void)
{
	return touched;
}

void shrink_engine(uint64_t seed, unsigned lanes)
{
	count_work(lanes);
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
	workspace = (struct psi_workspace){ 0 };
	tuning.lane_rows = 0;
}
