/* Reads a table's first records, and says what most of them are like. */
#include "tables/sample.h"

#include "tables/column.h"

#include <stdlib.h>

enum { JUDGED_RECORDS = 50 };

void sample_read(struct sample *sample, struct span text, const struct dialect *dialect)
{
	const unsigned char *const start = text.at;

	*sample = (struct sample){ resize(NULL, SAMPLE_MAX_RECORDS, sizeof *sample->records) };
	while (text.at < text.end && sample->count < SAMPLE_MAX_RECORDS &&
	       (sample->count < SAMPLE_MIN_RECORDS || text.at - start < SAMPLE_BYTES)) {
		struct record record = { 0 };

		if (!record_read(&record, &text, dialect)) {
			record.count = 0;
			record.text = (struct span){ text.at, span_find(text, dialect->line_end) };
			text.at = record.text.end + (record.text.end < text.end);
		}
		if (record_is_empty_line(&record))
			free(record.cells);
		else
			sample->records[sample->count++] = record;
	}
}

void sample_free(struct sample *sample)
{
	for (size_t i = 0; i < sample->count; i++)
		free(sample->records[i].cells);
	free(sample->records);
}

struct sample sample_from(const struct sample *sample, size_t first)
{
	return (struct sample){ sample->records + first,
				least(sample->count - first, JUDGED_RECORDS) };
}

size_t sample_usual(const struct sample *sample, size_t (*measure)(const struct record *record),
		    size_t *votes)
{
	const size_t count = least(sample->count, JUDGED_RECORDS);
	size_t results[JUDGED_RECORDS], usual = 0;

	*votes = 0;
	for (size_t i = 0; i < count; i++) {
		size_t same = 1;

		results[i] = measure(&sample->records[i]);
		for (size_t j = 0; j < i; j++)
			same += results[j] == results[i];
		if (same > *votes || (same == *votes && results[i] > usual)) {
			usual = results[i];
			*votes = same;
		}
	}
	return usual;
}

bool sample_has_header(const struct sample *sample, size_t index)
{
	const struct record *const record = &sample->records[index];
	const struct sample below = sample_from(sample, index + 1);
	struct bytes spare = { 0 };
	bool found = false;

	for (size_t column = 0; column < record->count && !found; column++) {
		struct tally own = { 0 }, others = { 0 };

		tally_add(&own, record_cell(record, column, &spare));
		for (size_t i = 0; own.cells && !own.numbers && i < below.count; i++)
			tally_add(&others, record_cell(&below.records[i], column, &spare));
		found = tally_kind(&others) == NUMBERS ||
			(tally_kind(&others) == DATES && !own.dates);
	}
	free(spare.data);
	return found;
}

void record_names(const struct record *record, struct names *names)
{
	struct bytes spare = { 0 };

	names->text.used = names->count = 0;
	for (size_t i = 0, count = record_filled(record); i < count; i++)
		names_add(names, record_cell(record, i, &spare));
	free(spare.data);
}
