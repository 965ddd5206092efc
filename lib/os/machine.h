/* How much of the machine this process may use. These may read files. */
#ifndef PSI_OS_MACHINE_H
#define PSI_OS_MACHINE_H

#include <stddef.h>

enum { PSI_LANES_MAX = 1024 };

/* The default number of lanes: what the system allows, and what fits the address space. */
unsigned psi_default_lanes(void);
/* The same for threads that exist already. It rarely makes a system call. */
unsigned psi_lent_lanes(void);
/* The least of the machine's memory, the system's limit and the rlimits. */
size_t psi_memory_limit(void);
/* The soft limit of a resource of getrlimit, or SIZE_MAX. */
size_t psi_resource_limit(int resource);
/* How many more descriptors this process could open, counted up to most. */
size_t psi_count_free_fds(size_t most);

#endif
