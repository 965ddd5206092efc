/*
 * A tag has room for only about 40 bits of a row's keys (tags.h). The name of a country would fill
 * it, though there are only 200 countries. So a key with few values enters the tag as a short code,
 * which leaves room for the keys after it.
 *
 * Finding all the values would take a scan. Instead the dictionary holds the sorted values of a
 * sample. Value i gets the odd code 2i + 1, and a value that the sample missed gets the even code
 * of its gap:
 *
 *	value	(before)  Chad  (between)  Peru  (after)
 *	code	   0       1       2        3       4
 *
 * Codes thus order as the values do. Different values may share an even code, so the tag ends after
 * one, and such rows are then compared by their keys.
 */
#include "calls/codes.h"

#include "order/prepare.h"
#include "sort/slots.h"

/* Codes have up to 13 bits. The sample has room to show each value about four times. */
enum { VALUES_MAX = 4095, SAMPLES_MIN = 32, SAMPLES_MAX = 1 << 14, ROWS_PER_SAMPLE = 64 };
/* A value has at most 32 key bytes, and the hash table is at most an eighth full. */
enum { WIDTH_MAX = 32, HASH_BITS = 15, HASH_MASK = (1 << HASH_BITS) - 1 };

/* Values that a sample has only once are about as common as those that it lacks. */
enum { SAMPLES_PER_RARE_VALUE = 8 };

/* After this many collisions, a value is left to the binary search. */
enum { PROBES_MAX = 4 };

struct psi_dictionary {
	struct psi_order order; /* of this key alone, and only for reading */
	struct psi_reading reading;
	size_t count;
	unsigned bits;
	uint16_t hashed[HASH_MASK + 1]; /* a value's index plus 1, or 0 */
	unsigned char values[VALUES_MAX * WIDTH_MAX];
};

/* Values may differ in any one byte, and the top bits of a product depend on all of them. */
PSI_INLINE size_t hash_of(const unsigned char *slot, size_t width)
{
	uint64_t hash = 0;

	for (size_t at = 0; at < width; at += 8) {
		hash ^= psi_load64(slot + at);
		hash = (hash ^ hash >> 32) * UINT64_C(0x9e3779b97f4a7c15);
	}
	return (size_t)(hash >> (64 - HASH_BITS));
}

static void add_value(struct psi_dictionary *dictionary, const unsigned char *slot)
{
	const size_t width = dictionary->reading.width, hash = hash_of(slot, width);
	size_t probe = 0;

	memcpy(dictionary->values + dictionary->count++ * width, slot, width);
	while (probe < PROBES_MAX && dictionary->hashed[(hash + probe) & HASH_MASK])
		probe++;
	if (probe < PROBES_MAX)
		dictionary->hashed[(hash + probe) & HASH_MASK] = (uint16_t)dictionary->count;
}

/* work has room for two words and a slot a sample. Returns whether most rows will have a code. */
static bool learn(struct psi_dictionary *dictionary, const struct psi_range *table, uint64_t *work,
		  size_t samples)
{
	const size_t width = dictionary->reading.width;
	unsigned char *const slots = (unsigned char *)(work + 2 * samples);
	size_t rare = 0;

	for (size_t i = 0; i < samples; i++)
		work[i] = psi_sample_position(table->count, samples, i, 0);
	psi_read_slots(&dictionary->order,
		       &(struct psi_batch){ table->rows, samples, work, UINT64_MAX },
		       &dictionary->reading, slots);
	psi_sort_slots(&(struct psi_slots){ slots, samples, width, UINT8_MAX + 1 }, work,
		       work + samples);
	for (size_t i = 0, end; i < samples; i = end) {
		const unsigned char *const slot = slots + work[i] * width;

		for (end = i + 1; end < samples && !memcmp(slot, slots + work[end] * width, width);)
			end++;

		const bool fits = dictionary->count < VALUES_MAX &&
				  !psi_goes_on(&dictionary->reading, slot[width - 1]);

		if (fits)
			add_value(dictionary, slot);
		rare += fits ? end - i == 1 : end - i;
	}
	dictionary->bits = psi_bit_width(2 * dictionary->count);
	return rare <= samples / SAMPLES_PER_RARE_VALUE;
}

/* Without memory there are no codes, which costs only time. */
void psi_codes_init(struct psi_codes *codes, const struct psi_range *table, unsigned bits)
{
	const size_t samples =
		psi_min(SAMPLES_MAX, psi_max(SAMPLES_MIN, table->count / ROWS_PER_SAMPLE));
	uint64_t *const work =
		psi_allocate(table->context.allocator, samples, 2 * sizeof *work + WIDTH_MAX);

	while (work && codes->keys < psi_min(PSI_CODED_KEYS_MAX, table->order->key_count)) {
		struct psi_dictionary *const dictionary =
			psi_allocate(table->context.allocator, 1, sizeof *dictionary);

		if (!dictionary)
			break;
		psi_order_of_key(&dictionary->order, table->order, codes->keys);
		for (size_t width = 8; width <= WIDTH_MAX && !dictionary->reading.ends; width *= 2)
			dictionary->reading = psi_reading_at(&dictionary->order,
							     (struct psi_place){ 0, 0 }, width);
		if (!learn(dictionary, table, work, samples) || dictionary->bits > bits) {
			psi_release(dictionary);
			break;
		}
		bits -= dictionary->bits;
		codes->bits += dictionary->bits;
		codes->dictionaries[codes->keys++] = dictionary;
	}
	psi_release(work);
}

void psi_codes_free(struct psi_codes *codes)
{
	for (size_t i = 0; i < codes->keys; i++)
		psi_release(codes->dictionaries[i]);
	codes->keys = 0;
}

static size_t search(const struct psi_dictionary *dictionary, const unsigned char *slot)
{
	const size_t width = dictionary->reading.width;
	size_t low = 0, high = dictionary->count;

	while (low < high) {
		const size_t middle = (low + high) / 2;
		const int sign = memcmp(dictionary->values + middle * width, slot, width);

		if (!sign)
			return 2 * middle + 1;
		if (sign < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return 2 * low;
}

PSI_INLINE size_t code_of(const struct psi_dictionary *dictionary, const unsigned char *slot,
			  size_t width)
{
	const size_t hash = hash_of(slot, width), first = dictionary->hashed[hash];

	if (__builtin_expect(
		    first && !memcmp(dictionary->values + (first - 1) * width, slot, width), 1))
		return 2 * first - 1;
	for (size_t probe = 1; probe < PROBES_MAX; probe++) {
		const size_t found = dictionary->hashed[(hash + probe) & HASH_MASK];

		if (found && !memcmp(dictionary->values + (found - 1) * width, slot, width))
			return 2 * found - 1;
	}
	return search(dictionary, slot);
}

/* Returns whether every value was known. */
PSI_INLINE bool prepend(const struct psi_dictionary *restrict dictionary,
			const unsigned char *slots, size_t count, uint64_t *restrict tags,
			size_t width)
{
	const unsigned bits = dictionary->bits;
	uint64_t codes[PSI_BATCH_MAX_ROWS], all = 1;

#pragma GCC unroll 4
	for (size_t i = 0; i < count; i++)
		codes[i] = code_of(dictionary, slots + i * width, width);
	for (size_t i = 0; i < count; i++) {
		tags[i] = codes[i] << (64 - bits) | (tags[i] >> bits & -(codes[i] % 2));
		all &= codes[i];
	}
	return all;
}

void psi_codes_prepend(struct psi_codes *codes, const struct psi_batch *batch, uint64_t *tags)
{
	unsigned char slots[PSI_BATCH_MAX_ROWS * WIDTH_MAX];

	for (size_t key = codes->keys; key--;) {
		const struct psi_dictionary *const dictionary = codes->dictionaries[key];
		const size_t width = dictionary->reading.width;

		psi_read_slots(&dictionary->order, batch, &dictionary->reading, slots);

		const bool known =
			width == 8  ? prepend(dictionary, slots, batch->count, tags, 8) :
			width == 16 ? prepend(dictionary, slots, batch->count, tags, 16) :
				      prepend(dictionary, slots, batch->count, tags, WIDTH_MAX);

		if (!known && !codes->missed)
			codes->missed = true;
	}
}
