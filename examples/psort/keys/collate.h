/*
 * Orders lines as sort does in a locale, by strcoll. glibc's strxfrm disagrees with that on some
 * texts that differ only in case, accents and punctuation, such as "1 A" and "1a". So a row's key
 * ends with the letters and digits of its first collated text, and a comparator settles the ties.
 */
#ifndef COMMAND_COLLATE_H
#define COMMAND_COLLATE_H

#include "formats/format.h"

struct collated_row {
	struct psort_slice line; /* with a NUL at its end */
	struct psort_slice key;
	struct psort_slice ties; /* the keys from that text on */
};

/* Adds a line that a NUL follows. */
void collate_add(struct batch *batch, struct span line);
int collate_compare(const void *a, const void *b, void *context);

#endif
