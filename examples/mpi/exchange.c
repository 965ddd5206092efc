/* In round k each rank sends to the rank k above it, so that no rank hears from all at once. */
#include "exchange.h"

#include <limits.h>
#include <stdlib.h>

_Static_assert(EXCHANGE_PIECE_BYTES < INT_MAX, "MPI counts in int");
_Static_assert(sizeof(struct span) == 2 * sizeof(uint64_t), "a span travels as two numbers");

static int piece(size_t bytes)
{
	return bytes < EXCHANGE_PIECE_BYTES ? (int)bytes : EXCHANGE_PIECE_BYTES;
}

static void send_and_receive(const char *out, size_t out_bytes, int to, char *in, size_t in_bytes,
			     int from, MPI_Comm comm)
{
	while (out_bytes || in_bytes) {
		const int sent = piece(out_bytes), received = piece(in_bytes);

		MPI_Sendrecv(out, sent, MPI_BYTE, sent ? to : MPI_PROC_NULL, 0, in, received,
			     MPI_BYTE, received ? from : MPI_PROC_NULL, 0, comm, MPI_STATUS_IGNORE);
		out += sent;
		out_bytes -= (size_t)sent;
		in += received;
		in_bytes -= (size_t)received;
	}
}

void *exchange(const void *rows, size_t row_size, const struct span *out, struct span *in,
	       MPI_Comm comm, struct verdict *verdict)
{
	const char *const source = rows ? rows : ""; /* C allows no arithmetic on NULL */
	uint64_t total = 0;
	int rank, ranks;

	MPI_Comm_rank(comm, &rank);
	MPI_Comm_size(comm, &ranks);
	MPI_Alltoall(out, 2, MPI_UINT64_T, in, 2, MPI_UINT64_T, comm);
	for (int r = 0; r < ranks; r++) {
		in[r].first = total;
		total += in[r].count;
	}

	char *const target = verdict_allocate(verdict, total, row_size);

	if (verdict_agree(verdict, comm)) {
		free(target);
		return NULL;
	}
	for (int k = 0; k < ranks; k++) {
		const int to = (rank + k) % ranks, from = (rank + ranks - k) % ranks;

		send_and_receive(source + out[to].first * row_size, out[to].count * row_size, to,
				 target + in[from].first * row_size, in[from].count * row_size,
				 from, comm);
	}
	return target;
}
