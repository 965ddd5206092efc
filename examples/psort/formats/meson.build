command_sources += files('format.c', 'lines.c', 'records.c', 'source.c', 'table.c',
  'table_start.c')
