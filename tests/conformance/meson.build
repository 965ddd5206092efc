test('conformance',
  executable('conformance', 'patterns.c', 'suite.c',
    dependencies: [test_dep, mqueue_dep],
    build_by_default: false,
  ),
  # An emulated program cannot start the example as its worker.
  args: meson.is_cross_build() ? [] : examples['mqueue'],
  protocol: 'tap',
  env: test_env,
  depends: worker,
  suite: 'conformance',
  timeout: 600,
)
