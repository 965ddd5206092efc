/*
 * The public calls that take rows from a stream. All three get the ranges of the last merge as
 * batches, and differ in who makes a batch and who puts them in order:
 *
 *	pull	the caller or a helper makes it; the caller gets them in order
 *	take	each caller makes its own; the callers order them by number
 *	drain	any lane makes it, and waits for its turn to emit it (work.c)
 */
#include "os/sized.h"
#include "stream/group.h"
#include "stream/steps.h"
#include "stream/work.h"

#include <errno.h>

static int end_input(struct psort_stream *stream)
{
	if (stream->feed || stream->feeders)
		return psi_fail(-EINVAL, "the stream is still being filled");
	if (stream->phase == PSI_INPUT) {
		stream->phase = PSI_PASSES;
		psi_close_tray(stream);
		psi_free_trays(&stream->spare_trays);
	}
	return 0;
}

/* The first call ends the input and takes a group's collective step. Later ones only check. */
static int open_outlet(struct psort_stream *stream, enum psi_outlet outlet)
{
	if (stream->outlet && (stream->outlet != outlet || outlet == PSI_DRAINED))
		return psi_fail(-EINVAL,
				"a stream is either pulled, or taken from, or drained once");

	const int err = end_input(stream);

	if (err || stream->outlet)
		return err;
	stream->outlet = outlet;
	psi_join_group(stream, NULL);
	stream->gathers = false;
	stream->phase = PSI_PASSES;
	pthread_cond_broadcast(&stream->changed);
	return 0;
}

int psort_stream_exchange(struct psort_stream *stream, uint64_t *rows_before,
			  uint64_t *text_bytes_before)
{
	struct psi_totals before = { 0 };
	struct psi_visit visit;
	int err = psi_visit_begin(stream, &visit);

	if (err)
		return err;
	if (!stream->channel.group.ranks || stream->phase != PSI_INPUT || !rows_before ||
	    !text_bytes_before)
		err = psi_fail(-EINVAL,
			       "an exchange needs a stream with a group, whose input has not "
			       "ended, and places for its two numbers");
	else if (!(err = end_input(stream)))
		psi_join_group(stream, &before);
	if (!err) {
		*rows_before = before.rows;
		*text_bytes_before = before.text_bytes;
	}
	return psi_visit_end(stream, &visit, err);
}

/* Whether no more batches will be begun. */
static bool has_ended(const struct psort_stream *stream)
{
	return stream->store.stop ||
	       (stream->phase == PSI_OUTPUT && stream->merge->ended && !stream->is_claiming);
}

static struct psi_bench *next_to_pull(const struct psort_stream *stream)
{
	for (unsigned i = 0; i < stream->store.budget.benches; i++)
		if (stream->benches[i].is_ready &&
		    stream->benches[i].batch.number == stream->batches_given)
			return &stream->benches[i];
	return NULL;
}

/*
 * Frees the batch that was lent, and lends the next that has rows, or none at the end. Helpers
 * meanwhile make the batches after it.
 */
static void pull(struct psort_stream *stream)
{
	do {
		if (stream->lent) {
			psi_end_batch(stream, stream->lent);
			if (!has_ended(stream))
				psi_stream_offer(stream);
		}
		while (!(stream->lent = next_to_pull(stream)) && !stream->store.stop &&
		       (!has_ended(stream) || stream->ranges_in_use))
			psi_work_or_wait(stream, NULL);
		stream->batches_given += stream->lent != NULL;
	} while (stream->lent && !stream->lent->batch.count);
}

int psort_stream_pull(struct psort_stream *stream, const void **rows, size_t *count)
{
	struct psort_batch batch = { 0 };
	struct psi_visit visit;
	int err = psi_visit_begin(stream, &visit);

	if (!err) {
		err = rows && count ? open_outlet(stream, PSI_PULLED) :
				      psi_fail(-EINVAL, "rows or count is NULL");
		if (!err)
			pull(stream);
		if (!err && stream->lent)
			batch = stream->lent->batch;
		err = psi_visit_end(stream, &visit, err);
	}
	if (rows && count) {
		*rows = err ? NULL : batch.rows;
		*count = err ? 0 : batch.count;
	}
	return err;
}

int psort_stream_take(struct psort_stream *stream, struct psort_batch **batch)
{
	struct psi_bench *taken = NULL;
	struct psi_visit visit;
	int err = psi_visit_begin(stream, &visit);

	if (!err) {
		err = batch ? open_outlet(stream, PSI_TAKEN) :
			      psi_fail(-EINVAL, "the place for the batch is NULL");
		while (!err && !taken && !has_ended(stream))
			psi_work_or_wait(stream, &taken);
		err = psi_visit_end(stream, &visit, err);
	}
	if (err && taken)
		psort_batch_free(&taken->batch);
	if (batch)
		*batch = err || !taken ? NULL : &taken->batch;
	return err;
}

/* This is no visit, since psi_visit_end would change the thread's message. */
void psort_batch_free(struct psort_batch *batch)
{
	struct psi_bench *const bench = (struct psi_bench *)batch;
	int cancel_state;

	if (!bench || psi_lease_check(&bench->stream->lease))
		return;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	pthread_mutex_lock(&bench->stream->lock);
	psi_end_batch(bench->stream, bench);
	pthread_mutex_unlock(&bench->stream->lock);
	pthread_setcancelstate(cancel_state, NULL);
}

static int drain(struct psort_stream *stream, const struct psort_sink *given)
{
	struct psort_sink sink;
	int err = given ? psi_copy_sized(&sink, sizeof sink, given, "psort_sink") :
			  psi_fail(-EINVAL, "the sink is NULL");

	if (!err && !sink.emit)
		err = psi_fail(-EINVAL, "a sink needs emit");
	if (err || (err = open_outlet(stream, PSI_DRAINED)))
		return err;
	stream->sink = sink;
	while (!has_ended(stream) || stream->ranges_in_use || stream->is_claiming)
		psi_work_or_wait(stream, NULL);
	return 0;
}

int psort_stream_drain(struct psort_stream *stream, const struct psort_sink *sink)
{
	struct psi_visit visit;
	const int err = psi_visit_begin(stream, &visit);

	return err ? err : psi_visit_end(stream, &visit, drain(stream, sink));
}
