/*
 * Ties keep their order only if no rank has a record that precedes one of an earlier rank. So:
 *
 * - With {rank} in some names, each rank reads its own files. What is named before those is rank
 *   0's, and what is named after them the last rank's.
 * - Otherwise rank 0 reads all inputs up to the last that only it can read, such as a pipe. The
 *   files after that are laid end to end, and each rank takes an equal length. A file that cannot
 *   be cut goes to the rank that has its middle.
 *
 * Rank 0 takes the top off every file that is cut, so that the others deal with records alone.
 */
#include "formats/share.h"

#include "cli/ranks.h"
#include "cli/report.h"
#include "formats/accord.h"
#include "formats/cuts.h"
#include "io/parts.h"

/* A guess, which matters only beside files that are not compressed. */
enum { COMPRESSION_RATIO = 4 };

/* What rank 0 says of an input. */
struct deal {
	unsigned first, last; /* the ranks that get some of it */
	uint64_t position;    /* among the files that are laid end to end */
	uint64_t stored_bytes;
	bool started, crlf;
	unsigned char line_end;
	struct place first_record;
};

static bool has_parts(const struct inputs *inputs)
{
	for (size_t i = 0; i < inputs->count; i++)
		if (inputs->sources[i].is_part)
			return true;
	return false;
}

static void check_input(const struct inputs *inputs, struct source *source)
{
	source->input = input_at(source->input.path, !inputs->options->as_sort);
}

void share_list(struct inputs *inputs)
{
	const char *after_parts = NULL;
	bool is_past_first = false;

	for (size_t i = 0; i < inputs->count; i++) {
		struct source *const source = &inputs->sources[i];
		const char *const path = source->input.path;

		source->is_part = names_parts(path);
		is_past_first |= source->is_part;
		if (source->is_part && after_parts)
			die("'%s' stands between names with {rank}; put it before or after them",
			    after_parts);
		if (is_past_first && strcmp(path, "-") == 0)
			die("only rank 0 reads standard input, so '-' must precede the names with "
			    "{rank}");
		if (source->is_part)
			source->input.path = inputs_own(inputs, part_of(path, ranks.own));
		else if (is_past_first)
			after_parts = path;
		if (source->is_part || ranks.own == (after_parts ? ranks.count - 1 : 0))
			check_input(inputs, source);
	}
}

static uint64_t weight_of(const struct input *input)
{
	return input->stored_bytes * (input->is_plain_file ? 1 : COMPRESSION_RATIO);
}

/* Where a rank's length starts. */
static uint64_t bound_of(uint64_t total, unsigned rank)
{
	return total / ranks.count * rank + total % ranks.count * rank / ranks.count;
}

/* It is no earlier than a given rank. */
static unsigned rank_at(uint64_t total, uint64_t position, unsigned rank)
{
	while (rank + 1 < ranks.count && bound_of(total, rank + 1) <= position)
		rank++;
	return rank;
}

/* A record format is read by one decoder, and a merge must see each file's lines in their order. */
static bool may_cut(const struct inputs *inputs, const struct input *input)
{
	return input->is_plain_file && input->size && !inputs->format->print &&
	       (!inputs->options->merge || inputs->options->count);
}

/* Appends a deal for each input, and one more whose position is their end. */
static void make_deals(struct inputs *inputs, struct bytes *deals)
{
	size_t first_shared = inputs->count;
	uint64_t total = 0, position = 0;
	unsigned rank = 0;

	while (first_shared && inputs->sources[first_shared - 1].input.is_named_file)
		total += weight_of(&inputs->sources[--first_shared].input);
	for (size_t i = 0; i < inputs->count; i++) {
		struct source *const source = &inputs->sources[i];
		const uint64_t weight = i < first_shared ? 0 : weight_of(&source->input);
		const bool is_cut = weight && may_cut(inputs, &source->input);
		unsigned first = 0;

		if (i >= first_shared) {
			first = rank_at(total, position + (is_cut ? 0 : weight / 2), rank);
			rank = is_cut ? rank_at(total, position + weight - 1, first) : first;
		}
		if (first < rank && !source->started)
			source_start(inputs, source);
		bytes_add(deals,
			  &(struct deal){ first, rank, position, source->input.stored_bytes,
					  source->started, source->crlf, source->line_end,
					  source->first_record },
			  sizeof(struct deal));
		position += weight;
	}
	bytes_add(deals, &(struct deal){ .position = total }, sizeof(struct deal));
}

static void take_over(const struct inputs *inputs, struct source *source, const struct deal *deal)
{
	check_input(inputs, source);
	if (!source->input.is_named_file || source->input.stored_bytes != deal->stored_bytes)
		die("%s is not the file that rank 0 sees; for a file on each machine, put {rank} "
		    "in "
		    "its name",
		    source->input.name);
	source->started = deal->started;
	source->crlf = deal->crlf;
	source->line_end = deal->line_end;
	source->first_record = deal->first_record;
	if (source->started)
		source_resume(source);
}

/* The offset in a file at which a rank's stretch starts. None starts in the top. */
static uint64_t offset_of(const struct deal *deal, uint64_t total, unsigned rank)
{
	const uint64_t offset = rank == deal->first ? 0 :
				rank > deal->last   ? deal->stored_bytes :
						      bound_of(total, rank) - deal->position;

	return offset > deal->first_record.offset ? offset : deal->first_record.offset;
}

static void take_deals(struct inputs *inputs, const struct deal *deals)
{
	/* Only the first and the last of a rank's files can be cut. */
	struct stretch own[2] = { { SIZE_MAX }, { SIZE_MAX } };
	const uint64_t total = deals[inputs->count].position;
	size_t cut = 0;

	for (size_t i = 0; i < inputs->count; i++) {
		const struct deal *const deal = &deals[i];

		if (ranks.own < deal->first || ranks.own > deal->last) {
			input_drop(&inputs->sources[i].input);
			continue;
		}
		if (ranks.own)
			take_over(inputs, &inputs->sources[i], deal);
		if (deal->first < deal->last)
			own[cut++] = stretch_scan(inputs, i, offset_of(deal, total, ranks.own),
						  offset_of(deal, total, ranks.own + 1));
	}

	struct stretch *const all = ranks_gather(own, sizeof own);

	for (size_t i = 0; i < cut; i++)
		stretch_take(inputs, all, COUNT(own) * ranks.count,
			     &all[COUNT(own) * ranks.own + i]);
	free(all);
}

void share_out(struct inputs *inputs)
{
	struct bytes deals = { 0 };

	accord_preview(inputs, has_parts(inputs) ? ranks.count : 1);
	if (has_parts(inputs))
		return;
	if (!ranks.own)
		make_deals(inputs, &deals);
	ranks_broadcast(&deals, 0);
	take_deals(inputs, (const void *)deals.data);
	free(deals.data);
}
