/* All that a format learns and keeps while it reads the inputs of one job. */
#ifndef COMMAND_PARSER_H
#define COMMAND_PARSER_H

#include "formats/header.h"
#include "tables/key.h"
#include "tables/top.h"

#include <psort/order.h>

/* Only the columns' notes change after the preview. */
struct table {
	struct top top; /* of the first file with a record; its spans are no longer valid */
	const char *file;
	uint64_t first_line; /* of that top's first record */
	struct key_columns keys;
	uint64_t previewed_records;
};

struct parser {
	const struct options *options;
	struct held_header header;
	/* Of lines, the source whose top is written. Of a table, one whose title is, in part. */
	const struct source *top_source;
	bool met_eot; /* of the format "string" */
	struct table table;
	/* The order borrows these: its keys, and the contexts of those that are computed. */
	struct psort_key *keys;
	void *key_contexts;
};

void parser_start(struct parser *parser, const struct options *options);
void parser_free(struct parser *parser);

#endif
