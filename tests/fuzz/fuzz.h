/* What the fuzz targets share: their input, assertions, and a link whose peer is that input. */
#ifndef TESTS_FUZZ_H
#define TESTS_FUZZ_H

#include "protocol/frame.h"

#include <psort/psort.h>

#include <stdio.h>
#include <stdlib.h>

#define require(condition)                                                                      \
	((condition) ? (void)0 :                                                                \
		       (fprintf(stderr, "%s:%d: not so: %s\n", __FILE__, __LINE__, #condition), \
			abort()))

/* Longer inputs are cut to this. */
enum { INPUT_MAX = 4096 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
/* Each target's body. Meanwhile no buffer may grow out of proportion to the input. */
void fuzz(struct psort_slice input);

/* Takes up to so many bytes from the front. */
struct psort_slice take_bytes(struct psort_slice *input, size_t bytes);
/* Gives 0 when the input has run out. */
uint8_t take_byte(struct psort_slice *input);
/* A copy of exactly its size, so that ASan sees a read past it. */
void *exact_copy(struct psort_slice bytes);

/* Sets up a link with a buffer of exactly its capacity. Free link->base.buffer afterwards. */
void open_link(struct psi_link *link, size_t io_bytes, const struct psort_transport *transport);

/*
 * Makes a sound frame in the link's buffer from a short form, so that mutations get past the frame
 * reader: a byte each for type, flags, value and length, and then the payload. Returns the flags.
 */
uint8_t take_frame(struct psort_slice *input, struct psort_link *link, struct psi_frame *frame);
/* Writes the header and the newline around a payload that is in place. Returns the whole size. */
size_t wrap_frame(struct psort_link *link, struct psi_frame frame);
/* Reads the header of a frame without checking it. */
struct psi_frame peek_frame(const unsigned char *header);

#endif
