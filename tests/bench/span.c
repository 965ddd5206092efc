/*
 * span [ROWS]: a model of many cores, not a measurement. The tasks of each step run one after
 * another, each on the imagined lane that has touched the fewest bytes so far. Work is all the
 * bytes touched. Span is the busiest lane's in each step, summed, and all that no step shares.
 */
#include "bench.h"
#include "calls/call.h"
#include "order/prepare.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { LANES = 64, SPEED_UP_MIN = 48, FULL_ROWS = 100000000 };

void __wrap_psi_team_run(const struct psi_team *team, size_t tasks, psi_task_fn *run,
			 void *context);

struct row {
	uint64_t key;
	uint64_t position;
	uint64_t rest[2];
};

static atomic_size_t touched;
static size_t overlapped; /* the bytes that were not the busiest lane's */

void __wrap_psi_team_run(const struct psi_team *team, size_t tasks, psi_task_fn *run, void *context)
{
	size_t loads[LANES] = { 0 }, busiest = 0;

	for (size_t task = 0; task < tasks; task++) {
		const size_t before = touched;
		unsigned lane = 0;

		for (unsigned i = 1; i < team->lanes; i++)
			lane = loads[i] < loads[lane] ? i : lane;
		run(context, team->lane + lane, task);
		loads[lane] += touched - before;
		overlapped += touched - before;
		busiest = psi_max(busiest, loads[lane]);
	}
	overlapped -= busiest;
}

static bool model(const char *name, size_t count, bool zipf)
{
	static const struct psort_key key = PSORT_KEY(struct row, key, 0);
	struct row *const rows = need(calloc(count, sizeof *rows));
	struct psi_workspace workspace = { .touched = &touched };
	struct psi_order order;

	for (size_t i = 0; i < count; i++) {
		const double share = (double)(psi_scramble(i) >> 11) * 0x1p-53;

		rows[i].key = psi_scramble(zipf ? (uint64_t)pow((double)count, share) : i);
		rows[i].position = i;
	}
	touched = overlapped = 0;
	psi_order_init(&order, &(struct psort_order){ sizeof *rows, &key, 1 }, NULL);
	check(psi_workspace_start(&workspace, LANES));
	check(psi_call(&(struct psi_call){ .order = &order, .rows = rows, .count = count },
		       &(struct psi_setting){ .workspace = &workspace }));
	psi_workspace_free(&workspace);

	const double work = (double)touched, span = (double)(touched - overlapped);
	bool sorted = true;

	for (size_t i = 1; i < count; i++)
		sorted &= rows[i - 1].key < rows[i].key + (rows[i - 1].position < rows[i].position);
	printf("| %s | %.0f | %.0f | %.1f |%s\n", name, work / (1 << 20), span / (1 << 20),
	       work / span, sorted ? "" : " WRONG");
	free(rows);
	return sorted && (count < FULL_ROWS || work / span >= SPEED_UP_MIN);
}

int main(int argc, char **argv)
{
	const size_t count = argc > 1 ? strtoul(argv[1], NULL, 10) : FULL_ROWS;

	printf("%zu rows of 32 bytes on %d lanes\n\n| keys | work, MiB | span, MiB | speed-up |\n"
	       "|---|--:|--:|--:|\n",
	       count, LANES);

	const bool random = model("random", count, false);

	return !(model("Zipf", count, true) && random);
}
