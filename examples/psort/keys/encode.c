/* Texts, versions, months and shuffles as bytes, and the choice among the orders. */
#include "keys/encode.h"

#include "cli/report.h"

#include <psort/error.h>
#include <psort/order.h>

/* For the steps on the way. A longer text takes memory from the heap. */
enum { STACK_BYTES = 256 };

uint64_t shuffle_seed[2];

static void encode_bytes(struct bytes *key, struct span text)
{
	sixteen escaped = { 0 };

	/* The last load is moved back, so that it ends with the text. */
	for (size_t i = 0; span_length(text) >= 16 && i < span_length(text); i += 16)
		escaped |= (sixteen)(load_short(text.at + least(i, span_length(text) - 16),
						text.end) <= TEXT_ESCAPE);

	const bool plain = span_length(text) >= 16 && !bits_of(escaped);
	unsigned char *to = bytes_room(key, (plain ? 1 : 2) * span_length(text) + 1);

	if (plain) {
		copy_bytes(to, text.at, span_length(text));
		to += span_length(text);
	}
	for (; !plain && text.at < text.end; text.at++) {
		if (*text.at <= TEXT_ESCAPE)
			*to++ = TEXT_ESCAPE;
		*to++ = (unsigned char)(*text.at + (*text.at <= TEXT_ESCAPE));
	}
	*to++ = TEXT_END;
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

void add_filtered(struct bytes *bytes, struct span text, unsigned flags)
{
	const bool *const kept = flags & DICTIONARY ? alphabet.in_dictionary :
				 flags & PRINTABLE  ? alphabet.printable :
						      NULL;

	if (!kept && !(flags & FOLD)) {
		bytes_add(bytes, text.at, span_length(text));
		return;
	}

	unsigned char *to = bytes_room(bytes, span_length(text));

	for (; text.at < text.end; text.at++) {
		*to = flags & FOLD ? alphabet.upper[*text.at] : *text.at;
		to += !kept || kept[*text.at];
	}
	bytes->used = (size_t)(to - bytes->data);
}

/* Texts that tie in the locale must stay together, so they need the same hash. */
static void encode_shuffled(struct bytes *key, struct span text, struct bytes *weights)
{
	static const struct psort_key collated = { PSORT_SLICE, PSORT_COLLATE, 0,
						   sizeof(struct psort_slice) };
	static const struct psort_order order = { sizeof(struct psort_slice), &collated, 1 };
	const struct psort_slice row = { text.at, span_length(text) };

	for (size_t room = 0; alphabet.collates;) {
		bytes_room(weights, room);

		const ptrdiff_t length =
			psort_key_bytes(weights->data, weights->capacity, &row, &order);

		if (length < 0)
			die("%s", psort_last_error());
		room = (size_t)length;
		if (room < weights->capacity) {
			text = (struct span){ weights->data, weights->data + room };
			break;
		}
	}
	encode_hash(key, text);
	encode_bytes(key, text);
}

void encode(struct bytes *key, struct span text, unsigned flags)
{
	const size_t first = key->used;
	unsigned char room[2][STACK_BYTES];
	struct bytes filtered = bytes_in(room[0], STACK_BYTES),
		     spare = bytes_in(room[1], STACK_BYTES);

	if (flags & (DICTIONARY | FOLD | PRINTABLE)) {
		add_filtered(&filtered, text, flags);
		text = bytes_from(&filtered, 0);
	}

	unsigned char *const end =
		encode_short(bytes_room(key, SHORT_ROOM_BYTES), text, text.end,
			     flags & ~(unsigned)(DICTIONARY | FOLD | PRINTABLE | REVERSE));

	if (end)
		key->used = (size_t)(end - key->data);
	else if (flags & NUMERIC)
		encode_decimal(key, text, alphabet.decimal_point, alphabet.thousands_separator);
	else if (flags & HUMAN)
		encode_size(key, text);
	else if (flags & GENERAL)
		encode_float(key, text, &spare);
	else if (flags & MONTH)
		bytes_put(key, 1 + month_of(text));
	else if (flags & RANDOM)
		encode_shuffled(key, text, &spare);
	else if (flags & VERSION)
		encode_version(key, text);
	else
		encode_bytes(key, text);
	if (flags & REVERSE)
		reverse_bytes(key, first);
	bytes_free(&filtered);
	bytes_free(&spare);
}
