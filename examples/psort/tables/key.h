/* Makes the bytes by which a record of a table sorts. */
#ifndef COMMAND_TABLE_KEY_H
#define COMMAND_TABLE_KEY_H

#include "keys/encode.h"
#include "tables/cells.h"
#include "tables/column.h"

/* The first byte of a cell that is no number, date or month. */
enum { HAS_TEXT = 1, OTHER_TEXT = 256 - VALUE_LEAST + 1, MISSING, NO_MORE_CELLS };

/* The columns of all keys, in the keys' order. A key of several columns takes each in turn. */
struct key_columns {
	const struct options *options;
	struct column *columns;
	size_t count;
	size_t *starts; /* of each key's columns, and their end */
	size_t width;	/* of the table */
	bool *spelled;	/* for each column of the table: its very text is part of a key */
};

/* The keys must have found their names, and lie in a table of that width. */
void key_columns_start(const struct options *options, struct key_columns *all, size_t width,
		       int separator);
void key_columns_decide(struct key_columns *all);
void key_columns_free(struct key_columns *all);

/* What one thread needs to make keys. */
struct key_maker {
	const struct key_columns *all;
	struct bytes *keys;
	/* Hears of each cell with a clue that no block up to this one has given yet. */
	void (*note)(struct key_maker *maker, struct column *column, enum clue clue,
		     struct span cell);
	uint64_t block;	    /* UINT64_MAX if nobody is to hear */
	int64_t *surpluses; /* for each key, or NULL; see struct column */
	struct bytes cell;
};

/*
 * Appends the record's key. In a locale only key_compare can order that, and elsewhere its bytes
 * do.
 */
void key_make(struct key_maker *maker, const struct record *record);
int key_compare(struct span a, struct span b);

/* Whether a column has a text for the library to collate. */
bool column_collates(const struct column *column);
/*
 * In a locale: appends the bytes of one column that precede its text, or that text. Without a
 * column, the text is the first of the last resort.
 */
void key_make_part(struct key_maker *maker, const struct record *record, struct column *column,
		   bool is_text);

#endif
