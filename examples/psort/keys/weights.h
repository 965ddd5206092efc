/* The weights by which text collates. Their rough part is what comes first: letters and digits. */
#ifndef COMMAND_WEIGHTS_H
#define COMMAND_WEIGHTS_H

#include "cli/bytes.h"

/* Learns the rough weights of ASCII, if the locale has any. Runs before any thread starts. */
void weights_start(void);

/* Returns the weights, or their rough part. It overwrites both buffers. */
struct span weigh(struct span text, bool roughly, struct bytes *string, struct bytes *weights);
/* Compares two strings as strcoll does. */
int weights_compare(const char *a, const char *b);

#endif
