# What the fuzzers read too.
command_parsers = files(
  'alphabet.c', 'bytes.c', 'cells.c', 'encode.c', 'fields.c', 'keydef.c', 'numbers.c', 'report.c',
  'weights.c',
)
command_include = include_directories('.')
math = cc.find_library('m', required: false)

psort_command = executable('psort', command_parsers,
  'check.c', 'collate.c', 'csv.c', 'csv_number.c', 'csv_start.c', 'draft.c', 'format.c',
  'header.c', 'job.c', 'lines.c', 'main.c', 'merge.c', 'options.c', 'output.c', 'pipeline.c',
  'records.c', 'sort.c', 'source.c', 'system_' + system + '.c', 'values.c',
  # gcc would pack each span into a vector, and stall on it at every call.
  c_args: cc.get_supported_arguments('-fno-tree-slp-vectorize'),
  dependencies: [psort_dep, math],
  install: true,
  install_rpath: (is_macos ? '@loader_path' : '$ORIGIN') / relative['bin_to_lib'],
)
install_data('psort.bash',
  rename: 'psort',
  install_dir: get_option('datadir') / 'bash-completion' / 'completions',
)
