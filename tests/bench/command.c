/* command PSORT: the psort command against sort(1), on a file of 10 million names. */
#include "bench.h"
#include "names.h"
#include "os/machine.h"

#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LINES = 10000000, RUNS = 5 };

/* The script finds the program in $1, and the number of CPUs in $2. Returns ms, or -1. */
static double time_script(const char *script, const char *psort)
{
	char cpus[16];
	const char *const argv[] = { "sh", "-c", script, "sh", psort, cpus, NULL };
	const double start = now_ms();
	pid_t pid;
	int status;

	snprintf(cpus, sizeof cpus, "%u", psi_default_lanes());
	if (posix_spawnp(&pid, argv[0], NULL, NULL, (char *const *)(uintptr_t)argv, environ) ||
	    waitpid(pid, &status, 0) < 0 || status)
		return -1;
	return now_ms() - start;
}

static bool write_names(void)
{
	FILE *const file = fopen("names", "w");
	char name[NAME_BYTES_MAX + 1];
	uint64_t seed = 1;

	for (size_t i = 0; file && i < LINES; i++) {
		next_name(&seed, name);
		fprintf(file, "%s\n", name);
	}
	return file && fclose(file) == 0;
}

static bool race(const char *psort)
{
	double ours[RUNS], theirs[RUNS];

	for (size_t run = 0; run < RUNS; run++) {
		ours[run] = time_script("\"$1\" names >ours", psort);
		theirs[run] =
			time_script("LC_ALL=C sort --parallel=\"$2\" -S 50% names >theirs", psort);
		if (ours[run] < 0 || theirs[run] < 0 ||
		    time_script("cmp ours theirs && rm ours theirs", psort) < 0)
			return false;
	}
	printf("%d lines: psort %.0f ms, sort %.0f ms, %.1f times as fast\n", LINES,
	       median(ours, RUNS), median(theirs, RUNS), median(theirs, RUNS) / median(ours, RUNS));
	return true;
}

int main(int argc, char **argv)
{
	char directory[] = "/tmp/psort-bench-XXXXXX";
	char *const psort = realpath(argv[argc - 1], NULL);
	const bool entered = psort && mkdtemp(directory) && chdir(directory) == 0;
	const bool raced = entered && write_names() && race(psort);

	if (entered) {
		time_script("rm -f names ours theirs", psort);
		rmdir(directory);
	}
	if (!raced)
		fputs("the race of the commands failed\n", stderr);
	free(psort);
	return !raced;
}
