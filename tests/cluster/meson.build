cluster_test = {'protocol': 'tap', 'env': test_env + mpi_env, 'suite': 'cluster', 'timeout': 180}
with_hosts = find_program('with-hosts.sh')
with_mpi = find_program('with-mpi.sh')

over_ssh = {}
foreach name : ['ssh', 'lost_host', 'cost']
  over_ssh += {name: executable(name, name + '.c', 'cluster.c',
    dependencies: test_dep,
    build_by_default: false,
  )}
endforeach

test('ssh', with_hosts, args: over_ssh['ssh'], depends: worker, kwargs: cluster_test)
foreach route : ['pipe', 'tcp']
  test('lost-host-' + route, with_hosts,
    args: [over_ssh['lost_host'], route],
    depends: worker,
    kwargs: cluster_test,
  )
endforeach
test('psort-ssh', with_hosts,
  args: [files('psort-ssh.sh'), psort_command],
  depends: worker,
  kwargs: cluster_test,
)
benchmark('cost-over-ssh', with_hosts,
  args: over_ssh['cost'],
  depends: worker,
  env: test_env,
  suite: 'cluster',
  timeout: 300,
)

if not mpi.found()
  test('mpi', with_mpi, kwargs: cluster_test)
  subdir_done()
endif

mpi_group = executable('mpi_group', 'mpi_group.c',
  objects: libpsort_mpi.extract_all_objects(recursive: true),
  link_args: '-Wl,--wrap=calloc',
  dependencies: [psort_dep, mpi, threads],
  build_by_default: false,
)
foreach run : [['1', 'funneled'], ['3', 'funneled'], ['4', 'funneled'], ['3', 'serialized'],
  ['3', 'multiple']]
  test('mpi-' + '-'.join(run), with_mpi,
    args: ['mpirun', '-n', run[0], mpi_group, run[1]],
    kwargs: cluster_test,
  )
endforeach
# It needs 4 GiB, which is too much to ask of every run of the tests.
benchmark('mpi-large', with_mpi, args: ['mpirun', '-n', '4', mpi_group, 'large'],
  kwargs: cluster_test)
test('mpi-example', with_mpi, args: [files('ranks.sh'), examples['ranks']], kwargs: cluster_test)

test('psort-mpi', with_mpi,
  args: [files('psort-mpi.sh'), psort_mpi, psort_command],
  kwargs: cluster_test,
)
