/*
 * libpsort: stable, parallel sorting. This header includes all the others for C, but mpi.h; start
 * with sort.h.
 *
 * Functions that return int give 0 or -errno, unless their comment says otherwise, and
 * psort_last_error() explains a failure. A bad argument gets -EINVAL before any row moves. After
 * any failure an array holds exactly its original rows, in some order. With a count of 0, the
 * array may be NULL.
 */
#ifndef PSORT_PSORT_H
#define PSORT_PSORT_H

#include <psort/arrow.h>
#include <psort/codec.h>
#include <psort/column.h>
#include <psort/driver.h>
#include <psort/error.h>
#include <psort/event.h>
#include <psort/group.h>
#include <psort/merge.h>
#include <psort/order.h>
#include <psort/record.h>
#include <psort/sort.h>
#include <psort/split.h>
#include <psort/stream.h>
#include <psort/transport.h>
#include <psort/version.h>
#include <psort/worker.h>

#endif
