/* The constants that kernels look up. */
#ifndef PSI_KERNEL_TABLE_H
#define PSI_KERNEL_TABLE_H

#include <stdint.h>

/*
 * The shuffles that partition 8 lanes, for instruction sets that cannot compress cheaply. Entry m
 * lists, 4 bits each from the lowest, the lanes whose bit in m is set and then the others.
 */
extern const uint32_t psi_partition_lanes[256];

/* The same for 4 lanes of 64 bits, with the number of each half of a lane in a word of its own. */
extern const uint32_t psi_partition_halves[16][8];

/* A load from this gives a mask of leading lanes. Eight of the widest vectors fit the ones. */
enum { PSI_ONES_BYTES = 512 };
extern const uint64_t psi_ones_then_zeros[(PSI_ONES_BYTES + 64) / 8];

#endif
