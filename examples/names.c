/*
 * Makes names that sort as a real register's do: thousands of rows share each common first name,
 * so the first bytes decide little, and some names occur more than once.
 */
#include "names.h"

#include <stdlib.h>
#include <string.h>

/* Up to 9 bytes each. */
static const char *const first_names[] = {
	"Maria",   "James",   "Anna",	"Mohammed",  "Wei",	"John",	   "Sofia",	"David",
	"Elena",   "Jose",    "Fatima", "Michael",   "Yuki",	"Daniel",  "Olivia",	"Ahmed",
	"Emma",	   "Robert",  "Priya",	"Carlos",    "Laura",	"Ivan",	   "Sarah",	"Thomas",
	"Mei",	   "Luca",    "Aisha",	"Peter",     "Julia",	"Omar",	   "Hannah",	"Andrew",
	"Marta",   "Marco",   "Nina",	"William",   "Chloe",	"Ravi",	   "Elizabeth", "Jan",
	"Grace",   "Hiroshi", "Ingrid", "Alexander", "Zara",	"Pedro",   "Christine", "Kwame",
	"Lucia",   "Martin",  "Amara",	"Christian", "Eva",	"Samuel",  "Natalia",	"Felix",
	"Isabel",  "George",  "Leila",	"Sebastian", "Clara",	"Viktor",  "Margaret",	"Noah",
	"Beatriz", "Henrik",  "Rosa",	"Benjamin",  "Yasmin",	"Oscar",   "Catherine", "Tariq",
	"Freya",   "Diego",   "Uma",	"Nicholas",  "Paula",	"Kenji",   "Alexandra", "Liam",
	"Valeria", "Gabriel", "Irene",	"Francisco", "Teresa",	"Quentin", "Charlotte", "Emeka",
	"Helen",   "Xavier",  "Bianca", "Dmitri",    "Johanna", "Stefan",  "Wanda",	"Zoltan",
};

/* A last name is a start, a middle and an end, of up to 5, 3 and 6 bytes. */
static const char *const starts[] = {
	"And",	"Ash",	"Bar",	"Beck",	 "Black", "Brad", "Cald", "Carl", "Chan",  "Dal",
	"Dun",	"East", "Eck",	"Fair",	 "Fern",  "Gar",  "Gold", "Hal",  "Hart",  "Ib",
	"Jans", "Kal",	"Kov",	"Lang",	 "Lind",  "Mar",  "Mont", "Nak",  "North", "Ok",
	"Ol",	"Pat",	"Petr", "Quin",	 "Ram",	  "Ros",  "Sand", "Shel", "Stan",  "Tan",
	"Torr", "Ul",	"Val",	"Walsh", "West",  "Yam",  "York", "Zel",
};
static const char *const middles[] = {
	"",   "",   "a",  "e",	"i",  "o",  "u",  "an",	 "ar",	"el",
	"en", "er", "in", "is", "ol", "on", "ov", "ing", "ber", "ham",
};
static const char *const ends[] = {
	"son",	 "sen",	 "ton",	 "ley", "man",	 "berg", "ford",   "field", "wood", "well",
	"ski",	 "vic",	 "ez",	 "es",	"ini",	 "elli", "escu",   "mura",  "moto", "ian",
	"stein", "dale", "wick", "ard", "strom", "ov",	 "poulos", "s",	    "er",   "o",
};

/* A linear congruential generator, of which only the high bits are good enough to use. */
static size_t random_below(uint64_t *state, size_t limit)
{
	*state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
	return (size_t)((*state >> 32) * limit >> 32);
}

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

size_t next_name(uint64_t *state, char name[NAME_BYTES_MAX + 1])
{
	/* The lesser of two draws makes the early first names the common ones. */
	const size_t a = random_below(state, COUNT(first_names));
	const size_t b = random_below(state, COUNT(first_names));
	char *end = stpcpy(name, first_names[a < b ? a : b]);

	*end++ = ' ';
	end = stpcpy(end, starts[random_below(state, COUNT(starts))]);
	end = stpcpy(end, middles[random_below(state, COUNT(middles))]);
	end = stpcpy(end, ends[random_below(state, COUNT(ends))]);
	return (size_t)(end - name);
}

struct psort_record *make_names(size_t count, uint64_t seed)
{
	struct psort_record *const records = calloc(count ? count : 1, sizeof *records);

	for (size_t i = 0; records && i < count; i++) {
		char name[NAME_BYTES_MAX + 1];
		const size_t length = next_name(&seed, name);

		psort_record_set(&records[i], (int32_t)(i & INT32_MAX), name, length);
	}
	return records;
}
