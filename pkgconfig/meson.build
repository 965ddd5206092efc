# Inside the prefix, the paths are relative to the .pc file, so they hold after the prefix has
# moved. meson's own module refuses a libdir outside it.
prefix = get_option('prefix')
if get_option('pkgconfig.relocatable') and not get_option('libdir').startswith('/')
  prefix = '${pcfiledir}/..'
  foreach part : get_option('libdir').split('/')
    prefix += part in ['', '.'] ? '' : '/..'
  endforeach
endif

private_libs = ['-pthread']
foreach name : system_libs
  private_libs += '-l' + name
endforeach

# In C++, mpi.h would declare the bindings that MPI 3.0 has dropped, which need another library.
mpi_defines = ['OMPI_SKIP_MPICXX', 'MPICH_SKIP_MPICXX']
mpi_package = mpi.found() ? mpi.name() : ''

foreach name : ['psort.pc'] + (mpi.found() ? ['psort-mpi.pc'] : [])
  configure_file(
    input: name + '.in',
    output: name,
    configuration: {
      'prefix': prefix,
      'includedir': '${prefix}' / get_option('includedir'),
      'libdir': '${prefix}' / get_option('libdir'),
      'worker': '${prefix}' / worker_dir / 'psort-worker',
      'version': meson.project_version(),
      'private_libs': ' '.join(private_libs),
      'mpi_package': mpi_package,
      'mpi_cflags': '-D' + ' -D'.join(mpi_defines),
    },
    install_dir: get_option('libdir') / 'pkgconfig',
    install_tag: 'devel',
  )
endforeach

# CMake's package is two plain files, so installing it needs no CMake.
foreach name : ['psortConfig.cmake', 'psortConfigVersion.cmake']
  configure_file(
    input: name + '.in',
    output: name,
    format: 'cmake@',
    configuration: relative + {
      'version': meson.project_version(),
      'pointer_bytes': cc.sizeof('void *'),
      'shared_file': is_macos ? 'libpsort.0.dylib' : 'libpsort.so.0',
      'mpi_shared_file': is_macos ? 'libpsort-mpi.0.dylib' : 'libpsort-mpi.so.0',
      'mpi_package': mpi_package,
      'mpi_defines': ';'.join(mpi_defines),
      'system_libs': ';'.join(system_libs),
    },
    install_dir: get_option('libdir') / 'cmake' / 'psort',
    install_tag: 'devel',
  )
endforeach
