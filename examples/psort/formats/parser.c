/* Sets up a parser, and frees it. */
#include "formats/parser.h"

void parser_start(struct parser *parser, const struct options *options)
{
	*parser = (struct parser){ .options = options,
				   .table.top.dialect = { ',', QUOTES, '\n' },
				   .table.keys.options = options };
}

void parser_free(struct parser *parser)
{
	free(parser->header.text.data);
	free(parser->table.top.names.text.data);
	key_columns_free(&parser->table.keys);
	free(parser->keys);
	free(parser->key_contexts);
}
