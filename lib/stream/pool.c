/*
 * Pieces are cut from slabs, one after another, and a slab is freed with its last piece. Slabs grow
 * with the pool: a few rows take a small one, and many take huge pages, whose first touch is ten
 * times as fast.
 */
#include "stream/pool.h"

#include "os/base.h"

enum { SLAB_MIN_BYTES = 4 << 10, SLAB_MAX_BYTES = 8 << 20, SLABS_PER_LIMIT = 8 };

/* It lies at the start of its own memory, and each piece has its address before it. */
struct psi_slab {
	struct psi_buffer memory;
	size_t used;
	size_t pieces;
};

void psi_run_pool_init(struct psi_run_pool *pool, const struct psi_allocator *allocator,
		       size_t limit_bytes)
{
	*pool = (struct psi_run_pool){ allocator,
				       psi_min(limit_bytes / SLABS_PER_LIMIT, SLAB_MAX_BYTES) };
	pthread_mutex_init(&pool->lock, NULL);
}

void psi_run_pool_free(struct psi_run_pool *pool)
{
	PSI_ASSERT(!pool->open && !pool->bytes);
	pthread_mutex_destroy(&pool->lock);
}

static struct psi_slab *new_slab(const struct psi_run_pool *pool, size_t piece_bytes)
{
	const size_t wanted =
		psi_min(psi_max(pool->bytes / 2, SLAB_MIN_BYTES), pool->slab_max_bytes);
	const size_t usual = (size_t)1 << psi_bit_width(wanted / 2);
	struct psi_buffer memory = { 0 };

	if (psi_buffer_reserve(&memory, pool->allocator,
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

unsigned char *psi_run_pool_take(struct psi_run_pool *pool, size_t bytes)
{
	unsigned char *piece = NULL;

	bytes = psi_round_up(sizeof(struct psi_slab *) + bytes, sizeof(struct psi_slab *));
	pthread_mutex_lock(&pool->lock);

	struct psi_slab *const slab =
		room_of(pool->open) >= bytes ? pool->open : new_slab(pool, bytes);

	if (slab) {
		piece = (unsigned char *)slab + slab->used;
		memcpy(piece, &slab, sizeof(struct psi_slab *));
		piece += sizeof(struct psi_slab *);
		slab->used += bytes;
		pool->bytes += slab->pieces++ ? bytes : slab->used;
	}
	/* Of two slabs, the one with more room stays open. */
	if (slab && slab != pool->open) {
		pool->bytes += psi_min(room_of(slab), room_of(pool->open));
		pool->open = room_of(slab) >= room_of(pool->open) ? slab : pool->open;
	}
	pthread_mutex_unlock(&pool->lock);
	return piece;
}

void psi_run_pool_give(struct psi_run_pool *pool, const unsigned char *piece)
{
	struct psi_buffer memory = { 0 };
	struct psi_slab *slab;

	memcpy(&slab, piece - sizeof(struct psi_slab *), sizeof(struct psi_slab *));
	pthread_mutex_lock(&pool->lock);
	if (!--slab->pieces) {
		memory = slab->memory;
		pool->bytes -= slab == pool->open ? slab->used : memory.size;
		pool->open = slab == pool->open ? NULL : pool->open;
	}
	pthread_mutex_unlock(&pool->lock);
	psi_buffer_free(&memory);
}
