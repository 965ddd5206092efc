/* A checksum that runs at the speed of the cache. It guards against accidents, not attacks. */
#include "stream/checksum.h"

/* Independent sums, so that the processor can overlap their multiplications. */
enum { SUMS = 8 };

/* One to one in either argument, so a change to a single word always changes its sum. */
static inline uint64_t mix(uint64_t sum, uint64_t word)
{
	sum = (sum ^ word) * UINT64_C(0x9e3779b97f4a7c15);
	return sum << 29 | sum >> 35;
}

/*
 * Within one sum, a flipped bit can be undone by a flipped bit in the next word. But the rotation
 * makes that a different bit of its word, so the parity of all words still shows the damage.
 */
uint64_t psi_checksum(const unsigned char *data, size_t bytes)
{
	uint64_t sums[SUMS] = { 1, 2, 3, 4, 5, 6, 7, 8 }, parity = 0, last = 0, seed = bytes;
	size_t at = 0;

	for (; at + sizeof sums <= bytes; at += sizeof sums) {
#pragma GCC unroll 8
		for (size_t i = 0; i < SUMS; i++) {
			sums[i] = mix(sums[i], psi_load64(data + at + 8 * i));
			parity ^= psi_load64(data + at + 8 * i);
		}
	}
	for (size_t i = 0; i < SUMS; i++)
		seed = mix(seed, sums[i]);
	for (; at + 8 <= bytes; at += 8)
		seed = mix(psi_scramble(seed), psi_load64(data + at));
	memcpy(&last, data + at, bytes - at);
	return psi_scramble(psi_scramble(seed) ^ last) ^ parity;
}
