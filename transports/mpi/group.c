/*
 * The exchange is a message for each pair of ranks that has bytes. MPI_Alltoallv would need them
 * all in one buffer, at offsets that fit an int.
 *
 * An exchange that fails must fail on all ranks, and must leave the buffers alone from then on. MPI
 * can promise neither: an error is one rank's, and a send cannot be relied on to be cancelled. So
 * errors are fatal on the group's own communicator, and the calls on it return only success.
 */
#include <psort/mpi.h>

#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <time.h>

/* Both ends know every length, and messages never overtake each other, so one tag will do. */
enum { TAG = 0 };

/*
 * Ranks wait for each other in exchanges of small notes, perhaps for minutes, and most MPIs would
 * keep a core busy meanwhile. After some polls this sleeps between them instead, for about a
 * quarter of the time that it has waited. Large messages move only while MPI is called, so it never
 * sleeps on those.
 */
enum { NOTE_MAX_BYTES = 1024, BUSY_POLLS = 20, SLEEP_MIN_NS = 50000, SLEEP_MAX_NS = 2000000 };

struct mpi_group {
	struct psort_group group; /* first, so that it leads to the rest */
	MPI_Comm comm;
	MPI_Status *statuses;
	MPI_Request requests[]; /* two for each rank */
};

static bool is_running(void)
{
	int has_begun, has_ended;

	return MPI_Initialized(&has_begun) == MPI_SUCCESS && has_begun &&
	       MPI_Finalized(&has_ended) == MPI_SUCCESS && !has_ended;
}

static void wait_for(struct mpi_group *own, int count, bool are_notes)
{
	if (!are_notes) {
		MPI_Waitall(count, own->requests, own->statuses);
		return;
	}
	for (long polls = 0, sleep_ns = SLEEP_MIN_NS;; polls++) {
		int done;

		MPI_Testall(count, own->requests, &done, own->statuses);
		if (done)
			return;
		if (polls < BUSY_POLLS)
			continue;
		nanosleep(&(struct timespec){ .tv_nsec = sleep_ns }, NULL);
		sleep_ns += sleep_ns < SLEEP_MAX_NS ? sleep_ns / 4 : 0;
	}
}

/* Both questions may be asked on any thread, at any level. */
static bool may_call_mpi(void)
{
	int level, is_main;

	return MPI_Query_thread(&level) == MPI_SUCCESS &&
	       (level >= MPI_THREAD_SERIALIZED ||
		(MPI_Is_thread_main(&is_main) == MPI_SUCCESS && is_main));
}

static int exchange(const struct iovec *out, const struct iovec *in, void *context)
{
	struct mpi_group *const own = context;
	const unsigned rank = own->group.rank, ranks = own->group.ranks;
	size_t longest = 0;
	int count = 0;

	if (!is_running())
		return -EINVAL;
	if (!may_call_mpi())
		return -EPERM;
	for (unsigned i = 0; i < ranks; i++) {
		longest = out[i].iov_len > longest ? out[i].iov_len : longest;
		longest = in[i].iov_len > longest ? in[i].iov_len : longest;
	}
	if (longest > INT_MAX)
		return -EMSGSIZE;
	/* Receives come first, so that nothing has to be buffered. */
	for (unsigned peer = 0; peer < ranks; peer++)
		if (in[peer].iov_len)
			MPI_Irecv(in[peer].iov_base, (int)in[peer].iov_len, MPI_BYTE, (int)peer,
				  TAG, own->comm, &own->requests[count++]);
	/* Each rank starts with another peer. */
	for (unsigned i = 0, peer = rank; i < ranks; i++, peer = (peer + 1) % ranks)
		if (out[peer].iov_len)
			MPI_Isend(out[peer].iov_base, (int)out[peer].iov_len, MPI_BYTE, (int)peer,
				  TAG, own->comm, &own->requests[count++]);
	wait_for(own, count, longest <= NOTE_MAX_BYTES);
	/* NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): it does not know MPI_Testall. */
	return 0;
}

static void release(struct mpi_group *own)
{
	if (own)
		free(own->statuses);
	free(own);
}

static struct mpi_group *allocate(MPI_Comm comm)
{
	int rank, ranks;

	MPI_Comm_rank(comm, &rank);
	MPI_Comm_size(comm, &ranks);

	struct mpi_group *const own =
		calloc(1, sizeof *own + (size_t)ranks * 2 * sizeof(MPI_Request));

	if (!own || !(own->statuses = calloc((size_t)ranks * 2, sizeof *own->statuses))) {
		release(own);
		return NULL;
	}
	own->group = (struct psort_group){ sizeof own->group, (unsigned)rank, (unsigned)ranks,
					   exchange, own };
	own->comm = comm;
	return own;
}

int psort_mpi_group_new(struct psort_group **group, MPI_Comm comm)
{
	MPI_Comm duplicate;
	int is_inter, worst;

	if (group)
		*group = NULL;
	if (!is_running() || comm == MPI_COMM_NULL)
		return -EINVAL;
	if (!may_call_mpi())
		return -EPERM;
	if (MPI_Comm_test_inter(comm, &is_inter) != MPI_SUCCESS || is_inter)
		return -EINVAL;
	if (MPI_Comm_dup(comm, &duplicate) != MPI_SUCCESS)
		return -EIO;
	MPI_Comm_set_errhandler(duplicate, MPI_ERRORS_ARE_FATAL);

	struct mpi_group *const own = allocate(duplicate);
	const int error = !group ? EINVAL : own ? 0 : ENOMEM;

	MPI_Allreduce(&error, &worst, 1, MPI_INT, MPI_MAX, duplicate);
	if (worst || !group || !own) {
		MPI_Comm_free(&duplicate);
		release(own);
		return -worst;
	}
	*group = &own->group;
	return 0;
}

void psort_mpi_group_free(struct psort_group *group)
{
	struct mpi_group *const own = (struct mpi_group *)group;

	if (own && is_running())
		MPI_Comm_free(&own->comm);
	release(own);
}
