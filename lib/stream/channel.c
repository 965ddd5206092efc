/*
 * Exchanges notes and parcels, and spreads the first failure (channel.h).
 *
 * The group's function needs both ends to know each length, and cannot report a lack of memory. So
 * shipping takes three calls of it:
 *
 * 1. Notes with the length and checksum of each parcel.
 * 2. Notes again, after each rank has allocated its inbox, in case one could not.
 * 3. The parcels.
 */
#include "stream/channel.h"

#include "stream/checksum.h"
#include "stream/coding.h"

#include <errno.h>

/* psort/group.h promises the exchange function that every length is under this. */
enum { PARCEL_LIMIT_BYTES = 1 << 30 };

int psi_channel_init(struct psi_channel *channel, const struct psort_group *group,
		     struct psi_store *store)
{
	const size_t notes = group->ranks * sizeof(struct psi_note);
	const size_t vectors = group->ranks * sizeof(struct iovec);
	const size_t sizes[] = { notes, notes, vectors, vectors, vectors, vectors };
	void *parts[PSI_COUNT(sizes)];
	const int err = psi_buffer_divide(&channel->memory, store->allocator, sizes, parts,
					  PSI_COUNT(sizes));

	PSI_ASSERT(group->exchange && group->rank < group->ranks);
	if (err)
		return err;
	memset(channel->memory.data, 0, channel->memory.size);
	*channel = (struct psi_channel){ .group = *group,
					 .store = store,
					 .told = parts[0],
					 .heard = parts[1],
					 .parcels = parts[2],
					 .arrivals = parts[3],
					 .out = parts[4],
					 .in = parts[5],
					 .memory = channel->memory };
	return 0;
}

void psi_channel_free(struct psi_channel *channel)
{
	psi_buffer_free(&channel->memory);
	psi_buffer_free(&channel->inbox);
}

static bool exchange(struct psi_channel *channel)
{
	const int err = channel->group.exchange(channel->out, channel->in, channel->group.context);

	if (err) {
		psi_store_fail(channel->store, psi_callback_failed("exchange", err));
		channel->is_closed = true;
	}
	return !err;
}

/* The lowest rank that has failed sends its message to all others, and the channel closes. */
static void spread_failure(struct psi_channel *channel, unsigned failed)
{
	const int64_t error = channel->heard[failed].error;
	const bool is_own = failed == channel->group.rank;
	char message[PSI_MESSAGE_SIZE] = "";

	if (is_own)
		strncpy(message, channel->store->failure.message, sizeof message);
	for (unsigned i = 0; i < channel->group.ranks; i++) {
		channel->out[i] =
			(struct iovec){ message, is_own && i != failed ? sizeof message : 0 };
		channel->in[i] =
			(struct iovec){ message, !is_own && i == failed ? sizeof message : 0 };
	}
	if (exchange(channel))
		psi_store_fail(channel->store,
			       psi_fail(error < 0 && error >= -PSI_ERRNO_MAX ? (int)error : -EPROTO,
					"rank %u: %.*s", failed, PSI_MESSAGE_SIZE - 32, message));
	channel->is_closed = true;
}

bool psi_channel_tell(struct psi_channel *channel)
{
	const int error = channel->store->stop ? channel->store->failure.error : 0;

	if (channel->is_closed)
		return false;
	for (unsigned i = 0; i < channel->group.ranks; i++) {
		channel->told[i].error = error;
		channel->out[i] = (struct iovec){ &channel->told[i], sizeof *channel->told };
		channel->in[i] = (struct iovec){ &channel->heard[i], sizeof *channel->heard };
	}
	exchange(channel);
	for (unsigned i = 0; i < channel->group.ranks && !channel->is_closed; i++)
		if (channel->heard[i].error)
			spread_failure(channel, i);
	return !channel->is_closed;
}

bool psi_channel_tell_all(struct psi_channel *channel, uint64_t first, uint64_t second,
			  uint64_t third)
{
	for (unsigned i = 0; i < channel->group.ranks; i++)
		channel->told[i] = (struct psi_note){ 0, { first, second, third } };
	return psi_channel_tell(channel);
}

/* A rank's parcel to itself stays where it is. */
static size_t bytes_to(const struct psi_channel *channel, unsigned rank)
{
	return rank == channel->group.rank ? 0 : channel->parcels[rank].iov_len;
}

static uint64_t checksum_of(const void *data, size_t bytes)
{
	return bytes ? psi_checksum(data, bytes) : 0;
}

/* Puts the length and checksum of each parcel into the note for its rank. */
static void announce(struct psi_channel *channel)
{
	for (unsigned i = 0; i < channel->group.ranks && !channel->store->stop; i++) {
		const size_t bytes = bytes_to(channel, i);

		if (bytes >= PARCEL_LIMIT_BYTES)
			psi_store_fail(
				channel->store,
				psi_fail(-EMSGSIZE,
					 "a row of about 1 GiB or more cannot go to another rank"));
		else
			channel->told[i] = (struct psi_note){
				0, { bytes, checksum_of(channel->parcels[i].iov_base, bytes) }
			};
	}
}

static int make_room(struct psi_channel *channel)
{
	uint64_t total = PSI_SLACK_BYTES;

	for (unsigned i = 0; i < channel->group.ranks; i++) {
		if (channel->heard[i].values[0] >= PARCEL_LIMIT_BYTES)
			return psi_fail(-EIO, "the group's exchange has damaged what rank %u sent",
					i);
		total += channel->heard[i].values[0];
	}
	if (total > PTRDIFF_MAX / 2)
		return psi_fail(-ENOMEM, "what the ranks send at once is too large for memory");
	return total <= channel->inbox.size ?
		       0 :
		       psi_buffer_reserve(&channel->inbox, channel->store->allocator,
					  (size_t)(total + total / 8), 1);
}

bool psi_channel_ship(struct psi_channel *channel)
{
	int err;

	announce(channel);
	if (!psi_channel_tell(channel))
		return false;
	if ((err = make_room(channel)))
		psi_store_fail(channel->store, err);
	/* Nothing is sent until every rank has room. The notes stay the same. */
	if (!psi_channel_tell(channel))
		return false;

	unsigned char *at = channel->inbox.data;

	for (unsigned i = 0; i < channel->group.ranks; at += channel->in[i++].iov_len) {
		const size_t bytes = bytes_to(channel, i);

		channel->out[i] =
			(struct iovec){ bytes ? channel->parcels[i].iov_base : at, bytes };
		channel->in[i] = (struct iovec){ at, (size_t)channel->heard[i].values[0] };
	}
	PSI_ASSERT(at + PSI_SLACK_BYTES <=
		   (unsigned char *)channel->inbox.data + channel->inbox.size);
	if (!exchange(channel))
		return false;
	for (unsigned i = 0; i < channel->group.ranks; i++) {
		channel->arrivals[i] =
			i == channel->group.rank ? channel->parcels[i] : channel->in[i];
		if (checksum_of(channel->in[i].iov_base, channel->in[i].iov_len) !=
		    channel->heard[i].values[1])
			psi_store_fail(
				channel->store,
				psi_fail(-EIO, "the group's exchange has damaged what rank %u sent",
					 i));
	}
	return true;
}
