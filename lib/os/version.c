/* The version, which the build supplies. */
#include "psi_configured.h"

#include <psort/version.h>

const char *psort_version(void)
{
	return PSI_VERSION;
}
