/*
 * A stream sorts in two steps, and both are done by many threads side by side:
 *
 *	loads: rows in their input order	  ranges: rows between two keys
 *	   |  a thread sorts one		     ^  a thread merges one
 *	   v					     |
 *	 runs, in the arena or on disk  --------------+--> batches, or a longer run
 *
 * A load takes its place among the runs when it is begun, which gives ties their order. Work is
 * done in steps (work.c) by whichever threads are in the stream's calls, and by helpers. One lock
 * guards all that is here, but it is not held during a step.
 */
#ifndef PSI_STREAM_STATE_H
#define PSI_STREAM_STATE_H

#include "driver/lease.h"
#include "stream/bench.h"
#include "stream/channel.h"

/* A tray is a load of pushed rows. They fill it from the front, and their texts from the back. */
struct psi_tray {
	struct psi_tray *next;
	struct psi_run *placeholder;
	struct psi_buffer memory;
	size_t count;
	size_t text_bytes;
	size_t weight_max;
	unsigned copiers; /* threads that have taken room in it, and are still filling that */
};

/* Only a stream with a group has an exchange, which lies between passes. No step is taken in it. */
enum psi_phase { PSI_INPUT, PSI_PASSES, PSI_EXCHANGE, PSI_OUTPUT };

enum psi_outlet { PSI_NO_OUTLET, PSI_PULLED, PSI_TAKEN, PSI_DRAINED };

enum psi_purpose { PSI_TO_FOLD, PSI_TO_SPILL, PSI_TO_SHORTEN, PSI_TO_GATHER, PSI_TO_GIVE };

struct psort_stream {
	struct psi_store store;
	struct psi_lease lease;
	struct psi_help help;
	locale_t locale;
	atomic_bool workers_stop; /* a cancel raises it, and so does a failure on the workers */
	uint64_t limit;

	pthread_mutex_t lock;
	pthread_cond_t changed;
	enum psi_phase phase;
	struct psi_bench *benches;

	struct psi_run runs; /* the list's head, and no run itself */
	size_t run_count;
	size_t awaited_runs;
	bool overflowed;	  /* since the last spill, a run has not fitted the arena */
	bool has_cleared_benches; /* for the merges after the input */
	bool has_given_up_arena;  /* see struct psi_budget */
	uint64_t
		fold_from_bytes; /* of runs in the arena, with which they are merged to drop rows */
	_Atomic uint64_t rows_in;
	uint64_t weight_in;
	unsigned loads_not_hashed; /* the next so many, since hashing has not paid */

	struct psi_tray *filling, *first_full, *last_full, *spare_trays;
	size_t trays;	   /* that exist */
	size_t tray_bytes; /* of the next */

	const struct psort_feed *feed; /* NULL once it has ended */
	size_t feed_bytes;	       /* that the next claim asks for */
	uint64_t bytes_fed;
	unsigned feeders; /* threads that are working for it */
	bool is_claiming; /* from the feed or from the merge */

	struct psi_merge *merge; /* NULL, or the one under way */
	enum psi_purpose purpose;
	struct psi_run *merged;	 /* its output, unless it gives batches */
	struct psi_run *dry_run; /* a source that holds it up */
	size_t ranges_in_use, weight_in_use;
	size_t sources, next_source;
	unsigned fetchers; /* threads that are fetching from one */

	struct psi_channel channel; /* without a group, it has no ranks */
	bool has_joined;
	bool gathers; /* the passes end in one run, and not in the output */

	enum psi_outlet outlet;
	struct psi_bench *lent; /* to the caller of the last pull */
	uint64_t batches_given; /* to a pull, or to the sink */
	struct psort_sink sink;

	/* Events show progress that never falls, so they are counted and shown under one lock. */
	pthread_mutex_t event_lock;
	_Atomic uint64_t rows_spilled; /* the planner also reads it, under the other lock */
	uint64_t rows_merged, rows_to_merge;

	/* With a limit: a row that no later one can follow into the output. It has its own lock. */
	pthread_mutex_t bound_lock;
	struct psi_kept_row bound;
};

/* These need the lock. */

/* Puts a new run before another, or before the list's head. Returns NULL without memory. */
struct psi_run *psi_stream_insert_run(struct psort_stream *stream, struct psi_run *before,
				      enum psi_run_state state);
void psi_stream_remove_run(struct psort_stream *stream, struct psi_run *run);
/* The sizes that work has now. */
const struct psi_sizes *psi_stream_sizes(const struct psort_stream *stream);
/* Begins a part of about so many bytes: in the arena if they fit there, and unless it must spill.
 */
void psi_stream_begin_part(struct psort_stream *stream, struct psi_writer *writer, size_t bytes,
			   bool spills);
/* Frees the memory of the benches that are not in use. The next kind of work needs other buffers.
 */
void psi_stream_clear_benches(struct psort_stream *stream);
/* Asks for one more helper. */
void psi_stream_offer(struct psort_stream *stream);

/* These must not have it. */

/* Follows that beginning, once the part is stored. It has spilled so many rows of the input. */
void psi_stream_end_part(struct psort_stream *stream, const struct psi_writer *writer,
			 uint64_t rows_spilled, unsigned lane, uint64_t start_ns);
void psi_stream_report(struct psort_stream *stream, struct psort_event event);
/* Lowers the bound to a wide row, if that is less. */
int psi_stream_bound_by(struct psort_stream *stream, const unsigned char *row);

/* The time, or 0 if nobody observes. */
static inline uint64_t psi_stream_clock(const struct psort_stream *stream)
{
	return stream->lease.context.observer ? psi_now_ns() : 0;
}

#endif
