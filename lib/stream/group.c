/*
 * A group is one stream over many processes, its ranks. Rank i must end with the i-th range of all
 * the rows.
 *
 * The plain method is to choose splitters from a sample, send each row to its range's rank, and
 * sort it there. But then every row travels, even those that a limit or a fold would remove. And a
 * sample gives uneven ranges, the more so with many equal keys. So each rank sorts first, and one
 * more step lies between its input and its output:
 *
 *	rank 0	runs -> one run -> |  a  |  b  |   ->	a, c: two runs -> the first range
 *	rank 1	runs -> one run -> | c |   d   |   ->	b, d: two runs -> the second range
 *
 * 1. Gather: each rank merges its runs into one, which folds its rows and applies the limit.
 * 2. Greet: the ranks check that they all have the same rows, order and limit.
 * 3. They agree on the cuts (cuts.c), and send each stretch of rows to its owner (rounds.c).
 * 4. They tell each other how many rows they now have, from which each learns its part of the
 *    limit.
 *
 * What a rank gets from each other rank is a run. It lists those runs by rank, so ties keep their
 * order, and from there on it is a stream like any other. A row crosses the network at most once.
 *
 * No rank may be left waiting. So a rank that has failed still comes here, at the latest when its
 * stream is freed, and the others hear of it with the next message (channel.h).
 */
#include "stream/group.h"

#include "stream/rounds.h"
#include "stream/work.h"

#include <errno.h>

/* Changes whenever ranks of two versions would misunderstand each other. */
enum { PROTOCOL_VERSION = 1 };

/* Has the lanes merge all runs into one. */
static void gather(struct psort_stream *stream)
{
	stream->phase = PSI_PASSES;
	stream->gathers = true;
	while (stream->phase != PSI_EXCHANGE && !stream->store.stop)
		psi_work_or_wait(stream, NULL);
	if (!stream->store.stop)
		psi_stream_clear_benches(stream);
}

/* A hash that is equal on ranks that describe their rows alike. It cannot cover callbacks. */
static uint64_t fingerprint(const struct psort_stream *stream)
{
	const struct psi_layout *const layout = &stream->store.layout;
	const struct psi_order *const order = layout->widens ? &layout->wide.source : layout->order;
	const uint64_t facts[] = { PROTOCOL_VERSION,
				   PSI_LITTLE_ENDIAN,
				   sizeof(void *),
				   layout->row_size,
				   layout->folds,
				   layout->combine != NULL,
				   psi_comparer_is_set(&order->caller),
				   stream->channel.group.ranks };
	uint64_t print = 0;

	for (size_t i = 0; i < PSI_COUNT(facts); i++)
		print = psi_scramble(print ^ facts[i]);
	for (const struct psort_key *key = order->keys; key && key < order->keys + order->key_count;
	     key++) {
		print = psi_scramble(print ^ key->type ^ (uint64_t)key->flags << 8 ^
				     (uint64_t)key->length << 32);
		print = psi_scramble(print ^ (key->type == PSORT_COMPUTED ? 0 : key->offset));
	}
	for (size_t i = 0; i < layout->member_count; i++)
		print = psi_scramble(print ^
				     (2 * layout->members[i].offset + layout->members[i].is_slice));
	return print;
}

/*
 * Returns false if any rank had failed, or if this one finds that the ranks differ. Others hear of
 * the latter with the next message.
 */
static bool greet(struct psort_stream *stream)
{
	struct psi_channel *const channel = &stream->channel;
	const uint64_t print = fingerprint(stream);

	if (!psi_channel_tell_all(channel, print, stream->limit, channel->group.rank))
		return false;
	for (unsigned i = 0; i < channel->group.ranks && !stream->store.stop; i++) {
		const uint64_t *const heard = channel->heard[i].values;

		if (heard[0] != print || heard[1] != stream->limit || heard[2] != i)
			psi_store_fail(&stream->store,
				       psi_fail(-EINVAL, "ranks %u and %u differ in their %s",
						channel->group.rank, i,
						heard[2] != i	  ? "views of the group" :
						heard[0] != print ? "rows, orders or versions" :
								    "limits"));
	}
	return !stream->store.stop;
}

/*
 * Returns the totals of the earlier ranks. This is the last message, so every rank also hears of
 * any failure in the rounds before it gives a row.
 */
static struct psi_totals tell_totals(struct psort_stream *stream)
{
	struct psi_channel *const channel = &stream->channel;
	struct psi_totals own = { 0 }, before = { 0 };

	for (const struct psi_run *run = stream->runs.next;
	     !stream->store.stop && run != &stream->runs; run = run->next) {
		own.rows += run->measures.rows;
		own.text_bytes += run->measures.text_bytes;
	}
	pthread_mutex_unlock(&stream->lock);
	psi_channel_tell_all(channel, own.rows, own.text_bytes, 0);
	pthread_mutex_lock(&stream->lock);
	for (unsigned i = 0; i < channel->group.rank; i++) {
		before.rows += channel->heard[i].values[0];
		before.text_bytes += channel->heard[i].values[1];
	}
	return before;
}

/* Lowers the limit to what the earlier ranks leave. If that is nothing, drops all rows. */
static void apply_limit(struct psort_stream *stream, uint64_t rows_before)
{
	if (stream->limit > rows_before)
		stream->limit -= stream->limit == UINT64_MAX ? 0 : rows_before;
	else
		while (stream->run_count)
			psi_stream_remove_run(stream, stream->runs.next);
}

void psi_join_group(struct psort_stream *stream, struct psi_totals *before)
{
	struct psi_channel *const channel = &stream->channel;

	if (!channel->group.ranks || stream->has_joined)
		return;
	stream->has_joined = true;
	/* A lone rank has nothing to exchange, but its helpers must still wait for an outlet. */
	if (channel->group.ranks == 1) {
		stream->phase = PSI_EXCHANGE;
		return;
	}
	gather(stream);
	PSI_ASSERT(stream->store.stop || (stream->run_count <= 1 && !stream->merge));
	pthread_mutex_unlock(&stream->lock);
	if (greet(stream))
		psi_exchange_rows(stream);
	pthread_mutex_lock(&stream->lock);
	/* Only a merge shows how many rows are left once those of all ranks have been folded. */
	if (stream->store.layout.folds && (before || stream->limit != UINT64_MAX))
		gather(stream);

	const struct psi_totals earlier = tell_totals(stream);

	channel->is_closed = true;
	if (before)
		*before = earlier;
	if (stream->store.stop) {
		pthread_cond_broadcast(&stream->changed);
		return;
	}
	psi_stream_clear_benches(stream);
	apply_limit(stream, earlier.rows);
}
