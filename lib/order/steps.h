/* The steps that computed.c plans, and that wide_rows.c takes for each row. */
#ifndef PSI_ORDER_STEPS_H
#define PSI_ORDER_STEPS_H

#include "order/made.h"

enum psi_action {
	PSI_COMPUTE,	/* a slice of what the caller's function writes */
	PSI_NATURAL,	/* a slice of a text's natural form */
	PSI_TERMINATE,	/* a slice of a copy of a text, followed by a NUL; NULL for a null */
	PSI_WEIGH,	/* a slice of the rough weights of a text that is in the wide row already */
	PSI_COPY,	/* a plain value; zeros for a null */
	PSI_COPY_SLICE, /* a plain text, as a slice */
	PSI_MARK	/* the byte that says whether a plain value is null */
};

struct psi_wide_step {
	enum psi_action action;
	struct psi_field from;
	size_t to;
};

/* A collated text in a wide row is a char pointer, or else a slice that PSI_TERMINATE made. */
static inline struct psort_slice psi_collated_text(const struct psi_field *field, uintptr_t row)
{
	struct psort_slice text = { NULL, 0 };

	if (field->type == PSORT_SLICE)
		memcpy(&text, psi_value_at(field, row), sizeof text);
	else if (!psi_is_null(field, row))
		text = psi_slice_read(field, row);
	return text;
}

#endif
