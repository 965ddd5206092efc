/* Reads one struct psort_record without branching on its length. */
#include "order/key.h"
#include "order/readers.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { KEY_AT = offsetof(struct psort_record, key), LAST_WINDOW = PSORT_RECORD_KEY_MAX - 8 };

/* The first position where two records' keys differ, padding included, or the longest length. */
PSI_INLINE size_t first_difference(const unsigned char *a, const unsigned char *b)
{
#ifdef __SSE2__
	const __m128i low =
		_mm_cmpeq_epi8(_mm_loadu_si128((const void *)a), _mm_loadu_si128((const void *)b));
	const __m128i high = _mm_cmpeq_epi8(_mm_loadu_si128((const void *)(a + 16)),
					    _mm_loadu_si128((const void *)(b + 16)));
	const uint32_t same_high = (uint32_t)_mm_movemask_epi8(high);
	const uint32_t same = same_high << 16 | (uint32_t)_mm_movemask_epi8(low);

	return (unsigned)__builtin_ctz(~(same >> KEY_AT));
#else
	return psi_mismatch(a + KEY_AT, b + KEY_AT, 0, PSORT_RECORD_KEY_MAX);
#endif
}

PSI_INLINE int key_compare(struct psi_view view, const unsigned char *a, const unsigned char *b)
{
	a += view.offset;
	b += view.offset;

	/* Where a key ends first, the lengths at byte 0 decide. */
	const size_t at = first_difference(a, b);
	const size_t decisive = (KEY_AT + at) & -(size_t)(at < psi_min(*a, *b));
	const int difference = a[decisive] - b[decisive];

	return view.flip ? -difference : difference;
}

PSI_INLINE size_t key_common(struct psi_view view, const unsigned char *a, const unsigned char *b,
			     size_t depth, size_t limit)
{
	(void)depth;
	a += view.offset;
	b += view.offset;

	const size_t at = psi_min(first_difference(a, b), psi_min(*a, *b));

	return psi_min(limit, at | -(size_t)(at == psi_max(*a, *b)));
}

PSI_INLINE uint64_t key_window(struct psi_view view, const unsigned char *holder, size_t depth)
{
	/* From byte 32 - n on, this holds n bytes of ones and then zeros. */
	static const union {
		uint64_t words[8];
		unsigned char bytes[64];
	} keep = { { UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX } };
	const unsigned char *const record = holder + view.offset;
	const unsigned char *const mask = keep.bytes + 32 - *record;

	if (__builtin_expect(depth <= LAST_WINDOW, 1))
		return be64toh(psi_load64(record + KEY_AT + depth) & psi_load64(mask + depth)) ^
		       view.flip;
	if (depth >= PSORT_RECORD_KEY_MAX)
		return view.flip;

	const uint64_t last =
		psi_load64(record + KEY_AT + LAST_WINDOW) & psi_load64(mask + LAST_WINDOW);

	return be64toh(last) << 8 * (depth - LAST_WINDOW) ^ view.flip;
}

PSI_INLINE const void *key_address(struct psi_view view, const unsigned char *holder, size_t depth)
{
	(void)depth;
	return holder + view.offset;
}

#define KEYS_LIE_OUTSIDE false
#include "order/reader_template.h"

enum { FEW_ROWS = 6 };

/* Gathers where any record differs from the first, which is cheaper than comparing each. */
PSI_INLINE size_t scan_in(struct psi_view view, struct psi_proxies proxies)
{
	typedef uint64_t half __attribute__((vector_size(16)));
	const unsigned char *const first = psi_view_proxy(view, proxies, 0) + view.offset;
	half first_low, first_high, low, high, differences[2] = { { 0 }, { 0 } };
	unsigned shortest = *first;

	memcpy(&first_low, first, sizeof low);
	memcpy(&first_high, first + sizeof low, sizeof high);
	for (size_t i = 1; i < proxies.count; i++) {
		const unsigned char *const record = psi_view_proxy(view, proxies, i) + view.offset;

		prefetch_ahead(view, proxies, i, 0);
		memcpy(&low, record, sizeof low);
		memcpy(&high, record + sizeof low, sizeof high);
		differences[0] |= low ^ first_low;
		differences[1] |= high ^ first_high;
		shortest = *record < shortest ? *record : shortest;
	}

	static const unsigned char none[sizeof differences] = { 0 };
	const unsigned char *const bytes = (const unsigned char *)differences;
	const size_t shared = psi_min(shortest, first_difference(bytes, none));

	return shared == shortest && !bytes[0] ? PSI_ALL_EQUAL : shared;
}

static size_t scan_shared(const struct psi_order *order, const struct psi_proxies *proxies,
			  size_t depth, size_t floor)
{
	struct psi_proxies few = *proxies;

	(void)depth;
	/* Keys that part right at the floor usually show it in the first few rows. */
	few.count = FEW_ROWS;
	if (proxies->count > 2 * (size_t)FEW_ROWS && PSI_WITH_VIEW(order, scan_in, few) == floor)
		return floor;
	return PSI_WITH_VIEW(order, scan_in, *proxies);
}

const struct psi_reader psi_record_reader = { compare_rows, compare_plain_rows, count_rising,
					      scan_shared,  load_proxies,	write_windows };
