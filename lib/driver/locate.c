/* Finds psort-worker: by PSORT_WORKER, from the shared library, or where it was installed. */
#include "driver/config.h"
#include "os/base.h"
#include "os/error.h"
#include "os/system.h"
#include "psi_configured.h"

#include <psort/error.h>

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

/* A program that holds the static library may lie anywhere, so its directory is never searched. */
static bool find_library_directory(char *directory)
{
	char *const slash = psi_find_own_file(directory) ? strrchr(directory, '/') : NULL;

	if (!slash || strncmp(slash, "/libpsort.", strlen("/libpsort.")) != 0)
		return false;
	*slash = '\0';
	return true;
}

/* Adds a path that fails to the message. */
static bool try_path(char *path, const char *directory, const char *rest)
{
	if (snprintf(path, PATH_MAX, "%s%s", directory, rest) < PATH_MAX && access(path, X_OK) == 0)
		return true;
	psi_explain("%s %s", psort_last_error(), path);
	return false;
}

int psi_locate_worker(char *path)
{
	const char *const chosen = psi_trusted_variable("PSORT_WORKER");
	char directory[PATH_MAX];
	struct psi_result before;

	if (chosen) {
		errno = ENAMETOOLONG;
		if (snprintf(path, PATH_MAX, "%s", chosen) < PATH_MAX && access(path, X_OK) == 0)
			return 0;
		return psi_fail_errno("PSORT_WORKER is %s, which cannot be run", chosen);
	}
	psi_result_save(&before, -ENOENT);
	psi_explain("cannot find psort-worker; set PSORT_WORKER or worker_argv; tried");
	/* In a build tree the worker lies beside the library. */
	if ((find_library_directory(directory) &&
	     (try_path(path, directory, "/" PSI_WORKER_FROM_LIBDIR) ||
	      try_path(path, directory, "/psort-worker"))) ||
	    try_path(path, "", PSI_WORKER_PATH)) {
		psi_result_restore(&before);
		return 0;
	}
	return -ENOENT;
}
