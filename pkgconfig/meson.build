# The paths are relative to the .pc file, so they hold after the prefix has moved.
import('pkgconfig').generate(libpsort,
  name: 'psort',
  description: 'Stable parallel sorting, on threads or worker processes',
  variables: {'worker': '${prefix}' / worker_dir / 'psort-worker'},
)
