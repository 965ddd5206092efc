/*
 * strxfrm and strcoll are slow, and most text is ASCII. In most locales each such character has its
 * own rough weight, whatever stands beside it, and then a table gives the same answer much sooner.
 */
#include "keys/weights.h"

#include <stdint.h>
#include <stdlib.h>

enum { ASCII = 128, WEIGHT_BYTES = 4, UNKNOWN = 0xff };

/* Two texts that fit in this are copied to the stack for strcoll, and longer ones to the heap. */
enum { PAIR_STACK_BYTES = 2048 };

/* A length of 0 means that the character is ignored. */
static struct {
	unsigned char bytes[256][WEIGHT_BYTES];
	unsigned char lengths[256];
} table;

struct span weigh_fully(struct span text, struct bytes *string, struct bytes *weights)
{
	string->used = weights->used = 0;
	bytes_add(string, text.at, span_length(text));
	bytes_put(string, 0);
	/* The parts between NULs collate in turn. Only an empty text has no weights. */
	for (size_t at = 0; text.at < text.end && at < string->used;) {
		const char *const part = (const char *)string->data + at;
		const size_t length = strlen(part);
		size_t room, needed = 8 * length + 32;

		do {
			room = needed + 1;
			needed = strxfrm((char *)bytes_room(weights, room), part, room);
		} while (needed >= room);
		weights->used += needed + 1;
		at += length + 1;
	}
	return bytes_from(weights, 0);
}

/* No weight is under 1, so texts that differ before the first 1 order by that. */
static struct span rough_part(struct span weights)
{
	weights.end = span_find(weights, 1);
	weights.end = span_find(weights, 0);
	return weights;
}

struct span weigh_roughly(struct span text, struct bytes *string, struct bytes *weights)
{
	weights->used = 0;

	unsigned char *const start = bytes_room(weights, WEIGHT_BYTES * span_length(text)),
			     *to = start;

	for (const unsigned char *at = text.at; at < text.end; to += table.lengths[*at++]) {
		if (table.lengths[*at] == UNKNOWN)
			return rough_part(weigh_fully(text, string, weights));
		memcpy(to, table.bytes[*at], WEIGHT_BYTES);
	}
	return (struct span){ start, to };
}

static int compare_by_strcoll(struct span a, struct span b)
{
	char nearby[PAIR_STACK_BYTES];
	const size_t bytes = span_length(a) + span_length(b) + 2;
	char *const copy = bytes <= sizeof nearby ? nearby : resize(NULL, bytes, 1);
	char *left = copy, *const left_end = left + span_length(a);
	char *right = left_end + 1, *const right_end = right + span_length(b);
	int sign;

	memcpy(left, a.at, span_length(a));
	memcpy(right, b.at, span_length(b));
	*left_end = *right_end = '\0';
	while (!(sign = strcoll(left, right))) {
		left += strlen(left) + 1;
		right += strlen(right) + 1;
		if (left > left_end || right > right_end) {
			sign = (left <= left_end) - (right <= right_end);
			break;
		}
	}
	if (copy != nearby)
		free(copy);
	return sign;
}

/* What follows a text's first character, such as an accent, may join it and change its weight. */
static bool may_be_joined(struct span text)
{
	return text.at + 1 < text.end && text.at[1] >= ASCII;
}

/* Returns 0 if the rough weights tie, or if the table cannot tell. */
static int compare_by_table(struct span a, struct span b)
{
	for (;; a.at++, b.at++) {
		while (a.at < a.end && !table.lengths[*a.at])
			a.at++;
		while (b.at < b.end && !table.lengths[*b.at])
			b.at++;
		if (a.at == a.end || b.at == b.end || table.lengths[*a.at] == UNKNOWN ||
		    table.lengths[*b.at] == UNKNOWN)
			return 0;
		if (memcmp(table.bytes[*a.at], table.bytes[*b.at], WEIGHT_BYTES) != 0)
			break;
	}
	if (may_be_joined(a) || may_be_joined(b))
		return 0;
	return memcmp(table.bytes[*a.at], table.bytes[*b.at], WEIGHT_BYTES);
}

int weights_compare(struct span a, struct span b)
{
	if (a.at == a.end || b.at == b.end)
		return (a.at < a.end) - (b.at < b.end);
	if (span_length(a) == span_length(b) && memcmp(a.at, b.at, span_length(a)) == 0)
		return 0;

	const int sign = compare_by_table(a, b);

	return sign ? sign : compare_by_strcoll(a, b);
}

/* In Czech "ch" is one letter, and in Danish "aa". Nor may one weight start with another. */
static bool pair_is_plain(const unsigned char pair[2], struct bytes *string, struct bytes *weights)
{
	const struct span both =
		rough_part(weigh_fully((struct span){ pair, pair + 2 }, string, weights));
	const unsigned char *const a = table.bytes[pair[0]], *const b = table.bytes[pair[1]];
	const size_t first = table.lengths[pair[0]], second = table.lengths[pair[1]];

	return span_length(both) == first + second && memcmp(both.at, a, first) == 0 &&
	       memcmp(both.at + first, b, second) == 0 &&
	       !(first && first < second && memcmp(a, b, first) == 0);
}

void weights_start(void)
{
	struct bytes string = { 0 }, weights = { 0 };
	bool plain = true;

	memset(table.lengths, UNKNOWN, sizeof table.lengths);
	for (unsigned char byte = 1; byte < ASCII && plain; byte++) {
		const struct span own = rough_part(
			weigh_fully((struct span){ &byte, &byte + 1 }, &string, &weights));

		plain = span_length(own) <= WEIGHT_BYTES;
		table.lengths[byte] = (unsigned char)least(span_length(own), WEIGHT_BYTES);
		memcpy(table.bytes[byte], own.at, table.lengths[byte]);
	}
	for (unsigned char first = 1; first < ASCII && plain; first++)
		for (unsigned char second = 1; second < ASCII && plain; second++)
			plain = pair_is_plain((const unsigned char[]){ first, second }, &string,
					      &weights);
	if (!plain)
		memset(table.lengths, UNKNOWN, sizeof table.lengths);
	free(string.data);
	free(weights.data);
}
