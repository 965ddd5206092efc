/* Runs a stream on each thread, and copies between them at a barrier. */
#include "support/ranks.h"

#include "support/reference.h"

#include <errno.h>
#include <stdio.h>

enum { PUSH_ROWS = 37, STACK_BYTES = 1 << 20 };

static void expect(const struct ranks *ranks, bool holds, const char *complaint)
{
	if (!holds)
		ranks->trial->complaint = complaint;
}

static int exchange(const struct iovec *out, const struct iovec *in, void *context)
{
	struct rank *const rank = context;
	struct ranks *const all = rank->all;
	const bool is_due = ++rank->exchanges >= rank->setback_at && !rank->had_setback;

	expect(all, pthread_equal(pthread_self(), rank->thread),
	       "an exchange ran on another thread");
	expect(all, !rank->had_setback || rank->setback != LOSES_THE_LINK,
	       "a failed exchange was called again");
	if (is_due && rank->setback == LOSES_THE_LINK) {
		rank->had_setback = true;
		return -ECONNRESET;
	}
	if (is_due && rank->setback == CANCELS && rank->stream) {
		rank->had_setback = true;
		psort_stream_cancel(rank->stream);
	}
	rank->out = out;
	pthread_barrier_wait(&all->barrier);
	for (unsigned i = 0; i < all->count; i++) {
		const struct iovec sent = all->each[i].out[rank->number];

		expect(all, sent.iov_len == in[i].iov_len, "two ranks disagree on a length");
		if (sent.iov_len && sent.iov_len == in[i].iov_len)
			memcpy(in[i].iov_base, sent.iov_base, sent.iov_len);
		rank->bytes_sent += i == rank->number ? 0 : out[i].iov_len;
		/* Anything so long has rows in it. */
		if (is_due && rank->setback == GARBLES && !rank->had_setback &&
		    (rank->had_setback = in[i].iov_len > 1000))
			((unsigned char *)in[i].iov_base)[in[i].iov_len / 2] ^= 1;
	}
	pthread_barrier_wait(&all->barrier);
	return 0;
}

/* No allocation fails until the stream is there, since without one a rank cannot join the others.
 */
static void *lend(size_t bytes, size_t alignment, void *context)
{
	struct rank *const rank = context;
	void *memory;

	if (rank->setback == LACKS_MEMORY && rank->allocations >= 0 &&
	    ++rank->allocations == rank->setback_at)
		return NULL;
	if (posix_memalign(&memory, alignment < sizeof memory ? sizeof memory : alignment, bytes))
		abort();
	rank->blocks++;
	return memory;
}

static void take_back(void *memory, size_t bytes, void *context)
{
	(void)bytes;
	((struct rank *)context)->blocks--;
	free(memory);
}

static int next_rows(const void **rows, size_t *count, void *context)
{
	struct rank *const rank = context;

	*rows = rank->all->trial->input + rank->given;
	*count = rank->end - rank->given < PUSH_ROWS ? rank->end - rank->given : PUSH_ROWS;
	rank->given += *count;
	return 0;
}

static bool same_text(struct psort_slice a, struct psort_slice b)
{
	return a.length == b.length && (!a.length || memcmp(a.data, b.data, a.length) == 0);
}

static int keep(const struct psort_batch *batch, unsigned lane, void *context)
{
	struct rank *const rank = context;
	const struct trial *const trial = rank->all->trial;
	const struct entry *const rows = batch->rows;

	(void)lane;
	if (!batch->count)
		return 0;
	if (!(rank->rows = realloc(rank->rows, (rank->count + batch->count) * sizeof *rows)))
		abort();
	for (size_t i = 0; i < batch->count; i++) {
		const struct entry *const own =
			&trial->input[trial->places[rows[i].position % trial->recipe.rows]];

		expect(rank->all,
		       same_text(rows[i].name, own->name) && same_text(rows[i].note, own->note),
		       "a text is wrong");
		rank->text_bytes +=
			trial->options.carried_count ? own->name.length + own->note.length : 0;
		rank->rows[rank->count++] = rows[i];
	}
	return 0;
}

static int give_rows(struct rank *rank)
{
	const void *rows;
	int err = 0;

	rank->given = rank->first;
	if (rank->is_source)
		return psort_stream_add_source(rank->stream, next_rows, rank);
	for (size_t count; !err && !next_rows(&rows, &count, rank) && count;)
		err = psort_stream_push(rank->stream, rows, count);
	return err;
}

/* Ranks need not all use the same outlet. */
static int get_rows(struct rank *rank)
{
	const enum outlet outlet = (rank->all->trial->recipe.outlet + rank->number) % OUTLETS;
	struct psort_batch pulled, *taken = NULL;
	int err = rank->all->asks_place ? psort_stream_exchange(rank->stream, &rank->rows_before,
								&rank->text_bytes_before) :
					  0;

	if (!err && outlet == DRAIN)
		return psort_stream_drain(
			rank->stream,
			&(struct psort_sink){ sizeof(struct psort_sink), NULL, keep, rank });
	while (!err && outlet == PULL &&
	       !(err = psort_stream_pull(rank->stream, &pulled.rows, &pulled.count)) &&
	       pulled.count)
		keep(&pulled, 0, rank);
	while (!err && outlet == TAKE && !(err = psort_stream_take(rank->stream, &taken)) &&
	       taken) {
		keep(taken, 0, rank);
		psort_batch_free(taken);
	}
	return err;
}

static void *run_rank(void *context)
{
	struct rank *const rank = context;
	const struct psort_host host = { sizeof host, lend, take_back, NULL, rank };
	const struct psort_group group = { sizeof group, rank->number, rank->all->count, exchange,
					   rank };
	struct psort_stream_options options = rank->all->trial->options;
	struct psort_stream *stream;

	rank->thread = pthread_self();
	options.group = &group;
	options.limit += rank->setback == HAS_OTHER_LIMIT;
	if (psort_driver_new(&options.driver,
			     &(struct psort_options){ .size = sizeof(struct psort_options),
						      .workers = rank->all->lanes,
						      .host = &host }) ||
	    psort_stream_new(&stream, &options))
		abort();
	rank->stream = stream;
	rank->allocations = 0;
	rank->err = give_rows(rank);
	if (!rank->err)
		rank->err = rank->setback == FREES_EARLY ? -ECANCELED : get_rows(rank);
	snprintf(rank->message, sizeof rank->message, "%.190s",
		 rank->err ? psort_last_error() : "");
	rank->stream = NULL;
	psort_stream_free(stream);
	psort_driver_free(options.driver);
	rank->had_setback |= rank->setback == LACKS_MEMORY && rank->allocations >= rank->setback_at;
	expect(rank->all, !rank->blocks, "memory has leaked");
	return NULL;
}

static void check_output(const struct ranks *ranks)
{
	const struct trial *const trial = ranks->trial;
	const struct entry *wanted = trial->expected, *const end = wanted + trial->expected_count;
	uint64_t text_bytes = 0;

	for (const struct rank *rank = ranks->each; rank < ranks->each + ranks->count; rank++) {
		if (ranks->asks_place && rank->count)
			expect(ranks,
			       rank->rows_before == (uint64_t)(wanted - trial->expected) &&
				       rank->text_bytes_before == text_bytes,
			       "a rank was told a wrong place");
		for (size_t i = 0; i < rank->count; i++, wanted += wanted < end)
			expect(ranks,
			       wanted < end && !memcmp(&rank->rows[i], wanted,
						       offsetof(struct entry, name)),
			       "a row is wrong, or in the wrong place");
		text_bytes += rank->text_bytes;
	}
	expect(ranks, wanted == end, "rows are missing");
}

unsigned ranks_run(struct ranks *ranks)
{
	pthread_t *const threads = allocate(ranks->count, sizeof *threads);
	pthread_attr_t attributes;
	unsigned failed = 0;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);
	pthread_barrier_init(&ranks->barrier, NULL, ranks->count);
	ranks->trial->complaint = NULL;
	for (size_t i = 0; i < CALLBACKS; i++)
		ranks->trial->calls[i] = 0;
	for (unsigned i = 0; i < ranks->count; i++) {
		struct rank *const rank = &ranks->each[i];

		rank->count = rank->bytes_sent = 0;
		rank->text_bytes = 0;
		rank->exchanges = 0;
		rank->allocations = -1;
		rank->had_setback = false;
		assert_int_equal(pthread_create(&threads[i], &attributes, run_rank, rank), 0);
	}
	for (unsigned i = 0; i < ranks->count; i++) {
		pthread_join(threads[i], NULL);
		failed += ranks->each[i].err != 0;
	}
	pthread_barrier_destroy(&ranks->barrier);
	pthread_attr_destroy(&attributes);
	free(threads);
	if (!failed)
		check_output(ranks);
	return failed;
}

void ranks_init(struct ranks *ranks, struct trial *trial, unsigned count)
{
	const struct recipe *const recipe = &trial->recipe;

	*ranks = (struct ranks){ trial, allocate(count, sizeof *ranks->each), count, 1 };
	for (unsigned i = 0; i < count; i++) {
		struct rank *const rank = &ranks->each[i];

		rank->all = ranks;
		rank->number = i;
		rank->first = recipe->rows * i / count;
		rank->end = recipe->rows * (i + 1) / count;
		rank->is_source = strlen(recipe->inlets) == count && recipe->inlets[i] == 's';
	}
}

void ranks_free(struct ranks *ranks)
{
	for (unsigned i = 0; i < ranks->count; i++)
		free(ranks->each[i].rows);
	free(ranks->each);
}
