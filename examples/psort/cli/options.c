/* Sets the default options, and frees the options. */
#include "cli/options.h"

#include <stdlib.h>

struct options options_default(void)
{
	return (struct options){ .terminator = '\n',
				 .separator = -1,
				 .date_order = ORDER_NOT_GIVEN,
				 .merged_max_files = SIZE_MAX,
				 .limit = UINT64_MAX,
				 .driver.size = sizeof(struct psort_options) };
}

void options_free(struct options *options)
{
	free(options->inputs);
	free(options->keys);
	free(options->directories);
}
