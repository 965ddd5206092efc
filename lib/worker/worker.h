/* The worker: decodes a chunk, sorts it, and replies with the ids in order. */
#ifndef PSI_WORKER_WORKER_H
#define PSI_WORKER_WORKER_H

#include "protocol/link.h"

#include <psort/codec.h>

/* Memory that a worker keeps between chunks. Starts zeroed. */
struct psi_worker_memory {
	struct psi_buffer input; /* a chunk that came in several messages */
	struct psi_buffer items;
	struct psi_buffer keys; /* those that had escapes */
	struct psi_buffer words;
};

/* Sorts an encoded chunk of rows records. *ids, 4 little-endian bytes each, lie in memory. */
int psi_worker_sort(struct psi_worker_memory *memory, const struct psort_codec *codec,
		    struct psort_slice chunk, size_t rows, const unsigned char **ids);

/* Answers frames on a connected link until the driver says goodbye. */
int psi_worker_serve(struct psi_link *link);

#endif
