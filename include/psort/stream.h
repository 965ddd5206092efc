/*
 * A stream sorts any number of rows within a budget of memory: you give it the rows, and then read
 * them back in order. What does not fit goes to temporary files, which have no names. Rows that tie
 * come out in the order in which they went in.
 *
 * Many threads may push at once, or take at once. Between the calls, other threads may be sorting
 * the stream's rows. Each thread that works for a stream has a number, which is called its lane.
 * The stream calls your functions in the locale of the thread that made it. After an error, every
 * later call returns that error.
 */
#ifndef PSORT_STREAM_H
#define PSORT_STREAM_H

#include <psort/driver.h>
#include <psort/group.h>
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
	struct psort_driver *driver;	/* borrowed for its lanes, transport and observer */
	const char *const *directories; /* in place of directory; ends in NULL; used evenly */
	/*
	 * Of rows that tie, one comes out: the first, with the later ones folded into it. later may
	 * be a fold of neighbours itself, so the fold must be associative, though it need not
	 * commute. It must change no key and no pointer.
	 */
	void (*combine)(void *kept, const void *later, void *context);
	/*
	 * A page on its way to the disk, and back, for compression or encryption. Each returns the
	 * length that it wrote, or a negative errno. pack has room for the page, an eighth more and
	 * 1 KiB; unpack has room for exactly the page.
	 */
	ptrdiff_t (*pack)(void *out, size_t room, const void *in, size_t bytes, void *context);
	ptrdiff_t (*unpack)(void *out, size_t room, const void *in, size_t bytes, void *context);
	void *context;			 /* of those three, which run on several threads */
	const struct psort_group *group; /* copied; see group.h */
};

/* An input that a stream's lanes read side by side. A function fails with a negative errno. */
struct psort_feed {
	size_t size; /* sizeof(struct psort_feed) */
	/*
	 * Gives a lane the next part of the input, which should take about so many bytes. Returns
	 * 1, or 0 at the end. One lane claims at a time, and ties keep the order of the claims.
	 */
	int (*claim)(unsigned lane, size_t bytes, void *context);
	/*
	 * Lends some rows of the lane's part until its next call, and ends with a count of 0. What
	 * they point to must stay until the part is released. A row may have any length.
	 */
	int (*next)(unsigned lane, const void **rows, size_t *count, void *context);
	/* May be NULL. It follows each claim that gave a part, even after an error. */
	void (*release)(unsigned lane, void *context);
	void *context;
};

struct psort_batch {
	const void *rows;
	size_t count;	 /* may be 0 */
	uint64_t number; /* from 0: the output is the batches in this order */
};

/* An output that a stream's lanes write. A function fails with a negative errno. */
struct psort_sink {
	size_t size; /* sizeof(struct psort_sink) */
	/*
	 * May be NULL. Lanes run it side by side, to lay out their batches. The budget leaves it as
	 * much memory as the batch's texts take.
	 */
	int (*prepare)(const struct psort_batch *batch, unsigned lane, void *context);
	/* Follows on the same lane, for one batch at a time and in their order. */
	int (*emit)(const struct psort_batch *batch, unsigned lane, void *context);
	void *context;
};

struct psort_stream;

PSORT_API int psort_stream_new(struct psort_stream **stream,
			       const struct psort_stream_options *options);
/*
 * Copies the rows, and what their keys and carried members point to. A row and its texts may take
 * an eighth of the budget; a larger one gets -EMSGSIZE. A push after a pull gets -EINVAL. If one
 * push returned before another began, its rows come first among those that tie.
 */
PSORT_API int psort_stream_push(struct psort_stream *stream, const void *rows, size_t count);
/* Adds all rows of a feed, on the stream's lanes and without copying them first. */
PSORT_API int psort_stream_fill(struct psort_stream *stream, const struct psort_feed *feed);
/*
 * Adds rows that are in order already. Among rows that tie, they come out as if this call had
 * pushed them. The stream asks for them as its output needs them, on any thread, and unless it has
 * a group it never spills them. next lends rows until its next call, and ends with a count of 0.
 * A source that is out of order spoils only the order.
 */
PSORT_API int psort_stream_add_source(struct psort_stream *stream,
				      int (*next)(const void **rows, size_t *count, void *context),
				      void *context);
/*
 * Ends the input, and lends the next rows in order, with what they point to, until the next call.
 * Without an error, *count is 0 only when every row has come out.
 */
PSORT_API int psort_stream_pull(struct psort_stream *stream, const void **rows, size_t *count);
/*
 * As psort_stream_pull, for many threads at once: each makes and gets the next range of the output.
 * *batch is NULL at the end. Batches count against the budget, so a thread frees its last before it
 * takes another. A stream is either pulled, or taken from, or drained.
 */
PSORT_API int psort_stream_take(struct psort_stream *stream, struct psort_batch **batch);
/* Takes NULL. It must come before psort_stream_free. */
PSORT_API void psort_batch_free(struct psort_batch *batch);
/* Has the stream's lanes make every batch and hand it to the sink. */
PSORT_API int psort_stream_drain(struct psort_stream *stream, const struct psort_sink *sink);
/* The lanes that a feed and a sink see are numbered below this. */
PSORT_API unsigned psort_stream_lanes(const struct psort_stream *stream);
/* From any thread. The running or next call gets -ECANCELED. */
PSORT_API void psort_stream_cancel(struct psort_stream *stream);
PSORT_API void psort_stream_free(struct psort_stream *stream);

PSORT_END_DECLS

#ifdef __cplusplus
#define psort_stream_push(stream, ...) psort_stream_push(stream, PSORT_CONST_ROWS_ __VA_ARGS__)
#endif

#endif
