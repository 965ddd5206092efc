/*
 * Drivers. A driver keeps threads, scratch memory and worker processes from one sort to the next.
 * Each thread's place in a sort is called a lane. With a transport, each lane has a worker process.
 *
 * Any thread may use a driver. Its jobs run one at a time, in order. With one worker and no
 * transport, psort_driver_sort runs wholly on the calling thread. Waiting from the driver's own
 * callback gets -EDEADLK. In a forked child calls get -ECHILD, and freeing harms nothing.
 */
#ifndef PSORT_DRIVER_H
#define PSORT_DRIVER_H

#include <psort/codec.h>
#include <psort/column.h>
#include <psort/event.h>
#include <psort/linkage.h>
#include <psort/order.h>
#include <psort/row_type.h>
#include <psort/transport.h>

#include <stddef.h>
#include <stdint.h>

PSORT_BEGIN_DECLS

enum psort_dispatch {
	PSORT_DISPATCH_CONCURRENT, /* chunks go out to all workers at once */
	PSORT_DISPATCH_SERIES	   /* one chunk is sent whole before the next starts */
};

/*
 * What a program lends to a driver: its memory, its threads, or both. What is NULL stays the
 * library's own. Any thread may call these, until the driver and its jobs and streams are freed and
 * every task has run.
 */
struct psort_host {
	size_t size; /* sizeof(struct psort_host) */
	/*
	 * alignment is a power of two up to 64, and divides bytes. NULL makes the call fail with
	 * -ENOMEM, or take a slower way that needs less. It comes with release, which gets the same
	 * bytes.
	 */
	void *(*allocate)(size_t bytes, size_t alignment, void *context);
	void (*release)(void *memory, size_t bytes, void *context);
	/*
	 * Offers a task to the program's pool, and returns 0 if that will run it once, however
	 * late. No call waits for a task that has not started. One that finds no work, even after
	 * psort_driver_free, only releases its memory.
	 */
	int (*submit)(void (*task)(void *argument), void *argument, void *context);
	void *context;
};

/*
 * Zero means the default, in every field but size. An option that would be ignored (hosts without
 * a transport, say) gets -EINVAL. Lists end in NULL. Lists and strings are copied.
 */
struct psort_options {
	size_t size;	  /* sizeof(struct psort_options) */
	unsigned workers; /* up to 1024; default: one a host, else the CPUs this process may use */
	enum psort_dispatch dispatch;
	const struct psort_transport *transport; /* default: threads, no processes */
	const char *address; /* file: a directory; socket: "host:port" to listen on TCP */
	const struct psort_codec *codec; /* default: buffer for a chunk that fits, else string */
	const char *const *worker_argv;	 /* searched in PATH; default: the library's psort-worker */
	const char *const *hosts;	 /* taken in turn for an argument that is "{host}" */
	size_t io_bytes;		 /* the most that one message carries; up to 1 GiB */
	uint64_t timeout_ms; /* for an awaited worker's silence; 60 s; UINT64_MAX: never */
	/* Called by one thread at a time, and never after the job's end. It may cancel the job. */
	void (*observe)(const struct psort_event *event, void *context);
	void *observe_context;
	const struct psort_host *host; /* copied; with submit, the library starts no thread */
};

struct psort_request {
	size_t size; /* sizeof(struct psort_request) */
	void *rows;
	size_t count;
	const struct psort_order *order;
	size_t *indices; /* if set, as psort_argsort; min(limit, count) entries if limit is set */
	size_t limit;	 /* 0 means all rows; any other is as psort_partial_sort's */
	void *context;	 /* repeated in this job's events */
	/* In place of rows and order, and with indices: as psort_argsort_columns. */
	const struct psort_column *columns;
	size_t column_count;
};

struct psort_driver;
struct psort_job;

/*
 * Starts the worker processes, if there is a transport. Threads start when a sort has work for
 * them, and it makes do with those that can. options may be NULL.
 */
PSORT_API int psort_driver_new(struct psort_driver **driver, const struct psort_options *options);
/*
 * Cancels its jobs and waits for them. Their handles stay valid until freed. From the driver's own
 * callback, where it cannot wait, it does nothing.
 */
PSORT_API void psort_driver_free(struct psort_driver *driver);
/*
 * As psort_sort. With a transport, workers sort by the keys, and the comparator settles their ties
 * in this process. An order that has no key then gets -ENOTSUP.
 */
PSORT_API int psort_driver_sort(struct psort_driver *driver, void *rows, size_t count,
				const struct psort_order *order);

/* Runs a request and waits for it, as psort_driver_sort does. */
PSORT_API int psort_driver_run(struct psort_driver *driver, const struct psort_request *request);
/* The most threads or workers that one of its sorts uses; 0 for NULL. */
PSORT_API unsigned psort_driver_workers(const struct psort_driver *driver);

/*
 * As uselocale: from now on, this thread's calls that name no driver run on this one's threads and
 * memory, and on its workers where those can serve. NULL restores the default, and so does freeing
 * the driver on this thread. Other threads must stop using it before that. Returns the driver that
 * was in use, or NULL.
 */
PSORT_API struct psort_driver *psort_driver_use(struct psort_driver *driver);

/*
 * Returns at once; but if no thread can start to run the job, runs it first. Copies request, order,
 * keys and columns; borrows what they point to.
 */
PSORT_API int psort_driver_submit(struct psort_driver *driver, const struct psort_request *request,
				  struct psort_job **job);
/* Returns a descriptor, owned by the job, that is readable from the job's end on; or -errno. */
PSORT_API int psort_job_fd(struct psort_job *job);
/* Returns the job's result, any number of times, and sets the caller's psort_last_error. */
PSORT_API int psort_job_wait(struct psort_job *job);
/* Returns at once. The result is -ECANCELED, unless the job finished first. */
PSORT_API void psort_job_cancel(struct psort_job *job);
/* Cancels, waits and frees. From the job's own callback, the freeing follows the job's end. */
PSORT_API void psort_job_free(struct psort_job *job);

PSORT_END_DECLS

#ifdef __cplusplus
#define psort_driver_sort(driver, ...) psort_driver_sort(driver, PSORT_ROWS_ __VA_ARGS__)
#endif

#endif
