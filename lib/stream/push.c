/*
 * Rows fill two loads in turn. While the driver sorts the one that has just filled, the caller's
 * thread writes the other to the file and fills it again. So nothing is written until both are
 * full.
 */
#include "stream/push.h"

#include "engine/unique.h"
#include "order/check.h"
#include "order/prepare.h"

#include <errno.h>

/* Rows between two looks at the cancel flag, where they are only read. */
enum { SCAN_ROWS = 1 << 14 };

/* A stage. */
static int report_spill(void *context, struct psi_setting setting)
{
	struct psort_stream *const stream = context;

	if (stream->spill.phase)
		psi_work_report(&setting, stream->spill);
	return 0;
}

/* No stage is running, so the next may report the last spill. */
static void pass_on_spill(struct psort_stream *stream)
{
	stream->spill = stream->last_spill;
	stream->last_spill.phase = 0;
}

static int drop_ties(const struct psi_order *order, struct psi_load *load,
		     struct psi_setting setting)
{
	struct psi_sort sort; /* not cleared, as it is mostly room for a message */

	setting.context.observer = NULL;
	psi_sort_begin(&sort, &setting, load->count);
	load->count = psi_keep_unique(
		&(struct psi_range){ .sort = &sort,
				     .context = psi_sort_context(&sort, load->count),
				     .order = order,
				     .rows = load->rows,
				     .count = load->count });
	return psi_sort_end(&sort);
}

/* A stage. It leaves only the rows that may come out. */
static int sort_held(void *context, struct psi_setting setting)
{
	struct psort_stream *const stream = context;
	struct psi_load *const load = &stream->held;
	const size_t limit = stream->limit < load->count ? (size_t)stream->limit : load->count;
	struct psi_ranks ranks;

	report_spill(stream, setting);

	int err = psi_lease_call(
		&stream->work.lease,
		&(struct psi_call){ .order = &stream->layout.order,
				    .rows = load->rows,
				    .count = load->count,
				    .ranks = stream->unique ?
						     NULL :
						     psi_first_ranks(&ranks, limit, load->count) },
		&setting);

	if (!err && stream->unique)
		err = drop_ties(&stream->layout.order, load, setting);
	load->count = psi_min(load->count, limit);
	return err;
}

static int end_run(struct psort_stream *stream)
{
	const bool writing = stream->writing;

	stream->writing = false;
	return writing ? psi_write_end(&stream->file, &stream->writer) : 0;
}

static int begin_run(struct psort_stream *stream)
{
	const size_t used = stream->run_count * sizeof(struct psi_stored_run);
	int err = end_run(stream);

	if (!err)
		err = psi_buffer_extend(&stream->runs, stream->layout.allocator, used,
					used + sizeof(struct psi_stored_run));
	if (err)
		return err;
	((struct psi_stored_run *)stream->runs.data)[stream->run_count++] =
		(struct psi_stored_run){ .start = psi_write_begin(&stream->file, &stream->writer) };
	stream->writing = true;
	return 0;
}

/* Writes a sorted load, whose rows came before those that are held. */
static int spill(struct psort_stream *stream, struct psi_load load, bool follows)
{
	const uint64_t start_ns = psi_work_clock(&stream->work);
	int err = follows ? 0 : begin_run(stream);

	if (err)
		return err;

	struct psi_stored_run *const run =
		(struct psi_stored_run *)stream->runs.data + stream->run_count - 1;
	const uint64_t bytes_before = run->bytes;

	err = psi_store_rows(&stream->file, &stream->writer, &stream->layout,
			     (struct psort_run){ load.rows, load.count }, run,
			     &stream->work.cancelled);
	stream->last_spill = (struct psort_event){ .phase = PSORT_PHASE_SPILL,
						   .rows = load.count,
						   .bytes = (size_t)(run->bytes - bytes_before),
						   .start_ns = start_ns,
						   .end_ns = psi_work_clock(&stream->work),
						   .rows_done = (size_t)stream->rows_held_from,
						   .rows_total = (size_t)stream->rows_pushed };
	return err;
}

/* Whether the rows that were pushed last are in order already, and come after the held. */
static bool filling_follows(const struct psort_stream *stream)
{
	const struct psi_order *const order = &stream->layout.order;
	const struct psi_load *const next = &stream->filling, *const held = &stream->held;

	if (!held->count || !next->count)
		return false;

	const unsigned char *const last = held->rows + (held->count - 1) * order->row_size;

	if (stream->unique ? !psi_after(&order->comparer, next->rows, last) :
			     psi_after(&order->comparer, last, next->rows))
		return false;
	for (size_t at = 0; at + 1 < next->count; at += SCAN_ROWS) {
		const size_t count = psi_min(SCAN_ROWS + 1, next->count - at);

		if (stream->work.cancelled ||
		    psi_count_rising(order, next->rows + at * order->row_size, count) < count)
			return false;
	}
	return true;
}

/* A few rows that a limit has left start the next load, in place of being written. */
static void keep_held(struct psort_stream *stream)
{
	const struct psi_layout *const layout = &stream->layout;
	const struct psi_load *const held = &stream->held;
	struct psi_load *const filling = &stream->filling;

	while (filling->count < held->count && !stream->work.cancelled &&
	       psi_load_add(filling, layout, &stream->budget,
			    held->rows + filling->count * layout->row_size,
			    held->count - filling->count) > 0)
		continue;

	const size_t room =
		(size_t)(filling->texts - filling->rows) - filling->count * layout->row_size;

	if (filling->count == held->count && room >= stream->budget.load_bytes / 2)
		stream->held.count = 0;
	else
		psi_load_clear(filling, &stream->budget);
}

/* Has the filled load sorted, and makes the other one empty. With last, it waits for the sort. */
static int turn(struct psort_stream *stream, bool last)
{
	int err = psi_work_finish(&stream->work);

	if (err)
		return err;

	const struct psi_load earlier = stream->held;
	const bool earlier_follows = stream->held_follows;
	const bool writes = earlier.count && (!last || stream->run_count);
	const bool may_keep =
		!last && !earlier.count &&
		stream->limit <= stream->budget.load_bytes / 2 / stream->layout.row_size;

	pass_on_spill(stream);
	stream->held_follows = writes && filling_follows(stream);
	stream->rows_held_from = stream->rows_pushed - stream->filling.count;
	stream->held = stream->filling;
	stream->filling = earlier;
	err = psi_work_start(&stream->work, (struct psi_stage){ sort_held, stream },
			     may_keep || (last && !writes));
	if (!err && writes)
		err = spill(stream, earlier, earlier_follows);
	if (!err && (last || may_keep))
		err = psi_work_finish(&stream->work);
	if (writes || !last)
		psi_load_clear(&stream->filling, &stream->budget);
	if (!err && may_keep)
		keep_held(stream);
	return err;
}

int psi_stream_add(struct psort_stream *stream, const unsigned char *rows, size_t count)
{
	const struct psi_layout *const layout = &stream->layout;
	int err = 0;

	for (size_t done = 0, vetted = 0; done < count && !err;) {
		if (stream->work.cancelled)
			return -ECANCELED;
		if (done == vetted) {
			vetted = layout->has_records ? psi_min(count, done + SCAN_ROWS) : count;
			if (layout->has_records &&
			    (err = psi_order_vet(&layout->order, rows, done, vetted - done)))
				break;
		}

		const ptrdiff_t added = psi_load_add(&stream->filling, layout, &stream->budget,
						     rows + done * layout->row_size, vetted - done);

		if (added > 0) {
			done += (size_t)added;
			stream->rows_pushed += (size_t)added;
		} else if (added) {
			err = (int)added;
		} else {
			int cancel_state;

			pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
			err = turn(stream, false);
			pthread_setcancelstate(cancel_state, NULL);
		}
	}
	return err;
}

static int report_last_spill(struct psort_stream *stream)
{
	pass_on_spill(stream);
	return psi_work_run(&stream->work, (struct psi_stage){ report_spill, stream });
}

int psi_stream_end_input(struct psort_stream *stream)
{
	int err = turn(stream, true);

	if (err || !stream->run_count)
		return err;
	stream->rows_held_from = stream->rows_pushed;
	err = report_last_spill(stream);
	if (!err)
		err = spill(stream, stream->held, stream->held_follows);
	if (!err)
		err = end_run(stream);
	return err ? err : report_last_spill(stream);
}
