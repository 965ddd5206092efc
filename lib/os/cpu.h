/* How many CPUs this process may use. */
#ifndef PSI_OS_CPU_H
#define PSI_OS_CPU_H

enum { PSI_LANES_MAX = 1024 };

/* The least of the affinity mask, the cgroup quotas and PSI_LANES_MAX. It reads files. */
unsigned psi_cpu_count(void);

#endif
