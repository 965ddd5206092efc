# A user's meson project, which gets the library from subprojects/psort.wrap.
project('parent', 'c', default_options: ['buildtype=debug'])

psort = dependency('psort', version: '>=0.1.0')
consumer = executable('consumer', 'consumer.c', dependencies: psort)

test('found', consumer)
test('named', consumer, args: psort.get_variable('worker'))
