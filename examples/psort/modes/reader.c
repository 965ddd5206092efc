/*
 * A block must start where the one before it ends, and only the format can say where that is. So
 * blocks are cut in turn. But a lane that is given some bytes of a plain file reads them before its
 * turn, side by side with the others. In its turn it only puts the rest of the block before in
 * front of them, and finds their last record. A pipe is read in turn.
 *
 * If each lane made its own cut, the turn could pass only as fast as sleeping lanes are woken and
 * get a CPU. So whichever lane is running makes all the cuts that are due, for the others too.
 *
 * A lane that meets a long record keeps the turn until it is done with it. Thus there is one such
 * record in memory, however many lanes there are.
 */
#include "modes/reader.h"

#include "cli/report.h"

#include <pthread.h>
#include <stdlib.h>

/* Of a block that was read ahead. */
enum cut { NOT_DUE, DUE, UNDER_WAY };

struct lane {
	_Alignas(128) struct block block;
	struct source *source;
	uint64_t rank;	 /* of its block, or UINT64_MAX while it has none */
	uint64_t offset; /* of the bytes that it is to read ahead */
	size_t bytes;
	enum cut cut;
	bool reads_ahead, has_turn, is_long;
};

struct reader {
	struct job *job;
	const struct reading *reading;
	struct lane *lanes;
	unsigned lane_count;

	/* The claim's. */
	size_t source;
	uint64_t offset; /* up to which that has been given out, or 0 if it cannot be read ahead */
	uint64_t claims;

	pthread_mutex_t lock; /* for the turn, and the lanes' ranks and cuts */
	pthread_cond_t changed;
	uint64_t turn;
};

/* Unlocks first: a lane that wakes others may lose its CPU to them, and must not keep the lock. */
static void announce_change(struct reader *reader)
{
	pthread_mutex_unlock(&reader->lock);
	pthread_cond_broadcast(&reader->changed);
}

static void await_turn(struct reader *reader, struct lane *lane)
{
	pthread_mutex_lock(&reader->lock);
	while (reader->turn != lane->rank)
		pthread_cond_wait(&reader->changed, &reader->lock);
	pthread_mutex_unlock(&reader->lock);
	lane->has_turn = true;
}

static void pass_turn(struct reader *reader, struct lane *lane)
{
	if (!lane->has_turn)
		return;
	lane->has_turn = false;
	pthread_mutex_lock(&reader->lock);
	reader->turn++;
	announce_change(reader);
}

static void set_rank(struct reader *reader, struct lane *lane, uint64_t rank)
{
	pthread_mutex_lock(&reader->lock);
	lane->rank = rank;
	announce_change(reader);
}

static void await_earlier_blocks(struct reader *reader, const struct lane *lane)
{
	pthread_mutex_lock(&reader->lock);
	for (unsigned i = 0; i < reader->lane_count; i++)
		while (reader->lanes[i].rank < lane->rank)
			pthread_cond_wait(&reader->changed, &reader->lock);
	pthread_mutex_unlock(&reader->lock);
}

static void end_cut(struct reader *reader, struct lane *lane)
{
	const struct inputs *const inputs = &reader->job->inputs;

	lane->is_long = lane->block.text.used - lane->block.start > 2 * lane->bytes;
	report_progress(reader->job->has_spilled ? "spilling" : reader->reading->step,
			inputs->bytes_read, inputs->bytes_total);
	if (!lane->is_long && !reader->reading->parses_in_turn && !inputs->format->print)
		pass_turn(reader, lane);
}

static int claim(unsigned index, size_t bytes, void *context)
{
	struct reader *const reader = context;
	const struct reading *const reading = reader->reading;
	struct inputs *const inputs = &reader->job->inputs;
	struct lane *const lane = &reader->lanes[index];

	lane->bytes = reading->bytes_max ? least(bytes, reading->bytes_max) : bytes;
	lane->source = &inputs->sources[reader->source];
	lane->offset = reader->offset;
	/* The last bytes are read in turn, since a file may be longer or shorter than it says. */
	lane->reads_ahead = lane->offset && lane->offset + lane->bytes < lane->source->input.size;
	set_rank(reader, lane, reader->claims++);
	if (lane->reads_ahead) {
		reader->offset += lane->bytes;
		return 1;
	}
	await_turn(reader, lane);
	while (!source_read(inputs, lane->source, &lane->block, lane->bytes, !reading->is_hasty)) {
		if (++reader->source == inputs->count) {
			set_rank(reader, lane, UINT64_MAX);
			return 0;
		}
		lane->source++;
	}

	const struct input *const input = &lane->source->input;

	reader->offset = input->is_plain_file && !input->ended && lane->offset <= input->offset ?
				 input->offset :
				 0;
	end_cut(reader, lane);
	return 1;
}

static struct lane *lane_to_cut(const struct reader *reader)
{
	for (unsigned i = 0; i < reader->lane_count; i++)
		if (reader->lanes[i].cut == DUE && reader->lanes[i].rank == reader->turn)
			return &reader->lanes[i];
	return NULL;
}

/* Returns once this lane's block has been cut, by any lane, and no other cut can be made. */
static void make_cuts(struct reader *reader, struct lane *own)
{
	pthread_mutex_lock(&reader->lock);
	own->cut = DUE;
	for (struct lane *lane; (lane = lane_to_cut(reader)) || own->cut != NOT_DUE;) {
		if (!lane) {
			pthread_cond_wait(&reader->changed, &reader->lock);
			continue;
		}
		lane->cut = UNDER_WAY;
		pthread_mutex_unlock(&reader->lock);
		lane->has_turn = true;
		source_read_on(&reader->job->inputs, lane->source, &lane->block, lane->offset);
		end_cut(reader, lane);
		pthread_mutex_lock(&reader->lock);
		lane->cut = NOT_DUE;
		announce_change(reader);
		pthread_mutex_lock(&reader->lock);
	}
	pthread_mutex_unlock(&reader->lock);
}

static int next(unsigned index, const void **rows, size_t *count, void *context)
{
	struct reader *const reader = context;
	const struct reading *const reading = reader->reading;
	struct lane *const lane = &reader->lanes[index];
	struct block *const block = &lane->block;
	struct psort_run run = { 0 };

	if (lane->reads_ahead) {
		lane->reads_ahead = false;
		source_read_ahead(lane->source, block, lane->offset, lane->bytes);
		make_cuts(reader, lane);
	}
	while (!run.count && !block->parsed) {
		reader->job->inputs.format->parse(block);
		run = reading->convert ? reading->convert(reading->context, index, block) :
					 (struct psort_run){ block->rows.data, block->count };
	}
	if (block->parsed && !lane->is_long)
		pass_turn(reader, lane);
	*rows = run.rows;
	*count = run.count;
	return 0;
}

/* Of several bad records, the first is reported. */
static void release(unsigned index, void *context)
{
	struct reader *const reader = context;
	const struct reading *const reading = reader->reading;
	const struct format *const format = reader->job->inputs.format;
	struct lane *const lane = &reader->lanes[index];

	if (format->leave)
		format->leave(&lane->block);
	if (reading->conclude || *lane->block.problem)
		await_earlier_blocks(reader, lane);
	if (reading->conclude)
		reading->conclude(reading->context, index, &lane->block);
	block_check(&lane->block);
	if (lane->is_long)
		block_free(&lane->block);
	pass_turn(reader, lane);
	set_rank(reader, lane, UINT64_MAX);
}

void read_inputs(struct job *job, const struct reading *reading)
{
	const unsigned count = psort_stream_lanes(job->stream);
	struct reader reader = { job,
				 reading,
				 aligned_alloc(_Alignof(struct lane), count * sizeof(struct lane)),
				 count,
				 .lock = PTHREAD_MUTEX_INITIALIZER,
				 .changed = PTHREAD_COND_INITIALIZER };

	if (!reader.lanes)
		die("out of memory");
	for (unsigned i = 0; i < count; i++)
		reader.lanes[i] = (struct lane){ .rank = UINT64_MAX };
	job_need(job, psort_stream_fill(job->stream,
					&(struct psort_feed){ sizeof(struct psort_feed), claim,
							      next, release, &reader }));
	for (unsigned i = 0; i < count; i++)
		block_free(&reader.lanes[i].block);
	free(reader.lanes);
}
