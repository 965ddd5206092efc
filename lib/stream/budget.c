/*
 * Divides a stream's memory.
 *
 * The plain division gives each of n threads an n-th to sort in. But then input that would have
 * fitted in memory has nowhere to stay, and a thread sorts no faster for having more than its
 * cache. So the threads work in small shares, and most of the budget is the arena, which holds
 * sorted runs:
 *
 *	| share | share | ... | spare |              arena              | the rest |
 *	 <--- at most a quarter ---->                                     1/16
 *
 * Each lane has a share. The spare one is for the tray that is being filled, or the batch that is
 * being read. The last sixteenth is left for what nobody counts, such as lists and buffers' slack.
 *
 * When the arena overflows, its runs are merged into one long run on disk. A small arena holds so
 * few runs that this extra merge gains little. So a small budget gives up its arena at that point,
 * and the lanes write their loads straight to disk, from larger shares:
 *
 *	|    share    |    share    |    ...    |    spare    | the rest |
 *	                                                         1/8
 *
 * The parts add up to no more than the budget and EXTRA_BYTES. Nothing here enforces them: loads
 * and ranges are cut to a share (load.c, merge.c), and a part goes to disk if the arena has no room
 * for it (state.c).
 */
#include "stream/budget.h"

#include "os/error.h"
#include "os/machine.h"
#include "sort/chunk.h"

#include <errno.h>

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

/* A pushed row may take this fraction of the budget, since a few copies of it exist at once. */
enum { ROW_SHARE = 8 };

/* A budget under this gives up its arena. That trades shorter runs for one merge fewer. */
enum { SMALL_BUDGET_BYTES = 256 * MIB };

/*
 * The shares get this much on top of the budget, so that the least budgets still have useful ones.
 */
enum { EXTRA_BYTES = 2 * MIB };

/*
 * The budget for each lane, beyond the first two. With less, runs are so short that the extra
 * passes cost more than the lane saves. With pack the pages would be small too, and packing one may
 * start a process.
 */
enum { LANE_MIN_BYTES = 2 * MIB, PACKING_LANE_MIN_BYTES = 8 * MIB };

/* A larger load is sorted no faster, so further memory is better spent on the arena. */
enum { SHARE_MAX_BYTES = 32 * MIB };

/*
 * A range holds one open block of each run beside its new blocks, and the open ones may take only
 * part of a share (plan.c). So smaller blocks let more runs merge at once, but make longer indices.
 * A compressor needs large pages, so fewer packed runs merge at once.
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
		/* A merge holds one index of each run, and a writer holds one segment. */
		.index_bytes = psi_min(block / 2, 8 * KIB),
		.segment_bytes = psi_min(share / 32, 256 * KIB),
	};
}

void psi_budget_init(struct psi_budget *budget, size_t wanted_bytes, unsigned lanes, bool packs,
		     bool may_ask)
{
	/* The default is a quarter of what the process may use, and the most is three quarters. */
	const size_t quarter = (may_ask || !wanted_bytes ? psi_memory_limit() : PTRDIFF_MAX) / 4;
	const size_t bytes = psi_max(PSI_BUDGET_MIN_BYTES,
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
	PSI_ASSERT(budget->lanes && budget->in_memory.block_weight);
	PSI_ASSERT(budget->arena_bytes + budget->in_memory.share * budget->benches <=
		   bytes + EXTRA_BYTES);
	PSI_ASSERT(budget->on_disk.share * budget->benches <= bytes + EXTRA_BYTES);
}

int psi_refuse_row(const struct psi_budget *budget, size_t row_bytes)
{
	return psi_fail(-EMSGSIZE,
			"a row of %zu bytes needs a budget of %.0f bytes, and this stream has %zu",
			row_bytes, (double)row_bytes * (double)ROW_SHARE, budget->bytes);
}
