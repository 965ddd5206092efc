/* Checks a stream's options. The rest of the stream takes them as valid. */
#ifndef PSI_STREAM_OPTIONS_H
#define PSI_STREAM_OPTIONS_H

#include <psort/stream.h>

/*
 * Copies the caller's options, and refuses any that are invalid. If they have a group, that is
 * copied into *group, and options->group points there.
 */
int psi_stream_read_options(struct psort_stream_options *options, struct psort_group *group,
			    const struct psort_stream_options *given);

/* The order's keys and then the carried members, as one list. */
static inline const struct psort_key *psi_key_or_carried(const struct psort_stream_options *options,
							 size_t i)
{
	const struct psort_order *const order = options->order;

	return i < order->key_count ? &order->keys[i] : &options->carried[i - order->key_count];
}

#endif
