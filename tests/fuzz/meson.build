if not get_option('fuzz').enabled()
  subdir_done()
endif
if cc.get_id() != 'clang'
  error('the option fuzz needs clang')
endif

fuzz_checks = ['-fsanitize=address,undefined', '-fno-sanitize-recover=all']
fuzz_args = fuzz_checks + ['-fsanitize=fuzzer-no-link', '-gline-tables-only']
fuzz_include = [test_include, public_include, internal_include, command_include]
fuzz_core = static_library('fuzz-core', library_sources, 'fuzz.c', 'model.c',
  '../support/reference.c', command_sources,
  c_args: library_args + fuzz_args,
  include_directories: fuzz_include,
  dependencies: threads,
  build_by_default: false,
)

foreach name : ['buffer', 'string', 'frame', 'worker', 'reply', 'order', 'keys', 'csv']
  is_decoder = name in ['buffer', 'string']
  target = executable('fuzz-' + name, is_decoder ? 'decoder.c' : name + '.c',
    c_args: fuzz_args + (name == 'string' ? ['-DSTRING_CODEC'] : []),
    link_args: fuzz_checks + [
      '-fsanitize=fuzzer', '-Wl,--wrap=psi_buffer_reserve,--wrap=psi_buffer_extend',
    ],
    link_with: fuzz_core,
    include_directories: fuzz_include,
    dependencies: [threads, math],
    build_by_default: false,
  )
  test('fuzz-' + name, files('run'),
    args: [target, '-seed=1', '-max_total_time=2'],
    suite: 'fuzz',
    timeout: 120,
  )
endforeach
