/*
 * A chunked column lies in many arrays, in one of Arrow's layouts, so no base and stride lead to
 * its values. Teaching every reader of keys about that would slow them all. Instead a reader first
 * fetches the few values that it needs into cells on its stack, and reads those as a plain column:
 *
 *	array 0	 | . . x . |
 *	array 1	 | x . . . . x |   ->	cells | x x x |
 *
 * A cell is a number, a few bytes, or a slice of a text that stays where it is.
 */
#ifndef PSI_ORDER_CHUNKED_H
#define PSI_ORDER_CHUNKED_H

#include "order/field.h"
#include "order/items.h"

/* The rows of such a table are addresses from this one on, which nobody reads. */
enum { PSI_CHUNKED_ORIGIN = 4096 };

enum { PSI_CELL_MAX_BYTES = 32 };

enum psi_array_layout {
	PSI_NO_VALUES, /* all rows tie */
	PSI_BITS,
	PSI_VALUES,	 /* which fit a cell */
	PSI_LONG_VALUES, /* bytes of a fixed length, which do not */
	PSI_OFFSETS,
	PSI_VIEWS,
	PSI_INDICES /* into a dictionary. A cell is the rank of that value. */
};

struct psi_bitmap {
	const uint8_t *bits; /* NULL: all are set */
	size_t first;
};

/* It has at least one row. */
struct psi_array {
	size_t first_row;	     /* in the table */
	struct psi_bitmap valid[2];  /* its own, and that of the struct that it is a child of */
	const unsigned char *values; /* or bits, offsets, views or indices */
	size_t first_value;
	const void *const *texts; /* one buffer for offsets, and any number for views */
	size_t text_count;
	const unsigned char *text_sizes; /* for views: an int64_t for each buffer */
	const size_t *ranks;		 /* of its dictionary's values */
	size_t rank_count;
};

struct psi_chunked {
	enum psi_array_layout layout;
	size_t stride;	/* of its values, offsets, views or indices */
	bool is_signed; /* its indices */
	size_t null_rank;
	size_t number;		  /* of the column, for messages */
	struct psi_array *arrays; /* and then one that has only a first_row: the end */
	/* Entry i is the array that has row i << guide_shift. */
	size_t *guide;
	unsigned guide_shift;
};

/*
 * Fetches the values of some items of a chunked field, and returns the plain field in which they
 * are items 0, 1, 2 and so on. values has room for a cell for each, and valid for a bit.
 */
struct psi_field psi_fetch_cells(const struct psi_field *field, const uintptr_t *items,
				 size_t count, bool consecutive, unsigned char *values,
				 uint8_t *valid);

/* Whether a vetted row is null, or leads to a null in its dictionary. */
bool psi_chunked_is_null(const struct psi_chunked *column, size_t row);
/* As psi_order_vet, for these rows of the table. */
int psi_chunked_vet(const struct psi_chunked *column, size_t first, size_t end);

/* A whole batch of cells. It points into itself, so it is not copied. */
struct psi_fetched {
	struct psi_field field;
	struct psi_items items;
	unsigned char values[(PSI_BATCH_MAX_ROWS + 1) * PSI_CELL_MAX_BYTES];
	uint8_t valid[PSI_BATCH_MAX_ROWS / 8 + 1];
};

/*
 * Fetches some items. If one more is given, that is fetched too, and set to its place among the
 * cells.
 */
void psi_fetch_items(const struct psi_field *field, const struct psi_items *items, bool consecutive,
		     uintptr_t *extra, struct psi_fetched *fetched);

struct psi_two_cells {
	unsigned char values[2 * PSI_CELL_MAX_BYTES];
	uint8_t valid;
};

/*
 * If the field is chunked, makes it plain, and the two items, which may be one, those that it then
 * has.
 */
PSI_INLINE void psi_fetch_two(struct psi_field *field, uintptr_t *a, uintptr_t *b,
			      struct psi_two_cells *cells)
{
	if (__builtin_expect(!field->chunked, 1))
		return;

	const struct psi_field chunked = *field;

	*field = psi_fetch_cells(&chunked, (const uintptr_t[]){ *a, *b }, 2, false, cells->values,
				 &cells->valid);
	*a = 0;
	*b = 1;
}

#endif
