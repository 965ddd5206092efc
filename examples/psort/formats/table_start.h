/* What is learnt about a table before its first row gets a key. */
#ifndef COMMAND_TABLE_START_H
#define COMMAND_TABLE_START_H

#include "formats/format.h"
#include "tables/key.h"
#include "tables/top.h"

struct table {
	struct top top; /* of the first file with a record; its spans are no longer valid */
	const char *file;
	uint64_t first_line; /* of that top's first record */
	struct key_columns keys;
};

/* Only the columns' notes change after the preview. */
extern struct table table;

/* As a format's start and preview. */
bool table_start(struct block *block);
bool table_preview(const struct block *block);
/* Follows the preview. */
void table_decide(void);

/* For a column that is added at the end: cuts a record after its cells, and returns how many
 * separators must follow. */
size_t table_pad(struct span *text);
unsigned char table_separator(void);

#endif
