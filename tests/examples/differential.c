/*
 * differential PSORT FIRST_SEED SEEDS [--locale]: draws options and lines, and fails if psort's
 * output or status differs from that of the system's GNU sort. It works in the current directory.
 *
 * Never drawn are the things in which versions of GNU sort differ from their manual or each other:
 * NaNs, the suffixes R and Q (which -f makes of r), and the byte 0x80 in a number. Hidden names
 * under -V are drawn only if this sort orders them as current ones do.
 */
#include "support/test.h"

#include <ctype.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ARGUMENTS_MAX = 48, ARGUMENT_BYTES = 64, FILES_MAX = 20 };

static uint64_t dice;
static bool in_locale, sort_knows_hidden_names;

static struct {
	char words[ARGUMENTS_MAX][ARGUMENT_BYTES];
	size_t count;
	char separator;
	char terminator;
} trial;

static size_t below(size_t limit)
{
	return random_below(&dice, limit);
}

#define PICK(...) \
	((const char *const[]){ __VA_ARGS__ })[below(COUNT(((const char *const[]){ __VA_ARGS__ })))]

__attribute__((format(printf, 1, 2))) static void add_word(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(trial.words[trial.count++], ARGUMENT_BYTES, format, arguments);
	va_end(arguments);
}

static const char *draw_letters(void)
{
	return below(3) ? PICK("", "", "", "n", "n", "g", "h", "M", "V", "V", "r", "b", "f", "d",
			       "i") :
			  PICK("nr", "bn", "fd", "di", "fi", "Vr", "Vf", "Vd", "bf", "hr", "gr",
			       "bh", "Mb", "br", "fn", "bV", "iV", "Mr", "rf", "nM", "dn");
}

static void draw_key(void)
{
	char start[16] = "", end[32] = "";
	const size_t field = 1 + below(3);

	if (!below(3))
		snprintf(start, sizeof start, ".%zu", below(40) ? 1 + below(4) : 0);
	if (below(4))
		snprintf(end, sizeof end, ",%zu%s%s", below(3) ? field : below(5),
			 PICK("", "", "", "", ".0", ".1", ".2", ".5"), PICK("", "", "", "b", "r"));

	const char *const letters = draw_letters();
	const bool at_start = below(2);

	add_word("%s%zu%s%s%s%s", PICK("-k", "--key="), field, start, at_start ? letters : "", end,
		 at_start ? "" : letters);
}

static void draw_old_key(void)
{
	add_word("+%zu%s%s", below(3), PICK("", "", ".0", ".1", ".3"), draw_letters());
	if (below(4))
		add_word("-%zu%s%s", below(4), PICK("", "", "", ".0", ".1", ".5"),
			 PICK("", "", "", "b", "r"));
}

static void draw_options(void)
{
	const char *const letters = below(2) ? draw_letters() : "";

	trial.count = 0;
	trial.terminator = below(8) ? '\n' : '\0';
	trial.separator = *PICK(" ", " ", "\t", ":", ",", "", ".");
	if (!trial.terminator)
		add_word("-z");
	if (!trial.separator)
		add_word("-t\\0");
	else if (trial.separator != ' ' || !below(4))
		add_word("-t%c", trial.separator);
	for (size_t keys = below(4); keys; keys--)
		(below(6) ? draw_key : draw_old_key)();
	if (*letters)
		add_word("-%s", letters);
	for (size_t others = below(3); others; others--)
		add_word("%s",
			 PICK("-s", "-u", "-r", "-s", "-u", "-r", "--rev", "--sort=num", "--sta",
			      "--sort=version", "--parallel=3", "-S1b", "-S10%", "-T.", "-y0"));
}

static void write_number(FILE *file)
{
	fputs(PICK("", "", "", "", "-", "-", "+", " ", "\t-", "0", "-0", "00"), file);
	for (size_t digits = below(12) ? below(4) : 95 + below(12); digits; digits--)
		fputs(below(12) ? PICK("0", "1", "1", "2", "9") : PICK(",", ".", ",,"), file);
	if (!below(3))
		fprintf(file, "%s%s", PICK(".", ".", ","),
			PICK("", "0", "5", "50", "05", "000", "999999999999999999999"));
	if (!below(3))
		fputs(PICK("K", "k", "M", "G", "T", "P", "E", "Z", "Y", "m", "e3", "e-2", "E4930",
			   "e-4940", "e9999", "x1f", "x", "%"),
		      file);
}

static void write_field(FILE *file, size_t kind)
{
	for (size_t parts = kind ? below(5) : 0; parts; parts--) {
		if (kind == 1)
			fputs(PICK("a", "b", "A", "B", "ab", " ", "  ", "\t", "-", "_", "z", "1",
				   "\xc3\xa9", "\xc3\x89", "\xc3\x9f", "e", "'"),
			      file);
		else if (kind == 2)
			fputs(PICK(".", ".", "..", "~", "0", "1", "01", "10", "9", "a", "rc", "-",
				   ".tar", ".gz", ".a1", "_", "Z", ".~"),
			      file);
		else if (kind == 3)
			fputs(PICK("Jan", "FEB", "mar", "Mai", "may", "Okt", "dec", "Dez", "ju",
				   " ", "x", "M\xc3\xa4r", "inf", "-inf", "Infinity"),
			      file);
		else
			fputc(*PICK("", "\1", "\2", "\3", "\n", "\r", "\v", "\x7f", "a", "5", " ",
				    in_locale ? "b" : "\xff", in_locale ? "c" : "\xa0"),
			      file);
	}
	if (!kind)
		write_number(file);
}

static bool sorts_versions(void)
{
	for (size_t i = 0; i < trial.count; i++)
		if (strchr(trial.words[i], 'V') || strstr(trial.words[i], "version"))
			return true;
	return false;
}

/* Replaces each dot that could start both a key and an extension. A key skips up to 3 bytes. */
static void unhide_names(char *text, size_t bytes)
{
	for (size_t i = 0, in_word = 0; i < bytes; i++) {
		if (text[i] == '.' && in_word <= 3 && !isdigit((unsigned char)text[i + 1]))
			text[i] = '_';
		in_word = isgraph((unsigned char)text[i]) && text[i] != trial.separator ?
				  in_word + 1 :
				  0;
	}
}

static void save(const char *name, const char *text, size_t bytes)
{
	FILE *const file = fopen(name, "w");

	if (!file || fwrite(text, 1, bytes, file) != bytes || fclose(file))
		abort();
}

static void write_file(const char *name, size_t lines, uint64_t kinds)
{
	char *text;
	size_t size;
	FILE *const file = open_memstream(&text, &size);

	for (size_t line = 0; file && line < lines; line++) {
		for (size_t fields = below(5), i = 0; i < fields; i++) {
			if (i)
				fputc(trial.separator, file);
			write_field(file, (below(8) ? kinds >> 8 * i & 0xff : below(5)) % 5);
		}
		for (size_t bytes = lines > 1000 && !below(20000) ? 200000 : 0; bytes; bytes--)
			fputc('w', file);
		if (line + 1 < lines || below(4))
			fputc(trial.terminator, file);
	}
	if (!file || fclose(file))
		abort();
	if (!sort_knows_hidden_names && sorts_versions())
		unhide_names(text, size);
	save(name, text, size);
	free(text);
}

/* Runs a program on the first words and one more, which may be NULL. Returns its status. */
static int run(const char *program, size_t words, const char *more, const char *output)
{
	const char *argv[ARGUMENTS_MAX + 4] = { program };
	posix_spawn_file_actions_t actions;
	size_t count = 1;
	pid_t pid;
	int status;

	if (in_locale && strcmp(program, "sort") != 0)
		argv[count++] = "--locale";
	for (size_t i = 0; i < words; i++)
		argv[count++] = trial.words[i];
	argv[count] = more;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, 0, "0", O_RDONLY, 0);
	posix_spawn_file_actions_addopen(&actions, 1, output, O_WRONLY | O_CREAT | O_TRUNC, 0600);
	posix_spawn_file_actions_addopen(&actions, 2, "said", O_WRONLY | O_CREAT | O_TRUNC, 0600);
	if (posix_spawnp(&pid, program, &actions, NULL, (char *const *)(uintptr_t)argv, environ) ||
	    waitpid(pid, &status, 0) < 0)
		abort();
	posix_spawn_file_actions_destroy(&actions);
	return status;
}

static FILE *open_to_read(const char *name)
{
	FILE *const file = fopen(name, "r");

	if (!file)
		abort();
	return file;
}

static bool same_files(const char *first, const char *second)
{
	FILE *const a = open_to_read(first), *const b = open_to_read(second);
	int x, y;

	while (x = getc_unlocked(a), y = getc_unlocked(b), x == y && x != EOF)
		continue;
	fclose(a);
	fclose(b);
	return x == y;
}

static void draw_spilling(void)
{
	add_word("-S1");
	add_word("--parallel=%zu", 1 + below(4));
	for (size_t directories = below(3); directories; directories--)
		add_word("-T.");
	if (!below(4))
		add_word("--compress-program=gzip");
}

/* --limit gives the first lines of sort's output. */
static bool limit_agrees(const char *psort, bool large)
{
	const size_t limit = below(large ? 20000 : 40);
	FILE *const all = open_to_read("theirs"), *const first = fopen("first", "w");
	size_t lines = 0;

	for (int byte; first && lines < limit && (byte = getc(all)) != EOF;)
		lines += putc(byte, first) == trial.terminator;
	if (!first || fclose(first) || fclose(all))
		abort();
	add_word("--limit=%zu", limit);
	if (run(psort, trial.count, NULL, "ours") || !same_files("ours", "first"))
		return false;
	trial.count--;
	return true;
}

/* In sort's stable output, each line that -u keeps starts a group, and --count gives its size. */
static bool count_agrees(const char *psort)
{
	for (size_t i = 0; i < trial.count; i++)
		if (strcmp(trial.words[i], "-u") == 0)
			strcpy(trial.words[i], "-s");
	if (run("sort", trial.count, "-s", "theirs") || run("sort", trial.count, "-u", "first"))
		return false;

	FILE *const all = open_to_read("theirs"), *const firsts = open_to_read("first");
	FILE *const counted = fopen("counted", "w");
	struct line {
		char *text;
		size_t room;
		ssize_t length;
	} line = { 0 }, heads[2] = { 0 }, *head = heads, *next = heads + 1;

	head->length = getdelim(&head->text, &head->room, trial.terminator, firsts);
	line.length = getdelim(&line.text, &line.room, trial.terminator, all);
	while (counted && head->length > 0) {
		struct line *const done = head;
		size_t count = 0;

		next->length = getdelim(&next->text, &next->room, trial.terminator, firsts);
		for (; line.length > 0 && (line.length != next->length ||
					   memcmp(line.text, next->text, (size_t)line.length) != 0);
		     count++)
			line.length = getdelim(&line.text, &line.room, trial.terminator, all);
		fprintf(counted, "%7zu ", count);
		fwrite(head->text, 1, (size_t)head->length, counted);
		head = next;
		next = done;
	}
	free(line.text);
	free(heads[0].text);
	free(heads[1].text);
	if (!counted || fclose(counted) || fclose(all) || fclose(firsts))
		abort();
	add_word("--count");
	return !run(psort, trial.count, NULL, "ours") && same_files("ours", "counted");
}

static bool agrees(const char *psort, uint64_t seed)
{
	dice = seed;
	draw_options();

	const size_t options = trial.count, mode = below(8);
	const bool large = seed % 12 == 0, checks = mode == 0, merges = mode == 1 || mode == 2;
	const size_t files = checks ? 1 : 1 + below(merges && !large && !below(4) ? FILES_MAX : 3);
	const uint64_t kinds = next_random(&dice);

	for (size_t i = 0; i < files; i++) {
		char name[24];

		snprintf(name, sizeof name, "%zu", i);
		write_file(name, large ? 30000 / files : below(60), kinds);
		if ((checks || merges) && (large || below(4)) &&
		    !run("sort", options, name, "sorted"))
			rename("sorted", name);
		add_word("%s", i || below(4) ? name : "-");
	}
	if (checks || merges)
		add_word("%s", merges ? "-m" : PICK("-c", "-C", "--check=q"));
	if (merges && below(2))
		add_word("--batch-size=%zu", 2 + below(3));
	if (large)
		draw_spilling();

	const int theirs = run("sort", trial.count, NULL, "theirs");

	if (theirs == run(psort, trial.count, NULL, "ours") && same_files("ours", "theirs") &&
	    (theirs || checks || (limit_agrees(psort, large) && (merges || count_agrees(psort)))))
		return true;
	printf("seed %llu differs:", (unsigned long long)seed);
	for (size_t i = 0; i < trial.count; i++)
		printf(" '%s'", trial.words[i]);
	putchar('\n');
	return false;
}

int main(int argc, char **argv)
{
	if (argc < 4)
		return 2;

	const uint64_t first = strtoull(argv[2], NULL, 10),
		       end = first + strtoull(argv[3], NULL, 10);

	in_locale = argc > 4;
	save("0", ".0\n.A\n", 6);
	sort_knows_hidden_names = run("sort", 0, "-CV", "theirs") == 0;
	for (uint64_t seed = first; seed < end; seed++)
		if (!agrees(argv[1], seed))
			return 1;
	return 0;
}
