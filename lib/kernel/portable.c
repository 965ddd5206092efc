/* The kernel in plain C: a vector of one word, moved without branches. */
#include "kernel/kernel.h"

typedef uint64_t vector;

#define KERNEL psi_kernel_portable
#define KERNEL_NAME "portable"
#define TARGET
#define LANES(width) ((size_t)1)

static bool usable(void)
{
	return true;
}

PSI_INLINE vector load(const unsigned char *from, size_t width)
{
	return psi_word_get(from, 0, width);
}

PSI_INLINE void store(unsigned char *to, vector v, size_t width)
{
	psi_word_set(to, 0, width, v);
}

PSI_INLINE void order_pair(vector *a, vector *b, size_t width)
{
	const vector x = *a, y = *b;

	(void)width;
	*a = x < y ? x : y;
	*b = x < y ? y : x;
}

PSI_INLINE size_t store_sides(vector v, vector key, vector pivot, size_t valid, unsigned char *left,
			      unsigned char *right, size_t width)
{
	(void)valid;
	store(left, v, width);
	store(right - width, v, width);
	return key < pivot;
}

/* With one lane, these have nothing to do. */
#define load_some(from, count, width) load(from, width)
#define store_last(end, v, count, width) store((end) - (width), v, width)
#define rotate(v, n, width) (v)
#define splat(word, width) (word)
#define biased(v, width) (v)
#define swap_lanes(v, x, width) ((void)(x), (void)(width), (v))
#define blend(a, b, bit, width) ((void)(bit), (a))
#define zip(a, b, width) ((void)(a), (void)(width))

PSI_INLINE unsigned lanes_under(vector v, vector limit)
{
	return v < limit;
}

#include "kernel/template.h"
