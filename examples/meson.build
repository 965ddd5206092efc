# The benchmarks sort the same names.
names_dep = declare_dependency(sources: files('names.c'), include_directories: '.')

subdir('psort')
subdir('mpi')
subdir('mqueue')
