/*
 * Applies a permutation in place. The plain way follows each cycle, but then every move waits for
 * the cache miss of the one before, and one long cycle keeps all lanes but one idle.
 *
 * So one row in each group of neighbours is a leader, and is copied aside. That cuts the cycles
 * into chains from one leader to the next, which are independent. A lane follows several at once,
 * to overlap their cache misses. A cycle without a leader is then turned from its least position.
 * If there is room to copy every row aside, they are simply gathered from the copy.
 *
 * A bitmap marks rows twice: first those that some index names, to check the indices, and then
 * those that a chain has filled. An atomic update would cost more than the move, so each lane has a
 * bitmap of its own where memory allows, and those are joined afterwards.
 */
#include "split/permute.h"

#include "executor/memory.h"
#include "kernel/move.h"
#include "os/error.h"

#include <errno.h>

/* A task is long enough to repay claiming it. Its rows are whole words of a bitmap. */
enum { TASK_ROWS = 1 << 14, TASK_LEADERS = 256 };

/* About as many cache misses as a core can have under way. */
enum { CHAINS = 16, PREFETCH_ROWS = 24 };

/* Starting and ending a chain costs a few moves, so a group has at least 64 rows. */
enum { GROUP_MIN_BITS = 6 };

/* What each lane may take for the leaders, and for a bitmap of its own, out of its 24 MiB. */
enum { LEADER_BYTES = 8 << 20, BITMAP_BYTES = 8 << 20 };

struct permutation {
	const struct psi_context *context;
	unsigned char *rows;
	size_t count;
	size_t size;
	const size_t *indices;
	_Atomic uint64_t *bitmaps; /* one for each lane, or one that they share */
	size_t bitmap_count;
	size_t bitmap_words;
	atomic_bool *refused;
	unsigned group_bits; /* 0 if every row is a leader */
	size_t leader_count;
	unsigned char *leaders;
};

struct bitmap {
	_Atomic uint64_t *words;
	bool shared;
};

static struct bitmap bitmap_of(const struct permutation *p, unsigned lane)
{
	PSI_ASSERT(lane - p->context->lane < p->context->lanes);
	if (p->bitmap_count < p->context->lanes)
		return (struct bitmap){ p->bitmaps, true };
	return (struct bitmap){ p->bitmaps + (lane - p->context->lane) * p->bitmap_words, false };
}

static inline uint64_t load(const _Atomic uint64_t *word)
{
	return atomic_load_explicit(word, memory_order_relaxed);
}

static inline void mark(struct bitmap bitmap, size_t row)
{
	_Atomic uint64_t *const word = &bitmap.words[row / 64];
	const uint64_t bit = UINT64_C(1) << row % 64;

	if (bitmap.shared)
		atomic_fetch_or_explicit(word, bit, memory_order_relaxed);
	else
		atomic_store_explicit(word, load(word) | bit, memory_order_relaxed);
}

static inline bool is_marked(struct bitmap bitmap, size_t row)
{
	return load(&bitmap.words[row / 64]) >> row % 64 & 1;
}

/* The rows among the 64 of this word that no lane has marked. */
static uint64_t unmarked(const struct permutation *p, size_t word)
{
	uint64_t marks = word < p->count / 64 ? 0 : UINT64_MAX << p->count % 64;

	for (size_t i = 0; i < p->bitmap_count; i++)
		marks |= load(&p->bitmaps[i * p->bitmap_words + word]);
	return ~marks;
}

static size_t task_end(const struct permutation *p, size_t task)
{
	return psi_min(p->count, (task + 1) * TASK_ROWS);
}

static void clear_task(void *argument, unsigned lane, size_t task)
{
	const struct permutation *const p = argument;

	(void)lane;
	for (size_t i = task * p->bitmap_words, end = i + p->bitmap_words; i < end; i++)
		atomic_store_explicit(&p->bitmaps[i], 0, memory_order_relaxed);
}

static void mark_indices_task(void *argument, unsigned lane, size_t task)
{
	const struct permutation p = *(const struct permutation *)argument;
	const struct bitmap bitmap = bitmap_of(&p, lane);

	for (size_t at = task * TASK_ROWS, end = task_end(&p, task); at < end; at++)
		if (p.indices[at] < p.count)
			mark(bitmap, p.indices[at]);
}

/* There are as many indices as rows, so they are a permutation if they name every row. */
static void check_task(void *argument, unsigned lane, size_t task)
{
	const struct permutation *const p = argument;

	(void)lane;
	for (size_t row = task * TASK_ROWS, end = task_end(p, task); row < end; row += 64)
		if (unmarked(p, row / 64))
			*p->refused = true;
}

/* Finds the first wrong index. */
static int refuse(struct permutation *p)
{
	const struct bitmap seen = { p->bitmaps, false };
	size_t at = 0;

	clear_task(p, 0, 0);
	for (; at + 1 < p->count && p->indices[at] < p->count && !is_marked(seen, p->indices[at]);
	     at++)
		mark(seen, p->indices[at]);
	return psi_fail(-EINVAL, "indices is no permutation: indices[%zu] is %zu, %s", at,
			p->indices[at], p->indices[at] < p->count ? "a repeat" : "past the end");
}

static void copy_task(void *argument, unsigned lane, size_t task)
{
	const struct permutation *const p = argument;
	const size_t first = task * TASK_ROWS;

	(void)lane;
	memcpy(p->leaders + first * p->size, p->rows + first * p->size,
	       (task_end(p, task) - first) * p->size);
}

PSI_INLINE void gather(unsigned char *to, const unsigned char *from, const size_t *indices,
		       size_t count, size_t size)
{
	for (size_t i = 0; i < count; i++) {
		psi_prefetch_row(from + indices[psi_min(i + PREFETCH_ROWS, count - 1)] * size,
				 size);
		psi_copy_row(to + i * size, from + indices[i] * size, size);
	}
}

void psi_gather_rows(void *to, const void *from, const size_t *indices, size_t count,
		     size_t row_size)
{
	PSI_FOR_ROW_SIZE(row_size, gather, to, from, indices, count);
}

static void gather_task(void *argument, unsigned lane, size_t task)
{
	const struct permutation *const p = argument;
	const size_t first = task * TASK_ROWS;

	(void)lane;
	psi_gather_rows(p->rows + first * p->size, p->leaders, p->indices + first,
			task_end(p, task) - first, p->size);
}

/* Its place in the group is scrambled, so that no regular permutation avoids the leaders. */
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

PSI_INLINE struct chain chain_at(const struct permutation *p, struct bitmap filled, size_t to,
				 size_t size)
{
	const size_t from = p->indices[to];

	__builtin_prefetch(&p->indices[from]);
	__builtin_prefetch(&filled.words[from / 64], 1);
	psi_prefetch_row(p->rows + from * size, size);
	mark(filled, to);
	return (struct chain){ to, from };
}

PSI_INLINE void follow_chains(const struct permutation *p, struct bitmap filled, size_t next,
			      size_t end, size_t size)
{
	struct chain chains[CHAINS];

	for (size_t active = 0; active || next < end;) {
		while (active < CHAINS && next < end)
			chains[active++] = chain_at(p, filled, leader_of(p, next++), size);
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
				chains[i] = chain_at(p, filled, chain.from, size);
			}
		}
	}
}

static void chains_task(void *argument, unsigned lane, size_t task)
{
	const struct permutation p = *(const struct permutation *)argument;
	const size_t end = psi_min(p.leader_count, (task + 1) * TASK_LEADERS);

	PSI_FOR_ROW_SIZE(p.size, follow_chains, &p, bitmap_of(&p, lane), task * TASK_LEADERS, end);
}

/*
 * Turns the cycle through first, if that is its least position. So only one lane turns a cycle,
 * and the marks merely spare it a second walk.
 */
static void turn_cycle(const struct permutation *p, struct bitmap filled, size_t first)
{
	size_t at = p->indices[first];

	while (at > first && !psi_must_stop(p->context))
		at = p->indices[at];
	if (at != first)
		return;
	for (; p->indices[at] != first && !psi_must_stop(p->context); at = p->indices[at]) {
		psi_swap_bytes(p->rows + at * p->size, p->rows + p->indices[at] * p->size, p->size);
		mark(filled, p->indices[at]);
	}
}

static void cycles_task(void *argument, unsigned lane, size_t task)
{
	const struct permutation *const p = argument;
	const struct bitmap filled = bitmap_of(p, lane);

	for (size_t row = task * TASK_ROWS, end = task_end(p, task); row < end; row += 64) {
		for (uint64_t left = unmarked(p, row / 64); left; left &= left - 1) {
			const size_t first = row + (size_t)__builtin_ctzll(left);

			if (psi_must_stop(p->context))
				return;
			if (!is_marked(filled, first))
				turn_cycle(p, filled, first);
		}
	}
}

static void move_rows(struct permutation *p)
{
	const size_t row_tasks = psi_divide_up(p->count, TASK_ROWS);
	const size_t leader_tasks = psi_divide_up(p->leader_count, TASK_LEADERS);

	if (!p->group_bits) {
		psi_run(p->context, row_tasks, copy_task, p);
		psi_run(p->context, row_tasks, gather_task, p);
		return;
	}
	psi_run(p->context, p->bitmap_count, clear_task, p);
	psi_run(p->context, leader_tasks, save_leaders, p);
	psi_run(p->context, leader_tasks, chains_task, p);
	psi_run(p->context, row_tasks, cycles_task, p);
}

int psi_permute(const struct psi_context *context, void *rows, size_t count, size_t row_size,
		const size_t *indices)
{
	const size_t excess = count * row_size / LEADER_BYTES / context->lanes;
	const unsigned group_bits =
		excess ? (unsigned)psi_max(GROUP_MIN_BITS, psi_bit_width(excess)) : 0;
	/* Whole cache lines, so that lanes share none. */
	const size_t words = psi_round_up(count / 64 + 1, 8);
	const size_t bitmap_count = words * sizeof(uint64_t) <= BITMAP_BYTES ? context->lanes : 1;
	const size_t sizes[] = { bitmap_count * words * sizeof(uint64_t),
				 (count >> group_bits) * row_size };
	struct psi_buffer memory = { 0 };
	void *parts[PSI_COUNT(sizes)];
	int err = psi_buffer_divide(&memory, context->allocator, sizes, parts, PSI_COUNT(sizes));
	atomic_bool refused = false;

	if (err)
		return err;

	struct permutation p = { .context = context,
				 .rows = rows,
				 .count = count,
				 .size = row_size,
				 .indices = indices,
				 .bitmaps = parts[0],
				 .bitmap_count = bitmap_count,
				 .bitmap_words = words,
				 .refused = &refused,
				 .group_bits = group_bits,
				 .leader_count = count >> group_bits,
				 .leaders = parts[1] };

	psi_run(context, bitmap_count, clear_task, &p);
	psi_run(context, psi_divide_up(count, TASK_ROWS), mark_indices_task, &p);
	psi_run(context, psi_divide_up(count, TASK_ROWS), check_task, &p);
	if (refused)
		err = refuse(&p);
	else
		move_rows(&p);
	psi_buffer_free(&memory);
	return err;
}
