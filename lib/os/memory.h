/* Buffers that grow on demand, and structs that grow between versions. */
#ifndef PSI_OS_MEMORY_H
#define PSI_OS_MEMORY_H

#include <stdbool.h>
#include <stddef.h>

/* Starts zeroed. Its data is aligned to 64 bytes, and on huge pages when large. */
struct psi_buffer {
	void *data;
	size_t size;
	void *block; /* what malloc gave, or NULL if data is mapped */
};

/* Sets whether this thread's new buffers come from malloc, however large. Returns what it was. */
bool psi_keep_to_malloc(bool keep);

/* Makes room for count items. Growing loses the contents. */
int psi_buffer_reserve(struct psi_buffer *buffer, size_t count, size_t item_size);
/* Makes room for size bytes, keeping the first used. Repeated calls take linear time. */
int psi_buffer_extend(struct psi_buffer *buffer, size_t used, size_t size);
/*
 * Makes room for count parts of these sizes, and points to each. They are aligned as the buffer is.
 */
int psi_buffer_divide(struct psi_buffer *buffer, const size_t *sizes, void **parts, size_t count);
void psi_buffer_free(struct psi_buffer *buffer);

/* calloc that explains its failure. */
void *psi_allocate(size_t count, size_t item_size);

/*
 * Copies a caller's struct that begins with its size. Missing fields read as zero; a longer struct
 * is refused unless its tail is zero.
 */
int psi_copy_sized(void *to, size_t size, const void *from, const char *name);

#endif
