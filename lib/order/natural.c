/*
 * Bytes other than digits stand for themselves. A number becomes its count of digits, without
 * leading zeros, and then those digits in pairs. The count's first byte is itself a digit, so a
 * number keeps a digit's place among the other bytes. docs/formats.md gives the layout.
 */
#include "order/natural.h"

#include "order/field.h"

enum { SHORT_MAX_DIGITS = 8, LONG_MARK = 0xff };

static inline bool is_digit(unsigned char byte)
{
	return (unsigned)(byte - '0') < 10;
}

static inline unsigned char *write_count(unsigned char *out, size_t count)
{
	*out++ = (unsigned char)('0' + psi_min(count, SHORT_MAX_DIGITS + 1));
	if (count > SHORT_MAX_DIGITS)
		*out++ = (unsigned char)psi_min(count, LONG_MARK);
	if (count < LONG_MARK)
		return out;
	psi_store64(out, psi_big64(count));
	return out + 8;
}

/* A pair is written as one more than its value, since a zero would have to be escaped. */
static inline unsigned char *write_number(unsigned char *out, const unsigned char *digits,
					  size_t count)
{
	out = write_count(out, count);
	for (; count >= 2; count -= 2, digits += 2)
		*out++ = (unsigned char)(1 + 10 * (digits[0] - '0') + (digits[1] - '0'));
	if (count)
		*out++ = (unsigned char)(1 + 10 * (digits[0] - '0'));
	return out;
}

/* The top bit of each byte that is a digit. Adding carries a byte from 10 on into that bit. */
static inline uint64_t digit_bits(uint64_t bytes)
{
	const uint64_t values = bytes ^ '0' * PSI_EACH_BYTE;

	return ~(((values & 0x7f * PSI_EACH_BYTE) + (0x80 - 10) * PSI_EACH_BYTE) | values) &
	       0x80 * PSI_EACH_BYTE;
}

size_t psi_natural_write(unsigned char *out, struct psort_slice text, bool fold)
{
	const unsigned char *at = text.data, *const end = at + text.length;
	unsigned char *to = out;

	while (at < end) {
		if (end - at >= 8) {
			/*
			 * At least as much room is left as text, so 8 bytes can be read and
			 * written.
			 */
			const uint64_t bytes = psi_load64(at),
				       digits = psi_little64(digit_bits(bytes));
			const size_t others = digits ? (size_t)__builtin_ctzll(digits) / 8 : 8;

			psi_store64(to, fold ? psi_fold(bytes) : bytes);
			at += others;
			to += others;
			if (!digits)
				continue;
		} else if (!is_digit(*at)) {
			*to++ = fold ? (unsigned char)psi_fold(*at) : *at;
			at++;
			continue;
		}
		while (at < end && *at == '0')
			at++;

		const unsigned char *const first = at;

		while (at < end && is_digit(*at))
			at++;
		to = write_number(to, first, (size_t)(at - first));
	}
	return (size_t)(to - out);
}
