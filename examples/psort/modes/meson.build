command_sources += files('check.c', 'job.c', 'merge.c', 'reader.c', 'sort.c', 'trail.c', 'writer.c')
