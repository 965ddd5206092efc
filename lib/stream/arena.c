/*
 * Runs are many small allocations, which are freed in about the order they were made. So they are
 * cut from slabs one after another, and a slab is freed with its last allocation:
 *
 *	| link | allocation | link | allocation |    room    |
 *
 * Each link points back to the slab. Slabs grow with the arena: a few rows take a small one, and
 * many take huge pages, whose first touch is about ten times as fast. Even so that touch is slow,
 * as the kernel clears the page. So nothing is written to a slab's memory under the lock.
 */
#include "stream/arena.h"

#include "os/base.h"

/* One live allocation keeps a whole slab in memory, so a slab is small beside the arena. */
enum { SLAB_MIN_BYTES = 4 << 10, SLAB_MAX_BYTES = 8 << 20, SLABS_PER_LIMIT = 8 };

/*
 * A link has this size even where pointers are smaller, so that a directory's numbers are aligned.
 */
enum { LINK_BYTES = sizeof(uint64_t) };

struct psi_slab {
	struct psi_buffer memory;
	size_t used;
	size_t users; /* allocations that have not been given back */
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

/*
 * The usual size is a power of two. It asks for one byte less, which the allocator rounds up again.
 * An allocation of over a quarter of that size gets a slab of its own.
 */
static struct psi_slab *new_slab(const struct psi_arena *arena, size_t bytes)
{
	const size_t wanted =
		psi_min(psi_max(arena->bytes / 2, SLAB_MIN_BYTES), arena->slab_max_bytes);
	const size_t usual = (size_t)1 << psi_bit_width(wanted / 2);
	struct psi_slab *const slab = psi_allocate(arena->allocator, 1, sizeof *slab);

	if (slab && !psi_buffer_reserve(&slab->memory, arena->allocator,
					4 * bytes <= usual ? usual - 1 : bytes, 1))
		return slab;
	psi_release(slab);
	return NULL;
}

static size_t room_of(const struct psi_slab *slab)
{
	return slab ? slab->memory.size - slab->used : 0;
}

unsigned char *psi_arena_take(struct psi_arena *arena, size_t bytes)
{
	unsigned char *memory = NULL;

	bytes = psi_round_up(LINK_BYTES + bytes, LINK_BYTES);
	pthread_mutex_lock(&arena->lock);

	struct psi_slab *const slab =
		room_of(arena->open) >= bytes ? arena->open : new_slab(arena, bytes);

	if (slab) {
		memory = (unsigned char *)slab->memory.data + slab->used;
		slab->used += bytes;
		PSI_ASSERT(slab->used <= slab->memory.size);
		slab->users++;
		arena->bytes += bytes;
	}
	/* Of two slabs, the one with more room stays open. The other's room now counts as used. */
	if (slab && slab != arena->open) {
		arena->bytes += psi_min(room_of(slab), room_of(arena->open));
		arena->open = room_of(slab) >= room_of(arena->open) ? slab : arena->open;
	}
	pthread_mutex_unlock(&arena->lock);
	if (!memory)
		return NULL;
	memcpy(memory, &slab, sizeof(struct psi_slab *));
	return memory + LINK_BYTES;
}

void psi_arena_give(struct psi_arena *arena, const unsigned char *memory)
{
	struct psi_slab *slab;

	memcpy(&slab, memory - LINK_BYTES, sizeof(struct psi_slab *));
	pthread_mutex_lock(&arena->lock);
	PSI_ASSERT(slab->users);

	const bool is_unused = !--slab->users;

	if (is_unused) {
		arena->bytes -= slab == arena->open ? slab->used : slab->memory.size;
		arena->open = slab == arena->open ? NULL : arena->open;
	}
	pthread_mutex_unlock(&arena->lock);
	if (is_unused) {
		psi_buffer_free(&slab->memory);
		psi_release(slab);
	}
}
