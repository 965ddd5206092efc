/* The kernel's primitives in AVX2. It compares only signed words, hence the bias. */
#include "kernel/kernel.h"
#include "kernel/table.h"

#ifdef __x86_64__
#include "kernel/x86.h"

#include <immintrin.h>

typedef __m256i vector;

#define KERNEL psi_kernel_avx2
#define KERNEL_NAME "avx2"
#define TARGET __attribute__((target("avx2,popcnt")))
#define LANES(width) (sizeof(vector) / (width))

enum { PAGE_MIN_BYTES = 4096 };

static bool usable(void)
{
	return psi_x86_has(bit_AVX2, PSI_SAVES_256);
}

#define load(from, width) _mm256_loadu_si256((const void *)(from))
#define store(to, v, width) _mm256_storeu_si256((void *)(to), v)

TARGET PSI_INLINE vector numbered(void)
{
	return _mm256_set_epi32(7, 6, 5, 4, 3, 2, 1, 0);
}

TARGET PSI_INLINE vector first_lanes(size_t count, size_t width)
{
	return _mm256_cmpgt_epi32(_mm256_set1_epi32((int)(count * width / 4)), numbered());
}

/*
 * AMD does not promise that a lane which is masked off cannot fault. Some lane of each vector here
 * is in the array, so a vector that lies within one page is safe.
 */
static inline bool crosses_page(uintptr_t at)
{
	return __builtin_expect(at % PAGE_MIN_BYTES > PAGE_MIN_BYTES - sizeof(vector), 0);
}

TARGET PSI_INLINE vector load_some(const unsigned char *from, size_t count, size_t width)
{
	const vector mask = first_lanes(count, width);

	if (crosses_page((uintptr_t)from)) {
		vector v = ~(vector){ 0 };

		memcpy(&v, from, psi_min(count * width, sizeof v));
		return v;
	}
	return _mm256_maskload_epi32((const void *)from, mask) | ~mask;
}

TARGET PSI_INLINE void store_last(unsigned char *end, vector v, size_t count, size_t width)
{
	const size_t bytes = count * width;

	if (crosses_page((uintptr_t)end - sizeof v))
		memcpy(end - bytes, (unsigned char *)(vector[]){ v } + sizeof v - bytes, bytes);
	else
		_mm256_maskstore_epi32((void *)((uintptr_t)end - sizeof v),
				       ~first_lanes(LANES(width) - count, width), v);
}

TARGET PSI_INLINE vector rotate(vector v, size_t n, size_t width)
{
	return _mm256_permutevar8x32_epi32(
		v, _mm256_sub_epi32(numbered(), _mm256_set1_epi32((int)(n * width / 4))));
}

TARGET PSI_INLINE vector splat(uint64_t word, size_t width)
{
	return width == 4 ? _mm256_set1_epi32((int)word) : _mm256_set1_epi64x((long long)word);
}

TARGET PSI_INLINE vector biased(vector v, size_t width)
{
	return v ^ splat(UINT64_C(1) << (8 * width - 1), width);
}

TARGET PSI_INLINE void order_pair(vector *a, vector *b, size_t width)
{
	const vector x = *a, y = *b;

	if (width == 4) {
		*a = _mm256_min_epi32(x, y);
		*b = _mm256_max_epi32(x, y);
	} else {
		const vector exchange = (x ^ y) & _mm256_cmpgt_epi64(x, y);

		*a = x ^ exchange;
		*b = y ^ exchange;
	}
}

#define ORDER_DOUBLES order_doubles
#define add_64(v, word) _mm256_add_epi64(v, splat(word, 8))

TARGET PSI_INLINE void order_doubles(vector *a, vector *b)
{
	const __m256d x = _mm256_castsi256_pd(*a), y = _mm256_castsi256_pd(*b);

	*a = _mm256_castpd_si256(_mm256_min_pd(x, y));
	*b = _mm256_castpd_si256(_mm256_max_pd(x, y));
}

TARGET PSI_INLINE vector swap_lanes(vector v, unsigned x, size_t width)
{
	switch (x * width) {
	case 4:
		return _mm256_shuffle_epi32(v, 0xb1);
	case 8:
		return _mm256_shuffle_epi32(v, 0x4e);
	case 12:
		return _mm256_shuffle_epi32(v, 0x1b);
	default:
		return _mm256_permutevar8x32_epi32(v, numbered() ^ splat(x * width / 4, 4));
	}
}

TARGET PSI_INLINE vector blend(vector a, vector b, unsigned bit, size_t width)
{
	switch (bit * width) {
	case 4:
		return _mm256_blend_epi32(a, b, 0xaa);
	case 8:
		return _mm256_blend_epi32(a, b, 0xcc);
	default:
		return _mm256_blend_epi32(a, b, 0xf0);
	}
}

TARGET PSI_INLINE void zip(vector *a, vector *b, size_t width)
{
	const vector low =
		width == 4 ? _mm256_unpacklo_epi32(*a, *b) : _mm256_unpacklo_epi64(*a, *b);
	const vector high =
		width == 4 ? _mm256_unpackhi_epi32(*a, *b) : _mm256_unpackhi_epi64(*a, *b);

	*a = _mm256_permute2x128_si256(low, high, 0x20);
	*b = _mm256_permute2x128_si256(low, high, 0x31);
}

/* Lanes that are not valid count as lesser, which puts them between the two sides. */
TARGET PSI_INLINE size_t store_sides(vector v, vector key, vector pivot, size_t valid,
				     unsigned char *left, unsigned char *right, size_t width)
{
	const size_t lanes = LANES(width);
	const size_t less = (unsigned)(width == 4 ? _mm256_movemask_ps(_mm256_castsi256_ps(
							    _mm256_cmpgt_epi32(pivot, key))) :
						    _mm256_movemask_pd(_mm256_castsi256_pd(
							    _mm256_cmpgt_epi64(pivot, key)))) |
			    ((1U << lanes) - (1U << valid));
	const vector shuffle =
		width == 4 ? _mm256_srlv_epi32(splat(psi_partition_lanes[less], 4),
					       _mm256_set_epi32(28, 24, 20, 16, 12, 8, 4, 0)) :
			     load(psi_partition_halves[less], 8);

	v = _mm256_permutevar8x32_epi32(v, shuffle);
	store(left, v, width);
	store(right - sizeof v, v, width);
	return (size_t)__builtin_popcountll(less) - (lanes - valid);
}

TARGET PSI_INLINE unsigned lanes_under(vector v, vector limit)
{
	return (unsigned)_mm256_movemask_pd(
		_mm256_castsi256_pd(_mm256_cmpgt_epi64(limit, biased(v, 8))));
}

#include "kernel/template.h"
#endif
