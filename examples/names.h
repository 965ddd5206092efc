/* Made-up names to sort, for the demo, the timeline and the benchmarks. */
#ifndef EXAMPLES_NAMES_H
#define EXAMPLES_NAMES_H

#include <psort/record.h>

#include <stddef.h>
#include <stdint.h>

enum { NAME_BYTES_MAX = 24 };

/*
 * Writes a "First Last" name and a NUL, and returns the name's length. *state starts as any seed,
 * and the same seed gives the same names on every machine.
 */
size_t next_name(uint64_t *state, char name[NAME_BYTES_MAX + 1]);

/* Returns records of such names, with ids that count from 0, or NULL without memory. Free it. */
struct psort_record *make_names(size_t count, uint64_t seed);

#endif
