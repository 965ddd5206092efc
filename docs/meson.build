man_pages = files(
  'man/psort.1',
  'man/psort.7',
  'man/psort_arrow.3',
  'man/psort_codec.3',
  'man/psort_column.3',
  'man/psort_computed.3',
  'man/psort_cpp.3',
  'man/psort_driver.3',
  'man/psort_error.3',
  'man/psort_event.3',
  'man/psort_group.3',
  'man/psort_host.3',
  'man/psort_merge.3',
  'man/psort_order.3',
  'man/psort_qsort.3',
  'man/psort_record.3',
  'man/psort_sort.3',
  'man/psort_split.3',
  'man/psort_stream.3',
  'man/psort_transport.3',
  'man/psort_version.3',
  'man/psort_worker.3',
)
if mpi.found()
  man_pages += files('man/psort-mpi.1', 'man/psort_mpi.3')
endif
install_man(man_pages)

# Every other name in a page's NAME section becomes a link to the page.
fs = import('fs')
foreach page : man_pages
  file = fs.name(page)
  section = file.split('.')[1]
  foreach line : fs.read(page).split('\n.Nd ')[0].split('\n')
    if line.startswith('.Nm ') and line.split()[1] != fs.stem(file)
      install_symlink(line.split()[1] + '.' + section,
        pointing_to: file,
        install_dir: get_option('mandir') / 'man' + section,
        install_tag: 'man',
      )
    endif
  endforeach
endforeach
