/*
 * A source lends its rows only until its next call, but several ranges may need them at once. So a
 * fetch copies some of them into the arena, as the next part of the source's run. From there on the
 * merge treats a source like any run. Different sources are fetched side by side, and a little
 * ahead of the merge, so that a claim seldom waits.
 */
#include "order/check.h"
#include "sort/chunk.h"
#include "stream/plan.h"
#include "stream/steps.h"

#include <errno.h>

/* The sources share the arena. Within these bounds, a larger fetch costs less for each row. */
enum { PARTS_AHEAD = 3, FETCH_MIN_BYTES = 256, FETCH_MAX_BYTES = 256 << 10 };

/* A search holds the lock, so it looks at only this many sources. The next goes on from there. */
enum { SEARCHED_MAX_SOURCES = 32 };

static bool can_fetch(const struct psi_run *run)
{
	return run->source.next && !run->source.fetching && !run->source.ended;
}

struct psi_run *psi_source_to_fetch(struct psort_stream *stream)
{
	const struct psi_merge *const merge = stream->merge;
	/* Do not fetch ahead if a small limit may need no more rows, or if the arena is filling. */
	const size_t ahead =
		stream->limit > PSI_CHUNK_MAX_ROWS &&
				stream->store.arena.bytes < stream->store.budget.arena_bytes / 4 ?
			PARTS_AHEAD :
			0;
	struct psi_run *best = NULL;

	if (!stream->sources || stream->purpose < PSI_TO_GATHER || merge->ended)
		return NULL;
	if (stream->dry_run && can_fetch(stream->dry_run))
		return stream->dry_run;
	for (size_t i = 0; i < psi_min(merge->count, SEARCHED_MAX_SOURCES) && ahead; i++) {
		struct psi_run *const run =
			merge->strands[stream->next_source++ % merge->count].cursor.run;

		if (can_fetch(run) && run->source.waiting_parts < ahead &&
		    (!best || run->source.waiting_parts < best->source.waiting_parts))
			best = run;
		if (best && !best->source.waiting_parts)
			break;
	}
	return best;
}

/*
 * Returns how many of the lent rows bring *bytes up to about most, and adds their size to *bytes.
 */
static size_t rows_within(const struct psi_layout *layout, struct psort_run lent, size_t most,
			  size_t *bytes)
{
	size_t count = 0;

	for (; count < lent.count && *bytes < most; count++)
		*bytes += layout->gap_bytes + 1 +
			  psi_text_bytes(layout, (const unsigned char *)lent.rows +
							 count * layout->row_size);
	return count;
}

/*
 * Copies about `most` bytes of rows. The first fetch calls the source once, so the first output
 * comes soon. Each later fetch may call it twice as often as the one before.
 */
static int copy_rows(const struct psi_store *store, struct psi_source *source,
		     struct psi_writer *writer, size_t most, bool *ended)
{
	const struct psi_layout *const layout = &store->layout;
	struct psort_run *const lent = &source->lent;
	size_t bytes = 0, calls = 0;
	int err = 0;

	while (bytes < most && !err) {
		if (!lent->count && bytes && calls >= source->calls)
			break;
		if (!lent->count) {
			calls++;
			if ((err = source->next(&lent->rows, &lent->count, source->context)))
				return psi_callback_failed("source", err);
			*ended = !lent->count;
			if (*ended ||
			    (err = psi_array_check(lent->rows, lent->count, layout->row_size)))
				break;
		}

		const struct psi_view view = { lent->rows, layout->row_size, NULL,
					       rows_within(layout, *lent, most, &bytes) };

		if (!(err = psi_layout_vet(layout, view.rows, view.count)))
			err = psi_writer_add(writer, &view);
		lent->rows = view.rows + view.count * layout->row_size;
		lent->count -= view.count;
	}
	source->calls = psi_min(2 * psi_max(calls, 1), most);
	return err;
}

int psi_fetch(struct psort_stream *stream, struct psi_bench *bench, struct psi_run *run)
{
	struct psi_store *const store = &stream->store;
	struct psi_sizes sizes = store->budget.in_memory;
	/* Beside the parts that wait, each source has one at its cursor and some in ranges. */
	const size_t room = (stream->has_given_up_arena ? sizes.share : store->budget.arena_bytes) /
			    stream->sources / PARTS_AHEAD / 4;
	struct psi_part *part;
	bool ended = false;

	/* A range may hold an open block of every source. Together those get a quarter of it. */
	sizes.block_rows = psi_min(sizes.block_rows, 1 + PSI_CHUNK_MAX_ROWS / 4 / stream->sources);
	sizes.block_weight = psi_min(sizes.block_weight, sizes.share / 4 / stream->sources);
	PSI_ASSERT(can_fetch(run));
	run->source.fetching = true;
	stream->fetchers++;
	if (run->source.calls)
		psi_stream_offer(stream);
	pthread_mutex_unlock(&stream->lock);
	psi_writer_begin(&bench->writer, store, sizes, false);

	const int err = psi_writer_end(
		&bench->writer,
		copy_rows(store, &run->source, &bench->writer,
			  psi_min(psi_max(room, FETCH_MIN_BYTES), FETCH_MAX_BYTES), &ended),
		&part);

	pthread_mutex_lock(&stream->merge->cursors.lock);
	run->source.waiting_parts += part != NULL;
	psi_run_add(run, part, &bench->writer.measures);
	pthread_mutex_unlock(&stream->merge->cursors.lock);
	pthread_mutex_lock(&stream->lock);
	run->source.ended = ended && !err;
	run->source.fetching = false;
	if (stream->dry_run == run && !err)
		stream->dry_run = NULL;
	stream->fetchers--;
	if (!err)
		psi_end_merge_if_done(stream);
	return err;
}
