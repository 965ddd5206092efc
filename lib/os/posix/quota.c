/* POSIX knows of no quotas, only of the CPUs that are online. */
#include "os/quota.h"

#include <stdint.h>
#include <unistd.h>

size_t psi_cpu_quota(void)
{
	const long online = sysconf(_SC_NPROCESSORS_ONLN);

	return online > 1 ? (size_t)online : 1;
}

size_t psi_memory_quota(void)
{
	return SIZE_MAX;
}
