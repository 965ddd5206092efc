psort_command = executable('psort',
  'input.c', 'lines.c', 'main.c', 'options.c', 'output.c', 'records.c', 'report.c', 'tasks.c',
  'writer.c',
  dependencies: psort_dep,
  install: true,
  install_rpath: '$ORIGIN' / relative['bin_to_lib'],
)
