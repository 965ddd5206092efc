/* The shuffles that partition 8 lanes, for instruction sets that cannot compress cheaply. */
#ifndef PSI_KERNEL_TABLE_H
#define PSI_KERNEL_TABLE_H

#include <stdint.h>

/*
 * Entry m lists, 4 bits each from the lowest, the lanes whose bit in m is clear and then those
 * whose bit is set.
 */
extern const uint32_t psi_partition_lanes[256];

#endif
