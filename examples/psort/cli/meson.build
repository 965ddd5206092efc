command_sources += files('arguments.c', 'bytes.c', 'keydef.c', 'keys.c', 'operands.c',
  'options.c', 'report.c', 'values.c')
