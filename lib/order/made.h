/* One row's value of a computed, natural or collated key, for the calls that keep no keys. */
#ifndef PSI_ORDER_MADE_H
#define PSI_ORDER_MADE_H

#include "executor/memory.h"
#include "order/field.h"

/* Memory for one text: on the stack, unless the text is long. */
struct psi_scratch {
	unsigned char *bytes;
	size_t room;
	struct psi_buffer far;
	unsigned char near[1024];
};

/* A text, and the memory of the two steps that may lead to it. */
struct psi_made {
	struct psort_slice text;
	struct psi_scratch scratch[2];
};

void psi_made_init(struct psi_made *made);
void psi_made_free(struct psi_made *made);

/*
 * Makes the bytes by which a text that is not null sorts, apart from its direction.
 * The item of a computed key is the row itself.
 */
int psi_make_bytes(struct psi_made *made, const struct psi_field *field, uintptr_t item);
/*
 * As psi_compare_field, for such keys. One that cannot be made goes last, and sets err if that is
 * given.
 */
int psi_compare_made(const struct psi_field *field, uintptr_t a, uintptr_t b, int *err);

/* Explains the negative result of a computed key's function, and returns it as an errno. */
int psi_computed_failed(ptrdiff_t result);

/* A text whose length is known. */
PSI_INLINE struct psort_slice psi_slice_read(const struct psi_field *field, uintptr_t item)
{
	const struct psi_text text = psi_text_read(field, item);

	return (struct psort_slice){ text.bytes, field->type == PSORT_CHAR_POINTER ?
							 strlen((const char *)text.bytes) :
							 psi_text_left(text, 0, SIZE_MAX) };
}

#endif
