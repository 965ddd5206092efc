/*
 * A launcher may have bound ranks to cores, so a rank shares its cores only with those that may run
 * there.
 */
#include "io/machine.h"

#include "cli/ranks.h"
#include "io/system.h"

#include <sys/resource.h>
#include <unistd.h>

/* The library's default budget is this part of the memory. */
enum { MEMORY_PER_BUDGET = 4 };

struct seat {
	unsigned machine;
	struct cores cores;
};

static bool overlap(const struct cores *a, const struct cores *b)
{
	for (size_t i = 0; i < COUNT(a->bits); i++)
		if (a->bits[i] & b->bits[i])
			return true;
	return false;
}

static uint64_t within(uint64_t bytes, const struct rlimit *limit)
{
	const uint64_t most = (uint64_t)limit->rlim_cur; /* signed on FreeBSD */

	return most < bytes ? most : bytes;
}

/* A process has its limits to itself. */
static size_t budget_among(unsigned neighbours)
{
	const uint64_t installed =
		(uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
	const uint64_t allowed = memory_allowed();
	uint64_t bytes = (allowed < installed ? allowed : installed) / neighbours;
	struct rlimit limit;

	bytes = getrlimit(RLIMIT_AS, &limit) ? bytes : within(bytes, &limit);
	bytes = getrlimit(RLIMIT_DATA, &limit) ? bytes : within(bytes, &limit);
	return (size_t)(bytes < SIZE_MAX ? bytes : SIZE_MAX) / MEMORY_PER_BUDGET;
}

struct machine_share machine_share(unsigned threads)
{
	const struct seat own = { ranks.machine, cores_allowed() };
	struct seat *const all = ranks_gather(&own, sizeof own);
	unsigned neighbours = 1, rivals = 1, later_rivals = 0;

	for (unsigned rank = 0; rank < ranks.count; rank++) {
		if (rank == ranks.own || all[rank].machine != own.machine)
			continue;

		const bool is_rival = overlap(&all[rank].cores, &own.cores);

		neighbours++;
		rivals += is_rival;
		later_rivals += is_rival && rank > ranks.own;
	}
	free(all);
	return (struct machine_share){ (unsigned)greatest((threads + later_rivals) / rivals, 1),
				       neighbours > 1 ? budget_among(neighbours) : 0 };
}
