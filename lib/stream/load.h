/* A load: rows in memory, from its start up, and their texts, from its end down. */
#ifndef PSI_STREAM_LOAD_H
#define PSI_STREAM_LOAD_H

#include "stream/budget.h"
#include "stream/layout.h"

struct psi_load {
	unsigned char *rows;
	size_t count;
	unsigned char *texts;
};

static inline void psi_load_clear(struct psi_load *load, const struct psi_budget *budget)
{
	load->count = 0;
	load->texts = load->rows + budget->load_bytes;
}

/*
 * Copies rows until it is full, or has had a few milliseconds' worth, and returns how many. It
 * refuses a first row that is too large for the budget or has a NULL slice with a length.
 */
ptrdiff_t psi_load_add(struct psi_load *load, const struct psi_layout *layout,
		       const struct psi_budget *budget, const unsigned char *rows, size_t count);

#endif
