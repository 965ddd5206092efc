/* Natural order: text in which each run of digits counts as one number. */
#ifndef PSI_ORDER_NATURAL_H
#define PSI_ORDER_NATURAL_H

#include "os/base.h"

#include <psort/key_type.h>

/* The room that psi_natural_write needs for a text. At worst every other byte becomes two. */
static inline size_t psi_natural_room(size_t length)
{
	return length + length / 2 + 1;
}

/* Writes bytes that sort in natural order, and returns their length. They may not overlap text. */
size_t psi_natural_write(unsigned char *out, struct psort_slice text, bool fold);

#endif
