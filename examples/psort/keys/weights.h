/* The weights by which text collates. Their rough part is what comes first: letters and digits. */
#ifndef COMMAND_WEIGHTS_H
#define COMMAND_WEIGHTS_H

#include "cli/bytes.h"

/* Learns the rough weights of ASCII, if the locale has any. Runs before any thread starts. */
void weights_start(void);

/* The rough weights of a text. Both buffers are overwritten, and the result lies in the second. */
struct span weigh_roughly(struct span text, struct bytes *string, struct bytes *weights);
/* Likewise, all its weights. They tell whether texts tie, but may give the wrong order. */
struct span weigh_fully(struct span text, struct bytes *string, struct bytes *weights);
/* Compares as strcoll does. The parts between NULs collate in turn, and an empty text is first. */
int weights_compare(struct span a, struct span b);

#endif
