/* What bytes mean in the locale. Set once, before any thread starts. */
#ifndef COMMAND_ALPHABET_H
#define COMMAND_ALPHABET_H

#include "cli/bytes.h"

enum { MONTHS = 12, MONTH_MAX_BYTES = 64 };

struct alphabet {
	bool from_environment;
	bool collates; /* text does not order as its bytes do */
	int decimal_point;
	int thousands_separator; /* -1 if there is none of one byte */
	bool blank[256];	 /* a newline is too, as it can lie in a line that ends in NUL */
	bool has_usual_blanks;	 /* a space, a tab and a newline, and no others */
	bool in_dictionary[256];
	bool printable[256];
	unsigned char upper[256];
	unsigned char version_rank[256];      /* of a byte that is no digit; 2 is left for an end */
	char months[MONTHS][MONTH_MAX_BYTES]; /* in upper case, without blanks */
	char full_months[MONTHS][MONTH_MAX_BYTES];
};

extern struct alphabet alphabet;

/* Takes the environment's locale, or else that of C. Returns false if there is no such. */
bool alphabet_start(bool from_environment);

static inline bool is_digit(unsigned char byte)
{
	return byte >= '0' && byte <= '9';
}

static inline bool is_letter(unsigned char byte)
{
	return (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z';
}

static inline const unsigned char *skip_blanks(struct span text)
{
	while (text.at < text.end && alphabet.blank[*text.at])
		text.at++;
	return text.at;
}

static inline struct span trim_blanks(struct span text)
{
	text.at = skip_blanks(text);
	while (text.at < text.end && alphabet.blank[text.end[-1]])
		text.end--;
	return text;
}

#endif
