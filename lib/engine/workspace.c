/* Makes and frees a workspace. */
#include "engine/workspace.h"

/*
 * The benchmark break-even measures lane_rows. A chunk and its place in the array fit an L2 cache
 * of 1 MiB together, and so do a split's buffers. A block is at most a page. lane_bytes and
 * scratch_bytes, with the buffers, stay within the 24 MiB a lane that the docs promise.
 */
#define USUAL_SIZES                                                           \
	.lane_rows = 1 << 13, .task_rows = 1 << 14, .chunk_bytes = 384 << 10, \
	.buffers_bytes = 1 << 20, .block_bytes = 4 << 10, .buckets = 2048, .lane_bytes = 5 << 20

const struct psi_tuning psi_usual_tuning = { USUAL_SIZES, .scratch_bytes = 15 << 20 };
const struct psi_tuning psi_one_sort_tuning = { USUAL_SIZES };

unsigned psi_workspace_widen(struct psi_workspace *workspace, const struct psi_allocator *allocator,
			     unsigned lanes)
{
	if (lanes - 1 <= workspace->helper_count)
		return lanes;

	struct psi_lane *const helpers = psi_allocate(allocator, lanes - 1, sizeof *helpers);

	if (!helpers)
		return workspace->helper_count + 1;
	if (workspace->helpers)
		memcpy(helpers, workspace->helpers, workspace->helper_count * sizeof *helpers);
	psi_release(workspace->helpers);
	workspace->helpers = helpers;
	workspace->helper_count = lanes - 1;
	return lanes;
}

void psi_workspace_free(struct psi_workspace *workspace)
{
	for (unsigned i = 0; i <= workspace->helper_count; i++) {
		psi_buffer_free(&psi_workspace_lane(workspace, i)->chunk);
		psi_buffer_free(&psi_workspace_lane(workspace, i)->split);
	}
	psi_release(workspace->helpers);
	workspace->helpers = NULL;
	workspace->helper_count = 0;
	psi_buffer_free(&workspace->shared);
}
