/* Numbers as bytes that sort as they do, in the manner of encode.h. */
#ifndef COMMAND_NUMBERS_H
#define COMMAND_NUMBERS_H

#include "cli/bytes.h"

/* As -n reads them: exactly, at any length. The point and the separator may be -1 for none. */
void encode_decimal(struct bytes *key, struct span text, int point, int separator);
/* As -h does. */
void encode_size(struct bytes *key, struct span text);
/* As -g does. It overwrites string. */
void encode_float(struct bytes *key, struct span text, struct bytes *string);

/* 1 for K, 2 for M, and so on; or 0. */
unsigned rank_of_suffix(unsigned char suffix);

/* Reverses the order of a key's bytes from a position on. */
static inline void reverse_bytes(struct bytes *key, size_t first)
{
	for (unsigned char *at = key->data + first, *const end = key->data + key->used; at < end;
	     at++)
		*at = (unsigned char)-*at;
}

#endif
