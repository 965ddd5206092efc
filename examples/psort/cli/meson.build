command_sources += files('bytes.c', 'keydef.c', 'keys.c', 'options.c', 'report.c', 'values.c')
