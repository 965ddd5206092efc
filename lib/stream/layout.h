/*
 * What a stream knows of its rows: how they are ordered, and which parts of them point to text.
 *
 * A stream stores rows away from the caller's memory, so it must copy their texts too. A "member"
 * here is a slice or char pointer, whether a key or carried. The bytes between members are "gaps":
 *
 *	| gap | member | member |  gap  |
 *	          |        |
 *	        text     text
 */
#ifndef PSI_STREAM_LAYOUT_H
#define PSI_STREAM_LAYOUT_H

#include "order/computed.h"

#include <psort/stream.h>

struct psi_member {
	size_t offset; /* of its pointer; a slice starts with its pointer */
	bool is_slice;
};

/* Bytes of a row that belong to no member. */
struct psi_gap {
	size_t offset;
	size_t bytes;
};

/*
 * The stream compares only wide rows (order/computed.h), each of which starts with the caller's
 * row. If the order needs no widening, the caller's row serves as the wide row. A layout points
 * into itself, so it must not be copied.
 */
struct psi_layout {
	const struct psi_allocator *allocator;
	const struct psi_order *order; /* of wide rows */
	size_t row_size;
	size_t wide_size;
	size_t work_bytes; /* that sorting needs beside each row */
	bool widens;

	struct psi_member *members;
	size_t member_count;
	struct psi_gap *gaps;
	size_t gap_count;
	size_t gap_bytes; /* the sum over all gaps */

	bool folds; /* of rows that tie, one comes out */
	void (*combine)(void *kept, const void *later, void *context);
	void *context;

	struct psi_order plain;
	struct psi_wide wide;
	bool vets_rows;		/* a key that lies in the row may be invalid */
	struct psort_key *keys; /* the order's, and then the carried */
	struct psi_buffer memory;
};

/* Takes checked options. layout starts zeroed, and needs freeing even after a failure. */
int psi_layout_init(struct psi_layout *layout, const struct psort_stream_options *options,
		    const struct psi_allocator *allocator);
void psi_layout_free(struct psi_layout *layout);

/* Refuses rows whose keys are invalid, and NULL slices that have a length. */
int psi_layout_vet(const struct psi_layout *layout, const unsigned char *rows, size_t count);

/* Whether two wide rows tie. */
static inline bool psi_ties(const struct psi_comparer *comparer, const void *a, const void *b)
{
	return !psi_sign(comparer, a, b);
}

/* A member's text. The length of a C string includes its NUL. */
PSI_INLINE struct psort_slice psi_member_text(struct psi_member member, const unsigned char *row)
{
	const unsigned char *const data = psi_load_pointer(row + member.offset);

	if (member.is_slice)
		return (struct psort_slice){ data,
					     psi_load_size(row + member.offset +
							   offsetof(struct psort_slice, length)) };
	return (struct psort_slice){ data, data ? strlen((const char *)data) + 1 : 0 };
}

PSI_INLINE void psi_member_set(struct psi_member member, unsigned char *row, const void *data,
			       size_t length)
{
	memcpy(row + member.offset, &data, sizeof data);
	if (member.is_slice)
		memcpy(row + member.offset + offsetof(struct psort_slice, length), &length,
		       sizeof length);
}

/* The total length of a row's texts. It stops at PTRDIFF_MAX / 4, so absurd lengths cannot wrap. */
PSI_INLINE size_t psi_text_bytes(const struct psi_layout *layout, const unsigned char *row)
{
	size_t bytes = 0;

	for (size_t m = 0; m < layout->member_count; m++)
		bytes = psi_min(bytes + psi_min(psi_member_text(layout->members[m], row).length,
						PTRDIFF_MAX / 4),
				PTRDIFF_MAX / 4);
	return bytes;
}

/* Copies a row's texts to `to`, and points the row at the copies. Returns their end. */
unsigned char *psi_move_texts(const struct psi_layout *layout, unsigned char *row,
			      unsigned char *to);

/*
 * Widens rows, with their key bytes in a buffer that grows as it must. Returns how many key bytes
 * there are, or -errno.
 */
ptrdiff_t psi_layout_widen(const struct psi_layout *layout, unsigned char *wide,
			   const unsigned char *rows, size_t count, struct psi_buffer *keys);

/* A copy of one wide row that owns its texts and key bytes. Starts zeroed. */
struct psi_kept_row {
	unsigned char *wide; /* NULL while there is none */
	struct psi_buffer memory;
	struct psi_buffer keys;
};

/* Replaces the copy. row is a caller's row or a wide one, and must not lie in kept's memory. */
int psi_row_keep(const struct psi_layout *layout, struct psi_kept_row *kept,
		 const unsigned char *row);
void psi_kept_row_free(struct psi_kept_row *kept);

#endif
