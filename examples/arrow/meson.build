arrow_order = shared_library('arrow-order', 'order.c', name_prefix: '', dependencies: psort_dep)
