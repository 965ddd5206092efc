/*
 * One row in each group of neighbours is a leader, and is copied aside. That cuts the permutation's
 * cycles into chains from one leader to the next, which are independent. A lane follows several at
 * once, to overlap their cache misses. A cycle without a leader is turned from its least position.
 *
 * Memory: a bit a row, and the leaders.
 */
#include "split/permute.h"

#include "executor/memory.h"
#include "kernel/move.h"
#include "os/error.h"

#include <errno.h>

enum { TASK_ROWS = 1 << 14, TASK_LEADERS = 256, CHAINS = 16, PREFETCH_ROWS = 16 };

/* A group has 16 rows, or more if the leaders would take more than this for each lane. */
enum { GROUP_MIN_BITS = 4, LEADER_BYTES = 8 << 20 };

struct permutation {
	const struct psi_context *context;
	unsigned char *rows;
	size_t count;
	size_t size;
	const size_t *indices;
	_Atomic uint64_t *waiting; /* a bit for each row that has yet to move */
	atomic_bool refused;
	unsigned group_bits;
	size_t leader_count;
	unsigned char *leaders;
};

/* Returns whether the bit was set. */
static inline bool flip_bit(const struct permutation *p, size_t row, bool set)
{
	_Atomic uint64_t *const word = &p->waiting[row / 64];
	const uint64_t bit = UINT64_C(1) << row % 64;

	return (set ? atomic_fetch_or_explicit(word, bit, memory_order_relaxed) :
		      atomic_fetch_and_explicit(word, ~bit, memory_order_relaxed)) &
	       bit;
}

static inline bool is_waiting(const struct permutation *p, size_t row)
{
	return p->waiting[row / 64] >> row % 64 & 1;
}

/* Returns the first position whose index is wrong, or end. */
static size_t mark_indices(const struct permutation *p, size_t at, size_t end)
{
	for (; at < end; at++) {
		if (at + PREFETCH_ROWS < end && p->indices[at + PREFETCH_ROWS] < p->count)
			__builtin_prefetch(&p->waiting[p->indices[at + PREFETCH_ROWS] / 64], 1);
		if (p->indices[at] >= p->count || flip_bit(p, p->indices[at], true))
			break;
	}
	return at;
}

static void check_task(void *argument, unsigned lane, size_t task)
{
	struct permutation *const p = argument;
	const size_t end = psi_min(p->count, (task + 1) * TASK_ROWS);

	(void)lane;
	if (!p->refused && mark_indices(p, task * TASK_ROWS, end) < end)
		p->refused = true;
}

static int refuse(const struct permutation *p)
{
	for (size_t i = 0; i <= p->count / 64; i++)
		p->waiting[i] = 0;

	const size_t at = mark_indices(p, 0, p->count);

	return psi_fail(-EINVAL, "indices is no permutation: indices[%zu] is %zu, %s", at,
			p->indices[at], p->indices[at] < p->count ? "a repeat" : "past the end");
}

static inline size_t leader_of(const struct permutation *p, size_t group)
{
	return group << p->group_bits | (size_t)(psi_scramble(group) >> (64 - p->group_bits));
}

static inline bool is_leader(const struct permutation *p, size_t row)
{
	return row >> p->group_bits < p->leader_count && leader_of(p, row >> p->group_bits) == row;
}

static void save_leaders(void *argument, unsigned lane, size_t task)
{
	const struct permutation *const p = argument;
	const size_t end = psi_min(p->leader_count, (task + 1) * TASK_LEADERS);

	(void)lane;
	for (size_t i = task * TASK_LEADERS; i < end; i++)
		psi_copy_row(p->leaders + i * p->size, p->rows + leader_of(p, i) * p->size,
			     p->size);
}

/* to is a hole, which the row at from fills. After a stop, the chain's last row fills it. */
struct chain {
	size_t to;
	size_t from;
};

PSI_INLINE struct chain chain_at(const struct permutation *p, size_t to, size_t size)
{
	const size_t from = p->indices[to];

	__builtin_prefetch(&p->indices[from]);
	__builtin_prefetch(&p->waiting[from / 64], 1);
	psi_prefetch_row(p->rows + from * size, size);
	flip_bit(p, to, false);
	return (struct chain){ to, from };
}

PSI_INLINE void follow_chains(const struct permutation *p, size_t next, size_t end, size_t size)
{
	struct chain chains[CHAINS];

	for (size_t active = 0; active || next < end;) {
		while (active < CHAINS && next < end)
			chains[active++] = chain_at(p, leader_of(p, next++), size);
		for (size_t i = 0; i < active; i++) {
			const struct chain chain = chains[i];
			unsigned char *const hole = p->rows + chain.to * size;

			if (is_leader(p, chain.from)) {
				psi_copy_row(hole,
					     p->leaders + (chain.from >> p->group_bits) * size,
					     size);
				chains[i] = chains[--active];
			} else if (psi_must_stop(p->context)) {
				chains[i].from = p->indices[chain.from];
			} else {
				psi_copy_row(hole, p->rows + chain.from * size, size);
				chains[i] = chain_at(p, chain.from, size);
			}
		}
	}
}

static void chains_task(void *argument, unsigned lane, size_t task)
{
	const struct permutation *const p = argument;
	const size_t end = psi_min(p->leader_count, (task + 1) * TASK_LEADERS);

	(void)lane;
	PSI_FOR_ROW_SIZE(p->size, follow_chains, p, task * TASK_LEADERS, end);
}

static void cycles_task(void *argument, unsigned lane, size_t task)
{
	const struct permutation *const p = argument;
	const size_t end = psi_min(p->count, (task + 1) * TASK_ROWS);

	(void)lane;
	for (size_t first = task * TASK_ROWS; first < end; first++) {
		size_t at = first;

		if (!is_waiting(p, first))
			continue;
		if (psi_must_stop(p->context))
			return;
		do
			at = p->indices[at];
		while (at > first && is_waiting(p, at));
		if (at != first)
			continue;
		for (; p->indices[at] != first && !psi_must_stop(p->context); at = p->indices[at]) {
			psi_swap_bytes(p->rows + at * p->size, p->rows + p->indices[at] * p->size,
				       p->size);
			flip_bit(p, p->indices[at], false);
		}
	}
}

int psi_permute(const struct psi_context *context, void *rows, size_t count, size_t row_size,
		const size_t *indices)
{
	const size_t groups_wanted = count * row_size / LEADER_BYTES / context->lanes;
	const unsigned group_bits = (unsigned)psi_max(GROUP_MIN_BITS, psi_bit_width(groups_wanted));
	const size_t sizes[] = { (count / 64 + 1) * 8, (count >> group_bits) * row_size };
	struct psi_buffer memory = { 0 };
	void *parts[PSI_COUNT(sizes)];
	int err = psi_buffer_divide(&memory, context->allocator, sizes, parts, PSI_COUNT(sizes));

	if (err)
		return err;

	struct permutation p = { .context = context,
				 .rows = rows,
				 .count = count,
				 .size = row_size,
				 .indices = indices,
				 .waiting = memset(parts[0], 0, sizes[0]),
				 .group_bits = group_bits,
				 .leader_count = count >> group_bits,
				 .leaders = parts[1] };

	psi_run(context, psi_divide_up(count, TASK_ROWS), check_task, &p);
	if (p.refused) {
		err = refuse(&p);
	} else {
		psi_run(context, psi_divide_up(p.leader_count, TASK_LEADERS), save_leaders, &p);
		psi_run(context, psi_divide_up(p.leader_count, TASK_LEADERS), chains_task, &p);
		psi_run(context, psi_divide_up(count, TASK_ROWS), cycles_task, &p);
	}
	psi_buffer_free(&memory);
	return err;
}
