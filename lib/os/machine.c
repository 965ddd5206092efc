/* Joins the system's quotas with the limits that POSIX knows. */
#include "os/machine.h"

#include "os/base.h"
#include "os/memo.h"
#include "os/quota.h"
#include "os/system.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

/* A lane's stack and buffers take a quarter of this much address space. */
enum { LANE_SPACE_BYTES = 128 << 20 };

/* The C libraries give resources types of different signs. */
size_t psi_resource_limit(int resource)
{
	struct rlimit limit;

	if (getrlimit((unsigned char)resource, &limit) < 0 || limit.rlim_cur == RLIM_INFINITY ||
	    (size_t)limit.rlim_cur != (uint64_t)limit.rlim_cur)
		return SIZE_MAX;
	return (size_t)limit.rlim_cur;
}

static size_t space_limit(void)
{
	return psi_min(psi_resource_limit(RLIMIT_AS), psi_resource_limit(RLIMIT_DATA));
}

/* No call could report a value that is no count, so that is ignored. */
static size_t wanted_lanes(void)
{
	const char *const text = psi_trusted_variable("PSORT_THREADS");
	char *end = NULL;
	const long lanes = text ? strtol(text, &end, 10) : 0;

	return lanes > 0 && !*end ? psi_min((size_t)lanes, PSI_LANES_MAX) : PSI_LANES_MAX;
}

unsigned psi_default_lanes(void)
{
	const size_t most = psi_min(wanted_lanes(), space_limit() / LANE_SPACE_BYTES);

	return most > 1 ? (unsigned)psi_min(most, psi_cpu_quota()) : 1;
}

unsigned psi_lent_lanes(void)
{
	static _Thread_local struct psi_memo cpus; /* each thread has its own affinity */

	return (unsigned)psi_min(wanted_lanes(), psi_recall(&cpus, psi_cpu_quota));
}

size_t psi_memory_limit(void)
{
	size_t installed;

	if (__builtin_mul_overflow(sysconf(_SC_PHYS_PAGES), sysconf(_SC_PAGESIZE), &installed))
		installed = SIZE_MAX;
	return psi_min(psi_min(installed, psi_memory_quota()), space_limit());
}

size_t psi_count_free_fds(size_t most)
{
	const size_t limit = psi_resource_limit(RLIMIT_NOFILE);
	size_t count = 0;

	for (size_t fd = 3; fd < limit && count < most; fd++)
		count += fcntl((int)fd, F_GETFD) < 0;
	return count;
}
