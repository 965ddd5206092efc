/* The order of lines, as the library's keys. */
#ifndef COMMAND_LINE_ORDER_H
#define COMMAND_LINE_ORDER_H

#include "formats/parser.h"

void order_lines(struct parser *parser, struct psort_order *order);

#endif
