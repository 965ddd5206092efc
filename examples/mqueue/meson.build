# Only on Linux is a queue a descriptor.
if host_machine.system() != 'linux'
  subdir_done()
endif

# The conformance suite runs over this transport too. Before glibc 2.34, queues were in librt.
mqueue_dep = declare_dependency(
  sources: files('transport.c'),
  include_directories: '..',
  dependencies: cc.find_library('rt'),
)
examples += {'mqueue': executable('mqueue', 'main.c', dependencies: [psort_dep, mqueue_dep])}
