# The quick checks. Those that build and install the library anew are in the script run.
install_test = {'protocol': 'tap', 'suite': 'install', 'timeout': 180}

# No PSORT_WORKER here: the shared library must find the worker that lies beside it.
test('build-tree',
  executable('consumer', 'consumer.c', dependencies: psort_dep, build_by_default: false),
  env: {'PSORT_WORKER': ''},
  kwargs: install_test,
)
test('keys',
  executable('keys', 'keys.c', dependencies: psort_dep, build_by_default: false),
  kwargs: install_test,
)
outputs = executable('outputs', 'outputs.c', dependencies: test_dep, build_by_default: false)

if not meson.is_cross_build() and get_option('b_sanitize') == 'none'
  test('headers', find_program('headers.sh'), kwargs: install_test)
  test('manual', find_program('manual.sh'), kwargs: install_test)
  test('outputs', find_program('outputs.sh'),
    args: outputs,
    env: test_env,
    depends: worker,
    kwargs: install_test,
  )
  test('snippets', find_program('snippets.sh'), kwargs: install_test)
endif
