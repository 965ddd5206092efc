/* Small things that every layer uses: arithmetic, unaligned access and the clock. */
#ifndef PSI_OS_BASE_H
#define PSI_OS_BASE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <time.h>

/*
 * For a function whose constant arguments specialise it at each call. Without the optimiser, or
 * under a sanitizer, the copies would only make the build slow.
 */
#if defined __OPTIMIZE__ && !defined PSI_SANITIZED
#define PSI_INLINE static inline __attribute__((always_inline))
#else
#define PSI_INLINE static inline
#endif
/* States one of our own invariants. Builds with tests or fuzzers check it, and others do not. */
#ifdef PSI_CHECKED
#include <assert.h>
#define PSI_ASSERT(condition) assert(condition)
#else
#define PSI_ASSERT(condition) ((void)sizeof(condition))
#endif
#define PSI_COUNT(array) (sizeof(array) / sizeof((array)[0]))

static inline size_t psi_min(size_t a, size_t b)
{
	return a < b ? a : b;
}

static inline size_t psi_max(size_t a, size_t b)
{
	return a > b ? a : b;
}

static inline size_t psi_divide_up(size_t a, size_t b)
{
	return a / b + (a % b != 0);
}

static inline size_t psi_round_up(size_t a, size_t b)
{
	return psi_divide_up(a, b) * b;
}

/* The number of bits that value needs. */
static inline unsigned psi_bit_width(uint64_t value)
{
	return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}

/* Where part starts when total is cut into parts that differ by at most 1. */
static inline size_t psi_share(size_t total, size_t parts, size_t part)
{
	return total / parts * part + psi_min(part, total % parts);
}

static inline bool psi_overlap(const void *a, size_t a_bytes, const void *b, size_t b_bytes)
{
	return a_bytes && b_bytes && (uintptr_t)a < (uintptr_t)b + b_bytes &&
	       (uintptr_t)b < (uintptr_t)a + a_bytes;
}

/* Each of these turns a number to its byte order from the host's, or back. */

enum { PSI_LITTLE_ENDIAN = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ };

static inline uint64_t psi_big64(uint64_t value)
{
	return PSI_LITTLE_ENDIAN ? __builtin_bswap64(value) : value;
}

static inline uint64_t psi_little64(uint64_t value)
{
	return PSI_LITTLE_ENDIAN ? value : __builtin_bswap64(value);
}

static inline uint32_t psi_little32(uint32_t value)
{
	return PSI_LITTLE_ENDIAN ? value : __builtin_bswap32(value);
}

static inline uint32_t psi_load32(const void *from)
{
	uint32_t value;

	memcpy(&value, from, sizeof value);
	return value;
}

static inline uint64_t psi_load64(const void *from)
{
	uint64_t value;

	memcpy(&value, from, sizeof value);
	return value;
}

/* Eight bytes as a number that orders as they do. */
static inline uint64_t psi_load_big(const void *from)
{
	return psi_big64(psi_load64(from));
}

static inline size_t psi_load_size(const void *from)
{
	size_t value;

	memcpy(&value, from, sizeof value);
	return value;
}

static inline const unsigned char *psi_load_pointer(const void *from)
{
	const unsigned char *value;

	memcpy(&value, from, sizeof value);
	return value;
}

static inline void psi_store32(void *to, uint32_t value)
{
	memcpy(to, &value, sizeof value);
}

static inline void psi_store64(void *to, uint64_t value)
{
	memcpy(to, &value, sizeof value);
}

/* Scrambles a counter. Samples need spread, not secrecy: every sorter has a fallback. */
static inline uint64_t psi_scramble(uint64_t value)
{
	value = (value + 1) * UINT64_C(0x9e3779b97f4a7c15);
	value = (value ^ value >> 32) * UINT64_C(0x9e3779b97f4a7c15);
	return value ^ value >> 29;
}

/* The position of sample i of samples: one from each equal share of count, so they ascend. */
static inline size_t psi_sample_position(size_t count, size_t samples, size_t i, uint64_t seed)
{
	const size_t offset = (size_t)(psi_scramble(seed + count + i) % (count / samples));

	return psi_share(count, samples, i) + offset;
}

/* flag may be NULL. */
static inline bool psi_is_raised(const atomic_bool *flag)
{
	return flag && *flag;
}

static inline uint64_t psi_now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* Far enough ahead of a scan to cover a miss to memory, and one of the TLB before it. */
enum { PSI_SCAN_PREFETCH_BYTES = 8192 };

/* Prefetches what lies so many bytes on, which may be past the end of the array. */
PSI_INLINE void psi_prefetch_beyond(const void *address, size_t bytes)
{
	__builtin_prefetch((const void *)((uintptr_t)address + bytes), 0, 2);
}

#endif
