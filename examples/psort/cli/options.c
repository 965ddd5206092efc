/* The options that hold if none is given. */
#include "cli/options.h"

struct options options = { .terminator = '\n',
			   .separator = -1,
			   .date_order = ORDER_NOT_GIVEN,
			   .merged_max_files = SIZE_MAX,
			   .limit = UINT64_MAX,
			   .driver.size = sizeof options.driver };
