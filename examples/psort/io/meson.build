command_sources += files('compressed.c', 'compressor.c', 'draft.c', 'input.c', 'machine.c',
  'output.c', 'parts.c', 'program.c', 'replace.c', 'system_' + system + '.c')
