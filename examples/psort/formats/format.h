/* A format turns blocks of input into rows for the library, and sorted rows into bytes. */
#ifndef COMMAND_FORMAT_H
#define COMMAND_FORMAT_H

#include "formats/parser.h"
#include "io/input.h"

#include <psort/codec.h>
#include <psort/order.h>

/* In an input, after so many bytes and lines. */
struct place {
	uint64_t offset, lines;
};

/* One input. */
struct source {
	struct input input;
	struct parser *parser; /* which all sources share */
	bool is_part;	       /* its name has {rank} in it */
	bool started;
	struct place first_record; /* if it has been previewed */
	size_t top_bytes;	   /* that precede its records, once it has started */
	unsigned char line_end;
	uint64_t lines;	   /* before the next block, if they are counted */
	struct bytes rest; /* read, but of a record that is not yet whole */
	/* The format's. */
	bool crlf;
	size_t top_lines, comments; /* that have been taken so far */
	uint64_t top_hash;
	int stated_separator; /* by a table whose title has been taken in part */
	struct psort_decoder *decoder;
};

/* Whole records from one source. Starts zeroed, and keeps its memory from one use to the next. */
struct block {
	struct source *source;
	struct bytes text;
	size_t start;	  /* of its bytes, in the text */
	struct span left; /* what has yet to be parsed */
	uint64_t lines;	  /* before its start */
	uint64_t rank;	  /* among all blocks */
	bool last;	  /* of its source */
	bool parsed;

	struct bytes rows; /* those that were parsed last */
	size_t count;
	struct bytes texts; /* of rows, if those do not point into the text */
	char problem[512];  /* with its first bad record, if not empty */
	/* A merge's. */
	bool has_kept;
	struct bytes kept;
	/* A table's. */
	const unsigned char *checked; /* the end of the last record that has been checked */
	struct bytes surpluses;
};

/*
 * A row of lines or of a table starts with its line, a struct psort_slice without the line's end.
 */
static inline struct span line_of(const void *row)
{
	const struct psort_slice *const line = row;

	return (struct span){ line->data, (const unsigned char *)line->data + line->length };
}

struct format {
	/*
	 * May be NULL. Takes what precedes a source's records off the left of its first block.
	 * Returns false if it must see more. What it has taken by then does not come again.
	 */
	bool (*start)(struct block *block);
	/*
	 * May be NULL. Before any block is parsed, it is shown the first ones until it returns
	 * false, or memory allows no more.
	 */
	bool (*preview)(const struct block *block);
	/* Follows that. */
	void (*describe)(struct parser *parser, struct psort_order *order);
	/* Where the last whole record of the left ends. In the last block, it completes one. */
	const unsigned char *(*cut)(struct block *block);
	/* Sets the block's rows to some of those that are left. */
	void (*parse)(struct block *block);
	/*
	 * May be NULL. Says that this thread is done with the block. Since parse was last called on
	 * it, it has had the key of each of those rows made.
	 */
	void (*leave)(struct block *block);
	/*
	 * NULL if rows are lines. Otherwise they are parsed in turn, and this appends them to a
	 * text.
	 */
	void (*print)(const void *rows, size_t count, struct bytes *text);
	/* May be NULL. Runs after all input has been parsed; returns what follows the last row. */
	const char *(*finish)(const struct parser *parser);
};

extern const struct format lines_format, table_format, string_format, buffer_format;

/* The number of the line, from 1, that holds a byte of the block. */
uint64_t block_line(const struct block *block, const unsigned char *at);
/* Sets the block's problem, which is on that line, unless it has one. */
void block_refuse(struct block *block, const unsigned char *at, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
/* Ends the process if the block has a problem. */
void block_check(const struct block *block);
bool block_is_utf16(const struct block *block);
/*
 * Adds the next lines before a place to the rows. So few are still in the cache when they are used.
 */
void block_split(struct block *block, const unsigned char *end);
void block_free(struct block *block);

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

#endif
