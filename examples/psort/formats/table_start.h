/* What is learnt about a table before its first row gets a key. */
#ifndef COMMAND_TABLE_START_H
#define COMMAND_TABLE_START_H

#include "formats/format.h"

/* As a format's start and preview. */
bool table_start(struct block *block);
bool table_preview(const struct block *block);
/* Follows the preview. */
void table_decide(struct parser *parser);

/*
 * For a column that is added at the end: cuts a record after its cells, and returns how many
 * separators must follow.
 */
size_t table_pad(const struct table *table, struct span *text);
unsigned char table_separator(const struct table *table);

#endif
