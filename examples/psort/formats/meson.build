command_sources += files('format.c', 'header.c', 'line_order.c', 'lines.c', 'parser.c',
  'records.c', 'source.c', 'table.c', 'table_order.c', 'table_start.c')
