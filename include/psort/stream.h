/*
 * Streams: push rows, and pull them in order, within a budget of memory. What does not fit goes to
 * one temporary file, which has no name. Rows that tie come out as they were pushed.
 *
 * One thread at a time uses a stream. Between its calls, other threads may be sorting its rows.
 * After an error, every later push and pull repeats it.
 */
#ifndef PSORT_STREAM_H
#define PSORT_STREAM_H

#include <psort/driver.h>
#include <psort/linkage.h>
#include <psort/order.h>
#include <psort/row_type.h>

#include <stddef.h>
#include <stdint.h>

PSORT_BEGIN_DECLS

enum { PSORT_STREAM_UNIQUE = 1 << 0 }; /* of rows that tie, only the first that was pushed */

/* Zero means the default, in every field but size and order. */
struct psort_stream_options {
	size_t size;			 /* sizeof(struct psort_stream_options) */
	const struct psort_order *order; /* copied; PSORT_ROWS_ARE_POINTERS gets -EINVAL */
	const struct psort_key *carried; /* slices and char pointers that are kept, not compared */
	size_t carried_count;
	/* 1 MiB or more; default: a quarter of what this process may use. */
	size_t memory_bytes;
	const char *directory; /* for the file; default: TMPDIR, else /var/tmp, else /tmp */
	uint64_t limit;	       /* if not 0, only so many rows come out */
	unsigned flags;
	struct psort_driver *driver; /* borrowed for its lanes, transport and observer */
};

struct psort_stream;

PSORT_API int psort_stream_new(struct psort_stream **stream,
			       const struct psort_stream_options *options);
/*
 * Copies the rows, and what their keys and carried members point to. A row and its texts may take
 * an eighth of the budget; a larger one gets -EMSGSIZE. After a pull, it gets -EINVAL.
 */
PSORT_API int psort_stream_push(struct psort_stream *stream, const void *rows, size_t count);
/*
 * Ends the input, and lends the next rows in order, with what they point to, until the next call.
 * Without an error, *count is 0 only when every row has come out.
 */
PSORT_API int psort_stream_pull(struct psort_stream *stream, const void **rows, size_t *count);
/* From any thread. The running or next push or pull gets -ECANCELED. */
PSORT_API void psort_stream_cancel(struct psort_stream *stream);
PSORT_API void psort_stream_free(struct psort_stream *stream);

PSORT_END_DECLS

#ifdef __cplusplus
#define psort_stream_push(stream, ...) psort_stream_push(stream, PSORT_CONST_ROWS_ __VA_ARGS__)
#endif

#endif
