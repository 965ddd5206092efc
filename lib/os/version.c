/* The version, which the build supplies. */
#include <psort/version.h>

const char *psort_version(void)
{
	return PSI_VERSION;
}
