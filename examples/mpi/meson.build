if not mpi.found()
  subdir_done()
endif

sample_sort_include = include_directories('.')
sample_sort_sources = files('exchange.c', 'sample_sort.c', 'verdict.c')
psort_mpi = executable('psort-mpi', 'lines.c', 'main.c', sample_sort_sources,
  dependencies: [psort_dep, mpi],
)
