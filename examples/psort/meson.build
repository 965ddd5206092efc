# The fuzzers read these too.
command_sources = []
foreach folder : ['cli', 'io', 'keys', 'tables', 'formats', 'modes']
  subdir(folder)
endforeach
command_include = include_directories('.')
math = cc.find_library('m', required: false)

psort_command = executable('psort', 'main.c', command_sources,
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
