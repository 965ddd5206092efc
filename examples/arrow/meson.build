arrow_order = shared_module('arrow-order', 'order.c', name_prefix: '', dependencies: psort_dep)
