/* Makes the bytes by which a record of a table sorts. */
#ifndef COMMAND_TABLE_KEY_H
#define COMMAND_TABLE_KEY_H

#include "keys/encode.h"
#include "tables/cells.h"
#include "tables/column.h"

/* The columns of all keys, in the keys' order. A key of several columns takes each in turn. */
struct key_columns {
	struct column *columns;
	size_t count;
	size_t *starts; /* of each key's columns, and their end */
	size_t width;	/* of the table */
	bool *spelled;	/* for each column of the table: its very text is part of a key */
};

/* The keys must have found their names, and lie in a table of that width. */
void key_columns_start(struct key_columns *all, size_t width, int separator);
void key_columns_decide(struct key_columns *all);

/* What one thread needs to make keys. */
struct key_maker {
	const struct key_columns *all;
	struct bytes *keys;
	struct scratch *scratch;
	/* Hears of each cell with a clue that no block up to this one has given yet. */
	void (*note)(struct key_maker *maker, struct column *column, enum clue clue,
		     struct span cell);
	uint64_t block;
	int64_t *surpluses; /* for each key; see struct column */
	size_t ties_start;
};

/*
 * Appends the record's key, and in a locale then its ties, which table_ties_compare orders where
 * the keys are the same. Returns where the key ends.
 */
size_t key_make(struct key_maker *maker, const struct record *record);
int table_ties_compare(struct span a, struct span b);

#endif
