/* The string codec, and its writer. */
#include "codec/string.h"

/* "-2147483648|" and the newline. */
enum { FRAMING_MAX = 13 };

enum { EIGHT_DIGITS = 100000000 };

static size_t bound(size_t key_length)
{
	return key_length > (SIZE_MAX - FRAMING_MAX) / 2 ? SIZE_MAX : FRAMING_MAX + 2 * key_length;
}

/* The 8 decimal digits of value, a byte each, the first lowest. Each step halves every field. */
static inline uint64_t spread_digits(uint32_t value)
{
	const uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
	const uint64_t hundreds = fours * 10486 >> 20 & UINT64_C(0x0000007f0000007f);
	const uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
	const uint64_t tens = twos * 103 >> 10 & UINT64_C(0x000f000f000f000f);

	return tens | (twos - 10 * tens) << 8;
}

/* Writes "id|" and returns its end. out has room for the longest. */
static inline unsigned char *put_id(unsigned char *out, int32_t id)
{
	const uint64_t ascii = UINT64_MAX / 0xff * '0';
	const uint32_t value = id < 0 ? -(uint32_t)id : (uint32_t)id;
	const uint64_t digits = spread_digits(value < EIGHT_DIGITS ? value : value / EIGHT_DIGITS);
	const unsigned zeros = (unsigned)__builtin_ctzll(digits | UINT64_C(1) << 56) / 8;

	if (id < 0)
		*out++ = '-';
	psi_store64(out, psi_little64((digits | ascii) >> 8 * zeros));
	out += 8 - zeros;
	if (value >= EIGHT_DIGITS) {
		psi_store64(out, psi_little64(spread_digits(value % EIGHT_DIGITS) | ascii));
		out += 8;
	}
	*out = '|';
	return out + 1;
}

/* Writes the key and the newline. Returns their end, or NULL if they would pass limit. */
static unsigned char *put_key(unsigned char *out, const unsigned char *limit,
			      const unsigned char *key, size_t length)
{
	while (length) {
		const size_t plain = (size_t)(psi_find_special(key, key + length) - key);

		if (plain + (plain < length ? 2 : 0) > (size_t)(limit - out))
			return NULL;
		memcpy(out, key, plain);
		out += plain;
		if (plain == length)
			break;
		*out++ = PSI_DLE;
		*out++ = key[plain] ^ PSI_ESCAPE_FLIP;
		key += plain + 1;
		length -= plain + 1;
	}
	if (out == limit)
		return NULL;
	*out = '\n';
	return out + 1;
}

static ptrdiff_t encode(const struct psort_item *item, unsigned char *out, size_t capacity)
{
	unsigned char id[FRAMING_MAX];
	const size_t id_bytes = (size_t)(put_id(id, item->id) - id);

	if (id_bytes >= capacity)
		return 0;
	if (capacity >= sizeof id)
		put_id(out, item->id);
	else
		memcpy(out, id, id_bytes);

	const unsigned char *const end =
		put_key(out + id_bytes, out + capacity, item->key.data, item->key.length);

	return end ? end - out : 0;
}

static size_t encode_slots(const unsigned char *slots, size_t count, int32_t first_id,
			   unsigned char *out)
{
	unsigned char *at = out, id[16] = { 0 };
	size_t id_bytes = 0;

	for (size_t i = 0; i < count; i++, slots += PSI_KEY_SLOT_BYTES) {
		const unsigned length = slots[PSI_KEY_SLOT_BYTES - 1];
		const int32_t number = first_id + (int32_t)i;

		/* Nine times in ten, only the last digit changes. */
		if (!i || number % 10 == 0)
			id_bytes = (size_t)(put_id(id, number) - id);
		memcpy(at, id, sizeof id);
		at += id_bytes;
		at[-2] = (unsigned char)('0' + (uint32_t)number % 10);
		if (psi_low_bytes(slots) & ((1U << length) - 1)) {
			at = put_key(at, at + 2 * (size_t)length + 1, slots, length);
		} else {
			psi_copy_key(at, slots);
			at[length] = '\n';
			at += length + 1;
		}
	}
	return (size_t)(at - out);
}

const struct psort_codec *psort_codec_string(void)
{
	static const struct psort_codec codec = {
		"string", bound, encode, encode_slots, psi_string_decode, psi_string_finish
	};

	return &codec;
}
