/* A format turns blocks of input into rows for the library, and sorted rows into bytes. */
#ifndef COMMAND_FORMAT_H
#define COMMAND_FORMAT_H

#include "io/input.h"
#include "keys/encode.h"

#include <psort/codec.h>
#include <psort/order.h>

/* One input. */
struct source {
	struct input input;
	bool started;
	size_t top_bytes; /* that precede its records, once it has started */
	unsigned char line_end;
	uint64_t lines;	   /* before the next block */
	struct bytes rest; /* read, but of a record that is not yet whole */
	/* The format's. */
	bool crlf;
	struct psort_decoder *decoder;
};

/* Whole records from one source. Starts zeroed, and keeps its memory from one use to the next. */
struct block {
	struct source *source;
	struct bytes text;
	struct span left; /* what has yet to be parsed */
	uint64_t lines;	  /* before the text */
	uint64_t rank;	  /* among all blocks, as they were read */
	bool last;	  /* of its source */
	bool parsed;
};

/* Rows, which point into a block and into keys. */
struct batch {
	struct bytes rows;
	size_t count;
	size_t largest; /* row, with its texts */
	struct bytes keys;
	struct scratch scratch;
	char problem[512]; /* with the record after the last row, if not empty */
};

/* A row of lines or of a table. Without a key, it ends after its line. */
struct line_row {
	struct psort_slice line;
	struct psort_slice key;
};

/* How rows compare, and what is kept beside. It points into itself. */
struct row_layout {
	struct psort_order order;
	struct psort_key keys[2];
	struct psort_key carried[2];
	size_t carried_count;
};

struct format {
	void (*describe)(struct row_layout *layout);
	/*
	 * May be NULL. Takes what precedes a source's records off the left of its first block.
	 * Returns false if it must see more.
	 */
	bool (*start)(struct block *block);
	/*
	 * May both be NULL. Before any block is parsed, preview is shown the first ones until it
	 * returns false, or memory allows no more. Then decide runs.
	 */
	bool (*preview)(const struct block *block);
	void (*decide)(void);
	/* Where the last whole record of the left ends. In the last block, it completes one. */
	const unsigned char *(*cut)(struct block *block);
	/* Adds rows to an empty batch, until that has about so many bytes of rows or of keys. */
	void (*parse)(struct block *block, struct batch *batch, size_t bytes);
	bool parses_in_turn; /* one block after another, not on several threads */
	/*
	 * Appends rows until the text has so many bytes, and returns how many. Runs on any thread.
	 */
	size_t (*print)(const void *rows, size_t count, struct bytes *text, size_t bytes);
	/* May be NULL. Runs after all input has been parsed; returns what follows the last row. */
	const char *(*finish)(void);
};

extern const struct format lines_format, table_format, string_format, buffer_format;

/* What precedes the first row of the output. */
extern struct bytes header_text;

/* Sorted rows point all over memory: fetch this many ahead, to cover a miss. */
enum { PREFETCH_ROWS = 24 };

/* The number of the line, from 1, that holds a byte of the block. */
uint64_t block_line(const struct block *block, const unsigned char *at);
/* Sets the batch's problem, which is on that line. */
void block_refuse(const struct block *block, struct batch *batch, const unsigned char *at,
		  const char *format, ...) __attribute__((format(printf, 4, 5)));
bool block_is_utf16(const struct block *block);

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Adds a row whose texts have so many bytes. */
static inline void batch_add(struct batch *batch, const void *row, size_t size, size_t text_bytes)
{
	bytes_add(&batch->rows, row, size);
	batch->count++;
	batch->largest = greatest(batch->largest, size + text_bytes);
}

/* Adds a line, whose key is what the batch's keys have gained from a position on. */
static inline void batch_add_line(struct batch *batch, struct span line, size_t key_start)
{
	const struct line_row row = { { line.at, span_length(line) },
				      { NULL, batch->keys.used - key_start } };

	batch_add(batch, &row, sizeof row, row.line.length + row.key.length);
}

/*
 * Points the slices from an offset to the end of each row into keys, now that those move no more.
 */
void batch_link_keys(struct batch *batch, size_t row_size, size_t offset);
/*
 * As a format's print, for rows that start with a line. end follows it, or replaces its last byte.
 */
size_t print_lines(const void *rows, size_t row_size, size_t count, unsigned char end,
		   bool replaces, struct bytes *text, size_t bytes);

#endif
