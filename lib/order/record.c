/* Filling and reading a struct psort_record. */
#include "os/base.h"
#include "os/error.h"

#include <psort/record.h>

#include <errno.h>
#include <inttypes.h>

_Static_assert(sizeof(struct psort_record) == 32, "a record is the same in memory and on the wire");

int psort_record_set(struct psort_record *record, int32_t id, const void *key, size_t length)
{
	struct psort_record filled = { .length = (uint8_t)length };

	if (!record || (length && !key))
		return psi_fail(-EINVAL, "the record or its key is NULL");
	if (length > PSORT_RECORD_KEY_MAX)
		return psi_fail(-EMSGSIZE,
				"id %" PRId32 " has a key of %zu bytes, but a record holds %d", id,
				length, PSORT_RECORD_KEY_MAX);
	psi_store32(filled.id, psi_little32((uint32_t)id));
	if (length)
		memcpy(filled.key, key, length);
	*record = filled;
	return 0;
}

int32_t psort_record_id(const struct psort_record *record)
{
	return (int32_t)psi_little32(psi_load32(record->id));
}
