/*
 * Sends each stretch of a rank's run to the rank that owns it.
 *
 * One collective call could send everything, but the rows may not fit in memory. Sending to one
 * rank after another would leave most links idle, and could fill a rank's disk before it had sent
 * its own rows away. So rows travel in rounds, and in each round every rank sends every other the
 * same fraction of what it has for it. All links are then busy at once, and a rank frees its own
 * rows as fast as it gets new ones. Its disk never holds much more than the larger of its input and
 * its output.
 *
 * Rows are sent a segment at a time. If a rank has fewer segments for another than there are
 * rounds, it skips rounds. Each pair has its own phase, so that they do not all skip the same ones:
 *
 *	round		0 1 2 3 4 5 6 7
 *	to rank + 1	x . . . x . . .
 *	to rank + 2	. x . . . x . .
 *	to rank + 3	. . x . . . x .
 *
 * A round has three steps: pack a parcel for each rank, ship them all, and write each arrival as a
 * part of its sender's run. Lanes pack and write side by side, each for a different rank. All ranks
 * agree on the number of rounds first, and the last round sends whatever is left. Each pair's rows
 * travel in order, so what arrives from one rank is a sorted run.
 */
#include "stream/rounds.h"

#include "stream/cuts.h"

#include <errno.h>

/* A larger round keeps a network no busier. */
enum { ROUND_MAX_BYTES = 16 << 20 };

/* Arriving rows are decoded and written in steps of about this size, which stay in the cache. */
enum { STEP_BYTES = 128 << 10 };

/* What this rank sends to one rank, which may be itself, and gets from it. */
struct peer {
	uint64_t first, end; /* the positions of the rows for it */
	size_t first_segment, segments, segments_sent;
	struct psi_parcel parcel;
	struct psi_run *run; /* of the rows from it */
};

struct exchange {
	struct psort_stream *stream;
	struct psi_outbox outbox;
	struct peer *peers;
	uint64_t round, rounds;
};

/* Whether the next segment for a rank is sent by the end of this round. */
static bool is_due(const struct exchange *exchange, size_t rank, uint64_t round)
{
	const struct psort_group *const group = &exchange->stream->channel.group;
	const struct peer *const peer = &exchange->peers[rank];
	const double phase =
		(double)((rank + group->ranks - group->rank) % group->ranks) / group->ranks;

	return peer->segments_sent < peer->segments &&
	       (round + 1 >= exchange->rounds ||
		((double)peer->segments_sent + phase) * (double)exchange->rounds <
			(double)(round + 1) * (double)peer->segments);
}

static void begin_part(struct psi_bench *bench, size_t bytes, bool spills)
{
	pthread_mutex_lock(&bench->stream->lock);
	psi_stream_begin_part(bench->stream, &bench->writer, bytes, spills);
	pthread_mutex_unlock(&bench->stream->lock);
}

static void end_part(struct psi_bench *bench, int err, struct psi_run *run)
{
	struct psi_part *part;

	if ((err = psi_writer_end(&bench->writer, err, &part)))
		psi_store_fail(&bench->stream->store, err);
	psi_run_add(run, part, &bench->writer.measures);
}

/*
 * A rank's rows for itself need not be copied if they are whole segments on disk. This moves such
 * segments to the new run, up to the first of this round that must be packed after all.
 */
static void keep_own(const struct exchange *exchange, struct psi_bench *bench, size_t rank)
{
	struct peer *const peer = &exchange->peers[rank];
	int err = 0;

	begin_part(bench, 0, true);
	while (!err && !exchange->stream->store.stop && is_due(exchange, rank, exchange->round) &&
	       psi_outbox_can_hand_over(&exchange->outbox,
					peer->first_segment + peer->segments_sent, peer->first,
					peer->end))
		err = psi_outbox_hand_over(&exchange->outbox, bench,
					   peer->first_segment + peer->segments_sent++);
	end_part(bench, err, peer->run);
}

static void pack_for(void *context, unsigned lane, size_t rank)
{
	const struct exchange *const exchange = context;
	struct psort_stream *const stream = exchange->stream;
	struct peer *const peer = &exchange->peers[rank];
	int err = 0;

	if (rank == stream->channel.group.rank)
		keep_own(exchange, &stream->benches[lane], rank);
	peer->parcel.bytes = 0;
	if (!is_due(exchange, rank, exchange->round))
		psi_buffer_free(&peer->parcel.memory);
	while (!err && !stream->store.stop && is_due(exchange, rank, exchange->round))
		err = psi_outbox_pack(&exchange->outbox, &stream->benches[lane],
				      peer->first_segment + peer->segments_sent++, peer->first,
				      peer->end, &peer->parcel);
	if (err)
		psi_store_fail(&stream->store, err);
	stream->channel.parcels[rank] =
		(struct iovec){ peer->parcel.memory.data, peer->parcel.bytes };
}

/*
 * Decodes packets until the bench is full, and writes their rows. Moves *at past them. A block that
 * can be stored as it is ends the step, and the row before it becomes its fence.
 */
static int unpack_step(struct psi_bench *bench, const unsigned char **at, const unsigned char *end)
{
	const struct psi_layout *const layout = &bench->stream->store.layout;
	struct psi_view view = { .stride = layout->row_size };
	size_t text_bytes = 0;
	int err = 0;

	while (*at < end) {
		const struct psi_coded_rows packet = psi_packet_at(*at);
		const size_t row_bytes = (view.count + packet.count) * layout->row_size,
			     room = text_bytes + packet.text_bytes + PSI_SLACK_BYTES;
		/* One row alone may be a long one, and its texts can stay where they are. */
		const bool copies = packet.count > 1;

		if (view.count && packet.bytes && psi_writer_takes_coded(&bench->writer, &packet)) {
			const unsigned char *const fence = psi_view_row(&view, --view.count);

			*at = packet.data + packet.bytes;
			err = psi_writer_add(&bench->writer, &view);
			return err ? err : psi_writer_add_coded(&bench->writer, fence, &packet);
		}
		if (view.count && (row_bytes > bench->rows.size || room > bench->texts.size))
			break;
		if (!view.count &&
		    ((err = psi_buffer_extend(&bench->rows, layout->allocator, 0,
					      psi_max(row_bytes, STEP_BYTES))) ||
		     (err = psi_buffer_extend(&bench->texts, layout->allocator, 0,
					      psi_max(copies ? room : 0, STEP_BYTES)))))
			return err;

		unsigned char *const rows = bench->rows.data;
		unsigned char *texts = (unsigned char *)bench->texts.data + text_bytes;

		*at = psi_decode_rows(layout, packet.data, packet.count,
				      rows + view.count * layout->row_size, copies ? &texts : NULL);
		view.rows = rows;
		view.count += packet.count;
		text_bytes += copies ? packet.text_bytes : 0;
	}
	return psi_writer_add(&bench->writer, &view);
}

static void unpack_from(void *context, unsigned lane, size_t rank)
{
	const struct exchange *const exchange = context;
	struct psort_stream *const stream = exchange->stream;
	struct psi_bench *const bench = &stream->benches[lane];
	const struct iovec arrival = stream->channel.arrivals[rank];
	const unsigned char *at = arrival.iov_base;
	int err = 0;

	if (!arrival.iov_len || stream->store.stop)
		return;
	begin_part(bench, arrival.iov_len, false);
	for (const unsigned char *const end = at + arrival.iov_len; at < end && !err;)
		err = unpack_step(bench, &at, end);
	end_part(bench, err, exchange->peers[rank].run);
}

/* Finds the segments for each rank, and puts an estimate of their bytes into its note. */
static void find_stretches(struct exchange *exchange, const uint64_t *ends)
{
	const struct psi_outbox *const outbox = &exchange->outbox;
	struct psi_channel *const channel = &exchange->stream->channel;

	for (unsigned i = 0; i < channel->group.ranks; i++) {
		struct peer *const peer = &exchange->peers[i];

		peer->first = i ? ends[i - 1] : 0;
		peer->end = ends[i];
		channel->told[i].values[0] = 0;
		if (peer->first == peer->end)
			continue;
		peer->first_segment = psi_outbox_segment_of(outbox, peer->first);
		peer->segments =
			psi_outbox_segment_of(outbox, peer->end - 1) + 1 - peer->first_segment;

		/*
		 * Either estimate may be too small, so take the larger: by_rows if the rows are
		 * long, and by_segments since it leaves out a segment for the stretch's ends.
		 */
		const double by_rows =
			(double)(peer->end - peer->first) / (double)outbox->measures.rows;
		const double by_segments =
			(double)(peer->segments - 1) / (double)outbox->segment_count;

		channel->told[i].values[0] =
			(uint64_t)((double)outbox->measures.page_bytes *
				   (by_rows > by_segments ? by_rows : by_segments));
	}
}

/*
 * There are as many rounds as the busiest rank needs. What a rank sends in a round may take half a
 * share, and so may what it gets.
 */
static bool agree_on_rounds(struct exchange *exchange)
{
	struct psi_channel *const channel = &exchange->stream->channel;
	const size_t round_bytes =
		psi_min(psi_stream_sizes(exchange->stream)->share / 2, ROUND_MAX_BYTES);
	uint64_t in = 0, out = 0;

	if (!psi_channel_tell(channel))
		return false;
	for (unsigned i = 0; i < channel->group.ranks; i++) {
		in += channel->heard[i].values[0];
		out += channel->told[i].values[0];
	}
	if (!psi_channel_tell_all(channel, (in > out ? in : out) / round_bytes + 1, 0, 0))
		return false;
	for (unsigned i = 0; i < channel->group.ranks; i++)
		if (channel->heard[i].values[0] > exchange->rounds)
			exchange->rounds = channel->heard[i].values[0];
	return true;
}

static void run_rounds(struct exchange *exchange)
{
	struct psort_stream *const stream = exchange->stream;
	const struct psi_context lanes = { .pool = stream->lease.context.pool,
					   .lanes = stream->store.budget.lanes };
	const unsigned ranks = stream->channel.group.ranks;
	/* A few rows are not worth a thread. */
	const struct psi_context context = exchange->rounds > 1 ? lanes : psi_alone(lanes, 0);

	for (; exchange->round < exchange->rounds; exchange->round++) {
		psi_run(&context, ranks, pack_for, exchange);
		if (!psi_channel_ship(&stream->channel))
			return;
		psi_run(&context, ranks, unpack_from, exchange);
	}
	for (unsigned i = 0; i < ranks; i++)
		PSI_ASSERT(stream->store.stop ||
			   exchange->peers[i].segments_sent == exchange->peers[i].segments);
}

static int prepare(struct exchange *exchange)
{
	struct psort_stream *const stream = exchange->stream;
	const unsigned ranks = stream->channel.group.ranks;
	int err = psi_outbox_init(&exchange->outbox, &stream->store,
				  stream->run_count ? stream->runs.next : NULL);

	PSI_ASSERT(stream->run_count <= 1);
	if (err || !(exchange->peers =
			     psi_allocate(stream->store.allocator, ranks, sizeof *exchange->peers)))
		return err ? err : -ENOMEM;
	pthread_mutex_lock(&stream->lock);
	for (unsigned i = 0; i < ranks && !err; i++)
		if (!(exchange->peers[i].run =
			      psi_stream_insert_run(stream, &stream->runs, PSI_RUN_READY)))
			err = -ENOMEM;
	pthread_mutex_unlock(&stream->lock);
	return err;
}

static void remove_empty_runs(struct psort_stream *stream)
{
	pthread_mutex_lock(&stream->lock);
	for (struct psi_run *run = stream->runs.next, *next; run != &stream->runs; run = next) {
		next = run->next;
		if (!run->first_part)
			psi_stream_remove_run(stream, run);
	}
	pthread_mutex_unlock(&stream->lock);
}

void psi_exchange_rows(struct psort_stream *stream)
{
	const unsigned ranks = stream->channel.group.ranks;
	struct exchange exchange = { stream };
	uint64_t *const ends = psi_allocate(stream->store.allocator, ranks, sizeof *ends);
	const int err = ends ? prepare(&exchange) : -ENOMEM;

	if (err) {
		psi_store_fail(&stream->store, err);
	} else if (psi_agree_on_cuts(&stream->channel, &exchange.outbox, stream->benches,
				     stream->limit, ends)) {
		find_stretches(&exchange, ends);
		if (agree_on_rounds(&exchange))
			run_rounds(&exchange);
	}
	for (unsigned i = 0; exchange.peers && i < ranks; i++)
		psi_buffer_free(&exchange.peers[i].parcel.memory);
	psi_buffer_free(&stream->channel.inbox);
	psi_release(exchange.peers);
	psi_release(ends);
	psi_outbox_free(&exchange.outbox);
	remove_empty_runs(stream);
}
