if meson.is_cross_build()
  subdir_done()
endif

example_test = {'protocol': 'tap', 'env': test_env, 'suite': 'examples', 'timeout': 180}

foreach name : ['command', 'lines', 'csv', 'columns', 'output', 'compressed', 'blocks']
  test(name, find_program(name + '.sh'),
    args: [psort_command, get_option('b_sanitize'), system],
    depends: worker,
    kwargs: example_test,
  )
endforeach
test('differential', find_program('differential.sh'),
  args: [executable('differential', 'differential.c', dependencies: test_dep, build_by_default: false),
    psort_command],
  kwargs: example_test,
)
test('programs', find_program('programs.sh'),
  args: meson.project_build_root() / 'examples',
  depends: [worker, psort_timeline, examples['collate'], examples['columns'], examples['demo'],
    examples['bigsort'], examples['computed'], examples['first'], examples['groups'],
    examples['host'], examples['mqueue'], examples['structs']],
  kwargs: example_test,
)
test('server',
  executable('server-test', 'server.c', dependencies: test_dep, build_by_default: false),
  args: examples['server'],
  depends: worker,
  kwargs: example_test + {'env': test_env + {
    'PSORT_WORKER': meson.current_source_dir() / 'noted-worker.sh',
    'REAL_WORKER': worker.full_path(),
  }},
)

# A sanitizer's own memory would count too.
if get_option('b_sanitize') == 'none' and system == 'linux'
  test('budgets', find_program('budgets.sh'), args: psort_command, kwargs: example_test)
endif

# A sanitizer's runtime would have to be loaded first.
if get_option('b_sanitize') == 'none'
  test('preload', find_program('preload.sh'), args: preload, kwargs: example_test)
endif
if get_option('pyarrow').enabled()
  shared_psort = get_option('default_library') == 'both' ? libpsort.get_shared_lib() : libpsort
  test('arrow', find_program('python3'),
    args: [files('arrow.py'), shared_psort, files('../../docs/arrow.md')],
    kwargs: example_test,
  )
endif
