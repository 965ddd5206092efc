/* Sorts C++ objects by a string and a number. */
#include <psort/psort.hpp>

#include <cstdio>
#include <string>
#include <vector>

struct Peak {
	std::string range, name;
	int metres;
};

int main()
try {
	std::vector<Peak> peaks = { { "Himalaya", "Lhotse", 8516 },
				    { "Alps", "Mont Blanc", 4806 },
				    { "Himalaya", "Everest", 8849 } };

	libpsort::sort(peaks, &Peak::range, libpsort::descending(&Peak::metres));
	for (const Peak &peak : peaks)
		std::printf("%s: %s\n", peak.range.c_str(), peak.name.c_str());
} catch (const std::exception &error) {
	std::fprintf(stderr, "%s\n", error.what());
	return 1;
}
