/* Divides a stream's memory. */
#include "stream/budget.h"

#include "os/error.h"
#include "os/machine.h"
#include "sort/chunk.h"

#include <errno.h>

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

enum { BUDGET_MIN_BYTES = MIB, ROW_SHARE = 8, SMALL_BUDGET_BYTES = 256 * MIB };

/* The lanes get this much more, from what the budget's promise allows beside it. */
enum { EXTRA_BYTES = 2 * MIB };

/*
 * With less, a lane's runs are so short that they need more passes than the lane saves. With pack,
 * its pages would be small too, and each may cost a process.
 */
enum { LANE_MIN_BYTES = 2 * MIB, PACKING_LANE_MIN_BYTES = 8 * MIB };

/* A chunk of more rows, or of so many bytes, is sorted no faster. */
enum { SHARE_MAX_BYTES = 32 * MIB };

/*
 * A range holds one block of each run beside its own, and those may fill half of it. So at most
 * half this many runs merge at once. A compressor needs larger pages, and then fewer runs do.
 */
enum { BLOCKS_PER_SHARE = 512, PACKED_BLOCKS_PER_SHARE = 32, BLOCK_MAX_ROWS = 128 };

static struct psi_sizes sizes_for(size_t work_bytes, unsigned benches, bool packs)
{
	const size_t share = psi_min((work_bytes + EXTRA_BYTES) / benches, SHARE_MAX_BYTES);
	const size_t block = share / (packs ? PACKED_BLOCKS_PER_SHARE : BLOCKS_PER_SHARE);

	return (struct psi_sizes){
		.share = share,
		.block_weight = block,
		.block_rows = packs ? PSI_CHUNK_MAX_ROWS / PACKED_BLOCKS_PER_SHARE : BLOCK_MAX_ROWS,
		.index_bytes = psi_min(block / 2, 8 * KIB),
		.segment_bytes = psi_min(share / 32, 256 * KIB),
	};
}

int psi_budget_init(struct psi_budget *budget, size_t wanted_bytes, unsigned lanes, bool packs,
		    bool may_ask)
{
	if (wanted_bytes && wanted_bytes < BUDGET_MIN_BYTES)
		return psi_fail(-EINVAL, "memory_bytes is %zu, under the least of %d", wanted_bytes,
				BUDGET_MIN_BYTES);

	const size_t quarter = (may_ask || !wanted_bytes ? psi_memory_limit() : PTRDIFF_MAX) / 4;
	const size_t bytes = psi_max(BUDGET_MIN_BYTES,
				     wanted_bytes ? psi_min(wanted_bytes, 3 * quarter) : quarter);

	budget->bytes = bytes;
	budget->row_max_bytes = bytes / ROW_SHARE;
	budget->lanes = (unsigned)psi_min(
		lanes, psi_max(2, bytes / (packs ? PACKING_LANE_MIN_BYTES : LANE_MIN_BYTES)));
	budget->benches = budget->lanes + 1;
	budget->gives_up_arena = bytes < SMALL_BUDGET_BYTES;
	budget->in_memory = sizes_for(bytes / 4, budget->benches, false);
	budget->on_disk = sizes_for(budget->gives_up_arena ? bytes - bytes / 8 : bytes / 4,
				    budget->benches, packs);
	budget->arena_bytes =
		bytes - bytes / 16 - psi_min(bytes / 4, budget->in_memory.share * budget->benches);
	return 0;
}

int psi_refuse_row(const struct psi_budget *budget, size_t row_bytes)
{
	return psi_fail(-EMSGSIZE,
			"a row of %zu bytes needs a budget of %.0f bytes, and this stream has %zu",
			row_bytes, (double)row_bytes * (double)ROW_SHARE, budget->bytes);
}
