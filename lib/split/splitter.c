/* Builds a splitter from a sorted sample of the rows. */
#include "split/splitter.h"

#include "os/memory.h"
#include "sort/proxy.h"

#include <errno.h>
#include <stdlib.h>

/*
 * Samples for each bucket: the largest bucket is then about three times the mean. Sampling is the
 * one serial step of a sort, so very many buckets, which even each other out, get half as many.
 */
enum { OVERSAMPLING = 8, MANY_BUCKETS = 512 };

/* A quantile of the sample. A window or a key that is frequent shows as two that are equal. */
struct candidate {
	const unsigned char *row;
	uint64_t window;
};

struct builder {
	struct psi_splitter *splitter;
	uint64_t *bounds; /* slot i holds the windows up to bounds[i] */
	size_t bound_count;
};

/* Ends the current slot, and its last bucket, at bound. */
static void end_slot(struct builder *builder, uint64_t bound)
{
	struct psi_splitter *const splitter = builder->splitter;

	if (builder->bound_count && builder->bounds[builder->bound_count - 1] == bound)
		return;
	builder->bounds[builder->bound_count++] = bound;
	splitter->slots[builder->bound_count].bucket = (uint16_t)splitter->bucket_count++;
}

/* Gives the current slot the distinct candidates as pivots. */
static void add_pivots(struct builder *builder, const struct candidate *candidates, size_t count)
{
	struct psi_splitter *const splitter = builder->splitter;
	struct psi_slot *const slot = &splitter->slots[builder->bound_count];

	slot->first_pivot = (uint16_t)splitter->pivot_count;
	for (size_t i = 0, end; i < count; i = end) {
		struct psi_pivot *const pivot = &splitter->pivots[splitter->pivot_count++];

		for (end = i + 1; end < count; end++)
			if (psi_after(&splitter->order->comparer, candidates[end].row,
				      candidates[i].row))
				break;
		pivot->row = candidates[i].row;
		pivot->frequent = end - i > 1;
		pivot->bucket = (uint16_t)(splitter->bucket_count - 1);
		if (pivot->frequent)
			splitter->all_tied[splitter->bucket_count++] = true;
		splitter->bucket_count++;
		slot->pivot_count++;
	}
	if (slot->pivot_count == 1 && count > 1 && splitter->order->comparer.three_way)
		slot->likely_tie = candidates->row;
}

/* The key bytes that two rows share, and so all the rows that sort between them. */
static size_t shared_by(const struct psi_order *order, const unsigned char *a,
			const unsigned char *b)
{
	const unsigned char *const low = a < b ? a : b, *const high = a < b ? b : a;
	uint64_t ends[2] = { 0, (size_t)(high - low) / order->row_size };

	return order->reader->shared(order, &(struct psi_proxies){ low, ends, 2, UINT64_MAX }, 0,
				     0);
}

static void read_pivots(const struct builder *builder)
{
	const struct psi_order *const order = builder->splitter->order;
	struct psi_slot *const slot = &builder->splitter->slots[builder->bound_count];
	struct psi_pivot *const pivots = builder->splitter->pivots + slot->first_pivot;

	slot->depth = shared_by(order, pivots->row, pivots[slot->pivot_count - 1].row);
	for (size_t i = 0; i < slot->pivot_count && slot->depth != PSI_ALL_EQUAL; i++)
		order->reader->windows(order, pivots[i].row, 1, pivots->row, slot->depth,
				       &pivots[i].window);
}

static void add_slots(struct builder *builder, const struct candidate *candidates, size_t count)
{
	for (size_t i = 0, end; i < count; i = end) {
		const uint64_t window = candidates[i].window;

		for (end = i + 1; end < count && candidates[end].window == window;)
			end++;
		if (end - i > 1) {
			if (window)
				end_slot(builder, window - 1);
			add_pivots(builder, candidates + i, end - i);
			read_pivots(builder);
		}
		end_slot(builder, window);
	}
}

/* Without keys there is one slot, and the bounds are the addresses of its pivots. */
static void add_only_pivots(struct builder *builder, const struct candidate *candidates,
			    size_t count)
{
	const struct psi_splitter *const splitter = builder->splitter;

	add_pivots(builder, candidates, count);
	for (; builder->bound_count < splitter->pivot_count; builder->bound_count++)
		builder->bounds[builder->bound_count] =
			(uintptr_t)splitter->pivots[builder->bound_count].row;
}

static void plant_tree(const struct builder *builder)
{
	struct psi_splitter *const splitter = builder->splitter;
	const uint64_t filler =
		splitter->order->reader ? UINT64_MAX : builder->bounds[builder->bound_count - 1];

	splitter->levels = psi_bit_width(builder->bound_count);
	for (size_t node = 1; node >> splitter->levels == 0; node++) {
		const unsigned below = splitter->levels - psi_bit_width(node);
		const size_t rank = ((2 * node + 1) << below) - ((size_t)1 << splitter->levels) - 1;

		splitter->tree[node] = rank < builder->bound_count ? builder->bounds[rank] : filler;
	}
}

/* Fills candidates with the wanted - 1 quantiles of a sample, and finds its shared bytes. */
static int choose_candidates(struct psi_splitter *splitter, const unsigned char *rows, size_t count,
			     size_t wanted, struct candidate *candidates)
{
	const struct psi_order *const order = splitter->order;
	const size_t step =
		psi_min(wanted > MANY_BUCKETS ? OVERSAMPLING / 2 : OVERSAMPLING, count / wanted);
	const size_t samples = step * wanted;
	uint64_t *const words = psi_allocate(2 * samples, sizeof *words);
	int err = words ? 0 : -ENOMEM;

	for (size_t i = 0; i < samples && !err; i++) {
		words[i] = psi_sample_position(count, samples, i);
		__builtin_prefetch(rows + words[i] * order->row_size);
	}
	for (size_t i = 0; i < samples && !err; i++)
		err = psi_order_vet(order, rows, (size_t)words[i], 1);
	if (err)
		goto out;
	psi_sort_positions(order, rows, count, words, samples, words + samples, NULL);
	splitter->model = rows + words[0] * order->row_size;
	if (order->reader) {
		const size_t shared = shared_by(order, splitter->model,
						rows + words[samples - 1] * order->row_size);

		splitter->depth = shared == PSI_ALL_EQUAL ? 0 : shared;
	}
	for (size_t i = 0; i < wanted - 1; i++) {
		candidates[i].row = rows + words[(i + 1) * step - 1] * order->row_size;
		if (order->reader)
			order->reader->windows(order, candidates[i].row, 1, splitter->model,
					       splitter->depth, &candidates[i].window);
	}
out:
	free(words);
	return err;
}

int psi_splitter_init(struct psi_splitter *splitter, const struct psi_order *order,
		      const unsigned char *rows, size_t count, size_t wanted, size_t kept)
{
	struct candidate *const candidates = psi_allocate(wanted, sizeof *candidates);
	struct builder builder = { splitter, psi_allocate(wanted, sizeof(uint64_t)), 0 };
	int err = -ENOMEM;

	*splitter = (struct psi_splitter){
		.order = order,
		.tree = psi_allocate(2 * wanted, sizeof *splitter->tree),
		.slots = psi_allocate(wanted, sizeof *splitter->slots),
		.pivots = psi_allocate(wanted, sizeof *splitter->pivots),
		.all_tied = psi_allocate(3 * wanted, sizeof *splitter->all_tied),
		.bucket_count = 1,
	};
	if (candidates && builder.bounds && splitter->tree && splitter->slots && splitter->pivots &&
	    splitter->all_tied)
		err = choose_candidates(splitter, rows, count, wanted, candidates);
	if (!err) {
		(order->reader ? add_slots : add_only_pivots)(&builder, candidates, kept);
		plant_tree(&builder);
		splitter->pivots[splitter->pivot_count].bucket =
			(uint16_t)(splitter->bucket_count - 1);
	}
	free(builder.bounds);
	free(candidates);
	return err;
}

void psi_splitter_free(struct psi_splitter *splitter)
{
	free(splitter->tree);
	free(splitter->slots);
	free(splitter->pivots);
	free(splitter->all_tied);
}
