/* A 32-byte row that holds an id and a short key. */
#ifndef PSORT_RECORD_H
#define PSORT_RECORD_H

#include <psort/linkage.h>

#include <stddef.h>
#include <stdint.h>

PSORT_BEGIN_DECLS

#define PSORT_RECORD_KEY_MAX 27

/* The buffer codec's record, the same in memory and on the wire. Its id never breaks a tie. */
struct psort_record {
	uint8_t length;
	uint8_t id[4];			   /* int32, little-endian */
	uint8_t key[PSORT_RECORD_KEY_MAX]; /* bytes past length may hold anything */
};

/* Fills the record and zeroes its padding. A longer key gets -EMSGSIZE, and changes nothing. */
PSORT_API int psort_record_set(struct psort_record *record, int32_t id, const void *key,
			       size_t length);
PSORT_API int32_t psort_record_id(const struct psort_record *record);

PSORT_END_DECLS

#endif
