# Run with: meson test -C build --benchmark --verbose
bench_dep = declare_dependency(
  sources: files('bench.c'),
  link_with: core,
  include_directories: [public_include, internal_include],
  dependencies: [names_dep, threads],
)
bench_env = {'PSORT_WORKER': worker.full_path()}

foreach name : ['transports', 'break-even', 'scaling']
  benchmark(name,
    executable('bench-' + name, name.underscorify() + '.c',
      dependencies: bench_dep, build_by_default: false),
    env: bench_env, depends: worker, timeout: 600)
endforeach

if get_option('race').enabled()
  add_languages('cpp', native: false)
  cpp = meson.get_compiler('cpp')
  # The peers get every instruction of this machine. The library never does.
  benchmark('race',
    executable('bench-race', 'race.cpp',
      cpp_args: '-march=native',
      dependencies: [bench_dep, dependency('openmp', language: 'cpp'),
        dependency('libhwy-contrib'), dependency('libhwy'), cpp.find_library('atomic')],
      override_options: 'cpp_std=c++17'),
    env: bench_env, depends: worker, timeout: 1200)
endif
