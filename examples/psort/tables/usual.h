/* The short way to the key of a usual record. */
#ifndef COMMAND_USUAL_H
#define COMMAND_USUAL_H

#include "tables/key.h"

/* Whether the keys are such that usual_key can serve. They must have been decided. */
bool usual_serves(const struct key_columns *all, const struct dialect *dialect);

/*
 * Writes what key_make would, and returns its length. Returns 0, and changes nothing but the room,
 * for a record that needs key_make. block and surpluses are as a key_maker's.
 */
size_t usual_key(unsigned char *key, size_t room, struct span record, const struct key_columns *all,
		 const struct dialect *dialect, uint64_t block, int64_t *surpluses);

#endif
