/* Compares each of a series of rows with one before it, and makes each row's key only once. */
#ifndef COMMAND_TRAIL_H
#define COMMAND_TRAIL_H

#include "formats/format.h"

/* Starts with its order, which is a format's, and zeros. */
struct trail {
	const struct psort_order *order;
	const void *row; /* the one before, or NULL */
	struct bytes key, next_key;
	union {
		struct psort_slice line;
		struct psort_item item;
		struct psort_record record;
	} copy;
	struct bytes text; /* of a row that is kept */
};

int trail_compare_slowly(struct trail *trail, const void *row);

/* The sign of the row before against this one, or less than zero if there is none. */
static inline int trail_compare(struct trail *trail, const void *row)
{
	const struct psort_key *const key = trail->order->keys;

	if (!trail->row || key->type != PSORT_SLICE || key->flags || key->offset)
		return trail_compare_slowly(trail, row);
	return span_compare(line_of(trail->row), line_of(row));
}

/* Makes the row that was just compared the one before. Its text must stay. */
static inline void trail_advance(struct trail *trail, const void *row)
{
	const struct bytes key = trail->key;

	trail->key = trail->next_key;
	trail->next_key = key;
	if (trail->order->row_size == sizeof trail->copy.line)
		memcpy(&trail->copy, row, sizeof trail->copy.line);
	else
		memcpy(&trail->copy, row, trail->order->row_size);
	trail->row = &trail->copy;
}

/* Copies the text of the row before, which then need not stay. */
void trail_keep(struct trail *trail);
void trail_free(struct trail *trail);

#endif
