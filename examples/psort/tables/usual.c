/*
 * A usual record has all its cells, no quote and no control character, and its keys are texts and
 * short numbers that teach their columns nothing new. Nearly every record of a large table is one.
 * Its key is made here in one pass, without the cases that key.c must allow for.
 */
#include "tables/usual.h"

#include "keys/short.h"

enum { CELLS_MAX = 128 };

bool usual_serves(const struct key_columns *all, const struct dialect *dialect)
{
	bool serves = !alphabet.collates && dialect->separator != BLANKS && dialect->cells &&
		      dialect->cells <= CELLS_MAX && all->count == all->options->key_count &&
		      (all->options->stable || !(all->options->flags & REVERSE));

	for (size_t k = 0; serves && k < all->count; k++) {
		const struct column *const column = &all->columns[k];
		const struct keydef *const key = column->key;

		serves = (column->kind == TEXTS || column->kind == NUMBERS) && !key->skipped &&
			 !key->kept && !(key->flags & ~(unsigned)(REVERSE | NUMERIC | TEXT)) &&
			 column->index < dialect->cells &&
			 !(all->options->unique && column->inferred && column->kind == NUMBERS);
	}
	return serves;
}

/* Cell i then lies from starts[i] up to the byte before starts[i + 1]. */
ALWAYS_INLINE bool find_cells(struct span line, const struct dialect *dialect,
			      const unsigned char **starts)
{
	const unsigned char separator = (unsigned char)dialect->separator;
	const unsigned char **start = starts, **const last = starts + dialect->cells - 1;
	sixteen unusual = { 0 };

	*start = line.at;
	for (const unsigned char *part = line.at; part < line.end; part += MASK_BYTES) {
		const size_t length = (size_t)(line.end - part);
		uint64_t mask = 0;

		if (span_length(line) < 16) {
			const sixteen text = load_short(part, line.end);
			const sixteen found = (sixteen)(text == separator) & first_bytes(length);

			mask = bits_of(found);
			unusual = (sixteen)((text <= '\r') | (text == '"')) & ~found &
				  first_bytes(length);
		} else {
			/* Loads that would pass the end are moved back, and overlap. */
			const size_t back = length < 16 ? 16 - length : 0;

#pragma GCC unroll 4
			for (size_t i = 0; i < MASK_BYTES; i += 16) {
				const size_t from = least(i, length + back - 16);
				const sixteen text =
					load_short(part - back + from, part - back + from + 16);
				const sixteen found = (sixteen)(text == separator);

				mask |= (uint64_t)bits_of(found) << from;
				unusual |= (sixteen)((text <= '\r') | (text == '"')) & ~found;
			}
			mask >>= back;
		}
		for (; mask && start <= last; mask &= mask - 1)
			*++start = part + lowest_bit(mask) + 1;
	}
	start[1] = line.end + 1;
	return start == last && !bits_of(unusual);
}

ALWAYS_INLINE unsigned char *put_text(unsigned char *to, struct span cell,
				      const unsigned char *limit, bool reverse)
{
	unsigned char *const end = put_short_text(to, cell, limit, reverse);
	struct bytes key = { to, span_length(cell) + 1 };

	if (end)
		return end;
	copy_bytes(to, cell.at, span_length(cell));
	to[span_length(cell)] = TEXT_END;
	if (reverse)
		reverse_bytes(&key, 0);
	return to + key.used;
}

ALWAYS_INLINE unsigned char *put_number(unsigned char *to, struct span cell,
					const unsigned char *limit, const struct column *column,
					uint64_t block)
{
	struct short_number read;

	to = put_short_number(to, cell, limit, column->sense == POINT_OR_DAY ? '.' : ',',
			      column->key->flags & REVERSE, &read);
	if (read.digits + read.length != cell.end || !read.whole || read.length == read.whole + 1)
		return NULL;
	if (read.length == read.whole || block == UINT64_MAX)
		return to;

	const enum clue clue =
		read.length != read.whole + 4 || read.whole > 3 || *read.digits == '0' ?
			(enum clue)column->sense :
		column->sense == POINT_OR_DAY ? LEANING :
						DOUBTFUL;

	return block < atomic_load_explicit(&column->first[clue].block, memory_order_relaxed) ?
		       NULL :
		       to;
}

size_t usual_key(unsigned char *key, size_t room, struct span record, const struct key_columns *all,
		 const struct dialect *dialect, uint64_t block, int64_t *surpluses)
{
	const bool has_cr = dialect->line_end && record.at < record.end && record.end[-1] == '\r';
	const struct span line = { record.at, record.end - has_cr };
	const struct column *const end = all->columns + all->count;
	const unsigned char *starts[CELLS_MAX + 2];
	unsigned char *to = key;

	if (!HAS_SHORT_WAY ||
	    room < (all->count + 1) * (uint64_t)(span_length(line) + SHORT_ROOM_BYTES + 1) ||
	    !find_cells(line, dialect, starts))
		return 0;
	for (const struct column *column = all->columns; column < end; column++) {
		const struct span cell = { starts[column->index], starts[column->index + 1] - 1 };

		if (column->kind == NUMBERS) {
			to = put_number(to, cell, line.end, column, block);
		} else if (cell.at == cell.end) {
			*to++ = NO_MORE_CELLS;
		} else {
			*to = HAS_TEXT;
			to = alphabet.blank[*cell.at] ?
				     NULL :
				     put_text(to + 1, cell, line.end, column->key->flags & REVERSE);
		}
		if (!to)
			return 0;
	}
	if (!all->options->stable) {
		size_t count = dialect->cells;

		while (count && starts[count] == starts[count - 1] + 1)
			count--;
		for (size_t i = 0; i < count; i++)
			if (i >= all->width || !all->spelled[i])
				to = put_text(to, (struct span){ starts[i], starts[i + 1] - 1 },
					      line.end, false);
	}
	for (size_t k = 0; surpluses && k < all->count; k++)
		surpluses[k] += all->columns[k].kind == NUMBERS;
	return (size_t)(to - key);
}
