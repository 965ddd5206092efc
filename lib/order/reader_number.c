/*
 * Reads a few numeric keys. It takes one key of a block of rows at a time, so each loop knows its
 * key's type and what follows the reading is vectorised.
 */
#include "order/key.h"
#include "order/readers.h"

enum { BLOCK_ROWS = PSI_WINDOWS_MAX_ROWS, PREFETCH_ROWS = 16 };

PSI_INLINE int compare_in(struct psi_view view, const void *a, const void *b)
{
	for (size_t k = 0; k < view.order->lead_count; k++) {
		const uint64_t x =
			psi_number_read(&view.order->numbers[k], psi_view_row(view, a, 0));
		const uint64_t y =
			psi_number_read(&view.order->numbers[k], psi_view_row(view, b, 0));

		if (x != y)
			return (x > y) - (x < y);
	}
	return 0;
}

#include "order/reader_compare.h"

PSI_INLINE void read_as(struct psi_view view, struct psi_proxies block, struct psi_number number,
			size_t width, bool is_float, uint64_t *restrict values)
{
	number.width = width;
	number.is_float = is_float;
	for (size_t i = 0; i < block.count; i++) {
		if (view.hops && i + PREFETCH_ROWS < block.count)
			__builtin_prefetch(psi_view_proxy(view, block, i + PREFETCH_ROWS) +
					   number.offset);
		values[i] = psi_number_read(&number, psi_view_proxy(view, block, i));
	}
}

static void read_column(const struct psi_order *order, const struct psi_proxies *block,
			const struct psi_number *number, uint64_t *values)
{
	const struct psi_view direct = psi_view(order, true);

	if (order->hops || number->width < 4)
		read_as(psi_view(order, false), *block, *number, number->width, number->is_float,
			values);
	else if (number->width == 8 && number->is_float)
		read_as(direct, *block, *number, 8, true, values);
	else if (number->width == 8)
		read_as(direct, *block, *number, 8, false, values);
	else if (number->is_float)
		read_as(direct, *block, *number, 4, true, values);
	else
		read_as(direct, *block, *number, 4, false, values);
}

static struct psi_proxies block_at(const struct psi_proxies *proxies, size_t first)
{
	return (struct psi_proxies){ proxies->rows, proxies->words + first,
				     psi_min(BLOCK_ROWS, proxies->count - first),
				     proxies->index_mask };
}

static size_t find_shared(const struct psi_order *order, const struct psi_proxies *proxies,
			  size_t depth, size_t floor)
{
	const unsigned char *const first = psi_view_proxy(psi_view(order, false), *proxies, 0);
	uint64_t values[BLOCK_ROWS];

	(void)depth;
	for (const struct psi_number *number = order->numbers;
	     number < order->numbers + order->lead_count; number++) {
		const uint64_t model = psi_number_read(number, first);
		const size_t known = psi_max(floor, number->start) - number->start;
		uint64_t differences = 0;

		/* Once the first byte that is not known differs, more rows can change nothing. */
		for (size_t at = 0; known < number->width && at < proxies->count &&
				    !(differences >> (56 - 8 * known));
		     at += BLOCK_ROWS) {
			const struct psi_proxies block = block_at(proxies, at);

			read_column(order, &block, number, values);
			for (size_t i = 0; i < block.count; i++)
				differences |= values[i] ^ model;
		}
		if (differences)
			return number->start + (size_t)__builtin_clzll(differences) / 8;
	}
	return PSI_ALL_EQUAL;
}

/* Adds a key's part of the windows at depth, leaving the bits under kept alone. */
static void add_column(const struct psi_number *number, const uint64_t *restrict values,
		       size_t count, size_t depth, uint64_t kept, uint64_t *restrict windows)
{
	const size_t left = 8 * (psi_max(depth, number->start) - number->start);
	const size_t right = 8 * (psi_max(depth, number->start) - depth);

	for (size_t i = 0; i < count; i++)
		windows[i] |= values[i] << left >> right & ~kept;
}

static bool in_window(const struct psi_number *number, size_t depth)
{
	return number->start < depth + 8 && number->start + number->width > depth;
}

static void load_proxies(const struct psi_order *order, const struct psi_proxies *proxies,
			 size_t depth)
{
	uint64_t values[BLOCK_ROWS];

	for (size_t at = 0; at < proxies->count; at += BLOCK_ROWS) {
		const struct psi_proxies block = block_at(proxies, at);

		for (size_t i = 0; i < block.count; i++)
			block.words[i] &= block.index_mask;
		for (size_t k = 0; k < order->lead_count; k++) {
			if (!in_window(&order->numbers[k], depth))
				continue;
			read_column(order, &block, &order->numbers[k], values);
			add_column(&order->numbers[k], values, block.count, depth, block.index_mask,
				   block.words);
		}
	}
}

static void mark_if_stray(const struct psi_order *order, const unsigned char *row,
			  const unsigned char *model, size_t depth, uint64_t *window)
{
	uint64_t x = 0, y = 0;
	size_t k = 0;

	for (; k < order->lead_count && x == y; k++) {
		x = psi_number_read(&order->numbers[k], psi_key_holder(order, row));
		y = psi_number_read(&order->numbers[k], psi_key_holder(order, model));
	}
	if (x != y && order->numbers[k - 1].start + (size_t)__builtin_clzll(x ^ y) / 8 < depth)
		*window = x < y ? 0 : UINT64_MAX;
}

static void write_windows(const struct psi_order *order, const unsigned char *rows, size_t count,
			  const unsigned char *model, size_t depth, uint64_t *windows)
{
	uint64_t positions[BLOCK_ROWS], values[BLOCK_ROWS], strays = 0;
	const struct psi_proxies block = { rows, positions, count, UINT64_MAX };

	for (size_t i = 0; i < count; i++) {
		positions[i] = i;
		windows[i] = 0;
	}
	for (const struct psi_number *number = order->numbers;
	     number < order->numbers + order->lead_count && number->start < depth + 8; number++) {
		const uint64_t model_value = psi_number_read(number, psi_key_holder(order, model));
		const size_t prefix = psi_max(depth, number->start) - number->start;
		uint64_t differences = 0;

		read_column(order, &block, number, values);
		if (in_window(number, depth))
			add_column(number, values, count, depth, 0, windows);
		for (size_t i = 0; prefix && i < count; i++)
			differences |= values[i] ^ model_value;
		strays |= prefix < 8 ? differences & ~(UINT64_MAX >> 8 * prefix) : differences;
	}
	for (size_t i = 0; strays && i < count; i++)
		mark_if_stray(order, rows + i * order->row_size, model, depth, &windows[i]);
}

const struct psi_reader psi_number_reader = { compare_rows, compare_plain_rows, count_rising,
					      find_shared,  load_proxies,	write_windows };
