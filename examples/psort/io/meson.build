command_sources += files('compressed.c', 'compressor.c', 'draft.c', 'input.c', 'output.c', 'program.c',
  'replace.c', 'system_' + system + '.c')
