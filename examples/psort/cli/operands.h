/* The words of the command line that are no options: inputs, and keys of the form +1 -2. */
#ifndef COMMAND_OPERANDS_H
#define COMMAND_OPERANDS_H

#include "cli/options.h"

/* Adds an input to the options. */
void operand_add(struct options *options, char *path);
/* Whether POSIXLY_CORRECT makes an input of this word, whatever it is. next may be NULL. */
bool operand_is_forced(const struct options *options, const char *word, const char *next);
/*
 * If the word starts a key of the form +1 -2, returns what -k would say, in new memory, and sets
 * *takes_next if the next word ends that key. Otherwise returns NULL.
 */
char *operand_as_key(const char *word, const char *next, bool *takes_next);

#endif
