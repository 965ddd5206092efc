/*
 * A stream sorts more rows than fit in memory. The plain method is to sort one memory-load at a
 * time, write each as a run, and merge the runs through a heap. But that merge is serial, and a
 * load as large as memory is far larger than a cache. So here both halves are cut into small jobs,
 * which many threads do side by side:
 *
 *	loads: rows in their input order	  ranges: rows between two keys
 *	   |  a thread sorts one		     ^  a thread merges one
 *	   v					     |
 *	 runs, in the arena or on disk  -------------+--> batches, or a longer run
 *
 * Each such job is a "step" (work.c), and a thread does it on a "bench" (bench.h). The arena is the
 * memory that holds runs. The runs are a list in input order: a load puts a placeholder there when
 * it begins, and only neighbours merge. That is what makes the sort stable.
 *
 * The calls come in this order, and move the stream through these phases:
 *
 *	psort_stream_new
 *	push, fill and add_source, in any mix	PSI_INPUT
 *	the first pull, take or drain		PSI_PASSES: merge until one pass is left
 *	more pulls, or more takes		PSI_OUTPUT: the last merge gives batches
 *	psort_stream_free, in any phase
 *
 * With a group, the passes first end in one run and PSI_EXCHANGE (group.c), and then begin again.
 * psort_stream_exchange does that much ahead of the first pull, take or drain.
 *
 * A cancel or an error may come at any time. It raises store.stop, which is never lowered. No step
 * begins after that, and every call returns the same error.
 *
 * The locks:
 *
 *	lock			all of struct psort_stream that is not marked otherwise
 *	event_lock		the counts of progress
 *	bound_lock		the bound of a limit
 *	merge->cursors.lock	the parts of sources, and the turns of ranges (merge.h)
 *	arena.lock, disk.lock	their own structs
 *
 * A step drops `lock` while it works, and takes the next three only then. The last two, and the
 * pool's lock, are innermost. `lock` is not held while a comparator, feed, source, sink or observer
 * runs, so each of those may cancel the stream.
 */
#ifndef PSI_STREAM_STATE_H
#define PSI_STREAM_STATE_H

#include "driver/lease.h"
#include "stream/bench.h"
#include "stream/channel.h"

/*
 * A tray collects pushed rows until they make a load:
 *
 *	| row | row | row | ->    free    <- | texts | texts | one spare byte |
 */
struct psi_tray {
	struct psi_tray *next;
	struct psi_run *placeholder; /* in the list of runs */
	struct psi_buffer memory;
	size_t count;
	size_t text_bytes;
	size_t weight_max;
	unsigned copiers; /* threads that have reserved room and are still copying into it */
};

/* No step is taken during PSI_EXCHANGE, so the exchange has the runs and benches to itself. */
enum psi_phase { PSI_INPUT, PSI_PASSES, PSI_EXCHANGE, PSI_OUTPUT };

/* How the caller reads the output. The first call decides. */
enum psi_outlet { PSI_NO_OUTLET, PSI_PULLED, PSI_TAKEN, PSI_DRAINED };

/* Why runs are being merged; see plan.c. Only the last two can have sources among their runs. */
enum psi_purpose { PSI_TO_FOLD, PSI_TO_SPILL, PSI_TO_SHORTEN, PSI_TO_GATHER, PSI_TO_GIVE };

struct psort_stream {
	/* Set when the stream is made, and read without the lock. */
	struct psi_store store;
	struct psi_lease lease;
	struct psi_help help;
	locale_t locale;
	atomic_bool workers_stop; /* raised by a cancel, or by a failure on the workers */
	uint64_t limit;		  /* UINT64_MAX for none; a group's exchange lowers it */

	pthread_mutex_t lock;
	pthread_cond_t changed; /* broadcast whenever a waiting thread might go on */
	enum psi_phase phase;
	struct psi_bench *benches;

	struct psi_run runs; /* the list's head, and no run itself */
	size_t run_count;
	size_t awaited_runs;	  /* placeholders, whose loads are not yet sorted */
	bool overflowed;	  /* since the last spill, a run has not fitted the arena */
	bool has_cleared_benches; /* for the merges after the input */
	bool has_given_up_arena;  /* see struct psi_budget */
	uint64_t fold_from_bytes; /* the next fold is due when the arena holds this much */
	_Atomic uint64_t rows_in;
	uint64_t weight_in;
	unsigned loads_not_hashed; /* so many more loads skip hashing, since it has not paid */

	struct psi_tray *filling, *first_full, *last_full, *spare_trays;
	size_t trays;	   /* that have been allocated; at most one for each bench */
	size_t tray_bytes; /* the size of the tray that was opened last */

	const struct psort_feed *feed; /* NULL once it has ended */
	size_t feed_bytes;	       /* that the next claim asks for */
	uint64_t bytes_fed;
	unsigned feeders; /* threads that are claiming or sorting a part of the feed */
	bool is_claiming; /* a thread is claiming, from the feed or from the merge */

	struct psi_merge *merge; /* NULL, or the one under way */
	enum psi_purpose purpose;
	struct psi_run *merged;	 /* its output, unless it gives batches */
	struct psi_run *dry_run; /* a source that must be fetched before the next claim */
	size_t ranges_in_use, weight_in_use; /* claimed, and not yet ended */
	size_t sources;
	size_t next_source; /* where the search for one to fetch goes on */
	unsigned fetchers;  /* threads that are fetching from a source */

	struct psi_channel channel; /* without a group, it has no ranks */
	bool has_joined;	    /* the collective step has begun */
	bool gathers;		    /* the passes end in one run, and not in the output */

	enum psi_outlet outlet;
	struct psi_bench *lent; /* to the caller of the last pull */
	uint64_t batches_given; /* to a pull, or to the sink */
	struct psort_sink sink;

	/* Each event is counted and shown under this one lock, so progress never falls. */
	pthread_mutex_t event_lock;
	_Atomic uint64_t rows_spilled; /* plan.c reads it without event_lock */
	uint64_t rows_merged, rows_to_merge;

	/* With a limit: no row that sorts after this one can reach the output. */
	pthread_mutex_t bound_lock;
	struct psi_kept_row bound;
};

/* The following need the lock. */

/* Puts a new run before another, or before the list's head. Returns NULL without memory. */
struct psi_run *psi_stream_insert_run(struct psort_stream *stream, struct psi_run *before,
				      enum psi_run_state state);
void psi_stream_remove_run(struct psort_stream *stream, struct psi_run *run);
/* The sizes for loads and ranges. They grow once the arena has been given up and is empty. */
const struct psi_sizes *psi_stream_sizes(const struct psort_stream *stream);
/* Begins a part of about so many bytes. It goes to disk if spills is set or the arena is full. */
void psi_stream_begin_part(struct psort_stream *stream, struct psi_writer *writer, size_t bytes,
			   bool spills);
/* Frees the buffers of idle benches, before a kind of work that needs other buffers. */
void psi_stream_clear_benches(struct psort_stream *stream);
/* Asks for one more helper. */
void psi_stream_offer(struct psort_stream *stream);

/* The following are called without the lock. */

/* Reports a part that has been written, if rows_spilled of the input reached the disk with it. */
void psi_stream_end_part(struct psort_stream *stream, const struct psi_writer *writer,
			 uint64_t rows_spilled, unsigned lane, uint64_t start_ns);
void psi_stream_report(struct psort_stream *stream, struct psort_event event);
/* Makes a copy of this wide row the bound, if it sorts before the present one. */
int psi_stream_bound_by(struct psort_stream *stream, const unsigned char *row);

/* The time, or 0 if nobody observes. */
static inline uint64_t psi_stream_clock(const struct psort_stream *stream)
{
	return stream->lease.context.observer ? psi_now_ns() : 0;
}

#endif
