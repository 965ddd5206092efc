/*
 * Reads one char pointer. Strings hold no NUL, so those that look alike up to a depth either are
 * equal or all reach it: reading from there on needs no strlen. NULL is a window of all ones.
 */
#include "order/key.h"
#include "order/readers.h"

PSI_INLINE const char *string_of(struct psi_view view, const unsigned char *holder)
{
	return (const char *)psi_load_pointer(holder + view.offset);
}

PSI_INLINE int key_compare(struct psi_view view, const unsigned char *a, const unsigned char *b)
{
	const char *const x = string_of(view, a), *const y = string_of(view, b);

	if (!x || !y)
		return !x - !y;
	return view.flip ? strcmp(y, x) : strcmp(x, y);
}

PSI_INLINE size_t key_common(struct psi_view view, const unsigned char *a, const unsigned char *b,
			     size_t depth, size_t limit)
{
	const char *const x = string_of(view, a), *const y = string_of(view, b);

	if (!x || !y)
		return x == y ? limit : 0;
	if (strncmp(x + depth, y + depth, psi_min(limit - depth, PTRDIFF_MAX)) == 0)
		return limit;
	while (x[depth] == y[depth])
		depth++;
	return depth;
}

PSI_INLINE uint64_t key_window(struct psi_view view, const unsigned char *holder, size_t depth)
{
	const char *const string = string_of(view, holder);

	if (!string)
		return UINT64_MAX;

	const size_t length = depth + strnlen(string + depth, 8);

	return psi_window((const unsigned char *)string, length, depth) ^ view.flip;
}

PSI_INLINE const void *key_address(struct psi_view view, const unsigned char *holder, size_t depth)
{
	const char *const string = string_of(view, holder);

	return string ? string + depth : NULL;
}

#define KEYS_LIE_OUTSIDE true
#include "order/reader_template.h"

const struct psi_reader psi_string_reader = { compare_rows, compare_plain_rows, count_rising,
					      find_shared,  load_proxies,	write_windows };
