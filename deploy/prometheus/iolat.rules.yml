# SPDX-License-Identifier: GPL-2.0
# Recording and alert rules. Add this file to rule_files in prometheus.yml.
groups:
  - name: iolat.recording
    rules:
      - record: instance_device_op_le:iolat_latency_seconds_bucket:rate5m
        expr: rate(iolat_latency_seconds_bucket[5m])
      - record: instance_device_op:iolat_ios:rate5m
        expr: rate(iolat_latency_seconds_count[5m])
      - record: instance_device_op:iolat_latency_seconds:mean5m
        expr: rate(iolat_latency_seconds_sum[5m]) / (instance_device_op:iolat_ios:rate5m > 0)
      - record: instance_device_op:iolat_latency_seconds:p99_5m
        expr: histogram_quantile(0.99, instance_device_op_le:iolat_latency_seconds_bucket:rate5m)
      # Only the top of each stack, so that an I/O counts once.
      - record: op_le:iolat_latency_seconds_bucket:rate5m
        expr: |
          sum by (op, le) (
            instance_device_op_le:iolat_latency_seconds_bucket:rate5m
            and on (instance, device) iolat_device_info{top="true"})
      # The disks that do enough I/O to compare, with their type and model.
      - record: instance_disk_op:iolat_latency_seconds:mean5m
        expr: |
          (instance_device_op:iolat_latency_seconds:mean5m and instance_device_op:iolat_ios:rate5m > 1)
          * on (instance, device) group_left (model, type, top)
          iolat_device_info{leaf="true", type!="loop"}

  - name: iolat.alerts
    rules:
      - alert: IolatStuckIO
        expr: iolat_stuck > 0 and iolat_oldest_seconds > 10
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} has {{ $value }} stuck I/Os"

      - alert: IolatOutliers
        expr: rate(iolat_outliers_total[5m]) > 0.1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} keeps passing its {{ $labels.op }} threshold"

      # A freeze for a snapshot or a table reload is over long before this fires.
      - alert: IolatDeviceStopped
        expr: iolat_state_seconds{state!="running"}
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.device }} on {{ $labels.instance }} is in the state {{ $labels.state }}"

      # The usual I/O waits for a fifth of its full time, and for more than CPU time explains;
      # or io.max holds I/O back for a tenth of the time; or waits keep making outliers.
      - alert: IolatWaits
        expr: |
          (rate(iolat_admit_seconds_total[5m]) > 0.1
            and rate(iolat_admit_seconds_total[5m]) > 0.25 * rate(iolat_latency_seconds_sum[5m])
            and rate(iolat_admit_seconds_total[5m]) > 0.001 * instance_device_op:iolat_ios:rate5m)
          or rate(iolat_limited_seconds_total[5m]) > 0.1
          or rate(iolat_full_outliers_total[5m]) - rate(iolat_outliers_total[5m]) > 0.1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "A {{ $labels.op }} on {{ $labels.device }} on {{ $labels.instance }} often waits for admission"

      # The objective: 99.9% of reads take at most 10 ms.
      - alert: IolatReadObjectiveMissed
        expr: |
          instance_device_op_le:iolat_latency_seconds_bucket:rate5m{op="read", le="0.01"}
          / ignoring (le) (instance_device_op:iolat_ios:rate5m > 5) < 0.999
          and on (instance, device) iolat_device_info{top="true"}
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "Only {{ $value | humanizePercentage }} of reads on {{ $labels.device }} on {{ $labels.instance }} take at most 10 ms"

      # The objective: 99% of fsync calls take at most 100 ms. A device with fewer than 30 calls in
      # the window is left out, as a log that is synced now and then holds nobody up.
      - alert: IolatSlowFsync
        expr: |
          rate(iolat_fsync_latency_seconds_bucket{le="0.1"}[5m])
          / ignoring (le) (rate(iolat_fsync_latency_seconds_count[5m]) > 0.1) < 0.99
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "Only {{ $value | humanizePercentage }} of fsync calls on {{ $labels.device }} on {{ $labels.instance }} take at most 100 ms"

      - alert: IolatTrackingOff
        expr: |
          iolat_up == 0 or iolat_untracked_devices > 0
          or (iolat_enabled == 0 unless on (instance, device) iolat_device_info{type="loop"})
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "I/O on {{ $labels.instance }} is not all being counted"

      - alert: IolatFileStale
        expr: time() - node_textfile_mtime_seconds{file=~"(.*/)?iolat[^/]*.prom"} > 120
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "The iolat metrics of {{ $labels.instance }} are no longer being updated"

      # node_exporter gives no time for a file that it cannot open, such as a link that dangles.
      # The first half is a file that has gone. The second is a host where none was ever read.
      - alert: IolatFileMissing
        expr: |
          (max_over_time(node_textfile_mtime_seconds{file=~"(.*/)?iolat[^/]*.prom"}[6h])
            unless node_textfile_mtime_seconds and on (instance) node_textfile_scrape_error)
          or on (instance) (node_textfile_scrape_error == 1 unless on (instance) iolat_up)
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "The node_exporter of {{ $labels.instance }} cannot read the iolat metrics"

      # While this lasts, iolat_stuck is an old figure and IolatStuckIO cannot be trusted.
      - alert: IolatInflightStale
        expr: iolat_inflight_stale == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "Whether I/O is stuck on {{ $labels.device }} on {{ $labels.instance }} is not known"

  # IolatSlowerThanPeers and its steps, which must be evaluated in order.
  - name: iolat.peers
    rules:
      # First, each op of a device that has 20 I/Os, once for each group of peers: the members of a
      # parent, or the twins of a model and a type. The next rule copies these labels with ^ 0.
      - record: instance_peer_op:iolat_ios:increase5m
        expr: |
          (300 * rate(iolat_latency_seconds_count[5m]) >= 20)
            * on (instance, device) group_left (model, type) iolat_device_info{leaf="true", type!="loop"}
          or (300 * rate(iolat_latency_seconds_count[5m]) >= 20)
            * on (instance, device) group_left (parent) topk by (instance, device) (1, iolat_member_info)
      - record: instance_peer_op_figure:iolat_figures:rate5m
        expr: |
          label_replace(instance_peer_op:iolat_ios:increase5m ^ 0 * on (instance, device, op) group_left ()
            (rate(iolat_latency_seconds_sum[5m]) / rate(iolat_latency_seconds_count[5m])), "figure", "mean", "", "")
          or label_replace(instance_peer_op:iolat_ios:increase5m ^ 0 * on (instance, device, op) group_left ()
            (rate(iolat_bytes_total[5m]) / rate(iolat_latency_seconds_count[5m])), "figure", "size", "", "")
          or label_replace(instance_peer_op:iolat_ios:increase5m ^ 0 * on (instance, device) group_left ()
            sum by (instance, device) (rate(iolat_latency_seconds_count[5m])), "figure", "ios", "", "")
          or label_replace(instance_peer_op:iolat_ios:increase5m ^ 0 * on (instance, device) group_left ()
            sum by (instance, device) (rate(iolat_bytes_total{op!="discard"}[5m])), "figure", "bytes", "", "")
          or label_replace(instance_peer_op:iolat_ios:increase5m ^ 0 * on (instance, device) group_left ()
            sum by (instance, device) (rate(iolat_latency_seconds_sum[5m])), "figure", "in_flight", "", "")
      # Each figure's median without its highest value. That takes one other member, two twins, or
      # three twins if they report no model.
      - record: instance_group_op_figure:iolat_figures:median5m
        expr: |
          quantile without (device) (0.5,
            instance_peer_op_figure:iolat_figures:rate5m
            unless topk without (device) (1, instance_peer_op_figure:iolat_figures:rate5m))
          and ignoring (figure) (
            count without (device) (instance_peer_op:iolat_ios:increase5m{parent!=""}) > 1
            or count without (device) (instance_peer_op:iolat_ios:increase5m{model!=""}) > 2
            or count without (device) (instance_peer_op:iolat_ios:increase5m) > 3)
      - record: instance_peer_op_figure:iolat_figures:ratio5m
        expr: |
          instance_peer_op_figure:iolat_figures:rate5m
          / ignoring (device) group_left () instance_group_op_figure:iolat_figures:median5m
      # k, by which the device's load exceeds its peers'. The size of a flush gives a NaN, which max ignores.
      - record: instance_peer_op:iolat_load:ratio5m
        expr: |
          clamp_min(max without (figure) (
            instance_peer_op_figure:iolat_figures:ratio5m{figure=~"size|ios|bytes"}), 1)
      # The mean, over the longest that the rule allows at that load.
      - record: instance_peer_op:iolat_latency:excess5m
        expr: |
          (1 - (instance_peer_op:iolat_load:ratio5m - 1) * ignoring (device, figure) group_left ()
            instance_group_op_figure:iolat_figures:median5m{figure="in_flight"})
          * ignoring (figure) instance_peer_op_figure:iolat_figures:ratio5m{figure="mean"}
          / (2 * (1 + 2 / sqrt(instance_peer_op:iolat_ios:increase5m)) * instance_peer_op:iolat_load:ratio5m)

      # The rule of iolat -v and iolat why, which docs/stacks.md explains. A disk is compared with
      # its twins only if it cannot be compared with the other members of a stacked device.
      - alert: IolatSlowerThanPeers
        expr: |
          (instance_peer_op:iolat_latency:excess5m{parent!=""}
            or on (instance, device, op) instance_peer_op:iolat_latency:excess5m{parent=""}) > 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "A {{ $labels.op }} takes far longer on {{ $labels.device }} on {{ $labels.instance }} than on disks like it"
