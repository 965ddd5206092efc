/*
 * Decides which runs to merge next. One merge runs at a time. Only neighbours in the list merge,
 * which keeps ties in order. There are five purposes:
 *
 * - To fold: with a limit, or rows that fold, the runs in the arena shrink when they merge.
 * - To spill: the arena has overflowed, so its runs become one on disk.
 * - To shorten the list: there are more runs than one merge can take.
 * - To gather all runs into one, which a rank of a group then cuts and sends.
 * - To give the output.
 *
 * How many runs one merge can take depends on the runs, since it holds a block and an index of
 * each. The "burden" of a run is the fraction of that room which it needs, in units of 1 /
 * FULL_BURDEN. Runs can merge if their burdens add up to at most FULL_BURDEN. So a run with long
 * rows merges with few others.
 */
#include "stream/plan.h"

#include "sort/chunk.h"

#include <errno.h>

enum { FULL_BURDEN = 1 << 20 };

/* The most runs in one merge. During the input, the list is shortened only beyond this length. */
enum { LISTED_MAX_RUNS = 2048 };

/*
 * The first fold comes when the arena holds FIRST_FOLD_BYTES. The next comes when the arena has
 * grown to FOLD_GROWTH times the result, or FOLD_GROWTH_IN_VAIN times if the fold gained little. So
 * all folds together cost a small multiple of the input.
 */
enum { FIRST_FOLD_BYTES = 32 << 20, FOLD_GROWTH = 3, FOLD_GROWTH_IN_VAIN = 16 };

/* A range makes a read for each run on disk. If those are smaller, one more pass costs less. */
enum { READ_MIN_WEIGHT = 24 << 10 };

/* Consecutive runs of the list. */
struct stretch {
	struct psi_run *first;
	size_t count;
	uint64_t burden, bytes;
};

static uint64_t part_of(size_t used, size_t room)
{
	return ((uint64_t)used * FULL_BURDEN + room - 1) / room;
}

static uint64_t burden_of(const struct psort_stream *stream, const struct psi_run *run)
{
	const struct psi_store *const store = &stream->store;
	const struct psi_measures *const measures = &run->measures;
	const size_t share = psi_stream_sizes(stream)->share;
	const bool on_disk = psi_is_partly_on_disk(measures);
	const size_t index_bytes = (on_disk ? measures->index_bytes : 0) +
				   psi_key_weight(store, 0, measures->index_bytes);
	/* Open blocks are decoded twice. Unpacking is slow, so packed ones get less of a share. */
	const size_t open_weight = on_disk && store->pack ? share / 3 : share - share / 3;
	const uint64_t parts[] = { part_of(measures->block_weight, open_weight),
				   part_of(on_disk ? READ_MIN_WEIGHT : 0, share),
				   part_of(measures->block_rows, PSI_CHUNK_MAX_ROWS / 2),
				   part_of(index_bytes, share * store->budget.benches / 2) };
	uint64_t burden = FULL_BURDEN / LISTED_MAX_RUNS;

	for (size_t i = 0; i < PSI_COUNT(parts); i++)
		burden = parts[i] > burden ? parts[i] : burden;
	/* Any two runs must be able to merge. A source sizes its blocks to fit (fetch.c). */
	return run->source.next ? 0 : burden < FULL_BURDEN / 2 ? burden : FULL_BURDEN / 2;
}

/*
 * The longest stretch from first on that can merge, with in_arena only of runs in the arena. It
 * ends early once merging it would lower the list's burden by relief.
 */
static struct stretch stretch_from(const struct psort_stream *stream, struct psi_run *first,
				   bool in_arena, uint64_t relief)
{
	struct stretch stretch = { first };
	uint64_t heaviest = 0;

	for (const struct psi_run *run = first;
	     run != &stream->runs && stretch.burden - heaviest < relief; run = run->next) {
		const uint64_t burden = burden_of(stream, run);

		if (run->state != PSI_RUN_READY || run->source.next ||
		    (in_arena && !run->measures.arena_bytes) ||
		    stretch.burden + burden > FULL_BURDEN)
			break;
		heaviest = burden > heaviest ? burden : heaviest;
		stretch.count++;
		stretch.burden += burden;
		stretch.bytes += run->measures.bytes;
	}
	return stretch;
}

/* Of the stretches in the arena that have at least `least` runs, the one with the most bytes. */
static struct stretch largest_in_arena(const struct psort_stream *stream, size_t least)
{
	struct stretch best = { 0 };

	for (struct psi_run *run = stream->runs.next; run != &stream->runs;) {
		const struct stretch stretch = stretch_from(stream, run, true, UINT64_MAX);

		best = stretch.count >= least && stretch.bytes > best.bytes ? stretch : best;
		for (size_t i = 0; i < psi_max(stretch.count, 1); i++)
			run = run->next;
	}
	return best;
}

/* The stretch that takes the fewest bytes for each run that it removes from the list. */
static struct stretch cheapest(const struct psort_stream *stream, uint64_t relief)
{
	/* In a long list, try only about 256 starts. */
	const size_t step = 1 + stream->run_count / 256;
	struct stretch best = { 0 };
	size_t i = 0;

	for (struct psi_run *run = stream->runs.next; run != &stream->runs; run = run->next) {
		const bool tried = i++ % step == 0 || !best.count;
		const struct stretch stretch =
			tried ? stretch_from(stream, run, false, relief) : (struct stretch){ 0 };

		if (stretch.count > 1 && (!best.count || stretch.bytes / (stretch.count - 1) <
								 best.bytes / (best.count - 1)))
			best = stretch;
	}
	return best;
}

static int begin(struct psort_stream *stream, struct stretch stretch, enum psi_purpose purpose)
{
	int err = psi_merge_new(&stream->merge, &stream->store, stretch.first, stretch.count,
				psi_stream_sizes(stream)->share, stream->limit);

	stream->purpose = purpose;
	if (!err && purpose != PSI_TO_GIVE &&
	    !(stream->merged = psi_stream_insert_run(stream, stretch.first, PSI_RUN_MERGING)))
		err = -ENOMEM;
	for (size_t i = 0; !err && i < stretch.count; i++, stretch.first = stretch.first->next) {
		PSI_ASSERT(stretch.first->state == PSI_RUN_READY);
		stretch.first->state = PSI_RUN_MERGING;
	}
	return err;
}

static int begin_output(struct psort_stream *stream)
{
	const int err = begin(stream, (struct stretch){ stream->runs.next, stream->run_count },
			      PSI_TO_GIVE);

	if (err)
		return err;
	for (const struct psi_run *run = stream->runs.next; run != &stream->runs; run = run->next)
		stream->rows_to_merge += run->measures.rows;
	/* A sink's prepare is promised room for a copy of the texts. */
	stream->merge->text_copies += stream->outlet == PSI_DRAINED;
	stream->phase = PSI_OUTPUT;
	return 0;
}

/* Even a single run is merged if rows fold, since a load may have left a few ties. */
static int begin_gathering(struct psort_stream *stream)
{
	if (stream->run_count > 1 || stream->sources ||
	    (stream->run_count && stream->store.layout.folds))
		return begin(stream, (struct stretch){ stream->runs.next, stream->run_count },
			     PSI_TO_GATHER);
	stream->phase = PSI_EXCHANGE;
	return 0;
}

/* After the input: shortens the list until one merge can take all runs, and then begins that. */
static int plan_pass(struct psort_stream *stream)
{
	uint64_t burden = 0;

	for (const struct psi_run *run = stream->runs.next; run != &stream->runs; run = run->next)
		burden += burden_of(stream, run);

	const struct stretch stretch = burden > FULL_BURDEN ?
					       cheapest(stream, burden - FULL_BURDEN) :
					       (struct stretch){ 0 };

	if (stream->rows_spilled && !stream->has_cleared_benches)
		psi_stream_clear_benches(stream);
	stream->has_cleared_benches = true;
	if (stretch.count)
		return begin(stream, stretch, PSI_TO_SHORTEN);
	return stream->gathers ? begin_gathering(stream) : begin_output(stream);
}

static bool folding_is_due(const struct psort_stream *stream)
{
	const struct psi_store *const store = &stream->store;
	const uint64_t first = psi_min(FIRST_FOLD_BYTES, store->budget.arena_bytes / 3);

	if (stream->overflowed || stream->has_given_up_arena)
		return false;
	if (!store->layout.folds && stream->rows_in / 2 < stream->limit)
		return false;
	return store->arena.bytes >=
	       (stream->fold_from_bytes > first ? stream->fold_from_bytes : first);
}

int psi_plan_merge(struct psort_stream *stream)
{
	struct stretch stretch = { 0 };

	PSI_ASSERT(!stream->merge);
	/*
	 * With pack, a small arena was kept during the input, to make long runs. Now the lanes need
	 * its room for pages.
	 */
	if (stream->phase == PSI_PASSES && !stream->awaited_runs && stream->rows_spilled)
		stream->has_given_up_arena = stream->store.budget.gives_up_arena;
	if (stream->overflowed || (stream->has_given_up_arena && stream->store.arena.bytes))
		stretch = largest_in_arena(stream, 1);
	stream->overflowed = false;
	if (stretch.count)
		return begin(stream, stretch, PSI_TO_SPILL);
	if (stream->phase == PSI_PASSES)
		return stream->awaited_runs ? 0 : plan_pass(stream);
	if (folding_is_due(stream) && (stretch = largest_in_arena(stream, 2)).count &&
	    stretch.bytes >= stream->store.arena.bytes / 2)
		return begin(stream, stretch, PSI_TO_FOLD);
	if (stream->run_count - stream->sources > LISTED_MAX_RUNS &&
	    (stretch = cheapest(stream, UINT64_MAX)).count)
		return begin(stream, stretch, PSI_TO_SHORTEN);
	return 0;
}

static void end_merge(struct psort_stream *stream)
{
	struct psi_run *const merged = stream->merged;
	const size_t count = stream->merge->count;
	const uint64_t after = merged->measures.bytes, room = stream->store.budget.arena_bytes;
	uint64_t before = 0;

	psi_merge_free(stream->merge);
	stream->merge = NULL;
	for (size_t i = 0; i < count; i++) {
		PSI_ASSERT(merged->next->state == PSI_RUN_MERGING);
		before += merged->next->measures.bytes;
		psi_stream_remove_run(stream, merged->next);
	}
	merged->state = PSI_RUN_READY;
	if (stream->purpose == PSI_TO_GATHER) {
		stream->phase = PSI_EXCHANGE;
		stream->sources = 0;
		stream->dry_run = NULL;
	}
	if (stream->purpose != PSI_TO_FOLD)
		return;
	/*
	 * The fold was in vain if it saved under a quarter, or left too little room for another: a
	 * fold needs room for its output beside its input.
	 */
	if (after > before - before / 4 || 5 * after > 2 * room)
		stream->fold_from_bytes = FOLD_GROWTH_IN_VAIN * after;
	else
		stream->fold_from_bytes = (FOLD_GROWTH + 1) * after < room ?
						  FOLD_GROWTH * after :
						  room - after - after / 8;
}

void psi_end_merge_if_done(struct psort_stream *stream)
{
	if (stream->purpose != PSI_TO_GIVE && !stream->store.stop && stream->merge->ended &&
	    !stream->ranges_in_use && !stream->is_claiming && !stream->fetchers)
		end_merge(stream);
}
