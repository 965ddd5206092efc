/* Divides a stream's memory. */
#include "stream/budget.h"

#include "os/error.h"
#include "os/machine.h"

#include <errno.h>

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

enum { BUDGET_MIN_BYTES = MIB, ROW_SHARE = 8, ENGINE_SHARE = 6 };

/* A run wastes half an extent, and a smaller one costs more system calls. */
enum { EXTENTS_PER_LOAD = 32, EXTENT_MIN_BYTES = 16 * KIB, EXTENT_MAX_BYTES = 256 * KIB };

/* The lanes get this much more, from what the budget's promise allows beside it. */
enum { LANES_EXTRA_BYTES = 2 * MIB, LANE_MIN_BYTES = MIB };

int psi_budget_init(struct psi_budget *budget, size_t wanted_bytes, size_t row_size, bool may_ask)
{
	if (wanted_bytes && wanted_bytes < BUDGET_MIN_BYTES)
		return psi_fail(-EINVAL, "memory_bytes is %zu, under the least of %d", wanted_bytes,
				BUDGET_MIN_BYTES);

	const size_t quarter = (may_ask || !wanted_bytes ? psi_memory_limit() : PTRDIFF_MAX) / 4;

	budget->bytes = psi_max(BUDGET_MIN_BYTES,
				wanted_bytes ? psi_min(wanted_bytes, 3 * quarter) : quarter);
	budget->row_max_bytes = budget->bytes / ROW_SHARE;
	if (row_size > budget->row_max_bytes)
		return psi_refuse_row(budget, row_size);

	const size_t most = budget->bytes - budget->bytes / ENGINE_SHARE;
	/* Part of a huge page would cost all of it. */
	const size_t arena = most < 24 * MIB ? most : most / (2 * MIB) * (2 * MIB);
	const size_t output = psi_max(row_size, psi_min(budget->bytes / 16, 8 * MIB));

	budget->extent_bytes = EXTENT_MAX_BYTES;
	while (budget->extent_bytes > psi_max(EXTENT_MIN_BYTES, arena / 2 / EXTENTS_PER_LOAD))
		budget->extent_bytes /= 2;
	budget->merge_bytes = (arena - budget->extent_bytes) / 64 * 64;
	budget->load_bytes = (budget->merge_bytes - output) / 2 / 64 * 64;
	return 0;
}

int psi_refuse_row(const struct psi_budget *budget, size_t row_bytes)
{
	return psi_fail(-EMSGSIZE,
			"a row of %zu bytes needs a budget of %.0f bytes, and this stream has %zu",
			row_bytes, (double)row_bytes * (double)ROW_SHARE, budget->bytes);
}

/* A lane holds a chunk, and for each of two levels of splits, buffers and as much beside them. */
struct psi_tuning psi_budget_tuning(const struct psi_budget *budget, unsigned *lanes)
{
	const size_t share =
		budget->bytes / ENGINE_SHARE - budget->load_bytes / 8 + LANES_EXTRA_BYTES;
	struct psi_tuning tuning = psi_usual_tuning;

	*lanes = (unsigned)psi_min(*lanes, share / LANE_MIN_BYTES);

	const size_t each = share / *lanes;

	tuning.lane_bytes = psi_min(tuning.lane_bytes, each / 3);
	tuning.buffers_bytes = psi_min(tuning.buffers_bytes, each / 6);
	tuning.buckets = psi_min(tuning.buckets, tuning.buffers_bytes / KIB);
	tuning.scratch_bytes =
		psi_min(tuning.scratch_bytes, each - tuning.lane_bytes - 4 * tuning.buffers_bytes);
	return tuning;
}
