/* Orders a table that is stored as columns, by moons and then by radius, and gathers the names. */
#include <psort/psort.h>

#include <stdio.h>

enum { ROWS = 5 };

int main(void)
{
	const char *const planets[ROWS] = { "Mercury", "Venus", "Earth", "Mars", "Kepler-22b" };
	const double radii_km[ROWS] = { 2439.7, 6051.8, 6371.0, 3389.5, 13400 };
	const int moons[ROWS] = { 0, 0, 1, 2 };
	const uint8_t moons_known = 0x0f; /* the last is null, and so goes last */

	const struct psort_column by[] = {
		{ sizeof *by, PSORT_INT, PSORT_DESCENDING, sizeof *moons, moons,
		  .valid = &moons_known },
		{ sizeof *by, PSORT_FLOAT, PSORT_DESCENDING, sizeof *radii_km, radii_km },
	};
	size_t indices[ROWS];
	const char *sorted[ROWS];

	if (psort_argsort_columns(by, 2, ROWS, ROWS, indices) ||
	    psort_gather(sorted, planets, ROWS, sizeof *planets, indices, ROWS)) {
		fprintf(stderr, "%s\n", psort_last_error());
		return 1;
	}
	for (size_t i = 0; i < ROWS; i++)
		puts(sorted[i]);
	return 0;
}
