system_sources = files('os' / system / 'quota.c', 'os' / system / 'system.c')
library_sources = system_sources + transport_sources + files(
  'os/error.c', 'os/fd.c', 'os/file.c', 'os/machine.c', 'os/process.c', 'os/sized.c',
  'os/thread.c', 'os/version.c',
  'executor/ambient.c', 'executor/context.c', 'executor/memory.c', 'executor/pool.c',
  'kernel/avx2.c', 'kernel/avx512.c', 'kernel/kernel.c', 'kernel/move.c', 'kernel/neon.c',
  'kernel/portable.c', 'kernel/radix.c', 'kernel/table.c', 'kernel/word.c',
  'order/check.c', 'order/chunked.c', 'order/collate.c', 'order/columns.c', 'order/compare.c',
  'order/computed.c',
  'order/export.c', 'order/made.c', 'order/natural.c', 'order/place.c', 'order/prepare.c',
  'order/read.c', 'order/record.c', 'order/shape_number.c', 'order/shape_record.c',
  'order/shape_slice.c', 'order/shape_string.c', 'order/wide_rows.c',
  'merge/adaptive.c', 'merge/buckets.c', 'merge/cut.c', 'merge/neighbours.c', 'merge/pair.c',
  'merge/sort.c',
  'sort/chunk.c', 'sort/by_number.c', 'sort/proxy.c', 'sort/slots.c', 'sort/strays.c',
  'split/blocks.c', 'split/classify.c', 'split/deal.c', 'split/permute.c', 'split/portion.c',
  'split/splitter.c',
  'engine/chunk.c', 'engine/count.c', 'engine/engine.c', 'engine/front.c', 'engine/look.c',
  'engine/merge.c', 'engine/numbers.c', 'engine/range.c', 'engine/reverse.c', 'engine/runs.c',
  'engine/split.c', 'engine/state.c', 'engine/unique.c', 'engine/vet.c', 'engine/workspace.c',
  'calls/call.c', 'calls/codes.c', 'calls/indices.c', 'calls/merge.c', 'calls/pairs.c',
  'calls/parts.c', 'calls/permute.c', 'calls/tags.c', 'calls/tally.c',
  'calls/qsort.c', 'calls/site.c', 'calls/sort.c', 'calls/tiny.c', 'calls/typed.c',
  'calls/unique.c', 'calls/widen.c',
  'arrow/argsort.c', 'arrow/column.c', 'arrow/format.c',
  'codec/buffer.c', 'codec/codec.c', 'codec/string_decode.c', 'codec/string_encode.c',
  'protocol/frame.c', 'protocol/handshake.c', 'protocol/link.c', 'protocol/wait.c',
  'worker/run.c', 'worker/serve.c', 'worker/sort.c',
  'driver/config.c', 'driver/crew.c', 'driver/driver.c', 'driver/job.c', 'driver/keys.c',
  'driver/lease.c', 'driver/locate.c', 'driver/queue.c', 'driver/receive.c', 'driver/remote.c',
  'driver/send.c',
  'stream/bench.c', 'stream/budget.c', 'stream/checksum.c', 'stream/coding.c', 'stream/cursor.c',
  'stream/disk.c', 'stream/fetch.c', 'stream/input.c', 'stream/intake.c', 'stream/layout.c',
  'stream/load.c', 'stream/merge.c', 'stream/output.c', 'stream/plan.c', 'stream/arena.c',
  'stream/range.c', 'stream/ranges.c', 'stream/repeats.c', 'stream/run.c', 'stream/state.c',
  'stream/channel.c', 'stream/cuts.c', 'stream/group.c', 'stream/outbox.c', 'stream/rounds.c',
  'stream/store.c', 'stream/stream.c', 'stream/work.c', 'stream/writer.c', 'stream/options.c',
)
internal_include = include_directories('.')
configured = configuration_data()
configured.set_quoted('PSI_VERSION', meson.project_version())
configured.set_quoted('PSI_WORKER_PATH', get_option('prefix') / worker_dir / 'psort-worker')
configured.set_quoted('PSI_WORKER_FROM_LIBDIR', relative['lib_to_worker'] / 'psort-worker')
configure_file(output: 'psi_configured.h', configuration: configured)
library_args = cc.get_supported_arguments('-fno-semantic-interposition')
if get_option('tests').enabled() or get_option('fuzz').enabled()
  library_args += '-DPSI_CHECKED'
endif
if get_option('b_sanitize') != 'none'
  # Functions are then not specialised, so clang cannot unroll every loop that asks for it.
  library_args += ['-DPSI_SANITIZED'] + cc.get_supported_arguments('-Wno-pass-failed')
endif

# Before 2.34, glibc keeps dladdr and shm_open apart.
system_libs = system == 'posix' and host_machine.system() == 'linux' ? ['dl', 'rt'] : []
system_deps = [threads]
foreach name : system_libs
  system_deps += cc.find_library(name)
endforeach

# A subproject inherits its parent's build type, but nobody wants a slow sort.
optimised = meson.is_subproject() ? ['optimization=3'] : []

# Compiled once, for the libraries, the worker and the tests that reach internals.
core = static_library('psort-core', library_sources,
  c_args: library_args,
  include_directories: [public_include, internal_include],
  dependencies: system_deps,
  gnu_symbol_visibility: 'hidden',
  override_options: optimised,
  pic: true,
)
core_objects = core.extract_all_objects(recursive: true)

# Mach-O has no symbol versions. There, visibility alone decides what is exported, and a program
# records the compatibility version that it needs, which rises with each node of the script.
version_script = files('psort.map')
libpsort = library('psort',
  objects: core_objects,
  dependencies: system_deps,
  link_args: is_macos ? [] : '-Wl,--version-script=' + meson.current_source_dir() / 'psort.map',
  link_depends: version_script,
  version: meson.project_version(),
  soversion: 0,
  darwin_versions: meson.project_version(),
  install: true,
)

# Built beside the shared library, which looks for it there.
worker = executable('psort-worker', worker_main,
  include_directories: [public_include, internal_include],
  link_with: core,
  dependencies: system_deps,
  install: true,
  install_dir: worker_dir,
)

psort_dep = declare_dependency(
  link_with: libpsort,
  include_directories: public_include,
  dependencies: system_deps,
  sources: custom_target('worker-built',
    output: 'worker-built.h', command: ['true', worker], capture: true),
  variables: {'worker': worker.full_path()},
)
meson.override_dependency('psort', psort_dep)
