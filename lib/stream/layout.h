/* What a stream keeps of a row: its bytes, and the texts that its members point to. */
#ifndef PSI_STREAM_LAYOUT_H
#define PSI_STREAM_LAYOUT_H

#include "executor/memory.h"
#include "order/order.h"

#include <psort/stream.h>

struct psi_member {
	size_t offset; /* of its pointer, which a slice starts with */
	bool is_slice;
};

/* Points into itself, so it is not copied. */
struct psi_layout {
	const struct psi_allocator *allocator; /* the stream's; set before the init */
	struct psi_order order;
	size_t row_size;
	struct psort_key *keys; /* the order's, and then the carried */
	struct psi_member *members;
	size_t member_count;
	bool has_records; /* whose lengths need vetting */
};

/* Takes an order that has been checked. layout starts zeroed, and always needs freeing. */
int psi_layout_init(struct psi_layout *layout, const struct psort_stream_options *options);
void psi_layout_free(struct psi_layout *layout);

/* The length of a string counts its NUL. A slice with NULL data keeps the length that it has. */
PSI_INLINE struct psort_slice psi_member_text(struct psi_member member, const unsigned char *row)
{
	const unsigned char *const data = psi_load_pointer(row + member.offset);

	if (member.is_slice)
		return (struct psort_slice){ data,
					     psi_load_size(row + member.offset +
							   offsetof(struct psort_slice, length)) };
	return (struct psort_slice){ data, data ? strlen((const char *)data) + 1 : 0 };
}

PSI_INLINE void psi_member_point(struct psi_member member, unsigned char *row, const void *data)
{
	memcpy(row + member.offset, &data, sizeof data);
}

/* The size of a row with its texts, or SIZE_MAX if that overflows. */
static inline size_t psi_row_bytes(const struct psi_layout *layout, const unsigned char *row)
{
	size_t bytes = layout->row_size;

	for (size_t m = 0; m < layout->member_count; m++)
		if (__builtin_add_overflow(bytes, psi_member_text(layout->members[m], row).length,
					   &bytes))
			return SIZE_MAX;
	return bytes;
}

#endif
