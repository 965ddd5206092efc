command_sources += files('check.c', 'job.c', 'joint.c', 'merge.c', 'reader.c', 'sort.c',
  'trail.c', 'writer.c')
