/* Takes small things off the start of a text, for the readers of values. */
#ifndef COMMAND_SCAN_H
#define COMMAND_SCAN_H

#include "keys/alphabet.h"

static inline bool at_digit(struct span text)
{
	return text.at < text.end && is_digit(*text.at);
}

static inline bool at_letter(struct span text)
{
	return text.at < text.end && is_letter(*text.at);
}

static inline bool take_byte(struct span *text, unsigned char byte)
{
	const bool found = text->at < text->end && *text->at == byte;

	text->at += found;
	return found;
}

static inline struct span take_digits(struct span *text)
{
	const unsigned char *const start = text->at;

	while (at_digit(*text))
		text->at++;
	return (struct span){ start, text->at };
}

/* Takes the word, which is in lower case, in any case of its ASCII letters. */
static inline bool take_word(struct span *text, const char *word)
{
	const unsigned char *at = text->at;

	for (; *word; word++, at++)
		if (at == text->end || (is_letter(*at) ? *at | 0x20 : *at) != (unsigned char)*word)
			return false;
	text->at = at;
	return true;
}

/* Takes the first of the words that is there. */
static inline bool take_any(struct span *text, const char *const *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (take_word(text, words[i]))
			return true;
	return false;
}

/* A space, or one that does not break or is thin: in UTF-8, and the first also in Latin-1. */
static inline bool take_space(struct span *text)
{
	static const char *const spaces[] = { "\xc2\xa0", "\xe2\x80\xaf", "\xe2\x80\x89", "\xa0" };

	return take_byte(text, ' ') ||
	       (text->at<text->end && * text->at> 127 && take_any(text, spaces, COUNT(spaces)));
}

static inline void take_spaces(struct span *text)
{
	while (take_space(text))
		continue;
}

#endif
