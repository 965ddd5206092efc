/* Reads the values of options. A bad one ends the process. */
#ifndef COMMAND_VALUES_H
#define COMMAND_VALUES_H

#include <stddef.h>
#include <stdint.h>

uint64_t parse_number(const char *option, const char *text, uint64_t lowest, uint64_t most);
/* The value of -S, in bytes, and at least 1. */
size_t parse_size(const char *text);
/* The value of -t. */
int parse_separator(const char *text);
/* The position of the one word, in a list that ends in NULL, that starts with text. */
size_t parse_word(const char *option, const char *text, const char *const *words);

#endif
