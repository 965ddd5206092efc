/* A format turns blocks of input into rows for the library, and sorted rows into bytes. */
#ifndef COMMAND_FORMAT_H
#define COMMAND_FORMAT_H

#include "formats/parser.h"
#include "io/input.h"

#include <psort/codec.h>
#include <psort/order.h>

/* A position in an input: how many bytes and how many lines precede it. */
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

/* Every row of lines or of a table starts with a psort_slice: its line, without the line end. */
static inline struct span line_of(const void *row)
{
	const struct psort_slice *const line = row;

	return (struct span){ line->data, (const unsigned char *)line->data + line->length };
}

struct format {
	/*
	 * May be NULL. Takes a source's top, such as a title and a header, off block->left of its
	 * first block. Returns false if it must see more. What it has taken does not come again.
	 */
	bool (*start)(struct block *block);
	/*
	 * May be NULL. Before any block is parsed, it is shown the first blocks, to learn the kinds
	 * of the columns. That ends when it returns false, or when memory allows no more.
	 */
	bool (*preview)(const struct block *block);
	/* After the preview: says how the library is to order the rows. */
	void (*describe)(struct parser *parser, struct psort_order *order);
	/* Returns where the last whole record of block->left ends. The last block gets a line end.
	 */
	const unsigned char *(*cut)(struct block *block);
	/* Turns some records of block->left into the block's rows. */
	void (*parse)(struct block *block);
	/*
	 * May be NULL. Called when a thread is done with the block. By then the library has made
	 * the key of each row from the last parse, on that thread.
	 */
	void (*leave)(struct block *block);
	/* Appends rows to a text. NULL if rows are lines; otherwise blocks are parsed in order. */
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
/* Adds the next lines before end to the rows: so few that they are still cached when used. */
void block_split(struct block *block, const unsigned char *end);
void block_free(struct block *block);

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

#endif
