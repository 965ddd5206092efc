/* A kernel: what one instruction set does with unsigned 32- and 64-bit words. */
#ifndef PSI_KERNEL_KERNEL_H
#define PSI_KERNEL_KERNEL_H

#include "os/base.h"

/*
 * A bijection on words: XOR with before, then with if_negative where the top bit is set, then with
 * after. It takes signed and floating-point numbers to unsigned order and back.
 */
struct psi_word_map {
	uint64_t before;
	uint64_t if_negative;
	uint64_t after;
};

enum { PSI_PACKED_FIELDS = 3 };

/* How a proxy is made of a slot: some bits of its big-endian words, above the slot's index. */
struct psi_packing {
	size_t slot_bytes;
	uint64_t index_mask;
	uint64_t kept; /* the bits of each word that stay */
	size_t field_count;
	struct psi_packed_field {
		size_t offset;
		uint64_t mask;	/* 0 past field_count */
		unsigned shift; /* of its lowest bit in the proxy */
	} fields[PSI_PACKED_FIELDS];
};

/* What one instruction set does for one width of word. Words are aligned to their width. */
struct psi_words {
	size_t width;
	size_t small_max;
	bool beats_radix; /* its vectors are wide enough for quicksort to be the faster */
	/* Sorts 1 to small_max words. */
	void (*sort_small)(void *words, size_t count);
	/*
	 * Moves the words that are under pivot, once XORed with flip, to the front, and returns
	 * their number. count > small_max.
	 */
	size_t (*partition)(void *words, size_t count, uint64_t pivot, uint64_t flip);
	/* The position of the first word that is under limit, once XORed with flip, or count. */
	size_t (*find_under)(const void *words, size_t count, uint64_t limit, uint64_t flip);
	/* How many of fewer than 2^32 words equal this one. */
	size_t (*count_equal)(const void *words, size_t count, uint64_t word);
	void (*map)(void *words, size_t count, const struct psi_word_map *map);
	/* Whether any of these floats is a NaN. */
	bool (*has_nan)(const void *words, size_t count);
};

struct psi_kernel {
	const char *name;
	bool (*usable)(void);
	struct psi_words words32;
	struct psi_words words64;
	/* Bit i says that words i and i + 1 differ only under low_mask, for up to 64 pairs. */
	uint64_t (*find_ties)(const uint64_t *words, size_t pairs, uint64_t low_mask);
	/* Returns the least of some words, and sets the greatest. */
	uint64_t (*find_range)(const uint64_t *words, size_t count, uint64_t *greatest);
	/* Turns words that hold the indices of slots into proxies. */
	void (*pack)(uint64_t *words, size_t count, const unsigned char *slots,
		     const struct psi_packing *packing);
	/* Sets a field's mask to hold the highest wanted bits, in up to room. Returns its bits. */
	unsigned (*fit_mask)(uint64_t wanted, unsigned room, uint64_t *mask);
};

extern const struct psi_kernel psi_kernel_portable, psi_kernel_avx2, psi_kernel_avx512,
	psi_kernel_neon;

/* This architecture's kernels, best first, then NULL. */
extern const struct psi_kernel *const psi_kernels[];

/* For psi_kernel alone, which is inline because a call costs a tenth of a short sort. */
extern const struct psi_kernel *_Atomic psi_chosen_kernel;
__attribute__((cold, returns_nonnull)) const struct psi_kernel *psi_choose_kernel(void);

/* The best usable kernel, or the usable one that the variable PSORT_KERNEL names. */
static inline const struct psi_kernel *psi_kernel(void)
{
	const struct psi_kernel *const chosen =
		atomic_load_explicit(&psi_chosen_kernel, memory_order_relaxed);

	return chosen ? chosen : psi_choose_kernel();
}

/* The words may be a caller's floats. */
PSI_INLINE uint64_t psi_word_get(const void *words, size_t i, size_t width)
{
	const unsigned char *const at = (const unsigned char *)words + i * width;

	return width == 4 ? psi_load32(at) : psi_load64(at);
}

PSI_INLINE void psi_word_set(void *words, size_t i, size_t width, uint64_t word)
{
	unsigned char *const at = (unsigned char *)words + i * width;

	if (width == 4)
		psi_store32(at, (uint32_t)word);
	else
		psi_store64(at, word);
}

PSI_INLINE uint64_t psi_word_max(size_t width)
{
	return width == 4 ? UINT32_MAX : UINT64_MAX;
}

#endif
