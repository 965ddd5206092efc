command_sources += files('check.c', 'job.c', 'merge.c', 'pipeline.c', 'runs.c', 'sort.c')
