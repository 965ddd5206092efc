/* Turns what -k gave into the keys of the options. */
#ifndef COMMAND_KEYS_H
#define COMMAND_KEYS_H

#include "cli/options.h"

/* Runs once all other options are known. A key that is a name makes the input a table. */
void keys_make(struct options *options, const char *const *texts, size_t count);

#endif
