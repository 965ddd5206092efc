public_headers = files(
  'psort/arrow.h',
  'psort/codec.h',
  'psort/column.h',
  'psort/driver.h',
  'psort/error.h',
  'psort/event.h',
  'psort/key_type.h',
  'psort/linkage.h',
  'psort/merge.h',
  'psort/order.h',
  'psort/psort.h',
  'psort/psort.hpp',
  'psort/record.h',
  'psort/row_type.h',
  'psort/sort.h',
  'psort/split.h',
  'psort/stream.h',
  'psort/transport.h',
  'psort/version.h',
  'psort/worker.h',
)
public_include = include_directories('.')
install_headers(public_headers, subdir: 'psort')
