command_sources = []
foreach folder : ['cli', 'io', 'keys', 'tables', 'formats', 'modes']
  subdir(folder)
endforeach
shared_sources = files('main.c') + command_sources
# The fuzzers read these too.
command_sources += files('cli/ranks_alone.c')
command_include = include_directories('.')
math = cc.find_library('m', required: false)
command_rpath = (is_macos ? '@loader_path' : '$ORIGIN') / relative['bin_to_lib']

psort_command = executable('psort', 'main.c', command_sources,
  c_args: cc.get_supported_arguments(
    # gcc would pack each span into a vector, and stall on it at every call.
    '-fno-tree-slp-vectorize',
    # On 32-bit x86, gcc warns of how vectors are returned. Only inlined functions return any.
    '-Wno-psabi',
  ),
  dependencies: [psort_dep, math],
  install: true,
  install_rpath: command_rpath,
)
if mpi.found()
  psort_mpi = executable('psort-mpi', 'cli/ranks_mpi.c',
    objects: psort_command.extract_objects(shared_sources),
    dependencies: [psort_mpi_dep, math, threads],
    install: true,
    install_rpath: command_rpath,
  )
endif
install_data('psort.bash',
  rename: 'psort',
  install_dir: get_option('datadir') / 'bash-completion' / 'completions',
)
