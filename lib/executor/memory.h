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

/* Maps nothing, however large the buffer. */
extern const struct psi_allocator psi_malloc_only;

/* Memory that knows its way back, so it may outlive the struct psi_allocator that it came from. */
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
 * Makes room for count parts of these sizes, and points to each. They are aligned as the buffer is.
 */
int psi_buffer_divide(struct psi_buffer *buffer, const struct psi_allocator *allocator,
		      const size_t *sizes, void **parts, size_t count);
void psi_buffer_free(struct psi_buffer *buffer);

/* As calloc, and explains its failure. */
void *psi_allocate(const struct psi_allocator *allocator, size_t count, size_t item_size);
char *psi_copy_text(const struct psi_allocator *allocator, const char *text);
/* Frees what those two gave. Takes NULL. */
void psi_release(void *memory);

#endif
