/*
 * The exchange is a message for each pair of ranks that has bytes. MPI_Alltoallv would need them
 * all in one buffer, at offsets that fit an int.
 */
#include <psort/mpi.h>

#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <time.h>

/* Both ends know every length, and messages between two ranks never overtake. So one tag will do.
 */
enum { TAG = 0 };

/*
 * Ranks wait for each other in exchanges of small notes, perhaps for minutes, and most MPIs would
 * keep a core busy meanwhile. After some polls this sleeps between them instead. Large messages
 * move only while MPI is called, so it never sleeps on those.
 */
enum { NOTE_MAX_BYTES = 1024, BUSY_POLLS = 100, SLEEP_STEP_NS = 2000, SLEEP_MAX_NS = 1000000 };

struct mpi_group {
	struct psort_group group; /* first, so that it leads to the rest */
	MPI_Comm comm;
	bool any_thread_may_call;
	MPI_Status *statuses;
	MPI_Request requests[]; /* two for each rank */
};

static int wait_for(struct mpi_group *own, int count, bool are_notes)
{
	int result = MPI_SUCCESS, done = 0;

	if (!are_notes)
		return MPI_Waitall(count, own->requests, own->statuses);
	for (long polls = 0; result == MPI_SUCCESS && !done;
	     polls += polls < BUSY_POLLS + SLEEP_MAX_NS / SLEEP_STEP_NS) {
		if (polls > BUSY_POLLS)
			nanosleep(&(struct timespec){ 0, (polls - BUSY_POLLS) * SLEEP_STEP_NS },
				  NULL);
		result = MPI_Testall(count, own->requests, &done, own->statuses);
	}
	return result;
}

/* The buffers are about to be freed. Waiting for a request that was cancelled involves no other
 * rank. */
static void abandon(struct mpi_group *own, int count)
{
	for (MPI_Request *request = own->requests; request < own->requests + count; request++)
		if (*request != MPI_REQUEST_NULL && MPI_Cancel(request) == MPI_SUCCESS)
			MPI_Wait(request, MPI_STATUS_IGNORE);
}

static int exchange(const struct iovec *out, const struct iovec *in, void *context)
{
	struct mpi_group *const own = context;
	const unsigned ranks = own->group.ranks;
	int is_main = 1, result = MPI_SUCCESS, count = 0;
	size_t longest = 0;

	if (!own->any_thread_may_call && (MPI_Is_thread_main(&is_main) != MPI_SUCCESS || !is_main))
		return -EPERM;
	for (unsigned i = 0; i < ranks; i++) {
		longest = out[i].iov_len > longest ? out[i].iov_len : longest;
		longest = in[i].iov_len > longest ? in[i].iov_len : longest;
	}
	if (longest > INT_MAX)
		return -EMSGSIZE;
	/* Receives come first, so that nothing has to be buffered. Each rank starts with another
	 * peer. */
	for (unsigned i = 0; i < 2 * ranks && result == MPI_SUCCESS; i++) {
		const int peer = (int)((own->group.rank + i % ranks) % ranks);
		const struct iovec part = (i < ranks ? in : out)[peer];

		if (!part.iov_len)
			continue;
		result = i < ranks ? MPI_Irecv(part.iov_base, (int)part.iov_len, MPI_BYTE, peer,
					       TAG, own->comm, &own->requests[count]) :
				     MPI_Isend(part.iov_base, (int)part.iov_len, MPI_BYTE, peer,
					       TAG, own->comm, &own->requests[count]);
		count += result == MPI_SUCCESS;
	}
	if (result == MPI_SUCCESS && wait_for(own, count, longest <= NOTE_MAX_BYTES) == MPI_SUCCESS)
		return 0;
	abandon(own, count);
	return -EIO;
}

static bool is_running(void)
{
	int has_begun, has_ended;

	return MPI_Initialized(&has_begun) == MPI_SUCCESS && has_begun &&
	       MPI_Finalized(&has_ended) == MPI_SUCCESS && !has_ended;
}

static void release(struct mpi_group *own)
{
	if (own)
		free(own->statuses);
	free(own);
}

int psort_mpi_group_new(struct psort_group **group, MPI_Comm comm)
{
	int is_inter, rank, ranks, level, worst;

	if (group)
		*group = NULL;
	if (!is_running() || comm == MPI_COMM_NULL ||
	    MPI_Comm_test_inter(comm, &is_inter) != MPI_SUCCESS || is_inter)
		return -EINVAL;
	if (MPI_Comm_rank(comm, &rank) != MPI_SUCCESS ||
	    MPI_Comm_size(comm, &ranks) != MPI_SUCCESS || MPI_Query_thread(&level) != MPI_SUCCESS)
		return -EIO;

	struct mpi_group *const own =
		calloc(1, sizeof *own + (size_t)ranks * 2 * sizeof(MPI_Request));

	if (own)
		own->statuses = calloc((size_t)ranks * 2, sizeof *own->statuses);

	const int error = !group ? EINVAL : own && own->statuses ? 0 : ENOMEM;

	if (MPI_Allreduce(&error, &worst, 1, MPI_INT, MPI_MAX, comm) != MPI_SUCCESS ||
	    (!worst && !error && MPI_Comm_dup(comm, &own->comm) != MPI_SUCCESS))
		worst = EIO;
	if (worst || error) {
		release(own);
		return -worst;
	}
	own->group = (struct psort_group){ sizeof own->group, (unsigned)rank, (unsigned)ranks,
					   exchange, own };
	own->any_thread_may_call = level >= MPI_THREAD_SERIALIZED;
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
