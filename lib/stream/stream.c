/*
 * Makes, cancels and frees a stream. state.h says how a stream works, and options.c what it takes.
 */
#include "stream/group.h"
#include "stream/options.h"
#include "stream/steps.h"
#include "stream/work.h"

#include <errno.h>

/* The caller may free its thread's locale while the stream lives, so the stream has a copy. */
static int copy_locale(struct psort_stream *stream)
{
	const locale_t own = uselocale((locale_t)0);
	const locale_t copy = own == LC_GLOBAL_LOCALE ? own : duplocale(own);

	if (!copy)
		return psi_fail_errno("cannot copy the thread's locale");
	stream->locale = copy;
	return 0;
}

/* Sets up a zeroed stream. Even after a failure, psort_stream_free can free it. */
static int start(struct psort_stream *stream, const struct psort_stream_options *options)
{
	struct psi_store *const store = &stream->store;
	/* With a transport, one lane hands each load to the driver, whose workers share it. */
	const unsigned lanes = stream->lease.has_workers ? 1 : stream->lease.context.lanes;

	pthread_mutex_init(&stream->lock, NULL);
	pthread_mutex_init(&stream->event_lock, NULL);
	pthread_mutex_init(&stream->bound_lock, NULL);
	pthread_cond_init(&stream->changed, NULL);
	stream->runs.previous = stream->runs.next = &stream->runs;
	stream->limit = options->limit ? options->limit : UINT64_MAX;
	stream->locale = LC_GLOBAL_LOCALE;
	store->allocator = stream->lease.context.allocator;
	store->pack = options->pack;
	store->unpack = options->unpack;
	store->context = options->context;
	psi_budget_init(&store->budget, options->memory_bytes, lanes, options->pack,
			!(options->order->flags & PSORT_ONE_THREAD));

	int err = psi_disk_init(&store->disk, options, store->allocator);

	/* The one check that options.c cannot make, since the budget depends on the machine. */
	if (!err && options->order->row_size > store->budget.row_max_bytes)
		err = psi_refuse_row(&store->budget, options->order->row_size);
	if (!err)
		err = psi_layout_init(&store->layout, options, store->allocator);
	if (!err)
		err = copy_locale(stream);
	/* Until a load has measured it, assume one key byte for each byte of a row. */
	store->key_sixteenths = store->layout.widens ? 16 : 0;
	psi_arena_init(&store->arena, store->allocator, store->budget.arena_bytes);
	psi_lease_help(&stream->lease, &stream->help, err ? 0 : store->budget.lanes - 1,
		       psi_help_stream, stream);
	stream->help.locale = stream->locale;
	if (!err && !(stream->benches = psi_allocate(store->allocator, store->budget.benches,
						     sizeof *stream->benches)))
		err = -ENOMEM;
	for (unsigned i = 0; !err && i < store->budget.benches; i++)
		stream->benches[i] = (struct psi_bench){ .stream = stream, .lane = i };
	/* This comes last, since a stream that has a group joins it when it is freed. */
	return err || !options->group ? err :
					psi_channel_init(&stream->channel, options->group, store);
}

int psort_stream_new(struct psort_stream **result, const struct psort_stream_options *given)
{
	struct psort_stream_options options;
	struct psort_group group;
	struct psi_lease lease;

	if (!result || !given)
		return psi_fail(-EINVAL, "the options or the place for the stream is NULL");
	*result = NULL;

	int cancel_state;
	int err = psi_stream_read_options(&options, &group, given);

	if (err || (err = psi_lease_begin(&lease, options.driver, options.order)))
		return err;

	struct psort_stream *const stream =
		psi_allocate(lease.context.allocator, 1, sizeof *stream);

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	if (stream) {
		stream->lease = lease;
		err = start(stream, &options);
	} else {
		psi_lease_end(&lease);
		err = -ENOMEM;
	}
	pthread_setcancelstate(cancel_state, NULL);
	if (err)
		psort_stream_free(stream);
	else
		*result = stream;
	return err;
}

unsigned psort_stream_lanes(const struct psort_stream *stream)
{
	return stream ? stream->store.budget.lanes : 0;
}

/* Fails the stream with -ECANCELED, unless it has failed already, and wakes all who wait. */
static void stop(struct psort_stream *stream, const char *how)
{
	struct psi_result before;

	psi_result_save(&before, -ECANCELED); /* the thread keeps its own message */
	psi_store_fail(&stream->store, psi_fail(-ECANCELED, "the stream was %s", how));
	psi_result_restore(&before);
	stream->workers_stop = true;
	psi_lease_wake(&stream->lease);
	pthread_mutex_lock(&stream->lock);
	pthread_cond_broadcast(&stream->changed);
	pthread_mutex_unlock(&stream->lock);
}

void psort_stream_cancel(struct psort_stream *stream)
{
	if (stream && !psi_lease_check(&stream->lease))
		stop(stream, "cancelled");
}

/*
 * Other ranks may be waiting for this one in the collective step, so it joins them to say that it
 * has stopped. The thread keeps its own message.
 */
static void leave_group(struct psort_stream *stream)
{
	struct psi_result before;

	psi_result_save(&before, -ECANCELED);
	pthread_mutex_lock(&stream->lock);
	psi_join_group(stream, NULL);
	pthread_mutex_unlock(&stream->lock);
	psi_result_restore(&before);
	psi_channel_free(&stream->channel);
}

static void free_rows(struct psort_stream *stream)
{
	for (unsigned i = 0; stream->benches && i < stream->store.budget.benches; i++) {
		if (stream->benches[i].is_ready)
			psi_claim_release(stream->merge, &stream->benches[i].claim);
		psi_bench_clear(&stream->benches[i]);
	}
	psi_merge_free(stream->merge);
	while (stream->run_count)
		psi_stream_remove_run(stream, stream->runs.next);
	psi_free_trays(&stream->filling);
	psi_free_trays(&stream->first_full);
	psi_free_trays(&stream->spare_trays);
	psi_kept_row_free(&stream->bound);
	psi_release(stream->benches);
}

/*
 * In a forked child this frees nothing: the parent's helpers may have been in the middle of a step,
 * and the child does not have those threads.
 */
void psort_stream_free(struct psort_stream *stream)
{
	int cancel_state;

	if (!stream || psi_lease_check(&stream->lease))
		return;

	const struct psi_lease lease = stream->lease;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	stop(stream, "freed before the ranks had exchanged their rows");
	psi_help_end(&stream->help);
	leave_group(stream);
	free_rows(stream);
	psi_arena_free(&stream->store.arena);
	psi_disk_free(&stream->store.disk);
	psi_layout_free(&stream->store.layout);
	if (stream->locale != LC_GLOBAL_LOCALE)
		freelocale(stream->locale);
	pthread_cond_destroy(&stream->changed);
	pthread_mutex_destroy(&stream->bound_lock);
	pthread_mutex_destroy(&stream->event_lock);
	pthread_mutex_destroy(&stream->lock);
	psi_release(stream);
	psi_lease_end(&lease);
	pthread_setcancelstate(cancel_state, NULL);
}
