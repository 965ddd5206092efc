/*
 * Chooses the next step.
 *
 * A pipeline with a reading, a sorting and a merging thread would stall if one of them never
 * started, and the pool promises no thread. So no thread has a role. A caller that needs room or
 * rows takes steps until it has them, and helpers take steps until none is left.
 *
 * A thread waits only for a step that another thread has begun, or for the caller to free a batch.
 * So a helper that never comes costs only speed. Every step ends with a broadcast.
 */
#include "stream/work.h"

#include "stream/plan.h"
#include "stream/steps.h"

#include <errno.h>

/* A helper waits after MORE_WILL_COME, and returns to the pool after NOTHING_TO_DO. */
enum outcome { STEPPED, MORE_WILL_COME, NOTHING_TO_DO };

int psi_visit_begin(struct psort_stream *stream, struct psi_visit *visit)
{
	const int err =
		stream ? psi_lease_check(&stream->lease) : psi_fail(-EINVAL, "the stream is NULL");

	if (err)
		return err;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &visit->cancel_state);
	visit->locale = uselocale(stream->locale);
	pthread_mutex_lock(&stream->lock);
	return 0;
}

int psi_visit_end(struct psort_stream *stream, const struct psi_visit *visit, int err)
{
	if (err) {
		psi_store_fail(&stream->store, err);
		pthread_cond_broadcast(&stream->changed);
	}
	pthread_mutex_unlock(&stream->lock);
	uselocale(visit->locale);
	pthread_setcancelstate(visit->cancel_state, NULL);
	return stream->store.stop ? psi_result_restore(&stream->store.failure) : 0;
}

/*
 * Returns the lowest free bench of the first so many. With few threads, the others then never take
 * any memory. Feeds and sinks see a bench's number as their lane, so they never get the spare one.
 */
static struct psi_bench *free_bench(const struct psort_stream *stream, unsigned among)
{
	for (unsigned i = 0; i < among; i++)
		if (!stream->benches[i].in_use)
			return &stream->benches[i];
	return NULL;
}

void psi_end_batch(struct psort_stream *stream, struct psi_bench *bench)
{
	psi_end_range(stream, bench);
	bench->in_use = false;
	pthread_cond_broadcast(&stream->changed);
}

/* Calls the sink's emit, or else its prepare, without the lock. */
static int call_sink(struct psort_stream *stream, const struct psi_bench *bench, bool emits)
{
	const struct psort_sink *const sink = &stream->sink;

	if (stream->store.stop || (!emits && !sink->prepare))
		return 0;
	pthread_mutex_unlock(&stream->lock);

	int err = (emits ? sink->emit : sink->prepare)(&bench->batch, bench->lane, sink->context);

	if (err)
		psi_store_fail(&stream->store,
			       err = psi_callback_failed(emits ? "emit" : "prepare", err));
	pthread_mutex_lock(&stream->lock);
	return err;
}

/* Batches are prepared side by side. Each then waits until those before it have been emitted. */
static int drain_batch(struct psort_stream *stream, struct psi_bench *bench)
{
	int err = call_sink(stream, bench, false);

	while (!stream->store.stop && stream->batches_given != bench->batch.number)
		pthread_cond_wait(&stream->changed, &stream->lock);
	if (!err)
		err = call_sink(stream, bench, true);
	stream->batches_given++;
	pthread_cond_broadcast(&stream->changed);
	psi_end_range(stream, bench);
	return err;
}

static enum outcome finish_step(struct psort_stream *stream, struct psi_bench *bench, int err)
{
	if (err)
		psi_store_fail(&stream->store, err);
	/* A batch keeps its bench until the caller is done with the rows. */
	if (bench)
		bench->in_use = bench->is_ready;
	pthread_cond_broadcast(&stream->changed);
	return STEPPED;
}

static enum outcome step_in_output(struct psort_stream *stream, struct psi_bench **taken)
{
	const struct psi_budget *const budget = &stream->store.budget;
	struct psi_bench *const bench =
		free_bench(stream, stream->outlet == PSI_DRAINED ? budget->lanes : budget->benches);

	PSI_ASSERT(stream->merge);
	/* Each taker makes its own batch, so helpers have nothing to do for them. */
	if (!bench || stream->merge->ended || (stream->outlet == PSI_TAKEN && !taken))
		return NOTHING_TO_DO;

	struct psi_run *const source = psi_source_to_fetch(stream);

	if (!source && !psi_can_claim_range(stream))
		return stream->is_claiming || stream->dry_run || stream->outlet == PSI_DRAINED ?
			       MORE_WILL_COME :
			       NOTHING_TO_DO;
	bench->in_use = true;

	int err = source ? psi_fetch(stream, bench, source) : psi_make_range(stream, bench);

	if (bench->is_ready && stream->outlet == PSI_DRAINED)
		err = drain_batch(stream, bench);
	if (bench->is_ready && taken)
		*taken = bench;
	return finish_step(stream, bench, err);
}

/* Serves the input and the passes. A merge comes first, since it frees memory that loads need. */
static enum outcome step_in_input(struct psort_stream *stream)
{
	struct psi_bench *const bench = free_bench(stream, stream->store.budget.lanes);
	struct psi_run *const source = bench && stream->merge ? psi_source_to_fetch(stream) : NULL;
	int (*step)(struct psort_stream *, struct psi_bench *) = NULL;

	if (source) {
		bench->in_use = true;
		return finish_step(stream, bench, psi_fetch(stream, bench, source));
	}
	if (stream->merge)
		step = psi_can_claim_range(stream) ? psi_make_range : NULL;
	else if (stream->first_full)
		step = psi_sort_tray;
	else if (stream->feed)
		step = stream->is_claiming ? NULL : psi_take_from_feed;
	else
		return stream->phase == PSI_PASSES ? MORE_WILL_COME : NOTHING_TO_DO;
	if (!step || !bench)
		return MORE_WILL_COME;
	bench->in_use = true;
	return finish_step(stream, bench, step(stream, bench));
}

static enum outcome take_step(struct psort_stream *stream, struct psi_bench **taken)
{
	if (stream->store.stop || stream->phase == PSI_EXCHANGE)
		return NOTHING_TO_DO;
	if (!stream->merge) {
		const int err = psi_plan_merge(stream);

		/* A plan counts as a step, so that waiting threads learn of it. */
		if (err || stream->merge || stream->phase == PSI_EXCHANGE)
			return finish_step(stream, NULL, err);
	}
	return stream->phase == PSI_OUTPUT ? step_in_output(stream, taken) : step_in_input(stream);
}

void psi_work_or_wait(struct psort_stream *stream, struct psi_bench **taken)
{
	if (take_step(stream, taken) != STEPPED)
		pthread_cond_wait(&stream->changed, &stream->lock);
}

void psi_help_stream(void *argument)
{
	struct psort_stream *const stream = argument;

	pthread_mutex_lock(&stream->lock);
	for (enum outcome outcome; (outcome = take_step(stream, NULL)) != NOTHING_TO_DO;)
		if (outcome == MORE_WILL_COME)
			pthread_cond_wait(&stream->changed, &stream->lock);
	pthread_mutex_unlock(&stream->lock);
}
