/* Texts, versions, months and shuffles as bytes, and the choice among the orders. */
#include "keys/encode.h"

#include "keys/numbers.h"
#include "keys/weights.h"

#include <stdlib.h>

/* A byte up to ESCAPE is written as ESCAPE and then one more than itself. */
enum { END = 1, ESCAPE = 2 };

uint64_t shuffle_seed[2];

void scratch_free(struct scratch *scratch)
{
	free(scratch->cell.data);
	free(scratch->filtered.data);
	free(scratch->string.data);
	free(scratch->weights.data);
}

void encode_bytes(struct bytes *key, struct span text)
{
	unsigned char *to = bytes_room(key, 2 * span_length(text) + 1);

	for (; text.at < text.end; text.at++) {
		const unsigned char byte = *text.at;

		if (__builtin_expect(byte <= ESCAPE, 0)) {
			*to++ = ESCAPE;
			*to++ = byte + 1;
		} else {
			*to++ = byte;
		}
	}
	*to++ = END;
	key->used = (size_t)(to - key->data);
}

static void encode_hash(struct bytes *key, struct span text)
{
	uint64_t hash = shuffle_seed[0];

	for (size_t i = 0; i < span_length(text) + 2; i++) {
		hash += i < span_length(text) ? text.at[i] + 1U : shuffle_seed[1];
		hash = (hash ^ hash >> 31) * UINT64_C(0x9e3779b97f4a7c15);
	}
	for (int shift = 57; shift > 20; shift -= 7)
		bytes_put(key, 0x80 | (hash >> shift & 0x7f));
}

/* Text and a number take turns. A version that has ended goes on with empty texts and zeros. */
static void encode_parts(struct bytes *key, struct span text)
{
	enum { PART_END = 2 };

	do {
		for (; text.at < text.end && !is_digit(*text.at); text.at++)
			bytes_put(key, alphabet.version_rank[*text.at]);
		bytes_put(key, PART_END);

		struct span digits = { text.at, text.at };

		while (digits.end < text.end && is_digit(*digits.end))
			digits.end++;
		encode_decimal(key, digits, -1, -1);
		text.at = digits.end;
	} while (text.at < text.end);
	bytes_put(key, PART_END);
}

/*
 * An extension is a dot, a letter or tilde, and then letters, digits and tildes. The dot that
 * starts a hidden name starts none.
 */
static struct span without_extensions(struct span text)
{
	for (const unsigned char *at = text.end; at > text.at + 1;) {
		const unsigned char byte = *--at;

		if (byte == '.' && at + 1 < text.end && !is_digit(at[1]))
			text.end = at;
		else if (!is_letter(byte) && !is_digit(byte) && byte != '~')
			break;
	}
	return text;
}

/* First come "", "." and "..", then the hidden names, and then all others. */
static void encode_version(struct bytes *key, struct span text)
{
	const size_t length = span_length(text);

	if (length <= 2 && span_count(text, '.') == length) {
		bytes_put(key, 1 + (unsigned)length);
		return;
	}
	bytes_put(key, *text.at == '.' ? 4 : 5);
	encode_parts(key, without_extensions(text));
	encode_parts(key, text);
}

unsigned month_of(struct span text)
{
	size_t longest = 0;
	unsigned found = 0;

	text.at = skip_blanks(text);
	for (unsigned month = 0; month < MONTHS; month++) {
		const unsigned char *const name = (const unsigned char *)alphabet.months[month];
		size_t same = 0;

		while (name[same] && same < span_length(text) &&
		       name[same] == alphabet.upper[text.at[same]])
			same++;
		if (!name[same] && same > longest) {
			longest = same;
			found = month + 1;
		}
	}
	return found;
}

struct span filter_text(struct span text, unsigned flags, struct bytes *filtered)
{
	const bool *const kept = flags & DICTIONARY ? alphabet.in_dictionary :
				 flags & PRINTABLE  ? alphabet.printable :
						      NULL;

	if (!kept && !(flags & FOLD))
		return text;
	filtered->used = 0;

	unsigned char *const start = bytes_room(filtered, span_length(text)), *to = start;

	for (; text.at < text.end; text.at++) {
		*to = flags & FOLD ? alphabet.upper[*text.at] : *text.at;
		to += !kept || kept[*text.at];
	}
	return (struct span){ start, to };
}

void encode(struct bytes *key, struct span text, unsigned flags, struct scratch *scratch)
{
	const size_t first = key->used;

	text = filter_text(text, flags, &scratch->filtered);
	if (flags & NUMERIC) {
		encode_decimal(key, text, alphabet.decimal_point, alphabet.thousands_separator);
	} else if (flags & HUMAN) {
		encode_size(key, text);
	} else if (flags & GENERAL) {
		encode_float(key, text, &scratch->string);
	} else if (flags & MONTH) {
		bytes_put(key, 1 + month_of(text));
	} else if (flags & RANDOM) {
		/* Texts that tie in the locale must stay together, so they need the same hash. */
		if (alphabet.collates)
			text = weigh_fully(text, &scratch->string, &scratch->weights);
		encode_hash(key, text);
		encode_bytes(key, text);
	} else if (flags & VERSION) {
		encode_version(key, text);
	} else {
		if (alphabet.collates)
			text = weigh_roughly(text, &scratch->string, &scratch->weights);
		encode_bytes(key, text);
	}
	if (flags & REVERSE)
		reverse_bytes(key, first);
}

/* Compares in ascending order. It is not inlined, so that plain text needs no buffers. */
__attribute__((noinline)) static int compare_converted(struct span a, struct span b, unsigned flags)
{
	struct bytes first = { 0 }, second = { 0 };
	int sign;

	if (is_collated(flags)) {
		sign = weights_compare(filter_text(a, flags, &first),
				       filter_text(b, flags, &second));
	} else {
		struct scratch scratch = { 0 };

		encode(&first, a, flags & ~(unsigned)REVERSE, &scratch);
		encode(&second, b, flags & ~(unsigned)REVERSE, &scratch);
		sign = memcmp(first.data, second.data, least(first.used, second.used));
		scratch_free(&scratch);
	}
	free(first.data);
	free(second.data);
	return sign;
}

int compare_texts(struct span a, struct span b, unsigned flags)
{
	const struct span first = flags & REVERSE ? b : a, second = flags & REVERSE ? a : b;

	if (is_collated(flags) && !(flags & (DICTIONARY | FOLD | PRINTABLE)))
		return weights_compare(first, second);
	return compare_converted(first, second, flags);
}
