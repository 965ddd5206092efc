/*
 * Runs each test in a process of its own, once for each medium that it names. So a test may change
 * signals, limits and descriptors as it likes, and assert on any thread. It fails too if it leaves
 * a descriptor, thread, child or temporary file behind.
 */
#ifndef TESTS_HARNESS_H
#define TESTS_HARNESS_H

#include "faults/inject.h"
#include "support/records.h"
#include "support/test.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum medium {
	THREADS = 1 << 0,
	PIPE = 1 << 1,
	TEMPORARY_FILE = 1 << 2,
	SOCKET = 1 << 3,
	TCP = 1 << 4,
	SHM = 1 << 5,
	PROCESSES = PIPE | TEMPORARY_FILE | SOCKET | TCP | SHM,
	ALL = THREADS | PROCESSES
};

/* The media of a test of what plain POSIX does not promise. */
#define ON_LINUX(media) (USES_LINUX ? (media) : 0)

struct test {
	const char *name;
	void (*run)(void);
	unsigned media;
};

#define TEST(function, media)              \
	{                                  \
#function, function, media \
	}

/* The body of main. An argument picks the tests whose names hold it. */
int run_isolated(const struct test *tests, size_t count, char **argv);

/* The running test's. */
extern enum medium medium;

/* Whether every step is to be taken at full length: PSORT_TEST_FULL is set. */
bool in_full(void);
/* Tells the log that this machine or user cannot run the rest of the test. */
void left_out(const char *reason);

/* Drivers. */

struct psort_options options_for(unsigned workers);
struct psort_driver *start_driver(struct psort_options options);
/* Asserts that no driver comes of it, with this error and these words. */
void assert_refused(struct psort_options options, int error, const char *words);
void assert_message(const char *words);

/* Rows. */

/* Enough for two lanes, and so for several chunks. */
enum { MANY_ROWS = 17000, FEW_ROWS = 200 };

struct sample {
	struct psort_record *input;
	struct psort_record *rows;
	size_t count;
};

struct sample new_sample(size_t count);
void reset_sample(const struct sample *sample);
void free_sample(const struct sample *sample);
int sort_sample(struct psort_driver *driver, const struct sample *sample);
struct psort_job *submit_sample(struct psort_driver *driver, struct sample *sample);
void assert_no_row_lost(const struct sample *sample);
void assert_sorted(const struct sample *sample);
/* Sorts a new sample, and checks it. */
void assert_sorts(struct psort_driver *driver, size_t count);

/* The process. */

struct census {
	size_t descriptors;
	size_t threads;
};

struct census take_census(void);
/* Also that there is no child, living or dead. */
void assert_census(struct census before);
/* Lists this process's children, up to CHILDREN_MAX, and returns their number. */
enum { CHILDREN_MAX = 64 };
size_t list_children(pid_t *pids);
void signal_children(int number);
/* Kills them, and waits until they are dead without reaping them. */
void kill_children(void);
/* The test's TMPDIR. */
const char *own_directory(void);
pthread_t start_thread(void *(*run)(void *), void *context);
void pause_ms(long ms);
bool is_readable(int fd, int timeout_ms);

#endif
