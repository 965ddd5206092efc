psort_timeline = executable('psort-timeline', 'main.c', 'record.c', 'svg.c', 'trace.c',
  dependencies: [psort_dep, names_dep],
)
