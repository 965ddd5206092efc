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
/* Leaves its sizes as they are, and counts the bytes that it touches from now on. */
void count_work(unsigned lanes);
size_t work_counted(void);
/* Whoever raises this stops the calls that have no driver. */
extern atomic_bool stop_engine;
void restore_engine(void);

#endif
