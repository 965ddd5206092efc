command_sources += files('bytes.c', 'keydef.c', 'options.c', 'report.c', 'values.c')
