/*
 * The arena is the memory that holds runs. Any thread may take from it and give back. It only
 * counts its bytes; keeping them within the budget is the writers' job (psi_stream_begin_part).
 */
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
	struct psi_slab *open; /* the slab that new allocations come from, or NULL */
	atomic_size_t bytes;   /* of all slabs, less the room in the open one */
};

void psi_arena_init(struct psi_arena *arena, const struct psi_allocator *allocator,
		    size_t limit_bytes);
/* Everything that was taken must have been given back. */
void psi_arena_free(struct psi_arena *arena);
/* Returns memory that is aligned to 8 bytes, or NULL. */
unsigned char *psi_arena_take(struct psi_arena *arena, size_t bytes);
void psi_arena_give(struct psi_arena *arena, const unsigned char *memory);

#endif
