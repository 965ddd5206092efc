/*
 * One stream over many processes, which are its ranks. Each rank opens a stream with the same
 * order, limit and folding, and with its own view of the group, and gives it its own rows. The
 * first pull, take or drain is collective: in it the ranks exchange their rows. After it each rank
 * reads its range alone. The ranges, joined by rank, are what one stream makes of the inputs joined
 * by rank.
 *
 * A rank whose stream has failed or is cancelled still joins that step, in one of those calls or
 * else in psort_stream_free. Every rank then gets an error, and none waits for ever. But a rank for
 * which psort_stream_new fails has no stream to do that, and must tell the others itself.
 */
#ifndef PSORT_GROUP_H
#define PSORT_GROUP_H

#include <psort/linkage.h>

#include <stddef.h>
#include <stdint.h>
#include <sys/uio.h>

PSORT_BEGIN_DECLS

struct psort_group {
	size_t size; /* sizeof(struct psort_group) */
	unsigned rank, ranks;
	/*
	 * Collective: sends out[i] to rank i, and fills in[i] from rank i, for every rank and so
	 * for its own too. Both ends know each length, which is under 1 GiB and may be 0. It runs
	 * on the thread that called the stream. It returns 0 or a negative errno; after that it is
	 * not called again, so it must fail on the other ranks too.
	 */
	int (*exchange)(const struct iovec *out, const struct iovec *in, void *context);
	void *context;
};

struct psort_stream;

/*
 * Takes the collective step ahead of the first pull, take or drain, to learn where this rank's
 * range starts: after so many rows of the whole output, whose slices and strings have so many
 * bytes, with each string's NUL. Either all ranks call it, or none. Past a limit the numbers mean
 * nothing.
 */
PSORT_API int psort_stream_exchange(struct psort_stream *stream, uint64_t *rows_before,
				    uint64_t *text_bytes_before);

PSORT_END_DECLS

#endif
