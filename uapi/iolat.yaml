# SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note
name: iolat
protocol: genetlink-legacy
version: 1
uapi-header: iolat.h

doc: |
  Block I/O latency histograms. Reading needs no privilege. Commands that change
  something need CAP_SYS_ADMIN in the initial user namespace. iolat.h describes
  errors and how a large device is split in a dump.

definitions:
  - name: op
    type: enum
    entries: [read, write, flush, discard]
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
        doc: The global switch, 0 or 1.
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
        doc: The device's own switch, 0 or 1.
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
        doc: The next message of the dump holds more stats of this device.
      - name: op
        type: u32
        enum: op
        doc: The op whose threshold to set. Without it, all four are set.
      - name: threshold-ns
        type: u64
      - name: head
        type: string
        doc: For an NVMe path, the name of the namespace that it leads to.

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
      dump:
        reply: *device

    - name: dev-set
      doc: Change a device's switch, its thresholds, or both.
      attribute-set: dev
      do:
        request:
          attributes: [name, enabled, op, threshold-ns]

    - name: dev-reset
      doc: Restart a device's counters, under a new generation.
      attribute-set: dev
      do:
        request:
          attributes: [name]
