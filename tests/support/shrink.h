/* Changes the engine under every public call. Only one thread at a time may sort meanwhile. */
#ifndef TESTS_SHRINK_H
#define TESTS_SHRINK_H

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

/*
 * Makes its sizes tiny, as the seed decides, so that a few hundred rows reach every path. A call
 * without a driver gets so many lanes.
 */
void shrink_engine(uint64_t seed, unsigned lanes);
/* The same, but leaves its sizes as they are. */
void lend_lanes(unsigned lanes);
/* Whoever raises this stops the calls that have no driver. */
extern atomic_bool stop_engine;
void restore_engine(void);

#endif
