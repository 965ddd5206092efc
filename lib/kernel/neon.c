/* The kernel's primitives in NEON, which every AArch64 CPU has. */
#include "kernel/kernel.h"
#include "kernel/table.h"

#ifdef __AARCH64EL__
#include <arm_neon.h>

typedef uint32x4_t vector;

#define KERNEL psi_kernel_neon
#define KERNEL_NAME "neon"
#define TARGET
#define LANES(width) (sizeof(vector) / (width))

static bool usable(void)
{
	return true;
}

#define load(from, width) vreinterpretq_u32_u8(vld1q_u8(from))
#define store(to, v, width) vst1q_u8(to, vreinterpretq_u8_u32(v))
#define biased(v, width) (v)
#define AS_64(v) vreinterpretq_u64_u32(v)
#define AS_32(v) vreinterpretq_u32_u64(v)

PSI_INLINE vector load_some(const unsigned char *from, size_t count, size_t width)
{
	vector v = vdupq_n_u32(UINT32_MAX);

	if (count >= LANES(width))
		return load(from, width);
	for (size_t i = 0; i < count; i++)
		psi_word_set(&v, i, width, psi_word_get(from, i, width));
	return v;
}

PSI_INLINE void store_last(unsigned char *end, vector v, size_t count, size_t width)
{
	for (size_t i = 1; i <= count; i++)
		psi_word_set(end - i * width, 0, width, psi_word_get(&v, LANES(width) - i, width));
}

PSI_INLINE vector rotate(vector v, size_t n, size_t width)
{
	const uint8x16_t bytes = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 };

	return vreinterpretq_u32_u8(vqtbl1q_u8(vreinterpretq_u8_u32(v),
					       vsubq_u8(bytes, vdupq_n_u8((uint8_t)(n * width)))));
}

PSI_INLINE vector splat(uint64_t word, size_t width)
{
	return width == 4 ? vdupq_n_u32((uint32_t)word) : AS_32(vdupq_n_u64(word));
}

PSI_INLINE vector at_least(vector a, vector b, size_t width)
{
	return width == 4 ? vcgeq_u32(a, b) : AS_32(vcgeq_u64(AS_64(a), AS_64(b)));
}

PSI_INLINE void order_pair(vector *a, vector *b, size_t width)
{
	const vector x = *a, y = *b, exchange = at_least(x, y, width);

	*a = width == 4 ? vminq_u32(x, y) : vbslq_u32(exchange, y, x);
	*b = width == 4 ? vmaxq_u32(x, y) : vbslq_u32(exchange, x, y);
}

PSI_INLINE vector swap_lanes(vector v, unsigned x, size_t width)
{
	if (x * width & 4)
		v = vrev64q_u32(v);
	return x * width & 8 ? vextq_u32(v, v, 2) : v;
}

PSI_INLINE vector blend(vector a, vector b, unsigned bit, size_t width)
{
	const vector lane_offsets = { 0, 4, 8, 12 };

	return vbslq_u32(vtstq_u32(lane_offsets, splat(bit * width, 4)), b, a);
}

PSI_INLINE void zip(vector *a, vector *b, size_t width)
{
	const vector x = *a, y = *b;

	*a = width == 4 ? vzip1q_u32(x, y) : AS_32(vzip1q_u64(AS_64(x), AS_64(y)));
	*b = width == 4 ? vzip2q_u32(x, y) : AS_32(vzip2q_u64(AS_64(x), AS_64(y)));
}

/* The table's upper four lanes count as clear, so they stay behind ours. */
PSI_INLINE size_t store_sides(vector v, vector key, vector pivot, size_t valid, unsigned char *left,
			      unsigned char *right, size_t width)
{
	const vector lane_bits = { 1, 2, 4, 8 };
	const int32x4_t shifts = { 0, -4, -8, -12 };
	const unsigned less = vaddvq_u32(~at_least(key, pivot, width) & lane_bits) |
			      (0xfU << valid * width / 4 & 0xf);
	const vector lanes = vshlq_u32(splat(psi_partition_lanes[less], 4), shifts) & 3;
	const vector bytes = lanes * 0x04040404 + 0x03020100;

	v = vreinterpretq_u32_u8(vqtbl1q_u8(vreinterpretq_u8_u32(v), vreinterpretq_u8_u32(bytes)));
	store(left, v, width);
	store(right - sizeof v, v, width);
	return (size_t)__builtin_popcount(less) * 4 / width - (LANES(width) - valid);
}

PSI_INLINE unsigned lanes_under(vector v, vector limit)
{
	const vector lane_bits = { 1, 0, 2, 0 };

	return vaddvq_u32(~at_least(v, limit, 8) & lane_bits);
}

#include "kernel/template.h"
#endif
