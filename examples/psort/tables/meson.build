command_sources += files('cells.c', 'column.c', 'date.c', 'key.c', 'missing.c', 'names.c',
  'number.c', 'sample.c', 'separator.c', 'top.c', 'usual.c')
