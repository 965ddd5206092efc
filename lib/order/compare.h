/* The one definition of how two values compare. Key bytes are tested against it. */
#ifndef PSI_ORDER_COMPARE_H
#define PSI_ORDER_COMPARE_H

#include "order/field.h"

#define PSI_ALL_EQUAL SIZE_MAX

/*
 * Where two texts part, given that they agree before from. PSI_ALL_EQUAL if they are equal, or
 * both reach limit and agree before it.
 */
size_t psi_text_parting(struct psi_text a, struct psi_text b, size_t from, size_t limit, bool fold);
/* The sign of two texts that part at this position. */
int psi_compare_parted(struct psi_text a, struct psi_text b, size_t at, bool fold);
int psi_compare_folded(struct psi_text a, struct psi_text b);

PSI_INLINE int psi_compare_field(const struct psi_field *field, uintptr_t a, uintptr_t b)
{
	if (field->marked) {
		const bool x = psi_is_null(field, a), y = psi_is_null(field, b);

		if (x || y)
			return psi_marker(field, x) - psi_marker(field, y);
	}
	if (psi_type_is(field->type, PSI_NUMBER)) {
		for (size_t i = 0;; i++) {
			const struct psi_field limb = psi_limb_of(*field, i);
			const struct psi_number number = psi_number_of(&limb);
			const uint64_t x = psi_number_read(number, psi_value_at(&limb, a));
			const uint64_t y = psi_number_read(number, psi_value_at(&limb, b));

			if (i + 1 == psi_limb_count(field) || x != y)
				return (x > y) - (x < y);
		}
	}

	const bool descending = field->flags & PSORT_DESCENDING;
	const struct psi_text x = psi_text_read(field, descending ? b : a);
	const struct psi_text y = psi_text_read(field, descending ? a : b);

	if (field->flags & PSORT_FOLD_CASE)
		return psi_compare_folded(x, y);
	if (field->type == PSORT_CHAR_POINTER)
		return strcmp((const char *)x.bytes, (const char *)y.bytes);
	if (x.ends_at_nul)
		return strncmp((const char *)x.bytes, (const char *)y.bytes, x.length);

	const int sign = memcmp(x.bytes, y.bytes, psi_min(x.length, y.length));

	return sign ? sign : (x.length > y.length) - (x.length < y.length);
}

#endif
