/* What programs and people write where there is no value. */
#include "tables/scan.h"
#include "tables/value.h"

bool is_missing(struct span cell)
{
	/* clang-format off */
	static const char *const words[] = {
		"", "na", "n/a", "n.a.", "<na>", "nan", "-nan", "nat", "null", "(null)", "<null>",
		"\\n", "nil", "none", "missing", "undefined", "-", "--", "---", "\xe2\x80\x93",
		"\xe2\x80\x94", "?", ".", "..", "...", "#n/a", "#na", "#null!", "#div/0!", "#value!",
		"#num!", "#ref!", "#name?", "0000-00-00", "0000-00-00 00:00:00"
	};
	/* clang-format on */

	take_spaces(&cell);
	for (size_t i = 0; i < COUNT(words); i++) {
		struct span left = cell;

		if (take_word(&left, words[i]) && left.at == left.end)
			return true;
	}
	return false;
}
