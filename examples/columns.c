/* Sorts a table that is stored as columns: finds one column's order, and applies it to each. */
#include <psort/psort.h>

#include <stdio.h>

enum { ROWS = 4 };

int main(void)
{
	const char *planets[ROWS] = { "Mercury", "Venus", "Earth", "Mars" };
	double radii_km[ROWS] = { 2439.7, 6051.8, 6371.0, 3389.5 };
	int moons[ROWS] = { 0, 0, 1, 2 };

	const struct psort_key key = { .type = PSORT_FLOAT, .length = sizeof(double) };
	const struct psort_order by = { .row_size = sizeof(double), .keys = &key, .key_count = 1 };
	size_t indices[ROWS];

	if (psort_argsort(radii_km, ROWS, &by, indices) ||
	    psort_permute(planets, ROWS, sizeof *planets, indices) ||
	    psort_permute(radii_km, ROWS, sizeof *radii_km, indices) ||
	    psort_permute(moons, ROWS, sizeof *moons, indices)) {
		fprintf(stderr, "%s\n", psort_last_error());
		return 1;
	}
	for (size_t i = 0; i < ROWS; i++)
		printf("%s %.1f %d\n", planets[i], radii_km[i], moons[i]);
	return 0;
}
