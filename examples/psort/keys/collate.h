/*
 * Orders lines as sort does in a locale. A row's key ends with the rough bytes of its first
 * collated text (see encode.h), and a comparator settles the ties.
 */
#ifndef COMMAND_COLLATE_H
#define COMMAND_COLLATE_H

#include "formats/format.h"

struct collated_row {
	struct psort_slice line;
	struct psort_slice key;
	struct psort_slice ties; /* the keys from that text on */
};

void collate_add(struct batch *batch, struct span line);
int collate_compare(const void *a, const void *b, void *context);

#endif
