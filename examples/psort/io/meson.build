command_sources += files('draft.c', 'input.c', 'output.c', 'system_' + system + '.c')
