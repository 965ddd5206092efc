/*
 * Pieces are cut from slabs, one after another, and a slab is freed with its last piece. Slabs grow
 * with the arena: a few rows take a small one, and many take huge pages, whose first touch is ten
 * times as fast.
 */
#include "stream/arena.h"

#include "os/base.h"

enum { SLAB_MIN_BYTES = 4 << 10, SLAB_MAX_BYTES = 8 << 20, SLABS_PER_LIMIT = 8 };

/* It lies at the start of its own memory, and each piece has its address before it. */
struct psi_slab {
	struct psi_buffer memory;
	size_t used;
	size_t pieces;
};

void psi_arena_init(struct psi_arena *arena, const struct psi_allocator *allocator,
		    size_t limit_bytes)
{
	*arena = (struct psi_arena){ allocator,
				     psi_min(limit_bytes / SLABS_PER_LIMIT, SLAB_MAX_BYTES) };
	pthread_mutex_init(&arena->lock, NULL);
}

void psi_arena_free(struct psi_arena *arena)
{
	PSI_ASSERT(!arena->open && !arena->bytes);
	pthread_mutex_destroy(&arena->lock);
}

static struct psi_slab *new_slab(const struct psi_arena *arena, size_t piece_bytes)
{
	const size_t wanted =
		psi_min(psi_max(arena->bytes / 2, SLAB_MIN_BYTES), arena->slab_max_bytes);
	const size_t usual = (size_t)1 << psi_bit_width(wanted / 2);
	struct psi_buffer memory = { 0 };

	if (psi_buffer_reserve(&memory, arena->allocator,
			       4 * piece_bytes <= usual ? usual - 1 :
							  sizeof(struct psi_slab) + piece_bytes,
			       1))
		return NULL;
	*(struct psi_slab *)memory.data = (struct psi_slab){ memory, sizeof(struct psi_slab), 0 };
	return memory.data;
}

static size_t room_of(const struct psi_slab *slab)
{
	return slab ? slab->memory.size - slab->used : 0;
}

unsigned char *psi_arena_take(struct psi_arena *arena, size_t bytes)
{
	unsigned char *piece = NULL;

	bytes = psi_round_up(sizeof(struct psi_slab *) + bytes, sizeof(struct psi_slab *));
	pthread_mutex_lock(&arena->lock);

	struct psi_slab *const slab =
		room_of(arena->open) >= bytes ? arena->open : new_slab(arena, bytes);

	if (slab) {
		piece = (unsigned char *)slab + slab->used;
		memcpy(piece, &slab, sizeof(struct psi_slab *));
		piece += sizeof(struct psi_slab *);
		slab->used += bytes;
		arena->bytes += slab->pieces++ ? bytes : slab->used;
	}
	/* Of two slabs, the one with more room stays open. */
	if (slab && slab != arena->open) {
		arena->bytes += psi_min(room_of(slab), room_of(arena->open));
		arena->open = room_of(slab) >= room_of(arena->open) ? slab : arena->open;
	}
	pthread_mutex_unlock(&arena->lock);
	return piece;
}

void psi_arena_give(struct psi_arena *arena, const unsigned char *piece)
{
	struct psi_buffer memory = { 0 };
	struct psi_slab *slab;

	memcpy(&slab, piece - sizeof(struct psi_slab *), sizeof(struct psi_slab *));
	pthread_mutex_lock(&arena->lock);
	if (!--slab->pieces) {
		memory = slab->memory;
		arena->bytes -= slab == arena->open ? slab->used : memory.size;
		arena->open = slab == arena->open ? NULL : arena->open;
	}
	pthread_mutex_unlock(&arena->lock);
	psi_buffer_free(&memory);
}
