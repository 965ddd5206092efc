command_sources += files('compressed.c', 'draft.c', 'input.c', 'output.c',
  'system_' + system + '.c')
