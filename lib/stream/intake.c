/* The steps that sort a load: from a tray of pushed rows, or from one claim of a feed. */
#include "order/check.h"
#include "sort/chunk.h"
#include "stream/load.h"
#include "stream/steps.h"

#include <errno.h>

/*
 * Bounds on the bytes that we ask a feed for. The feed holds a whole claim in memory. With a small
 * limit most rows are only read and dropped, so the claim should stay in the cache. Where rows
 * fold, a larger claim finds more repeats.
 */
enum { CLAIM_MIN_BYTES = 16 << 10, LIMITED_CLAIM_BYTES = 512 << 10, CLAIM_MAX_BYTES = 8 << 20 };

void psi_queue_tray(struct psort_stream *stream, struct psi_tray *tray)
{
	PSI_ASSERT(!tray->copiers && tray != stream->filling);
	tray->next = NULL;
	*(stream->first_full ? &stream->last_full->next : &stream->first_full) = tray;
	stream->last_full = tray;
	pthread_cond_broadcast(&stream->changed);
}

void psi_close_tray(struct psort_stream *stream)
{
	struct psi_tray *const tray = stream->filling;

	stream->filling = NULL;
	if (tray && !tray->copiers)
		psi_queue_tray(stream, tray);
}

void psi_free_trays(struct psi_tray **list)
{
	while (*list) {
		struct psi_tray *const tray = *list;

		*list = tray->next;
		psi_buffer_free(&tray->memory);
		psi_release(tray);
	}
}

int psi_sort_tray(struct psort_stream *stream, struct psi_bench *bench)
{
	struct psi_tray *const tray = stream->first_full;
	struct psi_load load;

	stream->first_full = tray->next;
	psi_load_begin(&load, stream, bench, tray->placeholder,
		       tray->count * stream->store.layout.row_size + tray->text_bytes);
	pthread_mutex_unlock(&stream->lock);

	const int err = psi_load_all(&load, tray->memory.data, tray->count, tray->text_bytes);

	pthread_mutex_lock(&stream->lock);
	psi_stream_remove_run(stream, tray->placeholder);
	tray->next = stream->spare_trays;
	stream->spare_trays = tray;
	if (stream->phase != PSI_INPUT)
		psi_free_trays(&stream->spare_trays);
	return err;
}

/*
 * Sizes the next claim by how full this one made its bench. It aims at 96%, since a claim that is
 * slightly too large leaves a second, tiny run. Claims grow at most eightfold at a time. While all
 * fits the arena they also stay small beside the input so far, so that the lanes end together.
 */
static void learn_from(struct psort_stream *stream, const struct psi_load *load)
{
	const size_t bytes = load->held_bytes;
	const uint64_t even = (stream->bytes_fed += bytes) / 4 / stream->store.budget.lanes;
	const double by_weight =
		(double)(load->weight_kept + bytes) / (double)psi_load_weight(stream);
	const double by_rows = (double)load->rows_kept / (double)PSI_CHUNK_MAX_ROWS;
	const double fill = by_weight > by_rows ? by_weight : by_rows;
	size_t next = (size_t)(0.96 * (double)bytes / (fill > 0.125 ? fill : 0.125));

	next = psi_min(next, psi_min(psi_stream_sizes(stream)->share / 2, CLAIM_MAX_BYTES));
	if (!stream->has_given_up_arena && even < next)
		next = psi_min(next, psi_max((size_t)even, CLAIM_MAX_BYTES / 4));
	if (stream->limit < PSI_CHUNK_MAX_ROWS / 8)
		next = psi_min(next, LIMITED_CLAIM_BYTES);
	stream->feed_bytes = psi_max(next, CLAIM_MIN_BYTES);
}

static int load_claim(const struct psort_feed *feed, struct psi_load *load)
{
	const struct psi_layout *const layout = &load->stream->store.layout;
	int err = 0;

	for (size_t count = 1; count && !err;) {
		const void *rows = NULL;

		count = 0;
		if ((err = feed->next(load->bench->lane, &rows, &count, feed->context)))
			err = psi_callback_failed("next", err);
		else if (!(err = psi_array_check(rows, count, layout->row_size)) &&
			 !(err = psi_layout_vet(layout, rows, count)))
			err = psi_load_add(load, rows, count);
	}
	return err ? err : psi_load_end(load);
}

int psi_take_from_feed(struct psort_stream *stream, struct psi_bench *bench)
{
	const struct psort_feed *const feed = stream->feed;
	const size_t bytes = stream->feed_bytes;
	struct psi_load load;

	/* Rows that are pushed after this claim must come after it in the list of runs. */
	psi_close_tray(stream);

	struct psi_run *const placeholder =
		psi_stream_insert_run(stream, &stream->runs, PSI_RUN_AWAITED);

	if (!placeholder)
		return -ENOMEM;
	stream->is_claiming = true;
	stream->feeders++;
	pthread_mutex_unlock(&stream->lock);

	const int claimed = feed->claim(bench->lane, bytes, feed->context);
	int err = claimed < 0 ? psi_callback_failed("claim", claimed) : 0;

	pthread_mutex_lock(&stream->lock);
	stream->is_claiming = false;
	pthread_cond_broadcast(&stream->changed);
	if (claimed <= 0) {
		stream->feed = NULL;
	} else {
		/* An input that one claim takes whole needs no thread. */
		if (stream->bytes_fed)
			psi_stream_offer(stream);
		psi_load_begin(&load, stream, bench, placeholder, bytes);
		pthread_mutex_unlock(&stream->lock);
		err = load_claim(feed, &load);
		if (err)
			psi_store_fail(&stream->store, err);
		if (feed->release)
			feed->release(bench->lane, feed->context);
		pthread_mutex_lock(&stream->lock);
		learn_from(stream, &load);
	}
	psi_stream_remove_run(stream, placeholder);
	stream->feeders--;
	return err;
}
