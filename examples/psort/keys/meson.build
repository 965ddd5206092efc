command_sources += files('alphabet.c', 'collate.c', 'encode.c', 'fields.c', 'numbers.c',
  'weights.c')
