/* The kernel's primitives in AVX-512. */
#include "kernel/kernel.h"
#include "kernel/table.h"

#ifdef __x86_64__
#include "kernel/x86.h"

#include <immintrin.h>

typedef __m512i vector;

#define KERNEL psi_kernel_avx512
#define KERNEL_NAME "avx512"
#define TARGET __attribute__((target("avx512f,avx512dq,bmi2,popcnt")))
#define LANES(width) (sizeof(vector) / (width))

static bool usable(void)
{
	return psi_x86_has(bit_AVX512F | bit_AVX512DQ | bit_BMI2, PSI_SAVES_512);
}

#define load(from, width) _mm512_loadu_si512(from)
#define store(to, v, width) _mm512_storeu_si512(to, v)
#define biased(v, width) (v)
#define EXTRACT_BITS _pext_u64 /* some CPUs that have only AVX2 take hundreds of cycles for it */

/* count is under 256, which is all that bzhi reads. */
TARGET PSI_INLINE unsigned first_lanes(size_t count)
{
	return _bzhi_u32(0xffff, (unsigned)count);
}

TARGET PSI_INLINE vector load_some(const unsigned char *from, size_t count, size_t width)
{
	const vector ones = _mm512_set1_epi32(-1);

	return width == 4 ? _mm512_mask_loadu_epi32(ones, (__mmask16)first_lanes(count), from) :
			    _mm512_mask_loadu_epi64(ones, (__mmask8)first_lanes(count), from);
}

TARGET PSI_INLINE void store_last(unsigned char *end, vector v, size_t count, size_t width)
{
	void *const to = (void *)((uintptr_t)end - sizeof v);

	_mm512_mask_storeu_epi32(to, (__mmask16)(0xffff0000 >> count * width / 4), v);
}

TARGET PSI_INLINE vector numbered(void)
{
	return _mm512_set_epi32(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0);
}

TARGET PSI_INLINE vector rotate(vector v, size_t n, size_t width)
{
	return _mm512_permutexvar_epi32(
		_mm512_sub_epi32(numbered(), _mm512_set1_epi32((int)(n * width / 4))), v);
}

TARGET PSI_INLINE vector splat(uint64_t word, size_t width)
{
	return width == 4 ? _mm512_set1_epi32((int)word) : _mm512_set1_epi64((long long)word);
}

/* Only one port takes a minimum or a maximum, so the greater word is a ^ b ^ lesser. */
TARGET PSI_INLINE void order_pair(vector *a, vector *b, size_t width)
{
	const vector lesser = width == 4 ? _mm512_min_epu32(*a, *b) : _mm512_min_epu64(*a, *b);

	*b = width == 4 ? _mm512_ternarylogic_epi32(*a, *b, lesser, 0x96) :
			  _mm512_ternarylogic_epi64(*a, *b, lesser, 0x96);
	*a = lesser;
}

TARGET PSI_INLINE vector swap_lanes(vector v, unsigned x, size_t width)
{
	switch (x * width) {
	case 4:
		return _mm512_shuffle_epi32(v, _MM_PERM_CDAB);
	case 8:
		return _mm512_shuffle_epi32(v, _MM_PERM_BADC);
	case 12:
		return _mm512_shuffle_epi32(v, _MM_PERM_ABCD);
	default:
		return _mm512_permutexvar_epi32(
			numbered() ^ _mm512_set1_epi32((int)(x * width / 4)), v);
	}
}

TARGET PSI_INLINE vector blend(vector a, vector b, unsigned bit, size_t width)
{
	const unsigned mask = bit == 1 ? 0xaaaa : bit == 2 ? 0xcccc : bit == 4 ? 0xf0f0 : 0xff00;

	return width == 4 ? _mm512_mask_blend_epi32((__mmask16)mask, a, b) :
			    _mm512_mask_blend_epi64((__mmask8)mask, a, b);
}

TARGET PSI_INLINE void zip(vector *a, vector *b, size_t width)
{
	const vector x = *a, y = *b;
	const vector lower =
		width == 4 ?
			_mm512_set_epi32(23, 7, 22, 6, 21, 5, 20, 4, 19, 3, 18, 2, 17, 1, 16, 0) :
			_mm512_set_epi32(23, 22, 7, 6, 21, 20, 5, 4, 19, 18, 3, 2, 17, 16, 1, 0);

	*a = _mm512_permutex2var_epi32(x, lower, y);
	*b = _mm512_permutex2var_epi32(x, lower | _mm512_set1_epi32(8), y);
}

/*
 * Lanes that are not valid count as lesser, which puts them between the two sides. Compressing
 * straight to memory is very slow on AMD's CPUs, and there a compress that zeroes the other lanes
 * waits for whatever its register held before, so these merge into v.
 */
TARGET PSI_INLINE size_t store_sides(vector v, vector key, vector pivot, size_t valid,
				     unsigned char *left, unsigned char *right, size_t width)
{
	const size_t lanes = LANES(width);
	const unsigned less = (width == 4 ? _cvtmask16_u32(_mm512_cmplt_epu32_mask(key, pivot)) :
					    _cvtmask8_u32(_mm512_cmplt_epu64_mask(key, pivot))) |
			      ((1U << lanes) - (1U << valid));

	if (width == 4) {
		const vector others =
			_mm512_mask_compress_epi32(v, _knot_mask16((__mmask16)less), v);

		v = _mm512_mask_compress_epi32(swap_lanes(others, 15, 4), (__mmask16)less, v);
	} else {
		v = _mm512_permutexvar_epi64(
			_mm512_srlv_epi64(_mm512_set1_epi32((int)psi_partition_lanes[less]),
					  _mm512_set_epi64(28, 24, 20, 16, 12, 8, 4, 0)),
			v);
	}
	store(left, v, width);
	store(right - sizeof v, v, width);
	return (size_t)__builtin_popcountll(less) - (lanes - valid);
}

TARGET PSI_INLINE unsigned lanes_under(vector v, vector limit)
{
	return _mm512_cmplt_epu64_mask(v, limit);
}

TARGET static unsigned fit_mask(uint64_t wanted, unsigned room, uint64_t *mask)
{
	const unsigned all = (unsigned)__builtin_popcountll(wanted);
	const unsigned bits = (unsigned)psi_min(all, room);

	*mask = _pdep_u64(UINT64_MAX << (all - bits), wanted);
	return bits;
}

#include "kernel/template.h"
#endif
