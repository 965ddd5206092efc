/*
 * Sorts numbers that are spread over the ranks of an MPI job. Each rank makes up some, gets its
 * range of them all, and says where that lies.
 *
 *	mpirun -n 4 ranks
 */
#include <psort/mpi.h>
#include <psort/psort.h>

#include <inttypes.h>
#include <stdio.h>

enum { ROWS_PER_RANK = 100000 };

static int sort_and_report(struct psort_stream *stream, const struct psort_group *group)
{
	uint64_t before, text_bytes_before, total = 0, last = 0;
	const void *rows;
	size_t count;
	int err;

	/* An error stays with the stream, and the exchange reports it on every rank. */
	for (uint64_t i = 0; i < ROWS_PER_RANK; i++) {
		const uint64_t number = i * 7919 % ROWS_PER_RANK * group->ranks + group->rank;

		if (psort_stream_push(stream, &number, 1))
			break;
	}
	if ((err = psort_stream_exchange(stream, &before, &text_bytes_before)))
		return err;
	while (!(err = psort_stream_pull(stream, &rows, &count)) && count) {
		total += count;
		last = ((const uint64_t *)rows)[count - 1];
	}
	if (!err)
		printf("rank %u has %" PRIu64 " rows from place %" PRIu64 ", up to %" PRIu64 "\n",
		       group->rank, total, before, last);
	return err;
}

int main(int argc, char **argv)
{
	const struct psort_key key = { .type = PSORT_UINT, .length = sizeof(uint64_t) };
	const struct psort_order order = { .row_size = sizeof(uint64_t),
					   .keys = &key,
					   .key_count = 1 };
	struct psort_stream_options options = { .size = sizeof options, .order = &order };
	struct psort_stream *stream = NULL;
	struct psort_group *group = NULL;
	int level, err;

	MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
	if (level < MPI_THREAD_FUNNELED || psort_mpi_group_new(&group, MPI_COMM_WORLD)) {
		fprintf(stderr, "ranks: cannot make a group\n");
		return MPI_Abort(MPI_COMM_WORLD, 1);
	}
	options.group = group;
	/* Without a stream, this rank has no other way to tell the rest. */
	if (psort_stream_new(&stream, &options)) {
		fprintf(stderr, "ranks: %s\n", psort_last_error());
		return MPI_Abort(MPI_COMM_WORLD, 1);
	}
	if ((err = sort_and_report(stream, group)))
		fprintf(stderr, "ranks: %s\n", psort_last_error());
	psort_stream_free(stream);
	psort_mpi_group_free(group);
	MPI_Finalize();
	return err != 0;
}
