/* The memory that holds runs. Any thread may take and give back pieces of it. */
#ifndef PSI_STREAM_POOL_H
#define PSI_STREAM_POOL_H

#include "executor/memory.h"

#include <pthread.h>
#include <stdatomic.h>

struct psi_slab;

struct psi_run_pool {
	const struct psi_allocator *allocator;
	size_t slab_max_bytes;
	pthread_mutex_t lock;
	struct psi_slab *open; /* from which pieces are being cut */
	atomic_size_t bytes;   /* of all slabs, less the room in the open one */
};

void psi_run_pool_init(struct psi_run_pool *pool, const struct psi_allocator *allocator,
		       size_t limit_bytes);
/* Every piece must have been given back. */
void psi_run_pool_free(struct psi_run_pool *pool);
/* Returns NULL for lack of memory. */
unsigned char *psi_run_pool_take(struct psi_run_pool *pool, size_t bytes);
void psi_run_pool_give(struct psi_run_pool *pool, const unsigned char *piece);

#endif
