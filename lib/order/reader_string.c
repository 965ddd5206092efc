/*
 * Reads one char pointer. Strings hold no NUL, so those that look alike up to a depth either are
 * equal or all reach it: reading from there on needs no strlen. NULL is a window of all ones.
 */
#include "order/key.h"

PSI_INLINE const char *string_of(const struct psi_order *order, const unsigned char *holder)
{
	return (const char *)psi_load_pointer(holder + order->offset);
}

PSI_INLINE int key_compare(const struct psi_order *order, const unsigned char *a,
			   const unsigned char *b)
{
	const char *const x = string_of(order, a), *const y = string_of(order, b);

	if (!x || !y)
		return !x - !y;
	return order->flip ? strcmp(y, x) : strcmp(x, y);
}

PSI_INLINE size_t key_common(const struct psi_order *order, const unsigned char *a,
			     const unsigned char *b, size_t depth, size_t limit)
{
	const char *const x = string_of(order, a), *const y = string_of(order, b);

	if (!x || !y)
		return x == y ? limit : 0;
	if (strncmp(x + depth, y + depth, psi_min(limit - depth, PTRDIFF_MAX)) == 0)
		return limit;
	while (x[depth] == y[depth])
		depth++;
	return depth;
}

PSI_INLINE uint64_t key_window(const struct psi_order *order, const unsigned char *holder,
			       size_t depth)
{
	const char *const string = string_of(order, holder);

	if (!string)
		return UINT64_MAX;

	const size_t length = depth + strnlen(string + depth, 8);

	return psi_window((const unsigned char *)string, length, depth) ^ order->flip;
}

PSI_INLINE const void *key_address(const struct psi_order *order, const unsigned char *holder,
				   size_t depth)
{
	const char *const string = string_of(order, holder);

	return string ? string + depth : NULL;
}

#define READER psi_string_reader
#define KEYS_LIE_OUTSIDE true
#include "order/reader_template.h"
