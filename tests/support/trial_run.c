/* A trial's ways into a stream and out of it. */
#include "support/trial.h"

#include <pthread.h>

/* Some rows of the input that are yet to be given. */
struct lender {
	struct trial *trial;
	size_t at, end;
	unsigned char *room;
	size_t used;
	unsigned residue, modulus; /* it gives only the keys that leave this residue */
	bool is_claimed;
};

struct passage {
	struct trial *trial;
	struct lender sources[INLETS_MAX], lanes[TRIAL_THREADS_MAX], unclaimed;
	pthread_mutex_t lock;
	pthread_cond_t turn_passed;
	uint64_t batches, prepared[TRIAL_THREADS_MAX];
	size_t rows_out;
	bool has_failed;
};

static void expect(struct trial *trial, bool holds, const char *complaint)
{
	if (!holds)
		trial->complaint = complaint;
}

static struct lender lender_of(struct trial *trial, size_t part, size_t room)
{
	return (struct lender){ .trial = trial,
				.at = trial_part(trial, part),
				.end = trial_part(trial, part + 1),
				.room = trial->lent + room * trial->lent_bytes,
				.modulus = 1 };
}

static void move_text(struct lender *lender, struct psort_slice *text)
{
	if (text->data)
		text->data = memcpy(lender->room + lender->used, text->data, text->length);
	lender->used += text->length;
}

/* Spoils the rows that it lent last, and their texts if it moves those. Returns the new count. */
static size_t lend(struct lender *lender, bool moves_texts)
{
	const struct trial *const trial = lender->trial;
	const size_t most = 1 + lender->at * 7 % LENT_MAX_ROWS;
	struct entry *const rows = memset(lender->room, 0xee, lender->used);
	size_t count = 0;

	lender->used = LENT_MAX_ROWS * sizeof *rows;
	while (count < most && lender->at < lender->end) {
		struct entry row = trial->input[lender->at++];

		if (row.key % lender->modulus != lender->residue)
			continue;
		if (moves_texts && trial->options.carried_count) {
			move_text(lender, &row.name);
			move_text(lender, &row.note);
		}
		rows[count++] = row;
		if (row.note.length && row.note.length == trial->recipe.long_note)
			break;
	}
	return count;
}

/* Threads push different keys, so the order of ties is known. An error is met again later. */
static void *push(void *context)
{
	struct lender *const lender = context;

	for (size_t count; (count = lend(lender, true));)
		if (psort_stream_push(lender->trial->stream, lender->room, count))
			break;
	return NULL;
}

static void on_threads(unsigned others, void *(*run)(void *), void *const *contexts)
{
	pthread_t threads[TRIAL_THREADS_MAX];

	for (unsigned i = 0; i < others; i++)
		assert_int_equal(pthread_create(&threads[i], NULL, run, contexts[i + 1]), 0);
	run(contexts[0]);
	for (unsigned i = 0; i < others; i++)
		pthread_join(threads[i], NULL);
}

static int push_part(struct trial *trial, size_t part)
{
	struct lender lenders[TRIAL_THREADS_MAX];
	void *contexts[TRIAL_THREADS_MAX];

	for (unsigned i = 0; i < TRIAL_THREADS_MAX; i++) {
		lenders[i] = lender_of(trial, part, INLETS_MAX + i);
		lenders[i].residue = i;
		lenders[i].modulus = trial->recipe.threads + 1;
		contexts[i] = &lenders[i];
	}
	on_threads(trial->recipe.threads, push, contexts);
	return psort_stream_push(trial->stream, NULL, 0);
}

static int claim(unsigned lane, size_t bytes, void *context)
{
	struct passage *const passage = context;
	struct trial *const trial = passage->trial;
	struct lender *const left = &passage->unclaimed, *const lender = &passage->lanes[lane];
	const size_t count = 1 + (left->at * 31 + (size_t)trial->recipe.seed) % (bytes / 32);
	const int result = (int)trial_call(trial, CLAIM);

	expect(trial, lane < psort_stream_lanes(trial->stream), "a lane's number is too high");
	expect(trial, !lender->is_claimed, "a part was not released");
	if (result || left->at == left->end)
		return result;
	*lender = lender_of(trial, 0, INLETS_MAX + lane);
	lender->at = left->at;
	lender->end = left->at = left->end - left->at < count ? left->end : left->at + count;
	lender->is_claimed = true;
	return 1;
}

static int next_of_part(unsigned lane, const void **rows, size_t *count, void *context)
{
	struct lender *const lender = &((struct passage *)context)->lanes[lane];

	*rows = lender->room;
	*count = lend(lender, false);
	return (int)trial_call(lender->trial, NEXT);
}

static void release(unsigned lane, void *context)
{
	struct passage *const passage = context;

	expect(passage->trial, passage->lanes[lane].is_claimed, "nothing was there to release");
	passage->lanes[lane].is_claimed = false;
}

static int next_of_source(const void **rows, size_t *count, void *context)
{
	struct lender *const lender = context;

	expect(lender->trial, lender->is_claimed, "a source was called after its end");
	*rows = lender->room;
	*count = lend(lender, true);
	lender->is_claimed = *count;
	return (int)trial_call(lender->trial, SOURCE);
}

static int add_part(struct passage *passage, size_t part)
{
	struct trial *const trial = passage->trial;
	const struct psort_feed feed = { sizeof feed, claim, next_of_part, release, passage };

	if (trial->recipe.inlets[part] == 'p')
		return push_part(trial, part);
	if (trial->recipe.inlets[part] == 's') {
		passage->sources[part] = lender_of(trial, part, part);
		passage->sources[part].is_claimed = true;
		return psort_stream_add_source(trial->stream, next_of_source,
					       &passage->sources[part]);
	}
	passage->unclaimed = lender_of(trial, part, 0);

	const int err = psort_stream_fill(trial->stream, &feed);

	for (size_t i = 0; i < COUNT(passage->lanes); i++)
		expect(trial, !passage->lanes[i].is_claimed, "a part was never released");
	return err;
}

static bool same_text(struct psort_slice a, struct psort_slice b)
{
	return a.length == b.length && !a.data == !b.data &&
	       (!a.data || !b.data || memcmp(a.data, b.data, a.length) == 0);
}

static void check_rows(struct passage *passage, const struct entry *rows, size_t count)
{
	struct trial *const trial = passage->trial;
	const bool is_spoilt = trial->recipe.spoils_sources;

	for (const struct entry *row = rows; count--; row++) {
		if (passage->rows_out == trial->expected_count ||
		    row->position >= trial->recipe.rows || trial->seen[row->position]) {
			trial->complaint = "a row is one too many";
			return;
		}

		const struct entry *const wanted = is_spoilt ? &trial->input[row->position] :
							       &trial->expected[passage->rows_out];

		expect(trial, memcmp(row, wanted, offsetof(struct entry, name)) == 0,
		       "a row is wrong, or in the wrong place");
		expect(trial,
		       same_text(row->name, wanted->name) && same_text(row->note, wanted->note),
		       "a text is wrong");
		trial->seen[row->position] = true;
		passage->rows_out++;
	}
}

static int pull(struct passage *passage)
{
	const void *rows;
	size_t count;
	int err;

	while (!(err = psort_stream_pull(passage->trial->stream, &rows, &count)) && count)
		check_rows(passage, rows, count);
	return err;
}

/* It holds each batch until its turn, as a program that writes them to one file would. */
static void *take(void *context)
{
	struct passage *const passage = context;
	struct psort_batch *batch;

	do {
		const int err = psort_stream_take(passage->trial->stream, &batch);

		pthread_mutex_lock(&passage->lock);
		passage->has_failed |= err != 0;
		while (batch && batch->number != passage->batches && !passage->has_failed)
			pthread_cond_wait(&passage->turn_passed, &passage->lock);
		if (batch && batch->number == passage->batches) {
			check_rows(passage, batch->rows, batch->count);
			passage->batches++;
		}
		pthread_cond_broadcast(&passage->turn_passed);
		pthread_mutex_unlock(&passage->lock);
		psort_batch_free(batch);
	} while (batch);
	return NULL;
}

static int take_all(struct passage *passage)
{
	void *contexts[TRIAL_THREADS_MAX];
	struct psort_batch *batch;

	for (size_t i = 0; i < COUNT(contexts); i++)
		contexts[i] = passage;
	on_threads(passage->trial->recipe.threads, take, contexts);

	const int err = psort_stream_take(passage->trial->stream, &batch);

	expect(passage->trial, !batch, "a batch came after the end");
	return err;
}

static int prepare(const struct psort_batch *batch, unsigned lane, void *context)
{
	struct passage *const passage = context;

	expect(passage->trial, lane < psort_stream_lanes(passage->trial->stream),
	       "a lane's number is too high");
	passage->prepared[lane] = batch->number + 1;
	return (int)trial_call(passage->trial, PREPARE);
}

static int emit(const struct psort_batch *batch, unsigned lane, void *context)
{
	struct passage *const passage = context;

	expect(passage->trial,
	       batch->number == passage->batches++ && passage->prepared[lane] == batch->number + 1,
	       "a batch came out of turn, or unprepared");
	check_rows(passage, batch->rows, batch->count);
	return (int)trial_call(passage->trial, EMIT);
}

int trial_run(struct trial *trial)
{
	struct passage passage = { .trial = trial,
				   .lock = PTHREAD_MUTEX_INITIALIZER,
				   .turn_passed = PTHREAD_COND_INITIALIZER };
	const struct psort_sink sink = { sizeof sink, prepare, emit, &passage };
	const enum outlet outlet = trial->recipe.outlet;

	trial->complaint = NULL;
	memset(trial->seen, 0, trial->recipe.rows * sizeof *trial->seen);
	for (size_t i = 0; i < CALLBACKS; i++)
		trial->calls[i] = 0;

	int err = psort_stream_new(&trial->stream, &trial->options);

	if (err)
		return err;
	assert_in_range(psort_stream_lanes(trial->stream), 1, TRIAL_THREADS_MAX);
	for (size_t part = 0; trial->recipe.inlets[part] && !err; part++)
		err = add_part(&passage, part);
	if (!err && outlet == DRAIN)
		err = psort_stream_drain(trial->stream, &sink);
	else if (!err)
		err = outlet == PULL ? pull(&passage) : take_all(&passage);
	if (err)
		expect(trial, psort_stream_push(trial->stream, NULL, 0) == err,
		       "an error did not repeat");
	else
		expect(trial, passage.rows_out == trial->expected_count, "rows are missing");
	psort_stream_free(trial->stream);
	return err;
}
