/*
 * Sorting by regular sampling. Each rank sorts its rows and shows every stride-th to all. From
 * these samples all pick the same splitters, send each row to the rank between whose splitters it
 * lies, and sort what arrives. Rows are told apart by (key, rank, position), which keeps the sort
 * stable and lets a run of equal keys be cut anywhere.
 *
 * Beside its input a rank holds its range, libpsort's scratch, and about 4 * ranks^2 samples.
 */
#include "sample_sort.h"

#include "exchange.h"

#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

struct sort {
	char *rows;
	size_t count;
	const struct psort_order *order;
	MPI_Comm comm;
	size_t rank, ranks;
	uint64_t total; /* rows on all ranks */
	uint64_t stride;
	struct span *out, *in; /* one for each rank */
	struct verdict *verdict;
};

static void note(const struct sort *sort, int error)
{
	if (error)
		verdict_fail(sort->verdict, error, "%s", psort_last_error());
}

static bool follows_pointers(const struct psort_order *order)
{
	for (size_t i = 0; i < order->key_count; i++)
		if (order->keys[i].type == PSORT_CHAR_POINTER || order->keys[i].type == PSORT_SLICE)
			return true;
	return order->flags & PSORT_ROWS_ARE_POINTERS;
}

static int check_arguments(const struct sort *sort)
{
	note(sort, psort_partial_sort(sort->rows, sort->count, sort->order, 0)); /* only checks */
	if (!sort->verdict->error && follows_pointers(sort->order))
		verdict_fail(sort->verdict, -EINVAL,
			     "the order follows pointers, which mean nothing on another rank");
	return verdict_agree(sort->verdict, sort->comm);
}

/* Collective. */
static int check_same(const struct sort *sort, uint64_t a, uint64_t b, uint64_t c, uint64_t d)
{
	const uint64_t own[] = { a, b, c, d };
	uint64_t first[] = { a, b, c, d };

	MPI_Bcast(first, 4, MPI_UINT64_T, 0, sort->comm);
	if (memcmp(own, first, sizeof own) != 0)
		verdict_fail(sort->verdict, -EINVAL, "the order differs from rank 0's");
	return verdict_agree(sort->verdict, sort->comm);
}

static int check_same_order(const struct sort *sort)
{
	const struct psort_order *const order = sort->order;
	int err =
		check_same(sort, order->row_size, order->key_count, !order->compare, order->flags);

	for (size_t i = 0; i < order->key_count && !err; i++)
		err = check_same(sort, order->keys[i].type, order->keys[i].flags,
				 order->keys[i].offset, order->keys[i].length);
	return err;
}

/*
 * A splitter's place among the samples gives its place among all rows to within a stride for each
 * rank, and picking it rounds by one more. So ranks + 1 strides must fit in a quarter of a share.
 */
static void choose_stride(struct sort *sort)
{
	const uint64_t count = sort->count;

	MPI_Allreduce(&count, &sort->total, 1, MPI_UINT64_T, MPI_SUM, sort->comm);
	sort->stride = sort->total / sort->ranks / (4 * (sort->ranks + 1));
	if (!sort->stride)
		sort->stride = 1;
}

static size_t sample_position(const struct sort *sort, size_t sample)
{
	return (sample + 1) * sort->stride - 1;
}

static size_t rows_received(const struct sort *sort)
{
	return sort->in[sort->ranks - 1].first + sort->in[sort->ranks - 1].count;
}

/* Returns every rank's samples, as exchange does. */
static char *share_samples(const struct sort *sort)
{
	const size_t size = sort->order->row_size, count = sort->count / sort->stride;
	char *const own = verdict_allocate(sort->verdict, count, size);

	for (size_t i = 0; own && i < count; i++)
		memcpy(own + i * size, sort->rows + sample_position(sort, i) * size, size);
	for (size_t r = 0; r < sort->ranks; r++)
		sort->out[r] = (struct span){ 0, count };

	char *const all = exchange(own, size, sort->out, sort->in, sort->comm, sort->verdict);

	free(own);
	return all;
}

/* How many of this rank's rows precede a sample. Never under low, even if a comparator errs. */
static size_t rows_before(const struct sort *sort, const char *samples, size_t sample, size_t low)
{
	const size_t size = sort->order->row_size;
	const struct span own = sort->in[sort->rank];
	const bool from_higher_rank = sample >= own.first + own.count;

	if (sample >= own.first && !from_higher_rank) {
		const size_t position = sample_position(sort, sample - own.first);

		return position > low ? position : low;
	}
	for (size_t high = sort->count; low < high;) {
		const size_t middle = low + (high - low) / 2;
		const int sign = psort_compare(sort->rows + middle * size, samples + sample * size,
					       sort->order);

		if (sign < 0 || (sign == 0 && from_higher_rank))
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Sets out[r] to the rows that belong to rank r. by_order lists the samples as they sort. */
static void cut(const struct sort *sort, const char *samples, const size_t *by_order)
{
	const uint64_t share = sort->total / sort->ranks, rest = sort->total % sort->ranks;
	size_t first = 0;

	for (size_t r = 0; r < sort->ranks; r++) {
		const uint64_t goal = (r + 1) * share + (r < rest ? r + 1 : rest);
		const size_t end =
			goal < sort->total ?
				rows_before(sort, samples, by_order[goal / sort->stride], first) :
				sort->count;

		sort->out[r] = (struct span){ first, end - first };
		first = end;
	}
}

static int plan(const struct sort *sort)
{
	char *const samples = share_samples(sort);

	if (!samples)
		return sort->verdict->error;

	/* Samples arrive by rank and position, so a stable sort breaks their ties rightly. */
	const size_t count = rows_received(sort);
	size_t *const by_order = verdict_allocate(sort->verdict, count, sizeof *by_order);

	if (by_order)
		note(sort, psort_argsort(samples, count, sort->order, by_order));
	if (by_order && !sort->verdict->error)
		cut(sort, samples, by_order);
	free(by_order);
	free(samples);
	return verdict_agree(sort->verdict, sort->comm);
}

static void run(struct sort *sort, struct sorted_range *range)
{
	sort->out = verdict_allocate(sort->verdict, sort->ranks, sizeof *sort->out);
	sort->in = verdict_allocate(sort->verdict, sort->ranks, sizeof *sort->in);
	if (check_arguments(sort) || check_same_order(sort))
		return;
	note(sort, psort_sort(sort->rows, sort->count, sort->order));
	choose_stride(sort);
	if (plan(sort))
		return;

	void *const rows = exchange(sort->rows, sort->order->row_size, sort->out, sort->in,
				    sort->comm, sort->verdict);

	if (!rows)
		return;
	note(sort, psort_sort(rows, rows_received(sort), sort->order));
	if (verdict_agree(sort->verdict, sort->comm))
		free(rows);
	else
		*range = (struct sorted_range){ rows, rows_received(sort) };
}

int sample_sort(void *rows, size_t count, const struct psort_order *order, MPI_Comm comm,
		struct sorted_range *range, struct verdict *verdict)
{
	struct sort sort = { .rows = rows, .count = count, .order = order, .verdict = verdict };
	int rank, ranks, joins_two_groups;

	*range = (struct sorted_range){ 0 };
	*verdict = (struct verdict){ 0 };
	/* On a duplicate, our messages cannot be mistaken for the caller's. */
	if (MPI_Comm_dup(comm, &sort.comm) != MPI_SUCCESS)
		MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
	MPI_Comm_set_errhandler(sort.comm, MPI_ERRORS_ARE_FATAL);
	MPI_Comm_test_inter(sort.comm, &joins_two_groups);
	MPI_Comm_rank(sort.comm, &rank);
	MPI_Comm_size(sort.comm, &ranks);
	sort.rank = (size_t)rank;
	sort.ranks = (size_t)ranks;
	if (joins_two_groups)
		verdict_fail(verdict, -EINVAL, "an intercommunicator has no one order of ranks");
	else
		run(&sort, range);
	free(sort.out);
	free(sort.in);
	MPI_Comm_free(&sort.comm);
	return verdict->error;
}
