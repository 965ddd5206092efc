/* What the command line asks for. */
#ifndef COMMAND_OPTIONS_H
#define COMMAND_OPTIONS_H

#include "cli/keydef.h"

#include <psort/driver.h>

/* A table is --csv, --tsv, or lines with a key that is a name. */
enum format_name { LINES, STRING_RECORDS, BUFFER_RECORDS, TABLE };

/* What the options say about the cells of a table. */
enum table_syntax { ANY_TABLE, CSV, TSV };

/* Whether 03/04/2024 is in April or in March. */
enum date_order { DAY_FIRST, MONTH_FIRST, ORDER_NOT_GIVEN };

/* Only the keys change after parsing, as their names are found. */
struct options {
	char **inputs;
	size_t input_count;
	const char *input_list; /* a file that names them */
	const char *output;
	enum format_name format;
	unsigned char terminator;
	int separator; /* -1 if not given */
	enum table_syntax syntax;
	size_t header_lines;
	bool header_given;   /* so that 0 lines mean that there is none */
	const char *comment; /* what the opening lines that stay on top start with, or NULL */
	enum date_order date_order;
	bool debug;

	struct keydef *keys; /* once parsed, with what they inherit */
	size_t key_count;
	unsigned flags; /* for every key that has none */
	bool stable;	/* or unique: there is no last resort */
	bool unique;
	bool count; /* then it is unique too */
	bool locale;
	bool as_sort; /* it runs under the name sort */
	const char *random_source;

	char check; /* 'c', 'C' or 0 */
	bool merge;
	size_t merged_max_files;
	uint64_t limit;		  /* UINT64_MAX if not given */
	size_t memory_bytes;	  /* 0 if not given */
	const char **directories; /* ends in NULL; or is NULL */
	const char *compressor;
	struct psort_options driver;
};

/* Those that hold if none is given. */
struct options options_default(void);
/* Frees the lists of inputs, keys and directories. */
void options_free(struct options *options);

#endif
