/* The allocator, through which all memory comes, and buffers that grow on demand. */
#ifndef PSI_EXECUTOR_MEMORY_H
#define PSI_EXECUTOR_MEMORY_H

#include <stddef.h>

/*
 * As in struct psort_host, and safe on any thread. NULL or a zeroed one is the default: malloc, and
 * huge pages for large buffers.
 */
struct psi_allocator {
	void *(*allocate)(size_t bytes, size_t alignment, void *context);
	void (*release)(void *memory, size_t bytes, void *context);
	void *context;
};

/* An allocator that uses malloc even for large buffers. */
extern const struct psi_allocator psi_malloc_only;

/* Memory with the means to release it. So it may outlive the struct psi_allocator it came from. */
struct psi_allocation {
	void *memory;
	size_t bytes;
	void (*release)(void *memory, size_t bytes, void *context);
	void *context;
};

/* Starts zeroed. Its data is aligned to 64 bytes. */
struct psi_buffer {
	void *data;
	size_t size;
	struct psi_allocation allocation;
};

/* Makes room for count items. Growing loses the contents. */
int psi_buffer_reserve(struct psi_buffer *buffer, const struct psi_allocator *allocator,
		       size_t count, size_t item_size);
/* Makes room for size bytes, keeping the first used. Repeated calls take linear time. */
int psi_buffer_extend(struct psi_buffer *buffer, const struct psi_allocator *allocator, size_t used,
		      size_t size);
/*
 * Makes room for count parts of the given sizes, and points parts[i] at each. Every part is aligned
 * to 64 bytes.
 */
int psi_buffer_divide(struct psi_buffer *buffer, const struct psi_allocator *allocator,
		      const size_t *sizes, void **parts, size_t count);
void psi_buffer_free(struct psi_buffer *buffer);

/* As calloc. On failure it sets the thread's message. */
void *psi_allocate(const struct psi_allocator *allocator, size_t count, size_t item_size);
char *psi_copy_text(const struct psi_allocator *allocator, const char *text);
/* Frees what psi_allocate or psi_copy_text returned. Takes NULL. */
void psi_release(void *memory);

#endif
