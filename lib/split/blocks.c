/*
 * A lane picks up a block that has not moved, and carries it to its goal. If another is still there
 * it takes that along, and so on, until it meets a hole. Any lane may break into any chain, which
 * makes a hole for whoever comes by, so even one long cycle is shared.
 */
#include "split/blocks.h"

#include <sched.h>

/* Goals that name no slot. */
#define BEING_READ (PSI_HOLE - 1)
#define FILLED (PSI_HOLE - 2)

enum { TASK_BYTES = 256 << 10 };

/* The hardware fetches the rest of a block by itself. */
enum { PREFETCH_MAX_BYTES = 2048 };

struct mover {
	const struct psi_context *context;
	const struct psi_blocks *blocks;
	size_t task_slots;
};

static unsigned char *slot_at(const struct psi_blocks *blocks, size_t slot)
{
	return slot < blocks->slots ? blocks->array + slot * blocks->block_bytes :
				      blocks->side + (slot - blocks->slots) * blocks->block_bytes;
}

static void set_goal(const struct psi_blocks *blocks, size_t slot, size_t goal)
{
	atomic_store_explicit(&blocks->goals[slot], goal, memory_order_release);
}

/* The block at goal was asked for a step ago, and the one that it will displace is now. */
static void prefetch_chain(const struct psi_blocks *blocks, size_t goal)
{
	const size_t next = atomic_load_explicit(&blocks->goals[goal], memory_order_relaxed);

	if (next >= FILLED)
		return;
	__builtin_prefetch(&blocks->goals[next]);
	for (size_t at = 0; at < psi_min(blocks->block_bytes, PREFETCH_MAX_BYTES); at += 64)
		psi_prefetch_beyond(slot_at(blocks, next), at);
}

/* Copies the slot's block to hand if it has yet to move, and returns its goal. */
static size_t pick_up(const struct psi_blocks *blocks, size_t slot, unsigned char *hand)
{
	size_t goal = blocks->goals[slot];

	if (goal >= FILLED ||
	    !atomic_compare_exchange_strong(&blocks->goals[slot], &goal, BEING_READ))
		return goal;
	prefetch_chain(blocks, goal);
	memcpy(hand, slot_at(blocks, slot), blocks->block_bytes);
	set_goal(blocks, slot, PSI_HOLE);
	return goal;
}

static void move_from_slots(void *argument, unsigned lane, size_t task)
{
	const struct mover *const mover = argument;
	const struct psi_blocks *const blocks = mover->blocks;
	const size_t bytes = blocks->block_bytes, member = lane - mover->context->lane;
	const size_t end = psi_min(blocks->slots, (task + 1) * mover->task_slots);
	unsigned char *const hands = blocks->hands + 2 * member * bytes;

	for (size_t slot = task * mover->task_slots; slot < end && !psi_must_stop(mover->context);
	     slot++) {
		if (blocks->goals[slot] == slot)
			continue;
		for (size_t goal = pick_up(blocks, slot, hands), hand = 0, next; goal < FILLED;
		     goal = next, hand = bytes - hand) {
			if (psi_must_stop(mover->context)) {
				blocks->held[member] = hands + hand;
				return;
			}
			while ((next = pick_up(blocks, goal, hands + bytes - hand)) == BEING_READ)
				sched_yield();
			memcpy(slot_at(blocks, goal), hands + hand, bytes);
			set_goal(blocks, goal, FILLED);
		}
	}
}

void psi_pour_into_holes(struct psi_blocks *blocks, const unsigned char *bytes, size_t count)
{
	const size_t block = blocks->block_bytes;

	while (count) {
		const size_t slot = blocks->hole / block;
		const size_t part = psi_min(count, block - blocks->hole % block);

		if (slot < blocks->slots && blocks->goals[slot] != PSI_HOLE) {
			blocks->hole += block;
			continue;
		}
		memcpy(blocks->array + blocks->hole, bytes, part);
		blocks->hole += part;
		bytes += part;
		count -= part;
	}
}

bool psi_move_blocks(const struct psi_context *context, struct psi_blocks *blocks)
{
	struct mover mover = { context, blocks, psi_divide_up(TASK_BYTES, blocks->block_bytes) };

	psi_run(context, psi_divide_up(blocks->slots, mover.task_slots), move_from_slots, &mover);
	if (!psi_must_stop(context))
		return true;
	for (unsigned i = 0; i < context->lanes; i++)
		if (blocks->held[i])
			psi_pour_into_holes(blocks, blocks->held[i], blocks->block_bytes);
	for (size_t slot = blocks->slots; slot < blocks->slots + blocks->side_slots; slot++)
		if (blocks->goals[slot] == FILLED)
			psi_pour_into_holes(blocks, slot_at(blocks, slot), blocks->block_bytes);
	return false;
}
