/* The order of a table's records, as the library's keys. */
#ifndef COMMAND_TABLE_ORDER_H
#define COMMAND_TABLE_ORDER_H

#include "formats/format.h"

void order_table(struct parser *parser, struct psort_order *order);
/*
 * Cutting a record into cells is most of the cost of reading it, and its key needs them too. So a
 * record is checked when its key is first made. This says which block the thread has in hand, or
 * NULL.
 */
void table_check_in(struct block *block);

#endif
