/*
 * command PSORT: the psort command against sort(1), with the same memory and threads, on a table of
 * 3 million lines: one of 200 words, any word, a price and an integer. Both write to a new file.
 */
#include "bench.h"
#include "os/base.h"
#include "os/machine.h"

#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define DICTIONARY "/usr/share/dict/american-english"

enum { LINES = 3000000, RUNS = 5, WORDS_MAX = 1 << 17, WORD_BYTES = 64 };

static const struct race {
	const char *arguments;
	const char *locale;
} races[] = {
	{ "-S 2G", "C" },  { "-S 2G -k1,1 -k3,3nr", "C" },   { "-S 2G -k4,4n", "C" },
	{ "-S 16M", "C" }, { "-S 2G -k2,2", "en_US.UTF-8" },
};

/*
 * The script finds the program in $1, its arguments in $2 and the locale in $3. Returns ms, or -1.
 */
static double time_script(const char *script, const char *program, struct race race)
{
	char arguments[128];
	const char *const argv[] = {
		"sh", "-c", script, "sh", program, arguments, race.locale, NULL
	};
	const double start = now_ms();
	pid_t pid;
	int status;

	snprintf(arguments, sizeof arguments, "--parallel=%u -T . %s", psi_default_lanes(),
		 race.arguments);
	if (posix_spawnp(&pid, argv[0], NULL, NULL, (char *const *)(uintptr_t)argv, environ) ||
	    waitpid(pid, &status, 0) < 0 || status)
		return -1;
	return now_ms() - start;
}

static bool write_table(void)
{
	static char words[WORDS_MAX][WORD_BYTES];
	FILE *file = fopen(DICTIONARY, "r");
	size_t count = 0;

	for (; file && count < WORDS_MAX && fgets(words[count], WORD_BYTES, file); count++)
		words[count][strcspn(words[count], "\n")] = '\0';
	if (!file || fclose(file) || !count || !(file = fopen("table", "w")))
		return false;
	for (uint64_t i = 0; i < 4 * (uint64_t)LINES; i += 4)
		fprintf(file, "%s\t%s\t%.2f\t%u\n",
			words[psi_scramble(psi_scramble(i) % 200) % count],
			words[psi_scramble(i + 1) % count],
			(double)(psi_scramble(i + 2) % 100000) / 100,
			(unsigned)(psi_scramble(i + 3) % 1000000000));
	return fclose(file) == 0;
}

static bool run_race(const char *psort, struct race race)
{
	double ours[RUNS], theirs[RUNS];

	for (size_t run = 0; run < RUNS; run++) {
		theirs[run] =
			time_script("LOCPATH=. LC_ALL=$3 exec sort $2 table >theirs", psort, race);
		ours[run] = time_script("LOCPATH=. LC_ALL=$3 exec \"$1\" --locale $2 table >ours",
					psort, race);
		if (ours[run] < 0 || theirs[run] < 0 ||
		    time_script("cmp ours theirs && rm ours theirs", psort, race) < 0)
			return false;
	}
	printf("| `%s` | %s | %.0f | %.0f | %.1f |\n", race.arguments, race.locale,
	       median(ours, RUNS), median(theirs, RUNS), median(theirs, RUNS) / median(ours, RUNS));
	return fflush(stdout) == 0;
}

int main(int argc, char **argv)
{
	char directory[] = "/var/tmp/psort-bench-XXXXXX";
	char *const psort = realpath(argv[argc - 1], NULL);
	const bool entered = psort && mkdtemp(directory) && chdir(directory) == 0;
	bool raced = entered && write_table() &&
		     time_script("localedef -i en_US -f UTF-8 ./en_US.UTF-8", psort, *races) >= 0;

	puts("| arguments | locale | psort, ms | sort, ms | ratio |\n|---|---|--:|--:|--:|");
	for (size_t i = 0; raced && i < COUNT(races); i++)
		raced = run_race(psort, races[i]);
	if (entered) {
		time_script("rm -rf table ours theirs en_US.UTF-8", psort, *races);
		rmdir(directory);
	}
	if (!raced)
		fputs("the race of the commands failed; it needs GNU sort, localedef "
		      "and " DICTIONARY "\n",
		      stderr);
	free(psort);
	return !raced;
}
