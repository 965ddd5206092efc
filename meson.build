project('psort', 'c',
  version: '0.3.0',
  meson_version: '>=1.0.0',
  default_options: [
    'c_std=c11', 'buildtype=release', 'warning_level=2', 'default_library=both',
    'pkgconfig.relocatable=true',
    # On Debian without dpkg-dev, meson would pick lib64, where no tool looks.
    'libdir=lib',
  ],
)

cc = meson.get_compiler('c')
system = get_option('linux').require(host_machine.system() == 'linux',
  error_message: 'the host is not Linux').allowed() ? 'linux' : 'posix'
is_macos = host_machine.system() == 'darwin'

if get_option('fuzz').enabled() and get_option('tests').disabled()
  error('the option fuzz needs -Dtests=enabled')
endif

add_project_arguments('-D_GNU_SOURCE', '-D_FILE_OFFSET_BITS=64', language: 'c')
add_project_arguments(cc.get_supported_arguments(
  '-Wpedantic', '-Wconversion', '-Wshadow', '-Wcast-qual', '-Wformat=2', '-Wundef', '-Wvla',
  '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wwrite-strings', '-Wdouble-promotion',
  '-Wno-missing-field-initializers',
), language: 'c')

threads = dependency('threads')
worker_dir = get_option('libexecdir') / 'psort'

# The way from one install directory to another, so that the prefix can move.
relative = {}
foreach name, ends : {
  'lib_to_worker': [get_option('libdir'), worker_dir],
  'lib_to_include': [get_option('libdir'), get_option('includedir')],
  'bin_to_lib': [get_option('bindir'), get_option('libdir')],
}
  # A directory outside the prefix is absolute, and then the way leads through the root.
  base = ends[0].startswith('/') or ends[1].startswith('/') ? get_option('prefix') : '/'
  steps = []
  foreach part : (base / ends[0]).split('/')
    steps += part in ['', '.'] ? [] : ['..']
  endforeach
  relative += {name: '/'.join(steps) + (base / ends[1])}
endforeach

subdir('include')
subdir('transports')
subdir('lib')
subdir('transports/mpi')
subdir('pkgconfig')
if not meson.is_subproject()
  subdir('examples')
  subdir('docs')
  # meson 1.0 builds every test and benchmark that it knows of along with the library.
  if get_option('tests').allowed() or get_option('race').enabled()
    subdir('tests')
  endif
endif
