/* Memory. Large buffers are mapped on huge pages, whose first touch is ten times as fast. */
#include "os/memory.h"

#include "os/base.h"
#include "os/error.h"
#include "os/system.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20 };

/* No version will have a larger struct, so a larger size was never set. */
enum { SIZED_STRUCT_MAX = 4096 };

static _Thread_local bool keeps_to_malloc;

bool psi_keep_to_malloc(bool keep)
{
	const bool before = keeps_to_malloc;

	keeps_to_malloc = keep;
	return before;
}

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

int psi_buffer_reserve(struct psi_buffer *buffer, size_t count, size_t item_size)
{
	size_t size;

	if (__builtin_mul_overflow(count, item_size, &size) || size > PTRDIFF_MAX)
		return no_memory(count, item_size);
	if (buffer->data && size <= buffer->size)
		return 0;
	psi_buffer_free(buffer);
	size = (size / CACHE_LINE + 1) * CACHE_LINE;
	if (size >= HUGE_PAGE && !keeps_to_malloc) {
		size = psi_divide_up(size, HUGE_PAGE) * HUGE_PAGE;
		buffer->data = map_huge(size);
	} else {
		/* glibc's aligned_alloc does not reuse a freed block of the same size. */
		unsigned char *const block = malloc(size + CACHE_LINE - 1);

		buffer->block = block;
		buffer->data = block ? block + -(uintptr_t)block % CACHE_LINE : NULL;
	}
	if (!buffer->data)
		return no_memory(count, item_size);
	buffer->size = size;
	return 0;
}

int psi_buffer_extend(struct psi_buffer *buffer, size_t used, size_t size)
{
	struct psi_buffer larger = { 0 };

	if (buffer->data && size <= buffer->size)
		return 0;

	const int err = psi_buffer_reserve(&larger, psi_max(size, used + used / 2), 1);

	if (err)
		return err;
	if (buffer->data)
		memcpy(larger.data, buffer->data, used);
	psi_buffer_free(buffer);
	*buffer = larger;
	return 0;
}

int psi_buffer_divide(struct psi_buffer *buffer, const size_t *sizes, void **parts, size_t count)
{
	size_t total = 0;

	for (size_t i = 0; i < count; i++)
		total += psi_round_up(sizes[i], CACHE_LINE);

	const int err = psi_buffer_reserve(buffer, total, 1);

	for (size_t i = 0, at = 0; i < count && !err; at += psi_round_up(sizes[i++], CACHE_LINE))
		parts[i] = (unsigned char *)buffer->data + at;
	return err;
}

void psi_buffer_free(struct psi_buffer *buffer)
{
	if (buffer->block)
		free(buffer->block);
	else if (buffer->data)
		munmap(buffer->data, buffer->size);
	*buffer = (struct psi_buffer){ 0 };
}

void *psi_allocate(size_t count, size_t item_size)
{
	void *const memory = calloc(psi_max(count, 1), item_size);

	if (!memory)
		no_memory(count, item_size);
	return memory;
}

int psi_copy_sized(void *to, size_t size, const void *from, const char *name)
{
	const unsigned char *const bytes = from;
	size_t given;

	memcpy(&given, from, sizeof given);
	if (given < sizeof given || given > SIZED_STRUCT_MAX || given % sizeof(unsigned))
		return psi_fail(-EINVAL, "%s.size is %zu; set it to sizeof(struct %s)", name, given,
				name);
	for (size_t i = size; i < given; i++)
		if (bytes[i])
			return psi_fail(-EINVAL, "%s sets a field that libpsort %s does not have",
					name, PSI_VERSION);
	memset(to, 0, size);
	memcpy(to, from, psi_min(given, size));
	return 0;
}
