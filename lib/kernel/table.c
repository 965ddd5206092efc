/* Computes the tables at compile time. */
#include "kernel/table.h"

#define SET_BELOW(m, i) __builtin_popcount((m) & ((1 << (i)) - 1))
#define PLACE(m, i) ((m) >> (i)&1 ? SET_BELOW(m, i) : SET_BELOW(m, 8) + (i)-SET_BELOW(m, i))
#define LANE(m, i) ((uint32_t)(i) << 4 * PLACE(m, i))
#define ENTRY(m) \
	(LANE(m, 1) | LANE(m, 2) | LANE(m, 3) | LANE(m, 4) | LANE(m, 5) | LANE(m, 6) | LANE(m, 7))
#define FOUR(m) ENTRY(m), ENTRY((m) + 1), ENTRY((m) + 2), ENTRY((m) + 3)
#define SIXTEEN(m) FOUR(m), FOUR((m) + 4), FOUR((m) + 8), FOUR((m) + 12)
#define SIXTY_FOUR(m) SIXTEEN(m), SIXTEEN((m) + 16), SIXTEEN((m) + 32), SIXTEEN((m) + 48)

const uint32_t psi_partition_lanes[256] = { SIXTY_FOUR(0), SIXTY_FOUR(64), SIXTY_FOUR(128),
					    SIXTY_FOUR(192) };

#define HALVES(m, i) [2 * PLACE(m, i)] = 2 * (i), [2 * PLACE(m, i) + 1] = 2 * (i) + 1
#define LANES_64(m)                                                    \
	{                                                              \
		HALVES(m, 0), HALVES(m, 1), HALVES(m, 2), HALVES(m, 3) \
	}
#define FOUR_LANES_64(m) LANES_64(m), LANES_64((m) + 1), LANES_64((m) + 2), LANES_64((m) + 3)

_Alignas(32) const uint32_t psi_partition_halves[16][8] = { FOUR_LANES_64(0), FOUR_LANES_64(4),
							    FOUR_LANES_64(8), FOUR_LANES_64(12) };

#define ONES                                                                                \
	UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX, \
		UINT64_MAX

const uint64_t psi_ones_then_zeros[] = { ONES, ONES, ONES, ONES, ONES, ONES, ONES, ONES };
