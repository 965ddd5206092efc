/*
 * A proxy is a word that holds bits of a slot above the slot's index, so sorting proxies as plain
 * words is stable for free. Each group of slots packs the first bits in which any of them differ.
 * Proxies that tie are a new group, whose slots differ in fewer places.
 */
#include "sort/slots.h"

#include "kernel/bytes.h"
#include "kernel/word.h"

enum { SLOT_MAX_WORDS = PSI_SLOT_MAX_BYTES / 8 };

struct sorter {
	const struct psi_kernel *kernel;
	struct psi_slots slots;
	uint64_t *spare;
	unsigned index_bits;
	uint64_t index_mask;
	size_t marked;
};

PSI_INLINE const unsigned char *slot_of(const struct sorter *sorter, uint64_t word, size_t width)
{
	return sorter->slots.bytes + (word & sorter->index_mask) * width;
}

PSI_INLINE bool stays_open(const struct sorter *sorter, const unsigned char *slot, size_t width)
{
	return sorter->slots.ties_stay_open | psi_goes_on(&sorter->slots.reading, slot[width - 1]);
}

/* Sets the bits in which any of the slots differ. */
PSI_INLINE void find_differences(const struct sorter *sorter, const uint64_t *words, size_t count,
				 uint64_t *restrict differences, size_t width)
{
	typedef uint64_t pair __attribute__((vector_size(16)));
	const unsigned char *const first = slot_of(sorter, words[0], width);
	pair model[SLOT_MAX_WORDS / 2], found[SLOT_MAX_WORDS / 2] = { 0 }, next;
	uint64_t last = 0;

	memcpy(model, first, width / 16 * 16);
	for (size_t i = 1; i < count; i++) {
		const unsigned char *const slot = slot_of(sorter, words[i], width);

		for (size_t p = 0; p < width / 16; p++) {
			memcpy(&next, slot + 16 * p, 16);
			found[p] |= next ^ model[p];
		}
		if (width % 16)
			last |= psi_load64(slot + width - 8) ^ psi_load64(first + width - 8);
	}
	differences[width / 8 - 1] = last;
	memcpy(differences, found, width / 16 * 16);
}

/* Without the instruction, which not every x86-64 has. */
static inline unsigned count_bits(uint64_t word)
{
	word -= word >> 1 & 0x55 * PSI_EACH_BYTE;
	word = (word & 0x33 * PSI_EACH_BYTE) + (word >> 2 & 0x33 * PSI_EACH_BYTE);
	return (unsigned)(((word + (word >> 4)) & 0x0f * PSI_EACH_BYTE) * PSI_EACH_BYTE >> 56);
}

/* Packs as many differing bits as fit. Returns whether those are all. */
PSI_INLINE bool plan_packing(const struct sorter *sorter, const uint64_t *differences,
			     struct psi_packing *packing, size_t width)
{
	unsigned shift = 63;

	*packing = (struct psi_packing){ .slot_bytes = width, .index_mask = sorter->index_mask };
	for (size_t w = 0; w < width / 8; w++) {
		const unsigned room = shift - sorter->index_bits;
		uint64_t mask = be64toh(differences[w]);

		if (!mask)
			continue;
		if (!room || packing->field_count == PSI_PACKED_FIELDS)
			return false;
		if (!sorter->kernel->packs_sparse)
			mask = (mask | -mask) & UINT64_MAX >> __builtin_clzll(mask);

		const unsigned wanted = count_bits(mask);
		unsigned bits = wanted;

		if (wanted > room) {
			mask &= ~(UINT64_MAX >> __builtin_clzll(mask) >> room);
			bits = count_bits(mask);
		}
		shift -= bits;
		packing->fields[packing->field_count++] =
			(struct psi_packed_field){ 8 * w, mask, shift };
		if (bits < wanted)
			return false;
	}
	return true;
}

/* The slots are equal. */
PSI_INLINE void close_group(struct sorter *sorter, uint64_t *words, size_t count, size_t width)
{
	if (!stays_open(sorter, slot_of(sorter, words[0], width), width))
		return;
	for (size_t i = 1; i < count; i++)
		words[i] |= PSI_STILL_TIED;
	sorter->marked += count - 1;
}

PSI_INLINE void sort_pair(struct sorter *sorter, uint64_t *words, size_t width)
{
	const uint64_t first = words[0], second = words[1];
	const unsigned char *const a = slot_of(sorter, first, width);
	const unsigned char *const b = slot_of(sorter, second, width);
	const size_t at = psi_deciding_byte(a, b, width);
	const uint64_t exchange = (first ^ second) & -(uint64_t)(a[at] > b[at]);
	const bool tied = (a[at] == b[at]) & stays_open(sorter, a, width);

	words[0] = first ^ exchange;
	words[1] = (second ^ exchange) | (uint64_t)tied << 63;
	sorter->marked += tied;
}

static inline uint64_t find_ties(const struct sorter *sorter, const uint64_t *words, size_t at,
				 size_t count)
{
	return sorter->kernel->find_ties(words + at, psi_min(64, count - 1 - at),
					 sorter->index_mask);
}

/* The end of the run that starts at bit of the block at base, whose ties are given. */
static inline size_t run_end(const struct sorter *sorter, const uint64_t *words, size_t count,
			     size_t base, unsigned bit, uint64_t ties)
{
	uint64_t breaks = ~ties >> bit << bit;

	while (!breaks) {
		base += 64;
		breaks = ~find_ties(sorter, words, base, count);
	}
	return base + (size_t)__builtin_ctzll(breaks) + 1;
}

typedef void group_fn(struct sorter *sorter, uint64_t *words, size_t count);

/* Ties are found 64 at a time, as bits, since a branch on each would often be mispredicted. */
PSI_INLINE void refine_ties(struct sorter *sorter, uint64_t *words, size_t count, bool equal,
			    group_fn *recurse, size_t width)
{
	for (size_t base = 0, next; base + 1 < count; base = next) {
		uint64_t ties = find_ties(sorter, words, base, count);

		/* A pair that lies within the block is a tie with none beside it. */
		const uint64_t pairs = ties & ~(ties << 1) & ~(ties >> 1) & INT64_MAX;

		for (uint64_t left = pairs; left; left &= left - 1)
			sort_pair(sorter, words + base + (size_t)__builtin_ctzll(left), width);
		for (ties ^= pairs, next = base + 64; ties;) {
			const unsigned bit = (unsigned)__builtin_ctzll(ties);
			const size_t at = base + bit;
			const size_t end = run_end(sorter, words, count, base, bit, ties);

			if (equal)
				close_group(sorter, words + at, end - at, width);
			else
				recurse(sorter, words + at, end - at);
			ties &= end < next ? UINT64_MAX << (end - base) : 0;
			next = psi_max(next, end);
		}
	}
}

/* The indices ascend. */
PSI_INLINE void sort_group(struct sorter *sorter, uint64_t *words, size_t count, group_fn *recurse,
			   size_t width)
{
	uint64_t differences[SLOT_MAX_WORDS], any = 0;
	struct psi_packing packing;

	find_differences(sorter, words, count, differences, width);
	for (size_t w = 0; w < width / 8; w++)
		any |= differences[w];
	if (!any) {
		close_group(sorter, words, count, width);
		return;
	}

	const bool whole = plan_packing(sorter, differences, &packing, width);

	sorter->kernel->pack(words, count, sorter->slots.bytes, &packing);
	psi_sort_words(&sorter->kernel->wide, words, count);
	if (!whole || !sorter->slots.reading.ends || sorter->slots.ties_stay_open)
		refine_ties(sorter, words, count, whole, recurse, width);
}

#define DEFINE_SORT(name, width)                                               \
	static void name(struct sorter *sorter, uint64_t *words, size_t count) \
	{                                                                      \
		sort_group(sorter, words, count, name, width);                 \
	}

DEFINE_SORT(sort_8, 8)
DEFINE_SORT(sort_16, 16)
DEFINE_SORT(sort_24, 24)
DEFINE_SORT(sort_32, 32)
DEFINE_SORT(sort_48, 48)

size_t psi_sort_slots(const struct psi_slots *slots, uint64_t *words, uint64_t *spare)
{
	static group_fn *const sorts[] = { sort_8, sort_16, sort_24, sort_32, NULL, sort_48 };
	const size_t count = slots->count;
	const unsigned index_bits = psi_bit_width(count - 1);
	const uint64_t index_mask = (UINT64_C(1) << index_bits) - 1;
	struct sorter sorter = { psi_kernel(), *slots, spare, index_bits, index_mask, 0 };

	for (size_t i = 0; i < count; i++)
		words[i] = i;
	sorts[slots->reading.width / 8 - 1](&sorter, words, count);
	for (size_t i = 0; i < count; i++)
		words[i] &= index_mask | PSI_STILL_TIED;
	return sorter.marked;
}
