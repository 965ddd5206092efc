/*
 * Moves each block to the seat that is its goal, on all lanes, with room for only two blocks a
 * lane.
 *
 * A lane picks up a block that has not moved, which leaves a hole, and carries it to its goal. If
 * another block still sits there, the lane picks that up with its other hand, puts the first down,
 * and goes on. The chain ends at a hole:
 *
 *	seats	| A | B | C | hole |	A goes to seat 2, and C to seat 3.
 *	goals	  2   1   3		B is in place already.
 *
 * One lane for each cycle would leave the others idle if there were one long cycle. So any lane may
 * start anywhere. That makes a hole, at which the lane that comes along behind it stops.
 *
 * Each seat's word in goals is its only lock, and changes in one direction:
 *
 *	a goal -> BEING_READ -> PSI_HOLE -> FILLED
 *
 * Only the lane that wins the first change reads the block. No two blocks have the same goal, so
 * only one lane ever writes to a seat, and it waits while that seat is BEING_READ.
 */
#include "split/blocks.h"

#include "kernel/move.h"

#include <sched.h>

/* Goals that name no seat. */
#define BEING_READ (PSI_HOLE - 1)
#define FILLED (PSI_HOLE - 2)

/* A task starts chains from this much of the array, which repays claiming it. */
enum { TASK_BYTES = 256 << 10 };

/* The hardware fetches the rest of a block by itself. */
enum { PREFETCH_MAX_BYTES = 2048 };

struct mover {
	const struct psi_context *context;
	const struct psi_blocks *blocks;
	size_t task_seats;
};

static unsigned char *seat_at(const struct psi_blocks *blocks, size_t seat)
{
	return seat < blocks->seats ? blocks->array + seat * blocks->block_bytes :
				      blocks->side + (seat - blocks->seats) * blocks->block_bytes;
}

static void set_goal(const struct psi_blocks *blocks, size_t seat, size_t goal)
{
	atomic_store_explicit(&blocks->goals[seat], goal, memory_order_release);
}

/* The block at goal was prefetched a step ago. This prefetches the next one of the chain. */
static void prefetch_chain(const struct psi_blocks *blocks, size_t goal)
{
	const size_t next = atomic_load_explicit(&blocks->goals[goal], memory_order_relaxed);

	if (next >= FILLED)
		return;
	__builtin_prefetch(&blocks->goals[next]);
	for (size_t at = 0; at < psi_min(blocks->block_bytes, PREFETCH_MAX_BYTES); at += 64)
		psi_prefetch_beyond(seat_at(blocks, next), at);
}

/* Copies the seat's block to hand if it has yet to move, and returns its goal. */
static size_t pick_up(const struct psi_blocks *blocks, size_t seat, unsigned char *hand)
{
	size_t goal = blocks->goals[seat];

	if (goal >= FILLED ||
	    !atomic_compare_exchange_strong(&blocks->goals[seat], &goal, BEING_READ))
		return goal;
	prefetch_chain(blocks, goal);
	memcpy(hand, seat_at(blocks, seat), blocks->block_bytes);
	set_goal(blocks, seat, PSI_HOLE);
	return goal;
}

static void move_from_seats(void *argument, unsigned lane, size_t task)
{
	const struct mover *const mover = argument;
	const struct psi_blocks *const blocks = mover->blocks;
	const size_t bytes = blocks->block_bytes, member = lane - mover->context->lane;
	const size_t end = psi_min(blocks->seats, (task + 1) * mover->task_seats);
	unsigned char *const hands = blocks->hands + 2 * member * bytes;

	for (size_t seat = task * mover->task_seats; seat < end && !psi_must_stop(mover->context);
	     seat++) {
		if (blocks->goals[seat] == seat)
			continue;
		for (size_t goal = pick_up(blocks, seat, hands), hand = 0, next; goal < FILLED;
		     goal = next, hand = bytes - hand) {
			if (psi_must_stop(mover->context)) {
				blocks->held[member] = hands + hand;
				return;
			}
			while ((next = pick_up(blocks, goal, hands + bytes - hand)) == BEING_READ)
				sched_yield();
			PSI_ASSERT(goal < blocks->seats + blocks->side_seats && next != FILLED);
			psi_copy_block(seat_at(blocks, goal), hands + hand, bytes);
			set_goal(blocks, goal, FILLED);
		}
	}
}

void psi_pour_into_holes(struct psi_blocks *blocks, const unsigned char *bytes, size_t count)
{
	const size_t block = blocks->block_bytes;

	while (count) {
		const size_t seat = blocks->hole / block;
		const size_t part = psi_min(count, block - blocks->hole % block);

		if (seat < blocks->seats && blocks->goals[seat] != PSI_HOLE) {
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

	psi_run(context, psi_divide_up(blocks->seats, mover.task_seats), move_from_seats, &mover);
	if (!psi_must_stop(context))
		return true;
	for (unsigned i = 0; i < context->lanes; i++)
		if (blocks->held[i])
			psi_pour_into_holes(blocks, blocks->held[i], blocks->block_bytes);
	for (size_t seat = blocks->seats; seat < blocks->seats + blocks->side_seats; seat++)
		if (blocks->goals[seat] == FILLED)
			psi_pour_into_holes(blocks, seat_at(blocks, seat), blocks->block_bytes);
	return false;
}
