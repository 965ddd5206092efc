/*
 * Each rank has a stretch of the file's bytes, and its records start after the first line end in
 * that stretch. But in a table a line end may lie between quotes, and only the bytes before it can
 * tell. Counting quotes would not do, since one inside a cell is an ordinary byte.
 *
 * So each rank reads its stretch once for all the states in which it could start. They mostly soon
 * agree, and then cost no more than one. The ranks swap their findings, and chain them from the
 * file's first record on. That also gives each the number of its first line.
 *
 * Where quotes count only if needed, what a line means may depend on the lines after it. There the
 * file is cut only as far as every line closes its quotes, and the rest stays with one rank.
 */
#include "formats/cuts.h"

enum { TABLE_STEP_BYTES = 256 << 10, LINES_STEP_BYTES = 16 << 10 };

/* Some bytes of a stretch. */
struct step {
	struct span text;
	uint64_t offset, lines; /* before it, in the file and in the stretch */
	struct dialect dialect;
};

static struct dialect dialect_of(const struct inputs *inputs, const struct source *source)
{
	return inputs->options->format == TABLE ?
		       inputs->parser.table.top.dialect :
		       (struct dialect){ .quoting = NO_QUOTES, .line_end = source->line_end };
}

/* Passes text that has no quote, and lies between none. */
static void pass_unquoted(struct passage *passage, const struct step *step, struct span text)
{
	const struct dialect *const dialect = &step->dialect;
	const unsigned char *const line_end =
		passage->cut ? text.end : span_find(text, dialect->line_end);

	if (line_end < text.end) {
		const struct span before = { step->text.at, line_end + 1 };

		passage->cut = step->offset + span_length(before);
		passage->cut_lines = step->lines + span_count(before, dialect->line_end);
	}
	while (text.at < text.end && text.end[-1] == ' ' && dialect->separator != ' ')
		text.end--;
	if (text.at < text.end)
		passage->state =
			text.end[-1] == dialect->separator || text.end[-1] == dialect->line_end ?
				CELL_START :
				IN_CELL;
}

/* Reads quotes as records_end does. */
static void pass(struct passage *passage, const struct step *step)
{
	const enum quoting quoting = step->dialect.quoting;

	for (struct span left = step->text; left.at < left.end;) {
		const struct span text = { left.at,
					   quoting == NO_QUOTES ? left.end : span_find(left, '"') };

		if (passage->state == AFTER_QUOTE && text.at < text.end)
			passage->state = IN_CELL;
		if (passage->state != IN_QUOTES)
			pass_unquoted(passage, step, text);
		else if (quoting == QUOTES_IF_NEEDED && !passage->joins_lines)
			passage->joins_lines = span_find(text, step->dialect.line_end) < text.end;
		if (text.end == left.end)
			return;
		passage->state = passage->state == IN_CELL   ? IN_CELL :
				 passage->state == IN_QUOTES ? AFTER_QUOTE :
							       IN_QUOTES;
		left.at = text.end + 1;
	}
}

static void pass_all(struct stretch *stretch, const struct step *step)
{
	struct passage from[QUOTE_STATES];
	bool is_known[QUOTE_STATES] = { false };

	for (struct passage *own = stretch->passages; own < stretch->passages + QUOTE_STATES;
	     own++) {
		struct passage *const next = &from[own->state];

		if (!is_known[own->state]) {
			*next = (struct passage){ own->state };
			pass(next, step);
			is_known[own->state] = true;
		}
		*own = (struct passage){ next->state, own->cut ? own->cut : next->cut,
					 own->cut ? own->cut_lines : next->cut_lines,
					 own->joins_lines || next->joins_lines };
	}
}

struct stretch stretch_scan(const struct inputs *inputs, size_t source, uint64_t from, uint64_t to)
{
	const bool is_table = inputs->options->format == TABLE;
	const size_t most = is_table ? TABLE_STEP_BYTES : LINES_STEP_BYTES;
	unsigned char *const room = resize(NULL, most, 1);
	struct input *const input = &inputs->sources[source].input;
	struct step step = { .offset = from,
			     .dialect = dialect_of(inputs, &inputs->sources[source]) };
	struct stretch stretch = { source };

	for (unsigned state = 0; state < QUOTE_STATES; state++)
		stretch.passages[state].state = (enum quote_state)state;
	input_open(input);
	/* Lines have no quotes, and no message needs their numbers. */
	while (step.offset < to && (is_table || !stretch.passages->cut)) {
		const size_t count = to - step.offset < most ? (size_t)(to - step.offset) : most;

		input_read_at(input, room, count, step.offset);
		step.text = (struct span){ room, room + count };
		pass_all(&stretch, &step);
		step.offset += count;
		step.lines += span_count(step.text, step.dialect.line_end);
	}
	free(room);
	stretch.lines = step.lines;
	return stretch;
}

void stretch_take(const struct inputs *inputs, const struct stretch *all, size_t count,
		  const struct stretch *own)
{
	struct source *const source = &inputs->sources[own->source];
	const struct dialect dialect = dialect_of(inputs, source);
	struct place begin = source->first_record;
	enum quote_state state = CELL_START;
	uint64_t lines = begin.lines, end = 0;
	bool is_first = true, has_begun = false;

	for (const struct stretch *stretch = all; stretch < all + count && !end; stretch++) {
		if (stretch->source != own->source)
			continue;

		const struct passage *const passage =
			&stretch->passages[dialect.quoting ? state : CELL_START];
		const bool is_cut = passage->cut && (dialect.quoting != QUOTES_IF_NEEDED ||
						     passage->cut_lines == 1);

		if (stretch == own && !is_first)
			begin = (struct place){ passage->cut, lines + passage->cut_lines };
		if (stretch == own)
			has_begun = is_first || is_cut;
		else if (stretch > own && is_cut)
			end = passage->cut;
		if (passage->joins_lines)
			break;
		state = passage->state;
		lines += stretch->lines;
		is_first = false;
	}
	source->first_record = begin;
	source_resume(source);
	if (end)
		input_end_at(&source->input, end);
	if (!has_begun)
		input_close(&source->input);
}
