/*
 * psort-mpi: sorts a text file that no one machine needs to hold.
 *
 *     mpirun -n 4 ./psort-mpi words.txt sorted && cat sorted.*
 */
#include "lines.h"
#include "sample_sort.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_USAGE = 2 };

static void print_usage(FILE *file)
{
	fprintf(file,
		"usage: mpirun -n RANKS psort-mpi INPUT PREFIX\n"
		"Sorts the lines of INPUT into PREFIX.0000, PREFIX.0001 and so on, a file for "
		"each\n"
		"rank. Joined, they are what LC_ALL=C sort gives. A line has at most %d bytes.\n",
		LINE_BYTES_MAX);
}

static int sort_file(const char *input, const char *prefix, struct verdict *verdict)
{
	struct sorted_range range = { 0 };
	struct lines lines;
	int err = lines_read(&lines, input, MPI_COMM_WORLD, verdict);
	const struct psort_key key = { .type = PSORT_BYTES, .length = lines.row_size };
	const struct psort_order order = { .row_size = lines.row_size,
					   .keys = &key,
					   .key_count = 1 };

	if (!err)
		err = sample_sort(lines.rows, lines.count, &order, MPI_COMM_WORLD, &range, verdict);
	free(lines.rows);
	if (!err)
		err = lines_write(&(struct lines){ range.rows, range.count, order.row_size },
				  prefix, MPI_COMM_WORLD, verdict);
	free(range.rows);
	return err;
}

int main(int argc, char **argv)
{
	struct verdict verdict = { 0 };
	int status = EXIT_SUCCESS, rank, threading;

	MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	if (threading < MPI_THREAD_FUNNELED)
		verdict_fail(&verdict, -ENOTSUP, "this MPI allows no threads in a process");
	if (argc != 3) {
		const int asked = argc == 2 && strcmp(argv[1], "--help") == 0;

		if (rank == 0)
			print_usage(asked ? stdout : stderr);
		status = asked ? EXIT_SUCCESS : EXIT_USAGE;
	} else if (verdict_agree(&verdict, MPI_COMM_WORLD) ||
		   sort_file(argv[1], argv[2], &verdict)) {
		if (rank == 0)
			fprintf(stderr, "psort-mpi: rank %d: %s\n", verdict.rank, verdict.message);
		status = EXIT_FAILURE;
	}
	MPI_Finalize();
	return status;
}
