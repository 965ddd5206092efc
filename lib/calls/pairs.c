/*
 * Sorts keys in one array and values in another. The engine needs each key and its value in one
 * row, but zipping them all would take as much memory again. So the two arrays are first split into
 * buckets, in place and in step, until a bucket fits a lane's buffer. The lane zips it there, sorts
 * it and unzips it, all in its cache:
 *
 *	keys	| bucket 0 | bucket 1 | ...		a lane's buffer
 *	values	| bucket 0 | bucket 1 | ...	<->	| key value | key value | ...
 *
 * Between any two steps each value is at its key's position. So a split, once begun, is finished.
 */
#include "calls/site.h"
#include "engine/split.h"
#include "kernel/move.h"
#include "order/check.h"
#include "order/prepare.h"
#include "split/permute.h"
#include "split/portion.h"

#include <psort/sort.h>

#include <errno.h>

/* For the array with larger rows. Smaller blocks move slowly; larger ones overflow the cache. */
enum { BLOCK_BYTES = 1024 };

struct pairs {
	struct psi_range keys;
	unsigned char *values;
	size_t value_size;
	const struct psi_order *zipped; /* the order of zipped rows */
	struct psi_buffer *buffers;	/* for each lane */
	struct psi_buffer *deal_memory; /* for each array */
	struct psi_descent descent;
};

static struct pairs with_keys(const struct pairs *whole, struct psi_range keys)
{
	struct pairs part = *whole;

	part.keys = keys;
	part.values += (keys.rank - whole->keys.rank) * whole->value_size;
	return part;
}

/* ---- Zipping ---- */

struct zipper {
	const struct pairs *pairs;
	unsigned char *rows;
	bool back;
};

PSI_INLINE void zip_sized(const struct zipper *zipper, size_t first, size_t count, size_t key_size,
			  size_t value_size, size_t size)
{
	unsigned char *restrict const keys = zipper->pairs->keys.rows + first * key_size;
	unsigned char *restrict const values = zipper->pairs->values + first * value_size;
	unsigned char *restrict const rows = zipper->rows + first * size;
	const bool back = zipper->back;

	for (size_t i = 0; !back && i < count; i++) {
		psi_copy_row(rows + i * size, keys + i * key_size, key_size);
		psi_copy_row(rows + i * size + key_size, values + i * value_size, value_size);
	}
	for (size_t i = 0; back && i < count; i++) {
		psi_copy_row(keys + i * key_size, rows + i * size, key_size);
		psi_copy_row(values + i * value_size, rows + i * size + key_size, value_size);
	}
}

static void zip_task(void *context, unsigned lane, size_t task)
{
	const struct zipper *const zipper = context;
	const struct pairs *const pairs = zipper->pairs;
	const size_t key = pairs->keys.order->row_size, value = pairs->value_size;
	const size_t size = pairs->zipped->row_size;
	size_t first;
	const size_t count = psi_scan_rows(&pairs->keys, task, &first);

	(void)lane;
	if (key == 4 && value == 4)
		zip_sized(zipper, first, count, 4, 4, 8);
	else if (key == 8 && value == 8)
		zip_sized(zipper, first, count, 8, 8, 16);
	else if (key == 8 && value == 4)
		zip_sized(zipper, first, count, 8, 4, size);
	else if (key == 4 && value == 8)
		zip_sized(zipper, first, count, 4, 8, size);
	else
		zip_sized(zipper, first, count, key, value, size);
}

/* Beside the engine's memory and a split's, such buffers stay within the library's bound. */
static bool fits_buffers(const struct pairs *pairs)
{
	return pairs->keys.count / pairs->keys.context.lanes <=
	       psi_max(1, pairs->keys.sort->tuning->lane_bytes / pairs->zipped->row_size);
}

static void sort_zipped(const struct pairs *pairs, struct psi_buffer *buffer)
{
	struct psi_range range = pairs->keys;

	if (psi_stop_on(range.sort, psi_buffer_extend(buffer, range.context.allocator, 0,
						      range.count * pairs->zipped->row_size)))
		return;

	struct zipper zipper = { pairs, buffer->data, false };

	psi_range_scan(&range, psi_scan_tasks(&range), zip_task, &zipper);
	range.order = pairs->zipped;
	range.rows = buffer->data;
	psi_sort_range(range);
	zipper.back = true;
	psi_range_scan(&range, psi_scan_tasks(&range), zip_task, &zipper);
}

/* ---- By indices: for large pairs, for keys that must be made, and as the last resort ---- */

/* Needs no memory, and uses up the indices. */
static void permute_slowly(const struct psi_range *keys, size_t *indices)
{
	for (size_t start = 0; start < keys->count; start++) {
		for (size_t at = start, from; (from = indices[at]) != at; at = from) {
			indices[at] = at;
			if (from != start)
				psi_swap_bytes(psi_range_row(keys, at), psi_range_row(keys, from),
					       keys->order->row_size);
		}
	}
}

static void sort_by_indices(const struct pairs *pairs)
{
	const struct psi_range *const keys = &pairs->keys;
	struct psi_context unstoppable = keys->context;
	struct psi_buffer indices = { 0 };

	unstoppable.stop = NULL;
	if (!psi_stop_on(keys->sort, psi_buffer_reserve(&indices, unstoppable.allocator,
							keys->count, sizeof(size_t))))
		psi_rearrange(keys->sort,
			      &(struct psi_call){ keys->order, keys->rows, keys->count, NULL,
						  indices.data },
			      psi_sort_rows, NULL);
	if (!psi_stopped(keys->sort) &&
	    !psi_stop_on(keys->sort, psi_permute(&unstoppable, pairs->values, keys->count,
						 pairs->value_size, indices.data)) &&
	    psi_permute(&unstoppable, keys->rows, keys->count, keys->order->row_size, indices.data))
		permute_slowly(keys, indices.data);
	psi_buffer_free(&indices);
}

/* ---- Splitting ---- */

struct split {
	const struct pairs *pairs;
	struct psi_context unstoppable;
	struct psi_splitter splitter;
	struct psi_deal deals[2];
	/* Of the buckets. It is a copy, since the split of a bucket reuses the deals' memory. */
	size_t *starts;
};

static int prepare(struct split *split)
{
	const struct pairs *const pairs = split->pairs;
	const struct psi_range *const keys = &pairs->keys;
	const size_t sizes[] = { keys->order->row_size, pairs->value_size };
	const size_t block_rows = psi_max(1, psi_min(BLOCK_BYTES, keys->sort->tuning->block_bytes) /
						     psi_max(sizes[0], sizes[1]));
	struct psi_range zipped = *keys;

	zipped.order = pairs->zipped;

	int err = psi_splitter_init(
		&split->splitter,
		&(struct psi_sampling){ .allocator = keys->context.allocator,
					.order = keys->order,
					.rows = keys->rows,
					.count = keys->count,
					.shared = pairs->descent.shared,
					.by_comparing = pairs->descent.poor_splits >=
							PSI_POOR_SPLITS_BY_WINDOWS,
					.buckets = psi_split_buckets(&zipped, 2),
					.end = keys->count,
					.seed = pairs->descent.seed });

	for (size_t i = 0; i < 2 && !err; i++) {
		split->deals[i] = (struct psi_deal){
			.context = &split->unstoppable,
			.splitter = &split->splitter,
			.rows = i ? pairs->values : keys->rows,
			.count = keys->count,
			.row_size = sizes[i],
			.block_rows = block_rows,
			.buffer_bytes = (size_t)1 << psi_bit_width(block_rows * sizes[i] - 1),
			.twin = i ? NULL : &split->deals[1],
			.stripes = keys->context.lanes
		};
		err = psi_deal_reserve(&split->deals[i], &pairs->deal_memory[i]);
	}
	if (!err)
		split->starts = psi_allocate(keys->context.allocator,
					     split->splitter.bucket_count + 1, sizeof(size_t));
	return err || split->starts ? err : -ENOMEM;
}

static bool needs_sorting(const struct split *split, size_t bucket)
{
	return split->starts[bucket + 1] - split->starts[bucket] > 1 &&
	       !psi_bucket_is_tied(&split->splitter, bucket) &&
	       !psi_stopped(split->pairs->keys.sort);
}

static struct pairs for_lane(const struct split *split, size_t bucket, unsigned lane)
{
	const size_t first = split->starts[bucket];

	return with_keys(split->pairs, psi_range_for_lane(&split->pairs->keys, first,
							  split->starts[bucket + 1] - first, lane));
}

static void take_bucket(void *context, unsigned lane, size_t bucket)
{
	const struct split *const split = context;
	const size_t stripes = split->deals->stripes;
	const struct pairs part = for_lane(split, bucket, lane);
	const uint64_t start_ns = psi_event_clock(part.keys.sort);

	for (size_t i = 0; i < 2 * stripes; i++)
		psi_settle_portion(&split->deals[i / stripes], bucket * stripes + i % stripes);
	if (!needs_sorting(split, bucket))
		psi_report_step(&part.keys, PSORT_PHASE_PLACE, lane, part.keys.count, start_ns);
	else if (fits_buffers(&part))
		sort_zipped(&part, &part.buffers[lane - split->pairs->keys.context.lane]);
}

static void sort_pairs(const struct pairs *pairs);

/* Takes the buckets that no one lane could, one after another. */
static void sort_large_buckets(const struct split *split)
{
	const struct psi_range *const whole = &split->pairs->keys;

	for (size_t bucket = 0; bucket < split->splitter.bucket_count; bucket++) {
		const struct pairs alone = for_lane(split, bucket, whole->context.lane);

		if (!needs_sorting(split, bucket) || fits_buffers(&alone))
			continue;

		const struct psi_range keys =
			psi_range_part(whole, split->starts[bucket], alone.keys.count);
		struct pairs part = with_keys(split->pairs, keys);

		part.descent.shared = psi_bucket_shares(&split->splitter, bucket, keys.rows);
		part.descent.poor_splits += psi_is_poor_split(keys.count, whole->count);
		part.descent.seed = psi_secret_seed(keys.sort);
		sort_pairs(&part);
	}
}

static void split_and_sort(const struct pairs *pairs)
{
	struct split split = { pairs, pairs->keys.context };

	split.unstoppable.stop = NULL;
	if (!psi_stop_on(pairs->keys.sort, prepare(&split)) && split.starts) {
		const size_t buckets = split.splitter.bucket_count;

		psi_deal(split.deals);
		memcpy(split.starts, split.deals->starts, (buckets + 1) * sizeof *split.starts);
		psi_range_run(&pairs->keys, buckets, take_bucket, &split);
		sort_large_buckets(&split);
	}
	psi_release(split.starts);
	psi_splitter_free(&split.splitter);
}

static void sort_pairs(const struct pairs *pairs)
{
	const struct psi_range *const keys = &pairs->keys;
	struct psi_buffer shared = { 0 };

	if (psi_count_rising(keys->order, keys->rows, keys->count) == keys->count)
		psi_report_placed(keys, keys->count);
	else if (fits_buffers(pairs))
		sort_zipped(pairs, &shared);
	else if (pairs->descent.poor_splits < PSI_POOR_SPLITS_MAX)
		split_and_sort(pairs);
	else
		sort_by_indices(pairs);
	psi_buffer_free(&shared);
}

static void sort_whole(struct pairs pairs)
{
	struct psi_range *const keys = &pairs.keys;
	const unsigned lanes = keys->context.lanes;
	struct psi_buffer *const buffers =
		psi_allocate(keys->context.allocator, lanes + 2, sizeof *buffers);

	if (!buffers) {
		psi_stop_on(keys->sort, -ENOMEM);
		return;
	}
	pairs.buffers = buffers;
	pairs.deal_memory = buffers + lanes;
	keys->unvetted = psi_order_needs_vetting(keys->order);
	if (psi_vet_range(keys))
		sort_pairs(&pairs);
	for (unsigned i = 0; i < lanes + 2; i++)
		psi_buffer_free(&buffers[i]);
	psi_release(buffers);
}

int psort_sort_pairs(void *keys, void *values, size_t count, const struct psort_order *given,
		     size_t value_size)
{
	int err = psi_order_check(given, keys, count);

	if (err)
		return err;
	if (!value_size || (count && !values) || count > PTRDIFF_MAX / value_size)
		return psi_fail(-EINVAL, "values is no array of %zu values of %zu bytes", count,
				value_size);
	if (psi_overlap(keys, count * given->row_size, values, count * value_size))
		return psi_fail(-EINVAL, "the values overlap the keys");
	if (!count)
		return 0;

	/* A comparator may rely on the alignment of the key's type, which divides its size. */
	const size_t alignment =
		given->compare ? psi_min(given->row_size & -given->row_size, 64) : 1;
	const struct psi_setting setting = psi_plain_setting(given->flags);
	struct psort_order of_zipped = *given;
	struct psi_order order, zipped;
	struct psi_sort sort;

	of_zipped.row_size = psi_round_up(given->row_size + value_size, alignment);
	psi_order_init(&order, given, NULL);
	psi_order_init(&zipped, &of_zipped, NULL);
	psi_sort_begin(&sort, &setting, count);

	const struct pairs pairs = { .keys = { .sort = &sort,
					       .context = psi_sort_context(&sort, count),
					       .order = &order,
					       .rows = keys,
					       .count = count },
				     .values = values,
				     .value_size = value_size,
				     .zipped = &zipped,
				     .descent.shared = psi_start_place(&order) };

	if (order.needs_widening || zipped.row_size > PSI_ENGINE_ROW_MAX_BYTES)
		sort_by_indices(&pairs);
	else
		sort_whole(pairs);
	return psi_sort_end(&sort);
}
