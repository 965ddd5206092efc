/*
 * All of the library's memory comes from here: from the host's allocator if there is one, and
 * otherwise from malloc. Without a host's allocator, large buffers are mapped on huge pages
 * instead, where the first touch of each byte is about ten times as fast.
 */
#include "executor/memory.h"

#include "os/base.h"
#include "os/error.h"
#include "os/system.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>

/* PAGE_MAX_BYTES is a multiple of the page size on every system that we run on. */
enum { CACHE_LINE = 64, PAGE_MAX_BYTES = 64 << 10, HUGE_PAGE = 2 << 20 };

/* What psi_allocate puts before the memory that it returns. */
struct header {
	_Alignas(max_align_t) struct psi_allocation allocation;
};

/* Aligns by hand, since glibc's aligned_alloc does not reuse freed memory of the same size. */
static void *from_malloc(size_t bytes, size_t alignment, void *context)
{
	unsigned char *const whole = malloc(bytes + alignment);

	(void)context;
	if (!whole)
		return NULL;

	/* The byte before the result says how far back malloc's memory starts. */
	const size_t skip = alignment - (uintptr_t)whole % alignment;

	PSI_ASSERT(alignment <= UCHAR_MAX);
	whole[skip - 1] = (unsigned char)skip;
	return whole + skip;
}

static void to_malloc(void *memory, size_t bytes, void *context)
{
	unsigned char *const start = memory;

	(void)bytes;
	(void)context;
	free(start - start[-1]);
}

const struct psi_allocator psi_malloc_only = { from_malloc, to_malloc, NULL };

static void unmap(void *memory, size_t bytes, void *context)
{
	(void)context;
	munmap(memory, bytes);
}

/* Maps one huge page too many, and unmaps both ends so that the rest starts on a huge page. */
static void *map_huge(size_t size)
{
	unsigned char *const mapped = mmap(NULL, size + HUGE_PAGE, PROT_READ | PROT_WRITE,
					   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (mapped == MAP_FAILED)
		return NULL;

	const size_t skip = -(uintptr_t)mapped % HUGE_PAGE;

	if (skip)
		munmap(mapped, skip);
	munmap(mapped + skip + size, HUGE_PAGE - skip);
	psi_advise_huge_pages(mapped + skip, size);
	return mapped + skip;
}

static int no_memory(size_t count, size_t item_size)
{
	return psi_fail(-ENOMEM, "out of memory: cannot allocate %.0f bytes",
			(double)count * (double)item_size);
}

/* Rounds the size up to the next larger multiple of the alignment. On failure, memory is NULL. */
static struct psi_allocation take(const struct psi_allocator *allocator, size_t bytes,
				  size_t alignment)
{
	bytes = (bytes / alignment + 1) * alignment;
	if (!allocator || !allocator->allocate) {
		if (bytes >= HUGE_PAGE) {
			/* Rounding up to a huge page could waste nearly 2 MiB. */
			bytes = psi_round_up(bytes, PAGE_MAX_BYTES);
			return (struct psi_allocation){ map_huge(bytes), bytes, unmap, NULL };
		}
		allocator = &psi_malloc_only;
	}
	return (struct psi_allocation){ allocator->allocate(bytes, alignment, allocator->context),
					bytes, allocator->release, allocator->context };
}

static void give_back(struct psi_allocation allocation)
{
	if (allocation.memory)
		allocation.release(allocation.memory, allocation.bytes, allocation.context);
}

int psi_buffer_reserve(struct psi_buffer *buffer, const struct psi_allocator *allocator,
		       size_t count, size_t item_size)
{
	size_t size;

	if (__builtin_mul_overflow(count, item_size, &size) || size > PTRDIFF_MAX)
		return no_memory(count, item_size);
	if (buffer->data && size <= buffer->size)
		return 0;
	psi_buffer_free(buffer);

	const struct psi_allocation allocation = take(allocator, size, CACHE_LINE);

	if (!allocation.memory)
		return no_memory(count, item_size);
	*buffer = (struct psi_buffer){ allocation.memory, allocation.bytes, allocation };
	return 0;
}

int psi_buffer_extend(struct psi_buffer *buffer, const struct psi_allocator *allocator, size_t used,
		      size_t size)
{
	struct psi_buffer larger = { 0 };

	if (buffer->data && size <= buffer->size)
		return 0;

	const int err = psi_buffer_reserve(&larger, allocator, psi_max(size, used + used / 2), 1);

	if (err)
		return err;
	if (buffer->data)
		memcpy(larger.data, buffer->data, used);
	psi_buffer_free(buffer);
	*buffer = larger;
	return 0;
}

int psi_buffer_divide(struct psi_buffer *buffer, const struct psi_allocator *allocator,
		      const size_t *sizes, void **parts, size_t count)
{
	size_t total = 0;

	for (size_t i = 0; i < count; i++)
		total += psi_round_up(sizes[i], CACHE_LINE);

	const int err = psi_buffer_reserve(buffer, allocator, total, 1);

	for (size_t i = 0, at = 0; i < count && !err; at += psi_round_up(sizes[i++], CACHE_LINE))
		parts[i] = (unsigned char *)buffer->data + at;
	return err;
}

void psi_buffer_free(struct psi_buffer *buffer)
{
	give_back(buffer->allocation);
	*buffer = (struct psi_buffer){ 0 };
}

void *psi_allocate(const struct psi_allocator *allocator, size_t count, size_t item_size)
{
	struct psi_allocation allocation = { 0 };
	size_t size;

	if (!__builtin_mul_overflow(count, item_size, &size) && size <= PTRDIFF_MAX)
		allocation = take(allocator, sizeof(struct header) + size, _Alignof(struct header));

	struct header *const header = allocation.memory;

	if (!header) {
		no_memory(count, item_size);
		return NULL;
	}
	header->allocation = allocation;
	return memset(header + 1, 0, size);
}

char *psi_copy_text(const struct psi_allocator *allocator, const char *text)
{
	const size_t size = strlen(text) + 1;
	char *const copy = psi_allocate(allocator, size, 1);

	return copy ? memcpy(copy, text, size) : NULL;
}

void psi_release(void *memory)
{
	if (memory)
		give_back(((const struct header *)memory)[-1].allocation);
}
