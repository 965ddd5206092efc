/* The first records of a table, from which its separator and its header are found. */
#ifndef COMMAND_SAMPLE_H
#define COMMAND_SAMPLE_H

#include "tables/cells.h"
#include "tables/names.h"

/* A sample has the records that start in its first SAMPLE_BYTES, within these bounds. */
enum { SAMPLE_MIN_RECORDS = 10, SAMPLE_MAX_RECORDS = 1000, SAMPLE_BYTES = 1 << 16 };

/* Empty lines are left out. A malformed record is its first line, without any cell. */
struct sample {
	struct record *records;
	size_t count;
};

void sample_read(struct sample *sample, struct span text, const struct dialect *dialect);
void sample_free(struct sample *sample);
/* The sample from a record on, as far as is needed to judge the record above. */
struct sample sample_from(const struct sample *sample, size_t first);
/* The most frequent result of a measure, or 0 for an empty sample. Sets how often it is there. */
size_t sample_usual(const struct sample *sample, size_t (*measure)(const struct record *record),
		    size_t *votes);
/* Whether a record has text above a column of numbers or dates. */
bool sample_has_header(const struct sample *sample, size_t index);
void record_names(const struct record *record, struct names *names);

#endif
