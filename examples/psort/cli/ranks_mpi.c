/*
 * ranks.h for psort-mpi.
 *
 * Any thread may die, while the other ranks are busy or wait inside MPI. If it printed its message
 * and aborted, a mistake that all ranks meet would be told many times, and no rank could clean up.
 * So each rank has a thread that only watches, and a death takes four steps:
 *
 *	1. The watcher of the rank that has failed sends an alarm to rank 0.
 *	2. Rank 0 passes the first alarm on to all.
 *	3. Each watcher cleans up, and answers with its rank's message, if that has one.
 *	4. Rank 0 prints the message of the first rank that has one, and aborts the job.
 *
 * The watcher calls MPI while other threads do, hence MPI_THREAD_MULTIPLE. An error of MPI itself
 * is fatal, by MPI's default handler.
 */
#include "cli/ranks.h"
#include "cli/report.h"

#include <psort/mpi.h>

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { DATA_TAG, ALARM_TAG, ANSWER_TAG };

/* MPI counts in ints. */
enum { PIECE_BYTES = 1 << 30 };

/* Earlier ranks have earlier lines, so they get a moment to find the fault that psort names. */
enum { WATCH_MS = 10, GRACE_MS = 1000 };

/* A launcher may drop what it has not yet passed on when the job is aborted. */
enum { LINGER_MS = 50 };

enum { BUSY_POLLS = 100, SLEEP_STEP_NS = 2000, SLEEP_MAX_NS = 1000000 };

struct alarm {
	uint64_t rank, meetings;
};

struct ranks ranks = { .program = "psort-mpi", .count = 1 };

static struct psort_group *group;
static pthread_t watcher;
static _Atomic uint64_t meetings;   /* that this rank has come to */
static _Atomic uint64_t committing; /* the meeting after which it must not be interrupted, or 0 */
static atomic_bool has_failed, has_ended;
static char last_words[REPORT_MAX_BYTES];

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it does not follow requests into await */
static void sleep_ns(long ns)
{
	nanosleep(&(struct timespec){ 0, ns }, NULL);
}

/* A rank may wait for minutes, and MPI_Wait would keep a core busy meanwhile. */
static void await(MPI_Request *request)
{
	int done = 0;

	for (long polls = 0; !done; polls += polls < BUSY_POLLS + SLEEP_MAX_NS / SLEEP_STEP_NS) {
		if (polls > BUSY_POLLS)
			sleep_ns((polls - BUSY_POLLS) * SLEEP_STEP_NS);
		MPI_Request_get_status(*request, &done, MPI_STATUS_IGNORE);
	}
	MPI_Wait(request, MPI_STATUS_IGNORE);
}

static _Noreturn void await_abort(void)
{
	for (;;)
		pause();
}

/* The stream's message already names the rank that has failed, if that is another. */
static void fail(const char *message)
{
	const size_t digits = strncmp(message, "rank ", 5) ? 0 : strspn(message + 5, "0123456789");

	if (digits && message[5 + digits] == ':')
		snprintf(last_words, sizeof last_words, "%s", message);
	else
		snprintf(last_words, sizeof last_words, "rank %u: %s", ranks.own, message);
	has_failed = true;
	await_abort();
}

/* Steps 1 and 2. Returns false if the command has ended well. */
static bool await_alarm(struct alarm *alarm)
{
	for (int has_come = 0; !has_come && !has_failed;) {
		if (has_ended)
			return false;
		sleep_ns(WATCH_MS * 1000000L);
		MPI_Iprobe(MPI_ANY_SOURCE, ALARM_TAG, MPI_COMM_WORLD, &has_come, MPI_STATUS_IGNORE);
	}

	const bool is_own = has_failed;

	*alarm = (struct alarm){ ranks.own, meetings };
	/* Rank 0 receives only one alarm, so nobody waits for the sending of another. */
	if (is_own && ranks.own) {
		static struct alarm sent;
		MPI_Request request;

		sent = *alarm;
		MPI_Isend(&sent, sizeof sent, MPI_BYTE, 0, ALARM_TAG, MPI_COMM_WORLD, &request);
		MPI_Request_free(&request);
	}
	if (!is_own || ranks.own)
		MPI_Recv(alarm, sizeof *alarm, MPI_BYTE, MPI_ANY_SOURCE, ALARM_TAG, MPI_COMM_WORLD,
			 MPI_STATUS_IGNORE);
	for (int rank = 1; !ranks.own && rank < (int)ranks.count; rank++)
		MPI_Send(alarm, sizeof *alarm, MPI_BYTE, rank, ALARM_TAG, MPI_COMM_WORLD);
	return true;
}

/* A rank that has come to a meeting which the failed one has not will get no further. */
static void await_rest(const struct alarm *alarm)
{
	for (int64_t ms = 0; !has_failed && meetings <= alarm->meetings; ms += WATCH_MS) {
		if ((!committing || committing != alarm->meetings) &&
		    (ranks.own > alarm->rank || ms >= GRACE_MS))
			return;
		sleep_ns(WATCH_MS * 1000000L);
	}
}

static void *watch(void *unused)
{
	static char first[REPORT_MAX_BYTES], answer[REPORT_MAX_BYTES];
	struct alarm alarm;

	if (!await_alarm(&alarm))
		return unused;
	await_rest(&alarm);
	report_clean_up();
	if (has_failed)
		memcpy(first, last_words, sizeof first);
	if (ranks.own) {
		MPI_Send(first, (int)strlen(first) + 1, MPI_CHAR, 0, ANSWER_TAG, MPI_COMM_WORLD);
		await_abort();
	}
	for (int rank = 1; rank < (int)ranks.count; rank++)
		MPI_Recv(*first ? answer : first, REPORT_MAX_BYTES, MPI_CHAR, rank, ANSWER_TAG,
			 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	fprintf(stderr, "%s: %s\n", ranks.program, first);
	sleep_ns(LINGER_MS * 1000000L);
	MPI_Abort(MPI_COMM_WORLD, EXIT_TROUBLE);
	_exit(EXIT_TROUBLE);
}

static unsigned first_of_machine(int own)
{
	MPI_Comm machine;
	int first;

	MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
	MPI_Allreduce(&own, &first, 1, MPI_INT, MPI_MIN, machine);
	MPI_Comm_free(&machine);
	return (unsigned)first;
}

void ranks_start(void)
{
	sigset_t endings, before;
	int level, own, count, err;

	/* MPI's threads and the watcher leave these to the main thread, which may block them. */
	sigemptyset(&endings);
	sigaddset(&endings, SIGHUP);
	sigaddset(&endings, SIGINT);
	sigaddset(&endings, SIGQUIT);
	sigaddset(&endings, SIGTERM);
	pthread_sigmask(SIG_BLOCK, &endings, &before);
	MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
	MPI_Comm_rank(MPI_COMM_WORLD, &own);
	MPI_Comm_size(MPI_COMM_WORLD, &count);
	if (level < MPI_THREAD_MULTIPLE) {
		if (!own)
			report_warning("this MPI does not offer MPI_THREAD_MULTIPLE");
		MPI_Finalize();
		exit(EXIT_TROUBLE);
	}
	err = -psort_mpi_group_new(&group, MPI_COMM_WORLD);
	ranks = (struct ranks){ ranks.program, (unsigned)own, (unsigned)count,
				first_of_machine(own), group };
	if (err || (err = pthread_create(&watcher, NULL, watch, NULL))) {
		report_warning("rank %d: cannot start: %s", own, strerror(err));
		MPI_Abort(MPI_COMM_WORLD, EXIT_TROUBLE);
	}
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	report_divert(fail);
}

void ranks_end(void)
{
	if (!ranks.group)
		return;
	ranks_meet();
	report_divert(NULL);
	has_ended = true;
	pthread_join(watcher, NULL);
	psort_mpi_group_free(group);
	MPI_Finalize();
	ranks = (struct ranks){ .program = ranks.program, .count = 1 };
}

void ranks_meet(void)
{
	MPI_Request request;

	if (!ranks.group)
		return;
	meetings++;
	MPI_Ibarrier(MPI_COMM_WORLD, &request);
	await(&request);
}

void ranks_meet_to_commit(void)
{
	committing = meetings + 1;
	ranks_meet();
}

void *ranks_gather(const void *own, size_t bytes)
{
	void *const all = resize(NULL, ranks.count, bytes);

	if (!ranks.group)
		return memcpy(all, own, bytes);
	ranks_meet();
	MPI_Allgather(own, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE, MPI_COMM_WORLD);
	return all;
}

static void set_length(struct bytes *bytes, uint64_t length)
{
	bytes->used = 0;
	bytes_room(bytes, (size_t)length);
	bytes->used = (size_t)length;
}

void ranks_broadcast(struct bytes *bytes, unsigned from)
{
	uint64_t length = bytes->used;

	if (!ranks.group)
		return;
	ranks_meet();
	MPI_Bcast(&length, 1, MPI_UINT64_T, (int)from, MPI_COMM_WORLD);
	if (ranks.own != from)
		set_length(bytes, length);
	for (size_t at = 0; at < length; at += PIECE_BYTES)
		MPI_Bcast(bytes->data + at, (int)least(bytes->used - at, PIECE_BYTES), MPI_BYTE,
			  (int)from, MPI_COMM_WORLD);
}

void ranks_send(unsigned to, const void *data, size_t bytes)
{
	const uint64_t length = bytes;
	MPI_Request request;

	MPI_Issend(&length, 1, MPI_UINT64_T, (int)to, DATA_TAG, MPI_COMM_WORLD, &request);
	await(&request);
	for (size_t at = 0; at < bytes; at += PIECE_BYTES)
		MPI_Send((const char *)data + at, (int)least(bytes - at, PIECE_BYTES), MPI_BYTE,
			 (int)to, DATA_TAG, MPI_COMM_WORLD);
}

void ranks_receive(unsigned from, struct bytes *bytes)
{
	MPI_Request request;
	uint64_t length;

	MPI_Irecv(&length, 1, MPI_UINT64_T, (int)from, DATA_TAG, MPI_COMM_WORLD, &request);
	await(&request);
	set_length(bytes, length);
	for (size_t at = 0; at < length; at += PIECE_BYTES)
		MPI_Recv(bytes->data + at, (int)least(bytes->used - at, PIECE_BYTES), MPI_BYTE,
			 (int)from, DATA_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */
