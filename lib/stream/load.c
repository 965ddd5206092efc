/* Copies rows and their texts into a load. */
#include "stream/load.h"

#include "kernel/move.h"
#include "os/error.h"

#include <errno.h>

enum { STEP_BYTES = 4 << 20 };

/* Returns false, and may have used some room, if the row does not go in. */
PSI_INLINE bool add_row(const struct psi_layout *restrict layout, const unsigned char *row,
			size_t most_bytes, unsigned char *to, unsigned char **texts)
{
	const size_t room = psi_min(most_bytes, (size_t)(*texts - to));

	if (room < layout->row_size)
		return false;
	psi_copy_row(to, row, layout->row_size);
	for (size_t m = 0, left = room - layout->row_size; m < layout->member_count; m++) {
		const struct psort_slice text = psi_member_text(layout->members[m], row);

		if (text.length > left || (!text.data && text.length))
			return false;
		if (text.data) {
			left -= text.length;
			*texts -= text.length;
			memcpy(*texts, text.data, text.length);
			psi_member_point(layout->members[m], to, *texts);
		}
	}
	return true;
}

static int check_row(const struct psi_layout *layout, const struct psi_budget *budget,
		     const unsigned char *row)
{
	for (size_t m = 0; m < layout->member_count; m++) {
		const struct psort_slice text = psi_member_text(layout->members[m], row);

		if (!text.data && text.length)
			return psi_fail(-EINVAL,
					"a row has a NULL slice of length %zu at offset %zu",
					text.length, layout->members[m].offset);
	}

	const size_t bytes = psi_row_bytes(layout, row);

	return bytes > budget->row_max_bytes ? psi_refuse_row(budget, bytes) : 0;
}

ptrdiff_t psi_load_add(struct psi_load *load, const struct psi_layout *layout,
		       const struct psi_budget *budget, const unsigned char *rows, size_t count)
{
	const size_t size = layout->row_size;
	unsigned char *const to = load->rows + load->count * size, *texts = load->texts;
	const unsigned char *const start = texts;
	size_t added = 0;

	if (count * size > STEP_BYTES)
		count = psi_divide_up(STEP_BYTES, size);
	if (!layout->member_count) {
		const size_t room = (size_t)(texts - to);

		added = count * size <= room ? count : room / size;
		psi_copy_row(to, rows, added * size);
	}
	while (layout->member_count && added < count && start - texts < STEP_BYTES &&
	       add_row(layout, rows + added * size, budget->row_max_bytes, to + added * size,
		       &texts)) {
		load->texts = texts;
		added++;
	}
	load->count += added;
	return added ? (ptrdiff_t)added : check_row(layout, budget, rows);
}
