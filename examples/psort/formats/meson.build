command_sources += files('cells.c', 'csv.c', 'csv_number.c', 'csv_start.c', 'format.c',
  'header.c', 'lines.c', 'records.c', 'source.c')
