/*
 * Turns a load into a run. Its rows are widened onto a bench, sorted there by one thread, and
 * written out. If the bench fills first, the load becomes several runs.
 *
 * Two kinds of row never get onto the bench: those that sort after the bound of a limit, and those
 * that fold into a row which is already there (repeats.h). So with few distinct keys, or a small
 * limit, one run stands for very many rows.
 */
#include "stream/load.h"

#include "sort/chunk.h"

#include <errno.h>

/*
 * Smaller loads are sorted a little faster, but make more runs to merge. So loads start small, and
 * grow with the input such that each lane has had about LOADS_PER_LANE.
 */
enum { LOAD_MIN_WEIGHT = 4 << 20, LOADS_PER_LANE = 16 };

/* If hashing spares under a quarter of a full bench's rows, this many loads go without it. */
enum { LOADS_NOT_HASHED = 8 };

size_t psi_load_weight(const struct psort_stream *stream)
{
	const size_t share = psi_stream_sizes(stream)->share;
	/* While all fits the arena, the last load must not keep one lane busy for long. */
	const uint64_t even = stream->weight_in / LOADS_PER_LANE / stream->store.budget.lanes;

	if (stream->has_given_up_arena || stream->store.layout.folds || even > share)
		return share;
	return psi_min(share, psi_max(LOAD_MIN_WEIGHT, (size_t)even));
}

void psi_load_begin(struct psi_load *load, struct psort_stream *stream, struct psi_bench *bench,
		    struct psi_run *placeholder, size_t held_bytes)
{
	const struct psi_layout *const layout = &stream->store.layout;
	const size_t share = psi_stream_sizes(stream)->share;

	load->stream = stream;
	load->bench = bench;
	load->placeholder = placeholder;
	load->held_bytes = held_bytes;
	load->weight_max = share - psi_min(held_bytes, share / 2);
	load->hashes = layout->folds && layout->order->key_count && !stream->loads_not_hashed;
	load->start_ns = psi_stream_clock(stream);
	load->count = load->rows_seen = load->text_bytes = load->key_bytes = 0;
	load->rows_kept = load->weight_kept = 0;
	stream->loads_not_hashed -= stream->loads_not_hashed > 0;
}

static unsigned char *wide_row(const struct psi_load *load, size_t i)
{
	return load->wide + i * load->stream->store.layout.wide_size;
}

static size_t bench_weight(const struct psi_layout *layout)
{
	return layout->wide_size + layout->work_bytes;
}

static size_t rows_that_fit(const struct psi_load *load)
{
	const size_t row_weight = bench_weight(&load->stream->store.layout);
	const size_t used = load->count * row_weight + load->key_bytes;

	return psi_min(
		PSI_CHUNK_MAX_ROWS - load->count,
		used < load->weight_max ? psi_divide_up(load->weight_max - used, row_weight) : 0);
}

static int sort_on_workers(const struct psi_load *load, uint64_t *positions)
{
	struct psort_stream *const stream = load->stream;
	struct psi_setting setting = { stream->lease.context };
	size_t *const indices = (size_t *)(void *)(positions + load->count);

	setting.context.stop = &stream->workers_stop;

	const int err =
		psi_lease_call(&stream->lease,
			       &(struct psi_call){ stream->store.layout.order, wide_row(load, 0),
						   load->count, NULL, indices },
			       &setting);

	for (size_t i = 0; !err && i < load->count; i++)
		positions[i] = indices[i];
	return err;
}

static int sort(const struct psi_load *load, uint64_t *positions)
{
	struct psort_stream *const stream = load->stream;
	const struct psi_order *const order = stream->store.layout.order;
	struct psort_event event = { .phase = PSORT_PHASE_SORT,
				     .worker = load->bench->lane,
				     .rows = load->count,
				     .start_ns = psi_stream_clock(stream),
				     .rows_total = load->count };

	if (stream->lease.has_workers)
		return sort_on_workers(load, positions);
	if (psi_count_rising(order, wide_row(load, 0), load->count) == load->count) {
		for (size_t i = 0; i < load->count; i++)
			positions[i] = i;
	} else {
		psi_order_chunk(&(struct psi_chunk){ order, wide_row(load, 0), load->count,
						     psi_start_place(order) },
				positions);
		psi_stream_report(stream, event);
	}
	event.phase = PSORT_PHASE_PLACE;
	event.rows_done = load->count;
	psi_stream_report(stream, event);
	return 0;
}

static int write_run(const struct psi_load *load, const struct psi_view *view)
{
	struct psort_stream *const stream = load->stream;
	struct psi_writer *const writer = &load->bench->writer;
	const size_t row_bytes =
		stream->store.layout.gap_bytes + 2 * stream->store.layout.member_count;
	struct psi_part *part;

	PSI_ASSERT(load->count && view->count <= load->count);
	pthread_mutex_lock(&stream->lock);
	stream->rows_in += load->rows_seen;
	stream->weight_in += load->count * bench_weight(&stream->store.layout) + load->text_bytes;

	const size_t bytes = view->count * (row_bytes + load->text_bytes / load->count + 1);

	psi_stream_begin_part(stream, writer, bytes, false);
	pthread_mutex_unlock(&stream->lock);

	int err = psi_writer_end(writer, psi_writer_add(writer, view), &part);

	pthread_mutex_lock(&stream->lock);

	struct psi_run *const run =
		err ? NULL : psi_stream_insert_run(stream, load->placeholder, PSI_RUN_READY);

	if (run)
		psi_run_add(run, part, &writer->measures);
	else
		psi_part_free(&stream->store, part, 0);
	pthread_mutex_unlock(&stream->lock);
	psi_stream_end_part(stream, writer, run && writer->on_disk ? load->rows_seen : 0,
			    load->bench->lane, load->start_ns);
	return err || run ? err : -ENOMEM;
}

/* Notes what later loads can use: how long keys are, and whether hashing pays. */
static void learn(struct psi_load *load)
{
	struct psort_stream *const stream = load->stream;
	const struct psi_layout *const layout = &stream->store.layout;

	stream->store.key_sixteenths = psi_divide_up(
		16 * load->key_bytes, load->count * (layout->gap_bytes + 1) + load->text_bytes);
	load->rows_kept += load->count;
	load->weight_kept += load->count * bench_weight(layout) + load->key_bytes;
	if (load->hashes && load->count > load->rows_seen - load->rows_seen / 4 &&
	    !rows_that_fit(load)) {
		load->hashes = false;
		pthread_mutex_lock(&stream->lock);
		stream->loads_not_hashed = LOADS_NOT_HASHED;
		pthread_mutex_unlock(&stream->lock);
	}
}

/* Frees buffers that a long key has enlarged, or in time every lane would keep one. */
static void drop_long_keys(const struct psi_load *load)
{
	struct psi_buffer *const buffers[] = { &load->bench->keys, &load->bench->probe_keys };

	for (size_t i = 0; i < PSI_COUNT(buffers); i++)
		if (buffers[i]->size > load->weight_max)
			psi_buffer_free(buffers[i]);
}

/* Makes a run of what is on the bench, which is then empty. */
static int flush(struct psi_load *load)
{
	struct psort_stream *const stream = load->stream;
	const struct psi_layout *const layout = &stream->store.layout;
	uint64_t *const positions = psi_bench_work(load->bench, &stream->store, load->count);
	struct psi_view view = { wide_row(load, 0), layout->wide_size, positions, load->count };
	int err = !positions ? -ENOMEM : stream->store.stop ? -ECANCELED : sort(load, positions);

	if (err)
		return err;

	/*
	 * A few ties that the table has missed can wait for a merge to fold them. But not if the
	 * run is to be cut at the limit, which counts folded rows.
	 */
	const bool has_few_ties = load->hashes && load->repeats.missed < load->count / 16;

	learn(load);
	if (layout->folds && (!has_few_ties || view.count >= stream->limit))
		view.count = psi_fold_ties(layout, wide_row(load, 0), positions, view.count);
	if (view.count >= stream->limit) {
		view.count = (size_t)stream->limit;
		err = psi_stream_bound_by(stream, psi_view_row(&view, view.count - 1));
	}
	/* Writing will copy the long row, and needs no keys, so free those first. */
	if (load->key_bytes > 2 * load->weight_max)
		drop_long_keys(load);
	if (!err)
		err = write_run(load, &view);
	load->count = load->rows_seen = load->text_bytes = load->key_bytes = 0;
	load->start_ns = psi_stream_clock(stream);
	return err;
}

/* Prepares an empty bench. */
static int start_run(struct psi_load *load)
{
	struct psort_stream *const stream = load->stream;
	const struct psi_store *const store = &stream->store;
	struct psi_bench *const bench = load->bench;
	const size_t likely_keys =
		psi_key_weight(store, 0, load->held_bytes + load->held_bytes / 4);
	int err = 0;

	if (store->layout.widens)
		err = psi_buffer_reserve(&bench->keys, store->allocator,
					 psi_min(likely_keys, load->weight_max / 2), 1);
	psi_kept_row_free(&bench->kept);
	if (!err && stream->limit != UINT64_MAX) {
		pthread_mutex_lock(&stream->bound_lock);
		if (stream->bound.wide)
			err = psi_row_keep(&store->layout, &bench->kept, stream->bound.wide);
		pthread_mutex_unlock(&stream->bound_lock);
	}
	if (err || !load->hashes)
		return err;

	/* The table uses the sorter's memory, which is free until the sort. */
	const size_t rows = psi_min(rows_that_fit(load), load->held_bytes / 8 + 1);
	uint64_t *const work = psi_bench_work(bench, store, rows);

	if (work)
		psi_repeats_start(&load->repeats, &store->layout, work,
				  512 + rows * psi_min(store->layout.work_bytes,
						       2 * sizeof(struct psi_repeat)));
	return work ? 0 : -ENOMEM;
}

/*
 * Puts up to count rows on the bench, and returns how many, or -errno. Fewer mean that the buffer
 * of key bytes is full. Rows point into that buffer, so it can grow only while the bench is empty.
 */
static ptrdiff_t keep(struct psi_load *load, const unsigned char *rows, size_t count)
{
	const struct psi_store *const store = &load->stream->store;
	const struct psi_layout *const layout = &store->layout;
	struct psi_buffer *const keys = &load->bench->keys;
	ptrdiff_t done = (ptrdiff_t)count;

	while (layout->widens) {
		struct psi_key_block block = { (unsigned char *)keys->data + load->key_bytes,
					       keys->size - load->key_bytes };

		done = psi_widen(&layout->wide, wide_row(load, load->count), rows, count, &block);
		load->key_bytes = keys->size - block.room;
		if (done || load->count)
			break;
		load->key_bytes = 0;
		if ((done = psi_buffer_reserve(keys, store->allocator, block.needed, 1)))
			break;
	}
	if (!layout->widens && count == 1)
		psi_copy_row(wide_row(load, load->count), rows, layout->row_size);
	else if (!layout->widens)
		memcpy(wide_row(load, load->count), rows, count * layout->row_size);
	for (ptrdiff_t i = 0; layout->member_count && i < done; i++)
		load->text_bytes += psi_text_bytes(layout, rows + (size_t)i * layout->row_size);
	load->count += done > 0 ? (size_t)done : 0;
	return done;
}

/* As keep, but drops or folds what it can. Rows are first widened into probes, to be compared. */
static ptrdiff_t sift(struct psi_load *load, const unsigned char *rows, size_t count)
{
	const struct psi_layout *const layout = &load->stream->store.layout;
	struct psi_bench *const bench = load->bench;
	const unsigned char *const bound = bench->kept.wide, *wide = rows;

	if (layout->widens) {
		ptrdiff_t result = psi_buffer_reserve(&bench->probes, layout->allocator, count,
						      layout->wide_size);

		if (result || (result = psi_layout_widen(layout, bench->probes.data, rows, count,
							 &bench->probe_keys)) < 0)
			return result;
		wide = bench->probes.data;
	}
	if (load->hashes)
		psi_repeats_hash(&load->repeats, wide, count);

	/* Folds wait until after the loop, by when their prefetches have arrived. */
	struct {
		unsigned char *first;
		const unsigned char *later;
	} folds[PSI_BATCH_MAX_ROWS];
	size_t fold_count = 0, i = 0;
	ptrdiff_t kept = 1;

	for (; i < count; i++, wide += layout->wide_size) {
		if (bound && psi_after(&layout->order->comparer, wide, bound))
			continue;

		unsigned char *const first =
			load->hashes ? psi_repeats_find(&load->repeats, i, wide, wide_row(load, 0),
							load->count) :
				       NULL;

		if (!first && (kept = keep(load, rows + i * layout->row_size, 1)) <= 0)
			break;
		if (first && layout->combine) {
			__builtin_prefetch(first + layout->row_size - 1);
			folds[fold_count].first = first;
			folds[fold_count++].later = wide;
		}
	}
	for (size_t f = 0; f < fold_count; f++)
		layout->combine(folds[f].first, folds[f].later, layout->context);
	return kept < 0 ? kept : (ptrdiff_t)i;
}

int psi_load_add(struct psi_load *load, const unsigned char *rows, size_t count)
{
	const struct psi_store *const store = &load->stream->store;
	const size_t size = store->layout.wide_size;
	int err = 0;

	while (count && !err) {
		if (!load->rows_seen && (err = start_run(load)))
			break;

		const bool sifts = load->hashes || load->bench->kept.wide;
		const size_t part =
			psi_min(psi_min(count, PSI_BATCH_MAX_ROWS), rows_that_fit(load));
		const size_t bytes = (load->count + part) * size;

		/* Grow in few steps, since each one touches new memory. */
		if (bytes > load->bench->wide.size)
			err = psi_buffer_extend(
				&load->bench->wide, store->allocator, load->count * size,
				psi_min(4 * bytes, (load->count + rows_that_fit(load)) * size));
		load->wide = load->bench->wide.data;
		PSI_ASSERT(part && load->count + part <= PSI_CHUNK_MAX_ROWS);

		const ptrdiff_t done = err ? err : (sifts ? sift : keep)(load, rows, part);

		if (done < 0)
			return (int)done;
		rows += (size_t)done * store->layout.row_size;
		count -= (size_t)done;
		load->rows_seen += (size_t)done;
		if ((size_t)done < part || !rows_that_fit(load))
			err = flush(load);
		else if (store->stop)
			err = -ECANCELED;
	}
	return err;
}

int psi_load_end(struct psi_load *load)
{
	const int err = load->count ? flush(load) : 0;

	drop_long_keys(load);
	return err;
}

int psi_load_all(struct psi_load *load, unsigned char *rows, size_t count, size_t text_bytes)
{
	const struct psort_stream *const stream = load->stream;

	if (stream->store.layout.widens || load->hashes || stream->limit != UINT64_MAX ||
	    count > PSI_CHUNK_MAX_ROWS) {
		const int err = psi_load_add(load, rows, count);

		return err ? err : psi_load_end(load);
	}
	load->wide = rows;
	load->count = load->rows_seen = count;
	load->text_bytes = text_bytes;
	return psi_load_end(load);
}
