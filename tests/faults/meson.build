wrapped = [
  'malloc', 'calloc', 'strdup', 'realpath', 'free', 'munmap', 'madvise',
  'pthread_create', 'sched_getaffinity', 'posix_spawn', 'posix_spawnp',
  'posix_spawn_file_actions_adddup2', 'posix_spawn_file_actions_addclose', 'syscall', 'waitid',
  'access', 'pipe2', 'eventfd', 'memfd_create', 'poll', 'read', 'write', 'socketpair',
  'socket', 'setsockopt', 'bind', 'listen', 'getsockname', 'accept4', 'connect', 'getaddrinfo',
  'getentropy', 'gethostname', 'getsockopt', 'pipe', 'accept', 'shm_open',
]
# With 64-bit offsets, glibc gives these another name.
suffix = cc.get_define('__GLIBC__', prefix: '#include <features.h>') == '' ? '' : '64'
foreach name : [
  'mmap', 'open', 'mkostemp', 'fcntl', 'fallocate', 'fstat', 'ftruncate', 'pread', 'pwrite',
]
  wrapped += name + suffix
endforeach

build_facts = [
  '-DSANITIZED=@0@'.format(get_option('b_sanitize') == 'none' ? 0 : 1),
  '-DUSES_LINUX=@0@'.format(system == 'linux' ? 1 : 0),
]
harness = declare_dependency(
  link_whole: static_library('harness', 'failing.c', 'harness.c', 'inject.c', 'sample.c',
    c_args: build_facts,
    dependencies: test_dep.partial_dependency(includes: true, compile_args: true),
    build_by_default: false,
  ),
  compile_args: build_facts,
  link_args: '-Wl,--wrap=' + ',--wrap='.join(wrapped),
  dependencies: test_dep,
)

bad_worker = executable('bad-worker', 'bad_worker.c',
  dependencies: test_dep,
  build_by_default: false,
)

programs = system != 'linux' ? {} : {
  'quota': declare_dependency(
    link_args: '-Wl,--wrap=psi_open_text,--wrap=sched_getaffinity,--wrap=clock_gettime',
    dependencies: test_dep,
  ),
}
foreach name : [
  'torture', 'sweep', 'soak', 'workers', 'alone', 'endings', 'host', 'events', 'jobs', 'lending',
  'limits', 'refusals', 'start', 'streams', 'tcp', 'wire',
]
  programs += {name: name in ['lending', 'streams', 'sweep'] ? [harness, stream_dep] : harness}
endforeach

foreach name, dependency : programs
  test('faults-' + name,
    executable(name, name + '.c', dependencies: dependency, build_by_default: false),
    protocol: 'tap',
    # The torture starts thousands of workers, and counts its own leaks.
    env: test_env + {'BAD_WORKER': bad_worker.full_path()} + (
      name == 'torture' ? {'ASAN_OPTIONS': 'detect_leaks=0'} : {}),
    depends: [worker, bad_worker],
    suite: 'faults',
    timeout: 600,
  )
endforeach

benchmark('cancel-delay',
  executable('cancel-delay', 'cancel_delay.c', dependencies: test_dep, build_by_default: false),
  args: ['100000000', '32'],
  suite: 'faults',
  timeout: 600,
)
