/* The limits that a system sets beyond those of POSIX. A change may take some seconds to show. */
#ifndef PSI_OS_QUOTA_H
#define PSI_OS_QUOTA_H

#include <stddef.h>

/* At least 1. */
size_t psi_cpu_quota(void);
/* In bytes, or SIZE_MAX. */
size_t psi_memory_quota(void);

#endif
