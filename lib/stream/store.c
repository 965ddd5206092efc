/* Keeps the stream's first failure, and seals and opens pages as store.h describes. */
#include "stream/store.h"

#include "stream/checksum.h"
#include "stream/coding.h"

#include <errno.h>
#include <sched.h>

void psi_store_fail(struct psi_store *store, int err)
{
	if (!atomic_exchange(&store->has_failed, true)) {
		psi_result_save(&store->failure, err);
		store->stop = true;
	}
	/*
	 * If another thread failed first, it is about to raise the stop. Our caller relies on that.
	 */
	while (!store->stop)
		sched_yield();
}

int psi_callback_failed(const char *name, ptrdiff_t result)
{
	if (result > 0 || result < -PSI_ERRNO_MAX)
		return psi_fail(-EINVAL, "the stream's %s function returned %td, which is no error",
				name, result);
	errno = (int)-result;
	return psi_fail_errno("the stream's %s function failed", name);
}

/* psort/stream.h promises pack this much. */
static size_t room_for_pack(size_t bytes)
{
	return bytes + bytes / 8 + 1024;
}

size_t psi_page_room(const struct psi_store *store, size_t bytes)
{
	return store->pack ? room_for_pack(bytes) + sizeof(uint64_t) : bytes;
}

int psi_page_seal(const struct psi_store *store, struct psi_page *page, const unsigned char *bytes,
		  unsigned char *out)
{
	page->stored_bytes = page->bytes;
	page->checksum = psi_checksum(bytes, page->bytes);
	if (!store->pack)
		return 0;

	const size_t room = room_for_pack(page->bytes);
	const ptrdiff_t packed = store->pack(out, room, bytes, page->bytes, store->context);

	if (packed < 0)
		return psi_callback_failed("pack", packed);
	if ((size_t)packed > room)
		return psi_fail(-EOVERFLOW, "pack returned %td bytes, but had room for %zu", packed,
				room);
	psi_store64(out + packed, page->checksum);
	page->stored_bytes = (size_t)packed + sizeof(uint64_t);
	page->checksum = psi_checksum(out, page->stored_bytes);
	return 0;
}

int psi_page_open(const struct psi_store *store, const struct psi_page *page, uint64_t address,
		  const unsigned char *stored, unsigned char *out)
{
	PSI_ASSERT(store->unpack ? page->stored_bytes >= sizeof(uint64_t) :
				   page->stored_bytes == page->bytes);
	if (psi_checksum(stored, page->stored_bytes) != page->checksum)
		return psi_disk_damaged(&store->disk, address);
	if (!store->unpack)
		return 0;

	const size_t packed = page->stored_bytes - sizeof(uint64_t);
	const ptrdiff_t bytes = store->unpack(out, page->bytes, stored, packed, store->context);

	if (bytes < 0)
		return psi_callback_failed("unpack", bytes);
	if ((size_t)bytes != page->bytes)
		return psi_fail(-EIO, "unpack returned %td bytes for a page of %zu", bytes,
				page->bytes);
	if (psi_checksum(out, page->bytes) != psi_load64(stored + packed))
		return psi_fail(-EIO, "unpack did not give back the bytes that pack was given");
	return 0;
}

int psi_page_open_into(const struct psi_store *store, const struct psi_page *page, uint64_t address,
		       const unsigned char **bytes, struct psi_buffer *out)
{
	int err = store->unpack ? psi_buffer_extend(out, store->allocator, 0,
						    page->bytes + PSI_SLACK_BYTES) :
				  0;

	if (!err && !(err = psi_page_open(store, page, address, *bytes, out->data)) &&
	    store->unpack)
		*bytes = out->data;
	return err;
}
