/* Bare numbers: rows that are one number. Equal ones have equal bits, so any sort is stable. */
#ifndef PSI_SORT_NUMBERS_H
#define PSI_SORT_NUMBERS_H

#include "kernel/word.h"
#include "order/field.h"
#include "order/prepare.h"

struct psi_numbers {
	const struct psi_words *kernel;
	bool is_float;		 /* NaNs tie though their bits differ, so these sorts take none */
	struct psi_word_map map; /* to unsigned words */
};

/* A float that is a NaN breaks that rule, so those who sort floats look for NaNs first. */
static inline bool psi_is_bare_number(const struct psi_order *order)
{
	return psi_order_is_number(order) && order->keys->length == order->row_size &&
	       order->keys->flags <= PSORT_DESCENDING &&
	       (order->row_size > 2 || !psi_type_is(order->keys->type, PSI_FLOAT));
}

PSI_INLINE struct psi_numbers psi_numbers_of(const struct psort_key *key)
{
	const struct psi_field field = psi_field_of_key(key, true);
	const struct psi_number number = psi_number_of(&field);
	const size_t shift = 64 - 8 * number.width;

	return (struct psi_numbers){
		number.width == 4 ? &psi_kernel()->words32 : &psi_kernel()->words64,
		number.is_float,
		{ 0, number.is_float ? (uint64_t)INT64_MAX >> shift : 0, number.flip >> shift },
	};
}

/* The values are aligned to their width. spare has room for as many, or is NULL. */
PSI_INLINE void psi_sort_numbers(const struct psi_numbers *numbers, void *values, size_t count,
				 uint64_t *spare)
{
	const struct psi_word_map map = numbers->map;

	/* Only unsigned ascending numbers are words already. */
	if (map.after)
		numbers->kernel->map(values, count, &map);
	if (spare && numbers->kernel->width == 8 && !numbers->kernel->beats_radix)
		psi_sort_words_through(psi_kernel(), values, spare, count);
	else
		psi_sort_words(numbers->kernel, values, count);
	if (map.after)
		numbers->kernel->map(values, count,
				     &(struct psi_word_map){ map.after, map.if_negative, 0 });
}

/* The same, unless there is a NaN. Returns whether it has sorted. */
PSI_INLINE bool psi_try_numbers(const struct psort_key *key, void *values, size_t count,
				uint64_t *spare)
{
	const struct psi_numbers numbers = psi_numbers_of(key);

	if (numbers.is_float && numbers.kernel->has_nan(values, count))
		return false;
	psi_sort_numbers(&numbers, values, count, spare);
	return true;
}

#endif
