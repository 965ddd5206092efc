/*
 * The step that makes a range. It claims one if the stream's memory allows (merge.c), makes it
 * (range.c), and then writes it to the merged run or leaves it as a batch.
 */
#include "stream/plan.h"
#include "stream/range.h"
#include "stream/steps.h"

#include <errno.h>

/*
 * A range with a long row weighs more than a share. It borrows the room of other benches, and their
 * lanes wait. One range is always allowed, so the merge cannot stall.
 */
bool psi_can_claim_range(const struct psort_stream *stream)
{
	const struct psi_merge *const merge = stream->merge;

	if (merge->ended || stream->is_claiming || stream->dry_run)
		return false;
	/* A spill starts with a full arena, perhaps beside a long load, so it may borrow less. */
	if (stream->purpose == PSI_TO_SPILL &&
	    stream->weight_in_use > (stream->ranges_in_use + 1) * merge->share)
		return false;
	return !stream->ranges_in_use ||
	       stream->weight_in_use + merge->cursors.held_bytes <=
		       merge->share * stream->store.budget.benches - merge->share / 2;
}

static int write_part(struct psort_stream *stream, struct psi_bench *bench,
		      const struct psi_made_range *range, uint64_t start_ns)
{
	const struct psi_view *const view = &range->view;
	const struct psi_claim *const claim = &bench->claim;
	/* An estimate, which only decides whether the part fits the arena. */
	const size_t row_bytes =
		stream->store.layout.gap_bytes + 2 + claim->text_bytes / (claim->rows + 1);
	const bool spills = stream->purpose == PSI_TO_SPILL;
	struct psi_part *part;

	pthread_mutex_lock(&stream->lock);
	psi_stream_begin_part(stream, &bench->writer, view->count * row_bytes,
			      spills || stream->merge->reads_disk);
	pthread_mutex_unlock(&stream->lock);

	int err = psi_writer_end(&bench->writer, psi_writer_add(&bench->writer, view), &part);

	if (part)
		part->number = claim->number;
	pthread_mutex_lock(&stream->lock);
	psi_run_add(stream->merged, part, &bench->writer.measures);
	pthread_mutex_unlock(&stream->lock);
	psi_stream_end_part(
		stream, &bench->writer,
		!err && bench->writer.on_disk && !stream->merge->reads_disk ? range->rows_in : 0,
		bench->lane, start_ns);
	if (!err && range->reaches_limit && view->count)
		err = psi_stream_bound_by(stream, psi_view_row(view, view->count - 1));
	return err;
}

static void make_batch(struct psort_stream *stream, struct psi_bench *bench,
		       const struct psi_made_range *range, uint64_t start_ns)
{
	const struct psi_view *const view = &range->view;
	const size_t size = stream->store.layout.row_size;

	psi_gather_starts(range->spare, view->rows, view->positions, view->count, view->stride,
			  size);
	bench->batch = (struct psort_batch){ range->spare, view->count, bench->claim.number };

	pthread_mutex_lock(&stream->event_lock);
	stream->rows_merged += range->rows_in;
	/* The total cannot count the rows of sources beforehand. */
	if (stream->rows_merged > stream->rows_to_merge)
		stream->rows_to_merge = stream->rows_merged;
	if (range->reaches_limit)
		stream->rows_merged = stream->rows_to_merge;
	psi_stream_report(stream,
			  (struct psort_event){ .phase = PSORT_PHASE_MERGE,
						.worker = bench->lane,
						.rows = view->count,
						.start_ns = start_ns,
						.rows_done = (size_t)stream->rows_merged,
						.rows_total = (size_t)stream->rows_to_merge });
	pthread_mutex_unlock(&stream->event_lock);
}

void psi_end_range(struct psort_stream *stream, struct psi_bench *bench)
{
	pthread_mutex_unlock(&stream->lock);
	psi_claim_release(stream->merge, &bench->claim);
	/* Give back what a long row has borrowed. */
	if (bench->claim.weight > stream->merge->share + stream->merge->share / 4)
		psi_bench_clear(bench);
	pthread_mutex_lock(&stream->lock);
	bench->is_ready = false;
	PSI_ASSERT(stream->ranges_in_use && stream->weight_in_use >= bench->claim.weight);
	stream->ranges_in_use--;
	stream->weight_in_use -= bench->claim.weight;
}

/*
 * Fetches from the source that holds up a short claim, or waits for the thread that is doing so. It
 * is called without the lock. After an error the claim is released.
 */
static int fetch_for_claim(struct psort_stream *stream, struct psi_bench *bench)
{
	struct psi_run *const run = psi_merge_dry_run(stream->merge);
	int err = 0;

	pthread_mutex_lock(&stream->lock);
	while (run->source.fetching)
		pthread_cond_wait(&stream->changed, &stream->lock);
	if (stream->store.stop)
		err = -ECANCELED;
	else if (!run->source.waiting_parts && !run->source.ended)
		err = psi_fetch(stream, bench, run);
	if (err)
		psi_store_fail(&stream->store, err);
	pthread_mutex_unlock(&stream->lock);
	if (err)
		psi_claim_release(stream->merge, &bench->claim);
	return err;
}

/* Returns 0 with a range, PSI_SOURCE_IS_DRY or -errno. */
static int claim_range(struct psort_stream *stream, struct psi_bench *bench)
{
	PSI_ASSERT(!stream->is_claiming);
	stream->is_claiming = true;
	pthread_mutex_unlock(&stream->lock);

	int result = psi_merge_claim(stream->merge, &bench->claim);

	while (result == PSI_RANGE_IS_SHORT && !(result = fetch_for_claim(stream, bench)))
		result = psi_merge_extend(stream->merge, &bench->claim);
	if (result < 0)
		psi_store_fail(&stream->store, result);
	pthread_mutex_lock(&stream->lock);
	stream->is_claiming = false;
	pthread_cond_broadcast(&stream->changed);
	if (result == PSI_SOURCE_IS_DRY) {
		struct psi_run *const run = psi_merge_dry_run(stream->merge);

		/* A fetch may have ended while we did not have the lock. */
		stream->dry_run = run->source.waiting_parts || run->source.ended ? NULL : run;
	} else if (!result) {
		stream->ranges_in_use++;
		stream->weight_in_use += bench->claim.weight;
		if (!stream->merge->ended &&
		    (stream->phase != PSI_OUTPUT || stream->outlet != PSI_TAKEN))
			psi_stream_offer(stream);
	}
	return result;
}

int psi_make_range(struct psort_stream *stream, struct psi_bench *bench)
{
	const uint64_t start_ns = psi_stream_clock(stream);
	const bool gives = stream->purpose == PSI_TO_GIVE;
	struct psi_made_range range;
	int err = claim_range(stream, bench);

	if (!err) {
		pthread_mutex_unlock(&stream->lock);
		err = psi_range_make(stream->merge, bench, &range);
		if (!err && gives)
			make_batch(stream, bench, &range, start_ns);
		else if (!err)
			err = write_part(stream, bench, &range, start_ns);
		if (err)
			psi_store_fail(&stream->store, err);
		pthread_mutex_lock(&stream->lock);
		bench->is_ready = gives && !err;
		if (!bench->is_ready)
			psi_end_range(stream, bench);
	}
	psi_end_merge_if_done(stream);
	return err < 0 ? err : 0;
}
