/* The memory that holds runs. Any thread may take and give back pieces of it. */
#ifndef PSI_STREAM_ARENA_H
#define PSI_STREAM_ARENA_H

#include "executor/memory.h"

#include <pthread.h>
#include <stdatomic.h>

struct psi_slab;

struct psi_arena {
	const struct psi_allocator *allocator;
	size_t slab_max_bytes;
	pthread_mutex_t lock;
	struct psi_slab *open; /* from which pieces are being cut */
	atomic_size_t bytes;   /* of all slabs, less the room in the open one */
};

void psi_arena_init(struct psi_arena *arena, const struct psi_allocator *allocator,
		    size_t limit_bytes);
/* Every piece must have been given back. */
void psi_arena_free(struct psi_arena *arena);
/* Returns NULL for lack of memory. */
unsigned char *psi_arena_take(struct psi_arena *arena, size_t bytes);
void psi_arena_give(struct psi_arena *arena, const unsigned char *piece);

#endif
