/* Permutes the blocks of an array in place, on all lanes, moving each once. */
#ifndef PSI_SPLIT_BLOCKS_H
#define PSI_SPLIT_BLOCKS_H

#include "executor/context.h"

/* The goal of a seat that holds no block. */
#define PSI_HOLE SIZE_MAX

/* The array is a row of seats of one block each. The bytes after the last count as a hole. */
struct psi_blocks {
	unsigned char *array;
	size_t seats;
	size_t block_bytes;
	unsigned char *side; /* more seats, numbered on from there, which start as holes */
	size_t side_seats;
	/* For each seat of both kinds: where its block goes. No two are the same. */
	atomic_size_t *goals;
	unsigned char *hands;	    /* two blocks for each lane */
	const unsigned char **held; /* for each lane; NULL at first */
	size_t hole;		    /* where the next loose bytes go, in bytes; 0 at first */
};

/*
 * Returns false if it was stopped. All its blocks are then in the array, in any order, and
 * the caller must pour its own loose rows into the holes that are left.
 */
bool psi_move_blocks(const struct psi_context *context, struct psi_blocks *blocks);
/* Writes bytes into the holes, from where the last such call ended. */
void psi_pour_into_holes(struct psi_blocks *blocks, const unsigned char *bytes, size_t count);

#endif
