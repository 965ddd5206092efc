/* Reads one struct psort_record without branching on its length. */
#include "order/key.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { KEY_AT = offsetof(struct psort_record, key), LAST_WINDOW = PSORT_RECORD_KEY_MAX - 8 };

/* The first position where two records' keys differ, or where the shorter ends. */
PSI_INLINE size_t mismatch(const unsigned char *a, const unsigned char *b)
{
	const size_t shorter = psi_min(*a, *b);
#ifdef __SSE2__
	const __m128i low =
		_mm_cmpeq_epi8(_mm_loadu_si128((const void *)a), _mm_loadu_si128((const void *)b));
	const __m128i high = _mm_cmpeq_epi8(_mm_loadu_si128((const void *)(a + 16)),
					    _mm_loadu_si128((const void *)(b + 16)));
	const uint32_t same = (uint32_t)_mm_movemask_epi8(low) | (uint32_t)_mm_movemask_epi8(high)
									 << 16;

	return psi_min((size_t)__builtin_ctz(~(same >> KEY_AT)), shorter);
#else
	return psi_mismatch(a + KEY_AT, b + KEY_AT, 0, shorter);
#endif
}

PSI_INLINE int key_compare(const struct psi_order *order, const unsigned char *a,
			   const unsigned char *b)
{
	a += order->offset;
	b += order->offset;

	/* Where a key ends first, the lengths at byte 0 decide. */
	const size_t at = mismatch(a, b);
	const size_t decisive = (KEY_AT + at) & -(size_t)(at < psi_min(*a, *b));
	const int difference = a[decisive] - b[decisive];

	return order->flip ? -difference : difference;
}

PSI_INLINE size_t key_common(const struct psi_order *order, const unsigned char *a,
			     const unsigned char *b, size_t depth, size_t limit)
{
	(void)depth;
	a += order->offset;
	b += order->offset;

	const size_t at = mismatch(a, b);

	return psi_min(limit, at | -(size_t)(at == psi_max(*a, *b)));
}

PSI_INLINE uint64_t key_window(const struct psi_order *order, const unsigned char *holder,
			       size_t depth)
{
	/* From byte 32 - n on, this holds n bytes of ones and then zeros. */
	static const union {
		uint64_t words[9];
		unsigned char bytes[72];
	} keep = { { UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX } };
	const unsigned char *const record = holder + order->offset;
	const size_t from = psi_min(depth, LAST_WINDOW);
	const uint64_t bytes =
		psi_load64(record + KEY_AT + from) & psi_load64(keep.bytes + 32 + from - *record);

	if (depth <= LAST_WINDOW)
		return be64toh(bytes) ^ order->flip;
	return (depth < PSORT_RECORD_KEY_MAX ? be64toh(bytes) << 8 * (depth - from) : 0) ^
	       order->flip;
}

PSI_INLINE const void *key_address(const struct psi_order *order, const unsigned char *holder,
				   size_t depth)
{
	(void)depth;
	return holder + order->offset;
}

#define READER psi_record_reader
#define KEYS_LIE_OUTSIDE false
#include "order/reader_template.h"
