subdir('mpi')
subdir('mqueue')
