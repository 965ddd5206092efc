command_sources += files('bytes.c', 'keydef.c', 'keys.c', 'operands.c', 'options.c',
  'report.c', 'values.c')
