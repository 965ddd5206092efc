command_sources += files('accord.c', 'cuts.c', 'format.c', 'header.c', 'line_order.c', 'lines.c',
  'parser.c', 'records.c', 'share.c', 'source.c', 'table.c', 'table_order.c', 'table_start.c')
