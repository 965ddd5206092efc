command_sources += files('alphabet.c', 'encode.c', 'fields.c', 'numbers.c')
