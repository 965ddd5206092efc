/*
 * Preloaded into a rank, this measures it from MPI's start to MPI's end, through MPI's profiling
 * interface. It then appends a line to the file that METER_REPORT names:
 *
 *	CPU seconds, those of them in MPI's waits, peak bytes in memory, peak bytes on disk,
 *	messages
 *
 * The disk is the file system of METER_DISK, which nothing else may use. A thread looks at it every
 * 2 ms, and that thread's time does not count.
 */
#include <mpi.h>

#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <time.h>

static double began, watched;
static unsigned long long disk_peak;
static _Atomic unsigned long long waited_ns, messages;
static pthread_t watcher;
static _Atomic bool has_ended;

static double seconds_on(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void add_wait(double start)
{
	waited_ns += (unsigned long long)((seconds_on(CLOCK_THREAD_CPUTIME_ID) - start) * 1e9);
}

static void *watch_disk(void *directory)
{
	for (struct statvfs disk; !has_ended;) {
		if (!directory || statvfs(directory, &disk))
			abort();

		const unsigned long long used = (disk.f_blocks - disk.f_bfree) * disk.f_frsize;

		disk_peak = used > disk_peak ? used : disk_peak;
		clock_nanosleep(CLOCK_MONOTONIC, 0, &(struct timespec){ .tv_nsec = 2000000 }, NULL);
	}
	watched = seconds_on(CLOCK_THREAD_CPUTIME_ID);
	return NULL;
}

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
	const int result = PMPI_Init_thread(argc, argv, required, provided);

	if (pthread_create(&watcher, NULL, watch_disk, getenv("METER_DISK")))
		abort();
	waited_ns = 0;
	began = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
	return result;
}

int MPI_Isend(const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
	      MPI_Request *request)
{
	messages++;
	return PMPI_Isend(data, count, type, to, tag, comm, request);
}

int MPI_Waitall(int count, MPI_Request *requests, MPI_Status *statuses)
{
	const double start = seconds_on(CLOCK_THREAD_CPUTIME_ID);
	const int result = PMPI_Waitall(count, requests, statuses);

	add_wait(start);
	return result;
}

int MPI_Testall(int count, MPI_Request *requests, int *done, MPI_Status *statuses)
{
	const double start = seconds_on(CLOCK_THREAD_CPUTIME_ID);
	const int result = PMPI_Testall(count, requests, done, statuses);

	add_wait(start);
	return result;
}

/* A rank sleeps only between its polls of MPI, so that is a part of its waiting. */
int nanosleep(const struct timespec *length, struct timespec *left)
{
	const double start = seconds_on(CLOCK_THREAD_CPUTIME_ID);
	const int error = clock_nanosleep(CLOCK_MONOTONIC, 0, length, left);

	add_wait(start);
	errno = error ? error : errno;
	return error ? -1 : 0;
}

int MPI_Finalize(void)
{
	const char *const name = getenv("METER_REPORT");
	FILE *const report = name ? fopen(name, "a") : NULL;
	struct rusage usage;

	has_ended = true;
	if (!report || pthread_join(watcher, NULL) || getrusage(RUSAGE_SELF, &usage))
		abort();
	fprintf(report, "%f %f %lld %llu %llu\n",
		seconds_on(CLOCK_PROCESS_CPUTIME_ID) - began - watched, (double)waited_ns / 1e9,
		usage.ru_maxrss * 1024LL, disk_peak, messages);
	fclose(report);
	return PMPI_Finalize();
}
