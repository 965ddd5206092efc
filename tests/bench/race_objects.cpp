// C++ objects through psort.hpp, which are compared by value and not as bytes.
#include "race.hpp"

#include <psort/psort.hpp>

namespace
{
struct Person {
	std::string name;
	int age;
	unsigned position;

	bool operator==(const Person &other) const
	{
		return position == other.position && name == other.name;
	}
};

template <class T, class Less, class Ours>
void race(const std::string &title, const std::vector<T> &input, Less less, Ours ours)
{
	enum { STABLE, IPS4O, OURS, CONTESTANTS, TRIES = 5 };
	double times[CONTESTANTS][TRIES];
	std::vector<T> results[CONTESTANTS];

	for (size_t i = 0; i < size_t{ TRIES } * CONTESTANTS; i++) {
		const size_t who = i % CONTESTANTS;
		std::vector<T> &rows = results[who] = std::vector<T>(input);

		usleep(20000); // OpenMP's threads spin for a while after their work

		const double start = now_ms();

		if (who == STABLE)
			std::stable_sort(rows.begin(), rows.end(), less);
		else if (who == IPS4O)
			ips4o::parallel::sort(rows.begin(), rows.end(), less);
		else
			ours(rows);
		times[who][i / CONTESTANTS] = now_ms() - start;
	}
	if (results[OURS] != results[STABLE])
		throw std::runtime_error("wrong result for " + title);

	const double own = median(times[OURS], TRIES);

	for (const size_t who : { STABLE, IPS4O })
		printf("| %s | %.1f | %s | %.1f | %.2f |\n",
		       who == STABLE ? title.c_str() : "the same", own,
		       who == STABLE ? "`std::stable_sort`" : "ips4o", median(times[who], TRIES),
		       median(times[who], TRIES) / own);
}
} // namespace

void race_objects(const Keys &keys)
{
	constexpr size_t COUNT = 1000000;
	const auto name = [&] { return keys[dice() % keys.size()]; };
	unsigned position = 0;

	race("a million `std::string`", made_by<std::string>(COUNT, name), rising,
	     [](auto &rows) { libpsort::sort(rows); });
	race(
		"a million structs, by a string and a number",
		made_by<Person>(COUNT,
				[&] {
					return Person{ name(), int(dice() % 90), position++ };
				}),
		[](const Person &a, const Person &b) {
			const int sign = a.name.compare(b.name);

			return sign ? sign < 0 : a.age > b.age;
		},
		[](auto &rows) {
			libpsort::sort(rows, &Person::name, libpsort::descending(&Person::age));
		});
}
