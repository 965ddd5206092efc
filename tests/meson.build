# Debian can have both MPIs at once, and gives each one's launcher a name of its own.
mpi_env = {}
if mpi.found()
  mpirun = find_program('mpirun.' + (mpi.name() == 'ompi-c' ? 'openmpi' : mpi.name()),
    required: false)
  mpi_env += mpirun.found() ? {'PSORT_MPIRUN': mpirun.full_path()} : {}
endif

subdir('bench')

cmocka = dependency('cmocka', required: get_option('tests'))
if not cmocka.found()
  subdir_done()
endif

test_include = include_directories('.')
support = static_library('support',
  'support/arrow.c', 'support/columns.c', 'support/records.c', 'support/reference.c',
  'support/table.c',
  include_directories: [test_include, public_include],
  # A sanitized reference would take most of a test's time.
  c_args: '-fno-sanitize=all',
  dependencies: cmocka,
  build_by_default: false,
)

# Test programs link the library's objects, so they can reach internals and wrap libc calls.
test_dep = declare_dependency(
  link_with: [support, core],
  include_directories: [test_include, public_include, internal_include],
  dependencies: [cmocka, threads],
)
# Lets a test choose the engine's sizes and lanes for every public call.
shrink_dep = declare_dependency(
  sources: files('support/shrink.c'),
  link_args: '-Wl,--wrap=psi_sort_begin',
)
stream_dep = declare_dependency(
  sources: files('support/ranks.c', 'support/small_budget.c', 'support/trial.c',
    'support/trial_run.c'),
  link_args: '-Wl,--wrap=psi_budget_init',
)
test_env = {
  'PSORT_WORKER': worker.full_path(),
  'UBSAN_OPTIONS': 'halt_on_error=1:print_stacktrace=1',
  'TSAN_OPTIONS': 'halt_on_error=1:die_after_fork=0:atexit_sleep_ms=0',
}

subdir('unit')
subdir('conformance')
subdir('faults')
subdir('fuzz')
subdir('examples')
subdir('cluster')
subdir('install')
