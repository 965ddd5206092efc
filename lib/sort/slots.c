/*
 * Sorts slots of up to 48 bytes with the word kernel, which sorts only 64-bit words.
 *
 * Each slot gets a proxy: some of its bits, above its index. The index breaks ties, so sorting
 * proxies as plain words is stable for free.
 *
 *	| 0 | bits in which the slots differ | index |
 *
 * Only about 48 bits fit, so they are chosen with care. Bits that are the same in all the slots
 * tell nothing: in lower-case text, three of every eight. A round first finds the bits that differ,
 * and then packs as many of those as fit, in their order. If some were left out, the proxies that
 * tie form a group, which gets a round of its own.
 *
 * Most such groups have two or three members, and a branch for each would often be mispredicted. So
 * small groups share one round, in which each proxy starts with the number of its group.
 */
#include "sort/slots.h"

#include "kernel/bytes.h"
#include "kernel/word.h"

enum { SLOT_MAX_WORDS = PSI_SLOT_MAX_BYTES / 8 };

/* A proxy's top bit is kept for PSI_STILL_TIED. A round of small groups numbers them below it. */
enum { PROXY_BITS = 63, GROUP_BITS = 6, BATCH_MAX_WORDS = 2 << GROUP_BITS };

struct sorter {
	const struct psi_kernel *kernel;
	struct psi_slots slots;
	uint64_t *spare;
	unsigned index_bits;
	uint64_t index_mask;
	size_t marked;
};

/* With several, the words are proxies whose ties are the groups. Indices ascend in each group. */
typedef void round_fn(struct sorter *sorter, uint64_t *words, size_t count, bool several);

PSI_INLINE const unsigned char *slot_of(const struct sorter *sorter, uint64_t word, size_t width)
{
	return sorter->slots.bytes + (word & sorter->index_mask) * width;
}

/* Sets the bits in which slots of one group differ, and numbers the groups if there are several. */
PSI_INLINE void find_differences(struct sorter sorter, uint64_t *words, size_t count, bool several,
				 uint64_t *restrict differences, size_t width)
{
	typedef uint64_t pair __attribute__((vector_size(16)));
	const unsigned char *before = slot_of(&sorter, words[0], width);
	pair found[SLOT_MAX_WORDS / 2] = { 0 }, a, b;
	uint64_t last = 0, proxy = words[0], group = 0;

	if (several)
		words[0] &= sorter.index_mask;
	for (size_t i = 1; i < count; i++) {
		const uint64_t word = words[i];
		const unsigned char *const slot = slot_of(&sorter, word, width);
		const uint64_t tied =
			several ? -(uint64_t)((word ^ proxy) <= sorter.index_mask) : UINT64_MAX;

		for (size_t p = 0; p < width / 16; p++) {
			memcpy(&a, slot + 16 * p, 16);
			memcpy(&b, before + 16 * p, 16);
			found[p] |= (a ^ b) & tied;
		}
		if (width % 16)
			last |= (psi_load64(slot + width - 8) ^ psi_load64(before + width - 8)) &
				tied;
		if (several) {
			group += tied + 1;
			words[i] = group << (PROXY_BITS - GROUP_BITS) | (word & sorter.index_mask);
			proxy = word;
			before = slot;
		}
	}
	differences[width / 8 - 1] = last;
	memcpy(differences, found, width / 16 * 16);
}

/* Packs as many differing bits as fit under shift. Returns whether those are all. */
PSI_INLINE bool plan_packing(const struct sorter *sorter, const uint64_t *differences,
			     unsigned shift, struct psi_packing *packing, size_t width)
{
	/* Field by field, since clearing it whole takes an instruction that is slow to start. */
	packing->slot_bytes = width;
	packing->index_mask = sorter->index_mask;
	packing->kept = sorter->index_mask | UINT64_MAX << shift;
	packing->field_count = 0;
	for (size_t f = 0; f < PSI_PACKED_FIELDS; f++)
		packing->fields[f] = (struct psi_packed_field){ 0 };
	for (size_t w = 0; w < width / 8; w++) {
		const unsigned room = shift - sorter->index_bits;
		const uint64_t wanted = psi_big64(differences[w]);

		if (!wanted)
			continue;
		if (!room || packing->field_count == PSI_PACKED_FIELDS)
			return false;

		struct psi_packed_field *const field = &packing->fields[packing->field_count++];

		shift -= sorter->kernel->fit_mask(wanted, room, &field->mask);
		field->offset = 8 * w;
		field->shift = shift;
		if (wanted & ~field->mask)
			return false;
	}
	return true;
}

/* Proxies that tie have equal slots. */
PSI_INLINE void mark_ties(struct sorter *shared, uint64_t *words, size_t count, size_t width)
{
	const struct sorter sorter = *shared;
	size_t marked = 0;

	for (size_t i = count - 1; i; i--) {
		const bool open =
			((words[i] ^ words[i - 1]) <= sorter.index_mask) &
			(slot_of(&sorter, words[i], width)[width - 1] >= sorter.slots.open_from);

		words[i] |= (uint64_t)open << PROXY_BITS;
		marked += open;
	}
	shared->marked += marked;
}

struct batch {
	size_t count;
	uint64_t words[BATCH_MAX_WORDS];
	uint32_t places[BATCH_MAX_WORDS];
};

static inline void sort_batch(struct sorter *sorter, struct batch *batch, uint64_t *words,
			      round_fn *round)
{
	round(sorter, batch->words, batch->count, true);
	for (size_t i = 0; i < batch->count; i++)
		words[batch->places[i]] = batch->words[i];
	batch->count = 0;
}

static inline uint64_t find_ties(const struct sorter *sorter, const uint64_t *words, size_t at,
				 size_t count)
{
	return sorter->kernel->find_ties(words + at, psi_min(64, count - 1 - at),
					 sorter->index_mask);
}

/* Takes up to 64 words at a time, always whole groups. */
static void refine_ties(struct sorter *sorter, uint64_t *words, size_t count, round_fn *round)
{
	const size_t full = psi_min(BATCH_MAX_WORDS, sorter->kernel->words64.small_max) / 2;
	struct batch batch; /* not cleared, as it is large */

	batch.count = 0;
	for (size_t at = 0, end; at + 1 < count; at = end) {
		uint64_t ties = find_ties(sorter, words, at, count);

		if (!~ties) {
			for (end = at; !~ties; ties = find_ties(sorter, words, end, count))
				end += 64;
			end += (size_t)__builtin_ctzll(~ties) + 1;
			round(sorter, words + at, end - at, false);
			continue;
		}

		const int cut_off = __builtin_clzll(~ties);
		size_t taken = batch.count;

		end = at + 64 - (size_t)cut_off;
		ties &= UINT64_MAX >> cut_off;
		for (uint64_t left = ties | ties << 1; left; left &= left - 1) {
			const size_t place = at + (size_t)__builtin_ctzll(left);

			__builtin_prefetch(slot_of(sorter, words[place], sorter->slots.width));
			batch.words[taken] = words[place];
			batch.places[taken++] = (uint32_t)place;
		}
		batch.count = taken;
		if (taken > full)
			sort_batch(sorter, &batch, words, round);
	}
	if (batch.count)
		sort_batch(sorter, &batch, words, round);
}

PSI_INLINE void sort_round(struct sorter *sorter, uint64_t *words, size_t count, bool several,
			   round_fn *recurse, size_t width)
{
	uint64_t differences[SLOT_MAX_WORDS];
	struct psi_packing packing;

	if (several)
		find_differences(*sorter, words, count, true, differences, width);
	else
		find_differences(*sorter, words, count, false, differences, width);

	const bool whole =
		plan_packing(sorter, differences, several ? PROXY_BITS - GROUP_BITS : PROXY_BITS,
			     &packing, width);

	if (packing.field_count) {
		sorter->kernel->pack(words, count, sorter->slots.bytes, &packing);
		psi_sort_words_through(sorter->kernel, words, sorter->spare, count);
	}
	if (!whole)
		refine_ties(sorter, words, count, recurse);
	else if (sorter->slots.open_from <= UINT8_MAX)
		mark_ties(sorter, words, count, width);
}

#define DEFINE_ROUND(name, width)                                                            \
	static void name(struct sorter *sorter, uint64_t *words, size_t count, bool several) \
	{                                                                                    \
		sort_round(sorter, words, count, several, name, width);                      \
	}

DEFINE_ROUND(round_8, 8)
DEFINE_ROUND(round_16, 16)
DEFINE_ROUND(round_24, 24)
DEFINE_ROUND(round_32, 32)
DEFINE_ROUND(round_48, 48)

size_t psi_sort_slots(const struct psi_slots *slots, uint64_t *words, uint64_t *spare)
{
	static round_fn *const rounds[] = { round_8, round_16, round_24, round_32, NULL, round_48 };
	const size_t count = slots->count;
	const unsigned index_bits = psi_bit_width(count - 1);
	const uint64_t index_mask = (UINT64_C(1) << index_bits) - 1;
	struct sorter sorter = { psi_kernel(), *slots, spare, index_bits, index_mask, 0 };

	if (slots->width == 8 && count <= BATCH_MAX_WORDS) {
		/* So few leave room for nearly all their bits, and need no plan. */
		for (size_t i = 0; i < count; i++)
			words[i] = (psi_load_big(slots->bytes + 8 * i) >> 1 & ~index_mask) | i;
		psi_sort_words(&sorter.kernel->words64, words, count);
		refine_ties(&sorter, words, count, round_8);
	} else {
		for (size_t i = 0; i < count; i++)
			words[i] = i;
		rounds[slots->width / 8 - 1](&sorter, words, count, false);
	}
	for (size_t i = 0; i < count; i++)
		words[i] &= index_mask | PSI_STILL_TIED;
	return sorter.marked;
}
