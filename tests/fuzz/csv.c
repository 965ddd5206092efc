/*
 * The two readers of CSV agree on where records end, and cells that are written again in quotes
 * read as the same values. Input: a byte that chooses the separator, and the file.
 */
#include "fuzz/fuzz.h"

#include "tables/cells.h"

static void check_written_again(const struct record *record, const struct dialect *dialect)
{
	struct bytes text = { 0 }, spares[2] = { 0 };
	struct record again = { 0 };

	for (size_t i = 0; i < record->count; i++) {
		bytes_put(&text, '"');
		for (struct span cell = record_cell(record, i, &spares[0]); cell.at < cell.end;
		     cell.at++) {
			bytes_put(&text, *cell.at);
			bytes_add(&text, "\"", *cell.at == '"');
		}
		bytes_put(&text, '"');
		bytes_put(&text, i + 1 < record->count ? (unsigned)dialect->separator : '\n');
	}

	struct span left = bytes_from(&text, 0);

	require(record_read(&again, &left, dialect));
	require(left.at == left.end && again.count == record->count);
	for (size_t i = 0; i < record->count; i++) {
		const struct span a = record_cell(record, i, &spares[0]);
		const struct span b = record_cell(&again, i, &spares[1]);

		require(span_length(a) == span_length(b) && !memcmp(a.at, b.at, span_length(a)));
	}
	free(again.cells);
	free(text.data);
	free(spares[0].data);
	free(spares[1].data);
}

void fuzz(struct psort_slice input)
{
	const struct dialect *const dialect =
		&(struct dialect){ ",;\t "[take_byte(&input) % 4], QUOTES, '\n' };
	unsigned char *const file = exact_copy(input);
	const struct span all = { file, file + input.length };
	const unsigned char *end = file;
	struct record record = { 0 };
	struct span left = all;

	while (left.at < left.end && record_read(&record, &left, dialect)) {
		end = record.text.end < all.end ? left.at : end;
		require(records_end((struct span){ file, left.at }, dialect) == end);
		check_written_again(&record, dialect);
	}
	if (record.problem) {
		require(end <= record.problem_at && record.problem_at < all.end);
		require(records_end(all, dialect) >= end);
	}
	free(record.cells);
	free(file);
}
