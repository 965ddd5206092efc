# Run with: meson test -C build --benchmark --verbose
bench_dep = declare_dependency(
  sources: files('bench.c'),
  link_with: core,
  include_directories: [public_include, internal_include],
  dependencies: [names_dep, threads],
)
bench_env = {'PSORT_WORKER': worker.full_path()}

benches = {}
foreach name : [
  'transports', 'break-even', 'scaling', 'memory', 'sweep', 'stream',
  'compare', 'computed', 'arrow',
] + (host_machine.system() == 'linux' ? ['lanes', 'many-cores'] : [])
  benches += {name: executable('bench-' + name, name.underscorify() + '.c',
    dependencies: [bench_dep, cc.find_library('m')],
    build_by_default: false)}
  benchmark(name, benches[name], env: bench_env, depends: worker, timeout: 600)
endforeach
benchmark('command', find_program('command.sh'), args: psort_command, timeout: 600)
if mpi.found() and mpi.name() == 'ompi-c' and system == 'linux'
  meter = shared_module('mpi-meter', 'mpi_meter.c', dependencies: [mpi, threads],
    build_by_default: false)
  benchmark('mpi', find_program('mpi.sh'), args: [psort_command, psort_mpi, meter], env: mpi_env,
    timeout: 600)
endif

# Unlike a time, a peak is steady enough to test. Sanitizers and emulators would add their own.
if system == 'linux' and get_option('b_sanitize') == 'none' and not meson.is_cross_build()
  test('memory', benches['memory'], args: '3000000', env: bench_env, depends: worker, suite: 'unit',
    timeout: 120)
  test('stream-memory', benches['stream'], args: 'memory', suite: 'unit', timeout: 120)
endif

if get_option('race').enabled()
  add_languages('cpp', native: false)
  cpp = meson.get_compiler('cpp')
  # The peers get every instruction of this machine. The library never does.
  benchmark('race',
    executable('bench-race', 'race.cpp', 'race_shapes.cpp', 'race_specialists.cpp',
      'race_objects.cpp', 'race_tables.cpp',
      cpp_args: '-march=native',
      dependencies: [bench_dep, dependency('openmp', language: 'cpp'),
        dependency('libhwy-contrib'), dependency('libhwy'), cpp.find_library('atomic')],
      override_options: 'cpp_std=c++17'),
    env: bench_env, depends: worker, timeout: 1200)
endif
