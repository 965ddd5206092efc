# The benchmarks sort the same names.
names_dep = declare_dependency(sources: files('names.c'), include_directories: '.')

examples = {'demo': executable('demo', 'demo.c', dependencies: [psort_dep, names_dep])}
# The server waits for signals with signalfd.
foreach name : ['first', 'structs', 'columns', 'collate', 'computed', 'bigsort'] + (
  host_machine.system() == 'linux' ? ['server'] : [])
  examples += {name: executable(name, name + '.c', dependencies: psort_dep)}
endforeach

foreach name : ['groups', 'host']
  examples += {name: executable(name, name + '.c', dependencies: [psort_dep, threads])}
endforeach

if mpi.found()
  examples += {'ranks': executable('ranks', 'ranks.c', dependencies: psort_mpi_dep)}
endif

preload = shared_library('preload', 'preload.c', name_prefix: '', dependencies: psort_dep)

subdir('psort')
subdir('timeline')
subdir('mqueue')
