/* Shrinks the budgets of streams, so that a few thousand rows need several passes. */
#ifndef TESTS_SMALL_BUDGET_H
#define TESTS_SMALL_BUDGET_H

#include <stddef.h>

/* If set, it replaces the bytes of each new stream's budget. The number of lanes stays. */
extern size_t small_budget;

#endif
