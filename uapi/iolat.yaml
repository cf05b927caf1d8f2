# SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note
name: iolat
protocol: genetlink-legacy
version: 1
uapi-header: iolat.h

doc: |
  Block I/O latency histograms. Reading needs no privilege. Commands that change
  something, or that show single I/Os or cgroups, need CAP_SYS_ADMIN in the initial
  user namespace. iolat.h describes errors, how a large device is split in a dump,
  and how to follow outliers.

definitions:
  - name: op
    type: enum
    doc: fsync is no block I/O. It has a total time only, and belongs in no sum of ops.
    entries: [read, write, flush, discard, fsync]
  - name: phase
    type: enum
    entries: [total, disk, queue, admit, full]
  - name: state
    type: enum
    entries:
      - running
      - name: frozen
        doc: The queue admits no bios.
      - name: quiesced
        doc: The queue gives its driver no requests, as during the reset of a controller.
      - name: suspended
        doc: A device-mapper device is suspended.
      - name: blocked
        doc: The transport of a SCSI device holds its I/O back.
      - name: offline
        doc: A SCSI device fails all I/O.
      - name: no-path
        doc: An NVMe namespace has no usable path.
  - name: ring
    type: enum
    entries:
      - name: total
        doc: Block I/O whose total time passed the threshold.
      - name: full
        doc: Block I/O whose full time passed it. That includes all of the first ring.
      - name: fsync
        doc: Calls of fsync that passed their own threshold.
  - name: io-flags
    type: flags
    name-prefix: iolat-io-
    doc: An I/O is limited if io.max has held it back, or still does.
    entries: [sync, meta, fua, readahead, limited]
  - name: by
    type: enum
    doc: The breakdown by waiter is by cgroup too, but has only I/O that waited before its request.
    entries: [cgroup, partition, class, offset, process, user, waiter]
  - name: class
    type: enum
    entries: [sync, background, readahead]
  - name: bucket
    type: struct
    doc: A bucket that is not empty. Packed, 12 bytes.
    members:
      - name: index
        type: u32
      - name: count
        type: u64

attribute-sets:
  - name: module
    attributes:
      - name: pad
        type: pad
      - name: version
        type: string
      - name: enabled
        type: u8
        checks:
          max: 1
        doc: The global switch.
      - name: untracked
        type: u32
        doc: Disks now present that could not be tracked, for lack of memory.
      - name: percpu-bytes
        type: u64
        doc: Per-CPU memory in use, which max_memory_mb caps.

  - name: dev
    attributes:
      - name: pad
        type: pad
      - name: name
        type: string
        doc: The kernel's name for the disk.
      - name: major
        type: u32
        doc: Absent, like minor, for a hidden disk.
      - name: minor
        type: u32
      - name: enabled
        type: u8
        checks:
          max: 1
        doc: The device's own switch.
      - name: tracking
        type: flag
        doc: I/O is being counted, as this switch and the global one are both on.
      - name: generation
        type: u64
        doc: Changes whenever the counters restart. Below 2^53.
      - name: timestamp-ns
        type: u64
        doc: CLOCK_MONOTONIC when the counters were read.
      - name: span-ns
        type: u64
        doc: For how long this generation has been counting.
      - name: step-bits
        type: u32
        doc: Time buckets have 2^step-bits equal steps per power of two.
      - name: time-buckets
        type: u32
        doc: The number of time buckets.
      - name: stats
        type: nest
        nested-attributes: stats
        multi-attr: true
      - name: more
        type: flag
        doc: The next message of the dump holds more stats or times of this device.
      - name: op
        type: u32
        enum: op
        doc: The op whose threshold to set. Without this attribute, every op is set, and fsync.
      - name: threshold-ns
        type: u64
      - name: head
        type: string
        doc: For an NVMe path, the name of the namespace that it leads to.
      - name: inflight
        type: u32
        doc: Absent, like stuck and oldest-ns, where it cannot be known.
      - name: stuck
        type: u32
        doc: I/Os in flight that are older than stuck-threshold-ns.
      - name: oldest-ns
        type: u64
      - name: stale
        type: flag
        doc: The values of inflight, stuck and oldest-ns are more than a second old.
      - name: stuck-threshold-ns
        type: u64
      - name: seq
        type: u64
        doc: In a reply, the number of the last outlier. In a request, of the last one seen.
      - name: io
        type: nest
        nested-attributes: io
        multi-attr: true
      - name: breakdowns
        type: u32
        enum: by
        enum-as-flags: true
        doc: The breakdowns that are persistently on. Those held by a socket are not included.
      - name: by
        type: u32
        enum: by
      - name: row
        type: nest
        nested-attributes: row
      - name: times
        type: nest
        nested-attributes: times
        multi-attr: true
      - name: state
        type: u32
        enum: state
        doc: Absent while the device is not being counted.
      - name: state-ns
        type: u64
        doc: |
          For how long the device has not been running, which can be half a second short.
          Absent while it is running.
      - name: ring
        type: u32
        enum: ring
        doc: The ring of outliers to read. The default is total.
      - name: fsync
        type: nest
        nested-attributes: stats
        doc: Absent until fsync is timed in this generation, and while blind. It has no bytes or size.
      - name: fsync-threshold-ns
        type: u64
      - name: detailed
        type: flag
        doc: Ask for a row for each op, and for the row that holds what retired rows had counted.
      - name: retired
        type: u64
        doc: In a detailed dump, how many rows the breakdown has retired so that they can be reused.
      - name: shared-ops
        type: u32
        enum: op
        enum-as-flags: true
        doc: |
          The ops that are busy, but could not have per-CPU counters. Their counts are exact, and
          cost more. The usual cause is the parameter max_memory_mb.
      - name: waits-blind-until-ns
        type: u64
        doc: |
          0 unless a kprobe has missed waits in this generation. It is 2^64-1 while that lasts, and
          admit, full and their figures are then absent. Afterwards it is the time at which that
          ended, on the clock of timestamp-ns. Do not subtract those figures across a change of it.
      - name: fsync-blind-until-ns
        type: u64
        doc: The same for calls of fsync.

  - name: stats
    attributes:
      - name: pad
        type: pad
      - name: op
        type: u32
        enum: op
      - name: count
        type: u64
        doc: Timed I/Os, which is the sum of the buckets of total.
      - name: bytes
        type: u64
      - name: errors
        type: u64
      - name: untimed
        type: u64
        doc: Completed I/Os that have no start time, and are not in count.
      - name: outliers
        type: u64
        doc: I/Os whose total exceeded the threshold.
      - name: threshold-ns
        type: u64
      - name: max-ns
        type: u64
        doc: The exact largest total.
      - name: total
        type: nest
        nested-attributes: hist
      - name: disk
        type: nest
        nested-attributes: hist
        doc: Absent, like queue, for a device without these phases.
      - name: queue
        type: nest
        nested-attributes: hist
      - name: size
        type: nest
        nested-attributes: hist
        doc: Bucket i counts sizes from 512 << i bytes. It has no sum-ns.
      - name: full-outliers
        type: u64
        doc: |
          I/Os whose full time exceeded the threshold. Absent, like the next two and the
          phases admit and full, while waits cannot be timed on this device.
      - name: full-max-ns
        type: u64
        doc: The exact largest full time.
      - name: admit-untimed
        type: u64
        doc: Waits that are missing from admit and full, because too many bios waited at once.
      - name: limited-count
        type: u64
        doc: I/Os that io.max held back. Absent, like their time, while limits are not timed.
      - name: limited-sum-ns
        type: u64
        doc: The part of the sum of admit that is due to io.max.
      - name: span-ns
        type: u64
        doc: For fsync only, how much of this generation it has been timed for.

  - name: times
    doc: |
      The histogram of one phase of one op, for each phase that has no attribute in stats.
      It follows the stats of its op, possibly in a later message of the dump. In a row it
      has no op, and the buckets of the row's total.
    attributes:
      - name: op
        type: u32
        enum: op
      - name: phase
        type: u32
        enum: phase
      - name: hist
        type: nest
        nested-attributes: hist

  - name: hist
    attributes:
      - name: pad
        type: pad
      - name: sum-ns
        type: u64
        doc: The exact sum of the times.
      - name: bucket
        type: binary
        struct: bucket
        multi-attr: true
        doc: In rising order of index.

  - name: io
    attributes:
      - name: pad
        type: pad
      - name: seq
        type: u64
        doc: Outliers of a generation count from 1. An I/O in flight has no seq, error or cpu.
      - name: time-ns
        type: u64
        doc: CLOCK_REALTIME when the I/O completed, or was seen in flight.
      - name: op
        type: u32
        enum: op
      - name: flags
        type: u32
        enum: io-flags
      - name: sector
        type: u64
        doc: In units of 512 bytes. Absent for an empty I/O.
      - name: bytes
        type: u32
      - name: total-ns
        type: u64
        doc: For an I/O in flight, its age.
      - name: disk-ns
        type: u64
      - name: error
        type: u32
        doc: A positive errno, or 0.
      - name: cpu
        type: u32
        doc: The CPU on which the I/O completed.
      - name: cgroup
        type: u64
        doc: The id of the cgroup that the I/O is charged to, if that is known.
      - name: admit-ns
        type: u64
        doc: The wait that came before total-ns. Absent for an I/O in flight, and for fsync.
      - name: pid
        type: u32
        doc: |
          The process that called fsync or, while a breakdown by process or user is on, that
          submitted the I/O. Like uid, it is that of the initial namespace.
      - name: uid
        type: u32
      - name: comm
        type: string
      - name: file
        type: string
        doc: |
          The last four components of the file's path within its filesystem, or only the last
          if they are too long. Like comm, it can hold any bytes. It is absent if unknown, as
          for metadata or for a request that has merged the bios of several files.
      - name: inode
        type: u64
        doc: The file's number. It can be known when the name is not.

  - name: row
    attributes:
      - name: pad
        type: pad
      - name: key
        type: u64
        doc: |
          A cgroup id, a partition number, an iolat_class, a first sector or a uid. The key of
          a process differs from that of a later process with the same pid.
      - name: other
        type: flag
        doc: |
          This row holds the keys that found no room. A row with none of key, other and gone
          holds the I/O that has no key.
      - name: sectors
        type: u64
        doc: By offset, the length of each row.
      - name: bytes
        type: u64
      - name: untimed
        type: u64
      - name: outliers
        type: u64
      - name: total
        type: nest
        nested-attributes: hist
        doc: Bucket i counts times from 2^i ns.
      - name: times
        type: nest
        nested-attributes: times
        multi-attr: true
        doc: The phases admit and full. They and the rest are absent when the device's are.
      - name: full-outliers
        type: u64
      - name: limited-count
        type: u64
      - name: limited-sum-ns
        type: u64
      - name: op
        type: u32
        enum: op
        doc: Only in a detailed dump, like gone.
      - name: serial
        type: u64
        doc: A key that gets a row again has another serial. Never subtract across a change of it.
      - name: gone
        type: flag
        doc: |
          This row holds all that retired rows had counted. To find what it adds to an interval,
          take away the last counts that you saw in the rows that have vanished meanwhile.
      - name: pid
        type: u32
        doc: By process, that of the initial namespace.
      - name: uid
        type: u32
        doc: By process, the real uid at its latest I/O.
      - name: comm
        type: string
        doc: By process, the name at its latest I/O. It can hold any bytes.

  - name: blocked
    attributes:
      - name: threads
        type: u32
        doc: How many threads the host has.
      - name: count
        type: u32
        doc: How many are in uninterruptible sleep, apart from kernel threads and frozen tasks.
      - name: task
        type: nest
        nested-attributes: task
        multi-attr: true
        doc: Each of those, or 64 of them that are chosen at random.

  - name: task
    attributes:
      - name: pad
        type: pad
      - name: tid
        type: u32
        doc: This and the pid are those of the initial namespace.
      - name: pid
        type: u32
      - name: comm
        type: string
        doc: The name of its process. It can hold any bytes.
      - name: cgroup
        type: u64
        doc: The id of its cgroup v2, or 0.
      - name: age-ns
        type: u64
        doc: The time since its process was created.
      - name: switches
        type: u64
        doc: Its context switches. While they stay the same, it is in the same sleep.
      - name: in-exec
        type: flag
        doc: It is in execve(), so reading its stack from /proc may wait for as long as it does.
      - name: unsafe-stack
        type: flag
        doc: Reading its stack from /proc can make this kernel warn. Use stack-get instead.
      - name: frame
        type: string
        multi-attr: true
        doc: The functions on its stack, the innermost first, with those of the scheduler.

operations:
  list:
    - name: module-get
      doc: Read the state of the module.
      attribute-set: module
      do:
        reply:
          attributes: [version, enabled, untracked, percpu-bytes]

    - name: module-set
      doc: Set the global switch. Turning it on restarts every enabled device.
      attribute-set: module
      do:
        request:
          attributes: [enabled]

    - name: dev-get
      doc: Read one device, or dump them all.
      attribute-set: dev
      do:
        request:
          attributes: [name]
        reply: &device
          attributes:
            - name
            - major
            - minor
            - enabled
            - tracking
            - generation
            - timestamp-ns
            - span-ns
            - step-bits
            - time-buckets
            - stats
            - more
            - head
            - inflight
            - stuck
            - oldest-ns
            - stale
            - stuck-threshold-ns
            - breakdowns
            - times
            - state
            - state-ns
            - fsync
            - fsync-threshold-ns
            - shared-ops
            - waits-blind-until-ns
            - fsync-blind-until-ns
      dump:
        reply: *device

    - name: dev-set
      doc: Change any of a device's switch, thresholds and breakdowns.
      attribute-set: dev
      do:
        request:
          attributes: [name, enabled, op, threshold-ns, stuck-threshold-ns, breakdowns]

    - name: dev-reset
      doc: Restart a device's counters, under a new generation.
      attribute-set: dev
      do:
        request:
          attributes: [name]

    - name: outlier-get
      doc: |
        Read a device's latest outliers, or those after a generation and seq. The dump
        lists the devices that have any, without the outliers.
      attribute-set: dev
      do:
        request:
          attributes: [name, generation, seq, ring]
        reply:
          attributes: [name, generation, seq, io]
      dump:
        request:
          attributes: [ring]
        reply:
          attributes: [name, generation, seq]

    - name: outlier-ntf
      doc: There are new outliers. Sent at most every 10 ms.
      attribute-set: dev
      event:
        attributes: []
      mcgrp: outliers

    - name: stuck-get
      doc: Read the 16 oldest stuck I/Os of a device.
      attribute-set: dev
      do:
        request:
          attributes: [name]
        reply:
          attributes:
            [name, inflight, stuck, oldest-ns, stale, stuck-threshold-ns, state, state-ns, io]

    - name: breakdown-hold
      doc: |
        Keep a breakdown on until this socket is closed. While 256 other sockets
        that have asked are open, it fails with EUSERS.
      attribute-set: dev
      do:
        request:
          attributes: [name, by]

    - name: breakdown-get
      doc: |
        Dump the rows of a breakdown; nothing if it is off. It has a generation of its
        own. If that or retired changes within a dump, the rows start again. If it or its
        device goes before the last row, the dump fails with ENODEV. When a table fills up,
        the rows of cgroups and processes that are gone vanish from it.
      attribute-set: dev
      dump:
        request:
          attributes: [name, by, detailed]
        reply:
          attributes: [generation, span-ns, retired, row]

    - name: fsync-hold
      doc: |
        Time fsync on every device until this socket is closed. It fails with EOPNOTSUPP on
        a kernel without kretprobes, and with EUSERS like breakdown-hold.
      attribute-set: module
      do: {}

    - name: blocked-get
      doc: List the threads that are blocked now. It touches no device and no filesystem.
      attribute-set: blocked
      do:
        reply:
          attributes: [threads, count, task]

    - name: stack-get
      doc: Read the stack of a thread with unsafe-stack. It is empty unless the thread is blocked.
      attribute-set: task
      do:
        request:
          attributes: [tid]
        reply:
          attributes: [frame]

mcast-groups:
  list:
    - name: outliers
