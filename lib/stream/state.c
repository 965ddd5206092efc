/* The list of runs, and small things that several kinds of step need. */
#include "stream/state.h"

struct psi_run *psi_stream_insert_run(struct psort_stream *stream, struct psi_run *before,
				      enum psi_run_state state)
{
	struct psi_run *const run = psi_allocate(stream->store.allocator, 1, sizeof *run);

	if (!run)
		return NULL;
	run->state = state;
	run->previous = before->previous;
	run->next = before;
	run->previous->next = before->previous = run;
	stream->run_count++;
	stream->awaited_runs += state == PSI_RUN_AWAITED;
	return run;
}

void psi_stream_remove_run(struct psort_stream *stream, struct psi_run *run)
{
	PSI_ASSERT(run != &stream->runs && stream->run_count);
	run->previous->next = run->next;
	run->next->previous = run->previous;
	stream->run_count--;
	stream->awaited_runs -= run->state == PSI_RUN_AWAITED;
	psi_run_free(&stream->store, run);
}

const struct psi_sizes *psi_stream_sizes(const struct psort_stream *stream)
{
	const struct psi_budget *const budget = &stream->store.budget;

	return stream->has_given_up_arena && !stream->store.arena.bytes ? &budget->on_disk :
									  &budget->in_memory;
}

void psi_stream_begin_part(struct psort_stream *stream, struct psi_writer *writer, size_t bytes,
			   bool spills)
{
	struct psi_store *const store = &stream->store;
	const size_t wanted = store->arena.bytes + store->promised_bytes + bytes;

	/*
	 * Only a few packed runs can merge at once, so they must be long. Ask for a spill while
	 * each lane's next load still fits the arena, or those loads would become short runs on
	 * disk.
	 */
	if (!spills && store->pack && !stream->merge &&
	    wanted + store->budget.lanes * bytes > store->budget.arena_bytes)
		stream->overflowed = true;
	if (!spills && wanted > store->budget.arena_bytes) {
		stream->overflowed = spills = true;
		stream->has_given_up_arena = store->budget.gives_up_arena && !store->pack;
	}
	spills |= stream->has_given_up_arena;
	psi_writer_begin(writer, store, spills ? store->budget.on_disk : store->budget.in_memory,
			 spills);
	/* Reserve the room now, so that two writers cannot both count on the same bytes. */
	writer->promised_bytes = spills ? 0 : bytes;
	store->promised_bytes += writer->promised_bytes;
}

void psi_stream_end_part(struct psort_stream *stream, const struct psi_writer *writer,
			 uint64_t rows_spilled, unsigned lane, uint64_t start_ns)
{
	if (!rows_spilled)
		return;
	pthread_mutex_lock(&stream->event_lock);
	stream->rows_spilled += rows_spilled;
	psi_stream_report(stream, (struct psort_event){ .phase = PSORT_PHASE_SPILL,
							.worker = lane,
							.rows = (size_t)writer->measures.rows,
							.bytes = (size_t)writer->measures.bytes,
							.start_ns = start_ns,
							.rows_done = (size_t)stream->rows_spilled,
							.rows_total = (size_t)stream->rows_in });
	pthread_mutex_unlock(&stream->event_lock);
}

void psi_stream_clear_benches(struct psort_stream *stream)
{
	for (unsigned i = 0; i < stream->store.budget.benches; i++)
		if (!stream->benches[i].in_use)
			psi_bench_clear(&stream->benches[i]);
}

void psi_stream_offer(struct psort_stream *stream)
{
	if (stream->store.budget.lanes > 1)
		psi_help_offer(&stream->help, 1);
}

void psi_stream_report(struct psort_stream *stream, struct psort_event event)
{
	if (!stream->lease.context.observer)
		return;
	event.worker = (unsigned)psi_min(event.worker, stream->store.budget.lanes - 1);
	event.chunk = PSORT_NO_CHUNK;
	event.end_ns = psi_now_ns();
	psi_observe(stream->lease.context.observer, &event, 1, NULL);
}

int psi_stream_bound_by(struct psort_stream *stream, const unsigned char *row)
{
	const struct psi_layout *const layout = &stream->store.layout;
	int err = 0;

	/* Each lane copies the bound, so a long row is not worth it. */
	if (psi_text_bytes(layout, row) > stream->store.budget.in_memory.block_weight)
		return 0;
	pthread_mutex_lock(&stream->bound_lock);
	if (!stream->bound.wide || psi_after(&layout->order->comparer, stream->bound.wide, row))
		err = psi_row_keep(layout, &stream->bound, row);
	pthread_mutex_unlock(&stream->bound_lock);
	return err;
}
