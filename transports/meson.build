# The transports are part of the library, but use only its public headers and lib/os.
transport_sources = files(
  'file.c', 'find.c', 'pipe.c', 'shm.c', 'socket.c', 'tcp_bind.c', 'tcp_dial.c', 'tcp_listen.c',
)
worker_main = files('worker_main.c')
