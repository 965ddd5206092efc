/*
 * Reads numbers such as -7.25, 4e-08, ($1,200.00), 1 200,50 EUR and 9.5%, exactly.
 */
#include "cli/keydef.h"
#include "keys/numbers.h"
#include "tables/scan.h"
#include "tables/value.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { EXPONENT_MAX_DIGITS = 18 };

struct number {
	struct span whole; /* with the marks between its groups */
	struct span fraction;
	int64_t exponent;
	unsigned rank; /* of a suffix such as K */
	bool negative;
	bool infinite;
	/* What stands around the digits. None of it may come twice. */
	bool has_sign, has_unit, in_brackets;
};

static bool take_sign(struct span *text, bool *negative)
{
	if (!take_byte(text, '-') && !take_word(text, "\xe2\x88\x92"))
		return take_byte(text, '+');
	*negative = true;
	return true;
}

static bool take_currency(struct span *text)
{
	/* The single bytes are the euro, the pound and the yen of Windows-1252. */
	/* clang-format off */
	static const char *const signs[] = {
		"$", "\xc2\xa2", "\xc2\xa3", "\xc2\xa5", "\x80", "\xa3", "\xa5", "\xef\xbf\xa5",
		"\xe0\xb8\xbf", "\xe5\x86\x86", "\xe5\x85\x83", "us$", "ca$", "au$", "nz$", "hk$",
		"mx$", "r$", "a$", "c$", "s$", "usd", "eur", "gbp", "jpy", "cny", "chf", "cad", "aud",
		"inr", "brl", "sek", "nok", "dkk", "pln", "czk", "kr.", "kr", "rs.", "z\xc5\x82",
		"k\xc4\x8d"
	};
	/* clang-format on */

	/* Unicode's block of currency symbols starts at U+20A0. */
	if (span_length(*text) > 2 && span_starts_with(*text, "\xe2\x82") && text->at[2] >= 0xa0) {
		text->at += 3;
		return true;
	}
	return take_any(text, signs, COUNT(signs));
}

static void take_front(struct span *text, struct number *number)
{
	while (text->at < text->end && !is_digit(*text->at)) {
		if (!number->has_sign && take_sign(text, &number->negative))
			number->has_sign = true;
		else if (!number->has_sign && take_byte(text, '('))
			number->has_sign = number->negative = number->in_brackets = true;
		else if (!number->has_unit && take_currency(text))
			number->has_unit = true;
		else if (!take_space(text))
			return;
	}
}

static bool take_size(struct span *text, struct number *number)
{
	number->rank = rank_of_suffix(alphabet.upper[*text->at]);
	if (!number->rank)
		return take_byte(text, 'B');
	text->at++;
	take_byte(text, 'i');
	take_word(text, "b");
	return true;
}

static bool take_unit(struct span *text, struct number *number, unsigned flags)
{
	if (!take_byte(text, '%'))
		return (flags & HUMAN && take_size(text, number)) || take_currency(text);
	number->exponent -= 2;
	return true;
}

/* Returns whether that is all of the text. Ledgers write the minus of an amount last. */
static bool read_back(struct span text, struct number *number, unsigned flags)
{
	while (text.at < text.end) {
		if (number->in_brackets && take_byte(&text, ')'))
			number->in_brackets = false;
		else if (!number->has_sign && span_length(number->fraction) &&
			 take_byte(&text, '-'))
			number->has_sign = number->negative = true;
		else if (!number->has_unit && take_unit(&text, number, flags))
			number->has_unit = true;
		else if (!take_space(&text))
			return false;
	}
	return !number->in_brackets;
}

/* Takes a mark that has a digit after it. Returns one byte for each kind of mark, or 0. */
static unsigned char take_group_mark(struct span *text, unsigned char grouping)
{
	struct span left = *text;
	const unsigned char mark = take_byte(&left, grouping) ? grouping :
				   take_space(&left)	      ? ' ' :
				   take_byte(&left, '\'') || take_word(&left, "\xe2\x80\x99") ?
						       '\'' :
						       0;

	if (!mark || !at_digit(left))
		return 0;
	*text = left;
	return mark;
}

/*
 * Takes the groups that follow the first, and sets their mark. They have three digits, or as in
 * India's 12,34,567 two and at last three. Returns their number, or -1 if they are no such groups.
 */
static int take_groups(struct span *text, struct span first, unsigned char grouping,
		       unsigned char *mark)
{
	size_t middle = 0, last = 0;
	int count = 0;

	for (unsigned char next; (next = take_group_mark(text, grouping)); count += count < 2) {
		if (count && (next != *mark || (middle && last != middle)))
			return -1;
		*mark = next;
		middle = last;
		last = span_length(take_digits(text));
	}
	middle = middle ? middle : 3;
	if (count && (last != 3 || middle < 2 || middle > 3 || (middle == 2 && *mark == '.') ||
		      span_length(first) > middle || *first.at == '0'))
		return -1;
	return count;
}

static bool take_exponent(struct span *text, int64_t *exponent)
{
	struct span left = *text;
	bool negative = false;

	if (!take_word(&left, "e"))
		return false;
	take_sign(&left, &negative);

	struct span digits = take_digits(&left);

	if (!span_length(digits) || span_length(digits) > EXPONENT_MAX_DIGITS)
		return false;
	for (; digits.at < digits.end; digits.at++)
		*exponent = 10 * *exponent + (negative ? '0' - *digits.at : *digits.at - '0');
	*text = left;
	return true;
}

/* Reads from the first digit on, in one sense. */
static inline enum clue read_in_sense(struct span text, struct number *number, enum sense sense,
				      unsigned flags)
{
	const unsigned char decimal = sense == POINT_OR_DAY ? '.' : ',';
	const unsigned char grouping = sense == POINT_OR_DAY ? ',' : '.';
	const struct span first = take_digits(&text);
	unsigned char mark = 0;
	const int groups = span_length(first) && text.at < text.end && *text.at != decimal ?
				   take_groups(&text, first, grouping, &mark) :
				   0;

	number->whole = (struct span){ first.at, text.at };

	const bool has_decimal = take_byte(&text, decimal);

	number->fraction = take_digits(&text);

	const size_t places = span_length(number->fraction);
	const bool has_exponent = text.at < text.end && take_exponent(&text, &number->exponent);

	if (groups < 0 || !(span_length(first) + places) ||
	    (has_decimal && !places && decimal == ',') || !read_back(text, number, flags))
		return MISFIT;
	if (!has_decimal && mark != grouping)
		return NO_CLUE;
	if (has_exponent || groups + has_decimal != 1 ||
	    (has_decimal &&
	     (places != 3 || !span_length(first) || span_length(first) > 3 || *first.at == '0')))
		return (enum clue)sense;
	return *first.end == '.' ? LEANING : DOUBTFUL;
}

static void put_number(struct bytes *key, const struct number *number)
{
	if (number->infinite)
		bytes_put(key, number->negative ? 256 - INFINITE : INFINITE);
	else
		encode_digits(key, number->whole, number->fraction, number->exponent,
			      number->negative);
}

/* As for sort -h, the suffix counts before the number. */
static void put_size(struct bytes *key, const struct number *number)
{
	const size_t first = key->used;

	bytes_put(key, ZERO);
	put_number(key, number);
	if (key->data[first + 1] != ZERO)
		key->data[first] = (unsigned char)(number->negative ? ZERO - number->rank :
								      ZERO + number->rank);
}

/* Writes the number again in decimal, and reads that. */
static enum clue read_hexadecimal(struct span cell, struct number *number, char text[static 64])
{
	char *end;

	if (span_length(cell) >= 64)
		return MISFIT;
	snprintf(text, 64, "%.*s", (int)span_length(cell), (const char *)cell.at);

	const long double value = strtold(text, &end);

	if (end != text + span_length(cell))
		return MISFIT;
	cell.at = (const unsigned char *)text;
	cell.end = cell.at + snprintf(text, 64, "%.30Le", value);
	return read_in_sense(cell, number, text[1] == ',' ? COMMA_OR_MONTH : POINT_OR_DAY, 0) ==
			       MISFIT ?
		       MISFIT :
		       NO_CLUE;
}

/* Infinity, or the dash that accountants write for no money. */
static bool read_without_digits(struct span text, struct number *number)
{
	static const char *const words[] = { "infinity", "inf", "\xe2\x88\x9e" };

	number->whole = number->fraction = (struct span){ text.at, text.at };
	number->infinite = take_any(&text, words, COUNT(words));
	return text.at == text.end && !number->in_brackets &&
	       (number->infinite || (number->has_unit && number->negative));
}

enum clue number_read(struct bytes *key, struct span cell, enum sense sense, unsigned flags)
{
	struct number front = { 0 };
	char decimal[64];

	take_front(&cell, &front);

	struct number number = front;
	enum clue clue = read_in_sense(cell, &number, sense, flags);

	if (clue == MISFIT) {
		number = front;
		clue = read_in_sense(cell, &number,
				     sense == POINT_OR_DAY ? COMMA_OR_MONTH : POINT_OR_DAY, flags);
	}
	if (clue == MISFIT) {
		number = front;
		if (flags & GENERAL && take_word(&(struct span){ cell.at, cell.end }, "0x"))
			clue = read_hexadecimal(cell, &number, decimal);
		else if (read_without_digits(cell, &number))
			clue = NO_CLUE;
	}
	if (clue != MISFIT)
		(flags & HUMAN ? put_size : put_number)(key, &number);
	return clue;
}
