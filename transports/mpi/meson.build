# libpsort-mpi is a library of its own, so that libpsort links no MPI.
# meson's own search for MPI cannot find MPICH, and would leave psort-mpi.pc no name to require.
mpi = dependency(get_option('mpi_package'),
  method: 'pkg-config',
  required: get_option('mpi'),
  include_type: 'system',
)
if not mpi.found()
  subdir_done()
endif

libpsort_mpi = library('psort-mpi', 'group.c',
  include_directories: public_include,
  dependencies: mpi,
  gnu_symbol_visibility: 'hidden',
  link_args: is_macos ? [] : '-Wl,--version-script=' + meson.current_source_dir() / 'psort-mpi.map',
  link_depends: files('psort-mpi.map'),
  version: meson.project_version(),
  soversion: 0,
  install: true,
)
install_headers('../../include/psort/mpi.h', subdir: 'psort')

psort_mpi_dep = declare_dependency(link_with: libpsort_mpi, dependencies: [psort_dep, mpi])
meson.override_dependency('psort-mpi', psort_mpi_dep)
