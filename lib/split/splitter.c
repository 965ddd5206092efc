/*
 * Chooses the buckets of a split, so that they get about equally many rows whatever the keys are.
 *
 * A radix sort takes the next bits of the key as the bucket. That is fast, but real keys leave most
 * such buckets empty and a few huge. A sample sort searches among quantiles of a sample. That is
 * even, but takes ten dependent steps a row. This does both: the bounds of the buckets are
 * quantiles of the sample's windows, and a table leads from a window's top bits to the few bounds
 * that are left to search.
 *
 *	cells	| 0 | 1 | 2 | 3 | 4 | 5 | 6 | 7 |	equal shares of the windows' range
 *	bounds	  | |  |      |               |		where the sample's quantiles fell
 *
 * Two things spoil that, and real data has both:
 *
 * - A frequent window fills several quantiles. It gets a bucket of its own, called uniform. The
 *   rows there either all tie, or are split again by the key bytes after the window.
 * - All rows may start alike, as URLs do. Then the window is moved past the prefix that the sample
 *   shares. One sampled row, the model, is kept, and each row is checked against it. The few that
 *   lack the prefix go to the first or the last bucket.
 *
 * Without keys there are no windows. The quantiles are then copies of rows, the pivots, and each
 * row is compared with those.
 */
#include "split/splitter.h"

#include "kernel/word.h"
#include "merge/sort.h"

#include <errno.h>

/* Samples for each bucket, at most: the largest bucket is then about twice the mean. */
enum { OVERSAMPLING = 16 };

/* The sample is the one serial step of a split, so it takes no more than one row in so many. */
enum { ROWS_PER_SAMPLE = 256 };

/* So most cells hold at most one bound, and the table still fits the L1 cache. */
enum { CELLS_PER_BOUND = 4 };

struct sample {
	const struct psi_sampling *of;
	size_t count;
	size_t step; /* from one quantile to the next */
	uint64_t *positions;
	uint64_t *sorted; /* windows, or addresses */
	/* The first and the last quantile that are needed, as indices into sorted. */
	size_t first;
	size_t last;
};

static void choose_quantiles(struct sample *sample)
{
	const struct psi_sampling *const of = sample->of;
	const double scale = (double)sample->count / (double)of->count;
	/* About four standard deviations of a rank in the sample. */
	const size_t margin = sample->step + ((size_t)2 << psi_bit_width(sample->count) / 2);
	const size_t first = (size_t)((double)of->first * scale);
	const size_t end = (size_t)((double)of->end * scale) + margin;

	sample->first =
		psi_max(1, (first - psi_min(first, margin)) / sample->step) * sample->step - 1;
	sample->last = psi_min(of->buckets - 1, end / sample->step) * sample->step - 1;
}

static struct psi_batch batch_of(const struct sample *sample)
{
	return (struct psi_batch){ sample->of->rows, sample->count, sample->positions, UINT64_MAX };
}

static const unsigned char *sampled_row(const struct sample *sample, size_t i)
{
	return sample->of->rows + sample->positions[i] * sample->of->order->row_size;
}

static bool draw(struct sample *sample)
{
	const struct psi_sampling *const of = sample->of;

	for (size_t i = 0; i < sample->count; i++) {
		sample->positions[i] = psi_sample_position(of->count, sample->count, i, of->seed);
		__builtin_prefetch(sampled_row(sample, i));
	}
	for (size_t i = 0; of->vet && i < sample->count; i++)
		if (!of->vet(of->context, (size_t)sample->positions[i], 1))
			return false;
	choose_quantiles(sample);
	return true;
}

static void sort_windows(struct psi_splitter *splitter, const struct sample *sample,
			 struct psi_place at)
{
	const struct psi_batch batch = batch_of(sample);

	splitter->reading = psi_reading_at(splitter->order, at, 8);
	psi_read_windows(splitter->order, &batch, &splitter->reading, sample->sorted);
	psi_sort_words(&psi_kernel()->words64, sample->sorted, sample->count);
}

/* Whether over an eighth of the sample lies in uniform buckets of several times the wanted size. */
static bool is_crowded(const struct sample *sample)
{
	const size_t span = psi_min(4 * sample->step, sample->count / 2);
	size_t crowded = 0;

	for (size_t i = span; i < sample->count; i++)
		crowded += sample->sorted[i] == sample->sorted[i - span];
	return crowded > sample->count / 8;
}

/* Moves the window past what the whole sample shares. Every row must then be checked for that. */
static int skip_prefix(struct psi_splitter *splitter, const struct sample *sample)
{
	const struct psi_order *const order = splitter->order;
	const struct psi_batch batch = batch_of(sample);
	const struct psi_place at = psi_parting_place(order, &batch, sampled_row(sample, 0),
						      splitter->shared, psi_end_place(order));

	if (psi_same_place(at, splitter->shared))
		return 0;
	if (psi_buffer_reserve(&splitter->copies, sample->of->allocator, 1, order->row_size))
		return -ENOMEM;
	memcpy(splitter->copies.data, sampled_row(sample, 0), order->row_size);
	sort_windows(splitter, sample, at);
	return 0;
}

static void add_bound(struct psi_splitter *splitter, uint64_t bound)
{
	if (splitter->bucket_count == 1 || splitter->bounds[splitter->bucket_count - 1] != bound)
		splitter->bounds[splitter->bucket_count++] = bound;
}

/* A frequent window shows as two equal quantiles. Returns whether there is one. */
static bool add_bounds(struct psi_splitter *splitter, const struct sample *sample)
{
	const size_t step = sample->step;
	bool any = false;

	splitter->bucket_count = 1;
	for (size_t i = sample->first, end; i <= sample->last; i = end) {
		const uint64_t window = sample->sorted[i];

		for (end = i + step; end <= sample->last && sample->sorted[end] == window;)
			end += step;
		if (end - i > step && window)
			add_bound(splitter, window - 1);
		add_bound(splitter, window);
		splitter->uniform[splitter->bucket_count - 1] = end - i > step;
		any |= end - i > step;
	}
	return any;
}

/*
 * Notes the first bucket of each cell, and how many steps a search from there needs. If no cell has
 * more than two bounds, a cell may as well be a bucket, and there is no search at all. But the
 * bounds of a uniform bucket must be exact.
 */
static void fill_cells(struct psi_splitter *splitter, size_t cells, bool exact)
{
	const size_t end = splitter->bucket_count;
	const uint64_t low = splitter->bounds[1], span = splitter->bounds[end - 1] - low;
	size_t most = 0;

	splitter->low = low;
	splitter->shift = psi_bit_width(span / cells);
	splitter->last_cell = (size_t)(span >> splitter->shift) + 1;
	for (size_t cell = 0, bucket = 1; cell <= splitter->last_cell; cell++) {
		splitter->cells[cell] = (uint16_t)bucket;
		while (bucket < end && (splitter->bounds[bucket] - low) >> splitter->shift == cell)
			bucket++;
		most = psi_max(most, bucket - splitter->cells[cell]);
	}
	splitter->steps = !splitter->shift || (!exact && most <= 2) ? 0 : psi_bit_width(most);
	for (size_t i = 0; i < (size_t)1 << splitter->steps; i++)
		splitter->bounds[end + i] = UINT64_MAX;
	splitter->bucket_count += 2;
}

static int split_by_windows(struct psi_splitter *splitter, const struct sample *sample)
{
	const size_t bounds = (sample->last - sample->first) / sample->step + 1;
	const size_t cells = (size_t)CELLS_PER_BOUND << psi_bit_width(bounds);
	int err = 0;

	splitter->bounds =
		psi_allocate(sample->of->allocator, 3 * bounds + 1, sizeof *splitter->bounds);
	splitter->cells = psi_allocate(sample->of->allocator, cells + 1, sizeof *splitter->cells);
	if (!splitter->bounds || !splitter->cells)
		return -ENOMEM;
	sort_windows(splitter, sample, splitter->shared);
	if (!splitter->reading.ends && splitter->shared.key != PSI_TAGS && is_crowded(sample))
		err = skip_prefix(splitter, sample);
	fill_cells(splitter, cells, add_bounds(splitter, sample));
	return err;
}

static int split_by_pivots(struct psi_splitter *splitter, const struct sample *sample)
{
	const struct psi_comparer *const comparer = &splitter->order->comparer;
	const size_t size = splitter->order->row_size, step = sample->step;
	const size_t pivots = (sample->last - sample->first) / step + 1;
	size_t bucket = 0;

	splitter->cells = psi_allocate(sample->of->allocator, pivots + 1, sizeof *splitter->cells);
	if (!splitter->cells ||
	    psi_buffer_reserve(&splitter->copies, sample->of->allocator, pivots, size))
		return -ENOMEM;
	for (size_t i = 0; i < sample->count; i++)
		sample->sorted[i] = (uintptr_t)sampled_row(sample, i);
	psi_merge_addresses(comparer, sample->sorted, sample->count, sample->positions);
	for (size_t i = sample->first, end; i <= sample->last; i = end) {
		const void *const pivot = (const void *)(uintptr_t)sample->sorted[i];

		for (end = i + step; end <= sample->last; end += step)
			if (psi_after(comparer, (const void *)(uintptr_t)sample->sorted[end],
				      pivot))
				break;
		memcpy((unsigned char *)splitter->copies.data + splitter->pivot_count * size, pivot,
		       size);
		splitter->cells[splitter->pivot_count++] = (uint16_t)bucket++;
		if (end - i > step)
			splitter->uniform[bucket++] = true;
	}
	splitter->cells[splitter->pivot_count] = (uint16_t)bucket;
	splitter->bucket_count = bucket + 1;
	return 0;
}

int psi_splitter_init(struct psi_splitter *splitter, const struct psi_sampling *sampling)
{
	const struct psi_order *const order = sampling->order;
	const size_t bucket_rows = sampling->count / sampling->buckets;
	const size_t step = psi_min(
		bucket_rows, psi_min(OVERSAMPLING, psi_max(4, bucket_rows / ROWS_PER_SAMPLE)));
	struct sample sample = { .of = sampling, .count = step * sampling->buckets, .step = step };
	int err = -ENOMEM;

	*splitter =
		(struct psi_splitter){ .order = order,
				       .shared = sampling->shared,
				       .uniform = psi_allocate(sampling->allocator,
							       sampling->buckets + 2, sizeof(bool)),
				       .samples = sample.count };
	sample.positions =
		psi_allocate(sampling->allocator, 2 * sample.count, sizeof *sample.positions);
	if (sample.positions && splitter->uniform) {
		sample.sorted = sample.positions + sample.count;
		err = draw(&sample) ? 0 : -ECANCELED;
	}
	if (!err)
		err = sampling->by_comparing || sampling->shared.key == order->key_count ?
			      split_by_pivots(splitter, &sample) :
			      split_by_windows(splitter, &sample);
	psi_release(sample.positions);
	return err;
}

void psi_splitter_free(struct psi_splitter *splitter)
{
	psi_release(splitter->uniform);
	psi_release(splitter->bounds);
	psi_release(splitter->cells);
	psi_buffer_free(&splitter->copies);
}

bool psi_bucket_is_tied(const struct psi_splitter *splitter, size_t bucket)
{
	return splitter->uniform[bucket] &&
	       (!splitter->bounds ||
		(!psi_comparer_is_set(&splitter->order->last) &&
		 (splitter->reading.at.key == splitter->order->key_count ||
		  !psi_goes_on(&splitter->reading, (unsigned char)splitter->bounds[bucket]))));
}

struct psi_place psi_bucket_shares(const struct psi_splitter *splitter, size_t bucket,
				   const unsigned char *row)
{
	if (!splitter->bounds || !bucket || bucket + 1 == splitter->bucket_count)
		return splitter->shared;
	if (!splitter->uniform[bucket])
		return splitter->reading.at;
	return psi_goes_on(&splitter->reading, (unsigned char)splitter->bounds[bucket]) ?
		       psi_place_after(splitter->order, row, &splitter->reading) :
		       psi_end_place(splitter->order);
}
