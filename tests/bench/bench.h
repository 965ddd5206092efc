/* What the benchmarks share. Each exits with a message if a sort fails or its result is wrong. */
#ifndef BENCH_H
#define BENCH_H

#include <psort/psort.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

enum { NAMES = 1100000, ROUNDS = 9 };

extern const struct psort_order record_order;
extern const char *const transport_names[4];

void check(int err);
void *need(void *memory);
double now_ms(void);
/* Sorts the times. */
double median(double *times, size_t count);

/* transport and codec may be NULL. */
struct psort_options options_for(const char *transport, const char *codec);
/* The median time to sort count of the names from make_names, at least NAMES, on one driver. */
double time_driver(const struct psort_options *options, const struct psort_record *input,
		   size_t count);

#endif
