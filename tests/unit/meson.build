# A test sees which of these the engine calls.
wrapped = {
  'adversary': ['psi_splitter_init'],
  'paths': ['psi_deal', 'psi_merge_stretches', 'psi_select_front', 'psi_sort_by_counting',
    'psi_sort_bare_numbers', 'psi_sort_by_number', 'psi_split_and_sort', 'psi_reverse_run',
    'psi_finish_chunk'],
  'serial': ['malloc'],
  'stopping': ['psi_run', 'memcpy', 'memmove'],
}
programs = {}
foreach name : [
  'adversary', 'arguments', 'arrow', 'codecs', 'columns', 'comparators', 'computed', 'groups',
  'kernels', 'large', 'misuse', 'numbers', 'outliers', 'pairs', 'paths', 'permute', 'properties',
  'repeats', 'serial', 'stopping', 'streams', 'stream_trials', 'strings', 'wide',
]
  programs += {name: executable('unit-' + name, name + '.c',
    dependencies: [test_dep, shrink_dep, cc.find_library('m')] + (
      name.startswith('stream') or name == 'groups' ? [stream_dep] : []),
    link_args: name in wrapped ? '-Wl,--wrap=' + ',--wrap='.join(wrapped[name]) : [],
    build_by_default: false,
  )}
  test(name, programs[name],
    protocol: 'tap', env: test_env, suite: 'unit', timeout: 300)
endforeach

if (not meson.is_cross_build() and cc.has_header_symbol('features.h', '__GLIBC__')
  and find_program('localedef', required: false).found())
  test('computed-locales', find_program('in-locales.sh'), args: programs['computed'],
    protocol: 'tap', env: test_env, suite: 'unit', timeout: 300)
endif

# Above, the best kernel that this CPU has. One that it lacks stands for the best too.
# No kernel knows of threads, so the thread sanitizer would learn nothing from the others.
kernels = host_machine.cpu_family() == 'x86_64' ? ['avx2', 'portable'] : ['portable']
seed = 0
foreach kernel : get_option('b_sanitize') == 'thread' ? [] : kernels
  seed += 1000
  foreach name, arguments : {'numbers': [], 'properties': [seed.to_string()]}
    test(name + '-' + kernel, programs[name], args: arguments,
      protocol: 'tap', env: test_env + {'PSORT_KERNEL': kernel}, suite: 'unit', timeout: 300)
  endforeach
endforeach

if not meson.is_cross_build() and add_languages('cpp', native: false, required: false)
  cpp_program = {
    'cpp_args': ['-Wpedantic', '-Wconversion', '-Wshadow', '-Wold-style-cast'],
    'override_options': 'cpp_std=c++17',
    'build_by_default': false,
  }
  test('objects', executable('unit-objects', 'objects.cpp', dependencies: [psort_dep, cmocka],
      kwargs: cpp_program),
    protocol: 'tap', env: test_env, suite: 'unit', timeout: 300)
  executable('objects', '../../examples/objects.cpp', dependencies: psort_dep, kwargs: cpp_program)
endif
