/* Copies structs that grow between versions. */
#include "os/sized.h"

#include "os/base.h"
#include "os/error.h"
#include "psi_configured.h"

#include <errno.h>

/* No version will have a larger struct, so a larger size was never set. */
enum { SIZED_STRUCT_MAX = 4096 };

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
