/* Makes and frees a workspace. */
#include "engine/workspace.h"

#include <errno.h>
#include <stdlib.h>

/* tests/bench, "break-even", measures lane_rows. */
#define USUAL_SIZES                                                           \
	.lane_rows = 1 << 13, .task_rows = 1 << 14, .chunk_bytes = 384 << 10, \
	.buffers_bytes = 1 << 20, .block_bytes = 4 << 10, .buckets = 2048, .lane_bytes = 5 << 20

const struct psi_tuning psi_usual_tuning = { USUAL_SIZES, .scratch_bytes = 15 << 20 };
const struct psi_tuning psi_one_sort_tuning = { USUAL_SIZES };

int psi_workspace_start(struct psi_workspace *workspace, unsigned lanes)
{
	workspace->lanes = psi_allocate(lanes, sizeof *workspace->lanes);
	if (!workspace->lanes)
		return -ENOMEM;

	const int err = lanes > 1 ? psi_pool_new(&workspace->pool, lanes) : 0;

	workspace->lane_count = psi_pool_lanes(workspace->pool);
	return err;
}

void psi_workspace_free(struct psi_workspace *workspace)
{
	psi_pool_free(workspace->pool);
	for (unsigned i = 0; i < workspace->lane_count; i++) {
		psi_buffer_free(&workspace->lanes[i].chunk);
		psi_buffer_free(&workspace->lanes[i].split);
	}
	free(workspace->lanes);
	psi_buffer_free(&workspace->shared);
}
