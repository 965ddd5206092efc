library_sources = transport_sources + files(
  'os/cpu.c', 'os/error.c', 'os/fd.c', 'os/memory.c', 'os/pool.c', 'os/process.c',
  'os/version.c',
  'order/check.c', 'order/compare.c', 'order/key_bytes.c', 'order/order.c',
  'order/reader_folded.c', 'order/reader_number.c', 'order/reader_record.c',
  'order/reader_string.c', 'order/reader_slice.c',
  'order/reader_array.c', 'order/record.c',
  'sort/kernel_avx2.c', 'sort/kernel_avx512.c', 'sort/kernel_neon.c', 'sort/kernel_portable.c',
  'sort/kernel_table.c', 'sort/merge.c', 'sort/merge_rows.c', 'sort/move.c', 'sort/proxy.c',
  'sort/chunk.c', 'sort/word.c',
  'split/classify.c', 'split/scatter.c', 'split/splitter.c',
  'engine/calls.c', 'engine/chunk.c', 'engine/lanes.c', 'engine/look.c', 'engine/numbers.c',
  'engine/permute.c', 'engine/sort.c', 'engine/split.c',
  'codec/buffer.c', 'codec/codec.c', 'codec/string_decode.c', 'codec/string_encode.c',
  'protocol/frame.c', 'protocol/handshake.c', 'protocol/link.c', 'protocol/wait.c',
  'worker/run.c', 'worker/serve.c', 'worker/sort.c',
  'driver/config.c', 'driver/crew.c', 'driver/driver.c', 'driver/job.c', 'driver/locate.c',
  'driver/queue.c', 'driver/receive.c', 'driver/remote.c', 'driver/send.c',
)
internal_include = include_directories('.')
library_args = [
  '-DPSI_VERSION="@0@"'.format(meson.project_version()),
  '-DPSI_WORKER_PATH="@0@"'.format(get_option('prefix') / worker_dir / 'psort-worker'),
  '-DPSI_WORKER_FROM_LIBDIR="@0@"'.format(relative['lib_to_worker'] / 'psort-worker'),
  '-fno-semantic-interposition',
]

# A subproject inherits its parent's build type, but nobody wants a slow sort.
optimised = meson.is_subproject() ? ['optimization=3'] : []

# Compiled once, for the libraries, the worker and the tests that reach internals.
core = static_library('psort-core', library_sources,
  c_args: library_args,
  include_directories: [public_include, internal_include],
  dependencies: threads,
  gnu_symbol_visibility: 'hidden',
  override_options: optimised,
  pic: true,
)
core_objects = core.extract_all_objects(recursive: true)

version_script = files('psort.map')
libpsort = library('psort',
  objects: core_objects,
  dependencies: threads,
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'psort.map',
  link_depends: version_script,
  version: meson.project_version(),
  soversion: 0,
  install: true,
)

# Built beside the shared library, which looks for it there.
worker = executable('psort-worker', worker_main,
  include_directories: public_include,
  link_with: core,
  dependencies: threads,
  install: true,
  install_dir: worker_dir,
)

psort_dep = declare_dependency(
  link_with: libpsort,
  include_directories: public_include,
  dependencies: threads,
  sources: custom_target('worker-built',
    output: 'worker-built.h', command: ['true', worker], capture: true),
  variables: {'worker': worker.full_path()},
)
meson.override_dependency('psort', psort_dep)
