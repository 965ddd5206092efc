/* The checks of psort_stream_new. */
#include "stream/options.h"

#include "order/check.h"
#include "order/type.h"
#include "os/error.h"
#include "os/sized.h"
#include "stream/budget.h"
#include "stream/disk.h"

#include <psort/error.h>

#include <errno.h>

/* It keeps the size of an array with an entry for each rank within 32 bits. */
enum { RANKS_MAX = 1 << 24 };

static int check_directories(const struct psort_stream_options *options)
{
	const char *const one[] = { options->directory, NULL };
	const char *const *const names = options->directories ? options->directories : one;
	size_t count = 0;

	if (options->directories && (options->directory || !*names))
		return psi_fail(-EINVAL,
				"directories needs a name, and stands in place of directory");
	for (; names[count]; count++)
		if (!*names[count])
			return psi_fail(-EINVAL, "the directory's name is empty");
	if (count > PSI_DIRECTORIES_MAX)
		return psi_fail(-EINVAL, "there are over %d directories", PSI_DIRECTORIES_MAX);
	return 0;
}

static int check_carried(const struct psort_stream_options *options)
{
	const struct psort_order as_keys = { .row_size = options->order->row_size,
					     .keys = options->carried,
					     .key_count = options->carried_count };
	const int err = as_keys.key_count ? psi_order_check(&as_keys, NULL, 0) : 0;

	if (err)
		return psi_fail(err, "carried: %s", psort_last_error());
	for (size_t i = 0; i < as_keys.key_count; i++)
		if (!psi_type_is(as_keys.keys[i].type, PSI_POINTER))
			return psi_fail(-EINVAL,
					"carried member %zu is no slice or char pointer; the row "
					"itself is always kept",
					i);
	return 0;
}

/* A pointer changes when its text is copied, so no key may read its bytes as something else. */
static bool overlaps(const struct psort_key *pointer, const struct psort_key *other)
{
	if (other->type == PSORT_COMPUTED ||
	    (other->offset == pointer->offset && other->type == pointer->type))
		return false;
	return other->offset < pointer->offset + sizeof(void *) &&
	       pointer->offset < other->offset + other->length;
}

static int check_pointers(const struct psort_stream_options *options)
{
	const size_t count = options->order->key_count + options->carried_count;

	if (options->order->flags & PSORT_ROWS_ARE_POINTERS)
		return psi_fail(-EINVAL, "a stream copies its rows, so they cannot be pointers");
	for (size_t i = 0; i < count; i++) {
		const struct psort_key *const key = psi_key_or_carried(options, i);

		for (size_t j = 0; psi_type_is(key->type, PSI_POINTER) && j < count; j++)
			if (overlaps(key, psi_key_or_carried(options, j)))
				return psi_fail(-EINVAL, "a key overlaps the pointer at offset %zu",
						key->offset);
	}
	return 0;
}

static int read_group(struct psort_group *group, const struct psort_group *given)
{
	const int err = psi_copy_sized(group, sizeof *group, given, "psort_group");

	if (err)
		return err;
	if (!group->exchange)
		return psi_fail(-EINVAL, "the group has no exchange function");
	if (group->rank >= group->ranks || group->ranks > RANKS_MAX)
		return psi_fail(-EINVAL, "the group has rank %u of %u, and may have 1 to %d",
				group->rank, group->ranks, RANKS_MAX);
	return 0;
}

int psi_stream_read_options(struct psort_stream_options *options, struct psort_group *group,
			    const struct psort_stream_options *given)
{
	int err = psi_copy_sized(options, sizeof *options, given, "psort_stream_options");

	if (err || (err = psi_order_check(options->order, NULL, 0)))
		return err;
	if (options->flags & ~(unsigned)PSORT_STREAM_UNIQUE)
		return psi_fail(-EINVAL, "the stream has an unknown flag in %#x", options->flags);
	if (!options->pack != !options->unpack)
		return psi_fail(-EINVAL, "pack and unpack need each other");
	if ((err = check_directories(options)) || (err = check_carried(options)) ||
	    (err = check_pointers(options)))
		return err;
	if (options->memory_bytes && options->memory_bytes < PSI_BUDGET_MIN_BYTES)
		return psi_fail(-EINVAL, "memory_bytes is %zu, under the least of %d",
				options->memory_bytes, PSI_BUDGET_MIN_BYTES);
	if (options->group) {
		err = read_group(group, options->group);
		options->group = group;
	}
	return err;
}
