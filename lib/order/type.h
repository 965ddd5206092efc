/*
 * What the library knows of each type of key. A new type is a row here, and a way to read its value
 * in field.h: psi_number_read or psi_text_read.
 */
#ifndef PSI_ORDER_TYPE_H
#define PSI_ORDER_TYPE_H

#include "os/base.h"

#include <psort/key_type.h>

enum psi_trait {
	PSI_NUMBER = 1 << 0,   /* otherwise it is text */
	PSI_FLOAT = 1 << 1,    /* it has NaNs and two zeros */
	PSI_FIXED = 1 << 2,    /* every value has the key's length */
	PSI_POINTER = 1 << 3,  /* the value starts with the address of its text */
	PSI_OUTSIDE = 1 << 4,  /* its text does not lie in the value, and so has no bound */
	PSI_NULLABLE = 1 << 5, /* even without a column's bitmap */
	PSI_VETTED = 1 << 6,   /* some values are invalid */
	PSI_NOT_IN_ROWS = 1 << 7,
	PSI_NOT_IN_COLUMNS = 1 << 8
};

struct psi_type {
	const char *name;
	unsigned traits;
	uint64_t lengths; /* bit n: a key may have length n. 0: any but 0. */
	const char *lengths_in_words;
};

#define PSI_LENGTH(bytes) (UINT64_C(1) << (bytes))
#define PSI_INTEGER_LENGTHS \
	(PSI_LENGTH(1) | PSI_LENGTH(2) | PSI_LENGTH(4) | PSI_LENGTH(8) | PSI_LENGTH(16))

/* Each file has its own copy, so that the compiler knows the traits of a constant type. */
/* clang-format off */
static const struct psi_type psi_types[] = {
	[PSORT_UINT] = { "PSORT_UINT", PSI_NUMBER | PSI_FIXED,
		PSI_INTEGER_LENGTHS, "1, 2, 4, 8 or 16 for an integer" },
	[PSORT_INT] = { "PSORT_INT", PSI_NUMBER | PSI_FIXED,
		PSI_INTEGER_LENGTHS, "1, 2, 4, 8 or 16 for an integer" },
	[PSORT_FLOAT] = { "PSORT_FLOAT", PSI_NUMBER | PSI_FLOAT | PSI_FIXED,
		PSI_LENGTH(2) | PSI_LENGTH(4) | PSI_LENGTH(8), "2, 4 or 8 for a float" },
	[PSORT_BYTES] = { "PSORT_BYTES", PSI_FIXED,
		0, "at least 1" },
	[PSORT_CHAR_ARRAY] = { "PSORT_CHAR_ARRAY", 0,
		0, "at least 1" },
	[PSORT_CHAR_POINTER] = { "PSORT_CHAR_POINTER", PSI_POINTER | PSI_OUTSIDE | PSI_NULLABLE,
		PSI_LENGTH(sizeof(char *)), "sizeof(char *)" },
	[PSORT_SLICE] = { "PSORT_SLICE", PSI_POINTER | PSI_OUTSIDE | PSI_VETTED,
		PSI_LENGTH(sizeof(struct psort_slice)), "sizeof(struct psort_slice)" },
	[PSORT_RECORD] = { "PSORT_RECORD", PSI_VETTED,
		PSI_LENGTH(sizeof(struct psort_record)), "sizeof(struct psort_record)" },
	[PSORT_OFFSET_TEXT] = { "PSORT_OFFSET_TEXT", PSI_OUTSIDE | PSI_VETTED | PSI_NOT_IN_ROWS,
		PSI_LENGTH(4) | PSI_LENGTH(8), "4 or 8 for an offset" },
	[PSORT_COMPUTED] = { "PSORT_COMPUTED", PSI_OUTSIDE | PSI_NOT_IN_COLUMNS,
		PSI_LENGTH(0), "0, as psort_computed_key leaves it" },
};
/* clang-format on */

/* The type must be a known one. */
PSI_INLINE bool psi_type_is(enum psort_type type, enum psi_trait trait)
{
	return psi_types[type].traits & trait;
}

#endif
