/* The two record formats and the worker's order, written plainly, to hold the library against. */
#ifndef TESTS_MODEL_H
#define TESTS_MODEL_H

#include "fuzz/fuzz.h"

/* What a whole stream holds. The items are those before the error, if there is one. */
struct model {
	int error;
	bool met_eot;
	size_t unread_bytes; /* after the EOT */
	size_t count;
	struct psort_item items[INPUT_MAX];
	size_t key_bytes;
	uint8_t keys[INPUT_MAX];
};

void model_decode(struct model *model, bool string, struct psort_slice input, size_t key_max);
/* Sorts stably by unsigned bytes, and writes the ids as the wire has them. */
void model_sort(struct psort_item *items, size_t count, uint8_t *ids);

#endif
