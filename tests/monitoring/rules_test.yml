# SPDX-License-Identifier: GPL-2.0
# Each alert fires for the one case that deserves it, beside cases that do not.
rule_files: [../../deploy/prometheus/iolat.rules.yml]
evaluation_interval: 1m

tests:
  - interval: 1m
    input_series:
      - {series: 'iolat_stuck{instance="h", device="hung"}', values: 0 3 3}
      - {series: 'iolat_oldest_seconds{instance="h", device="hung"}', values: 0 20 80}
      - {series: 'iolat_stuck{instance="h", device="brief"}', values: 0 1 0}
      - {series: 'iolat_oldest_seconds{instance="h", device="brief"}', values: 0 2 0}
      - {series: 'iolat_outliers_total{instance="h", device="bad", op="read"}', values: 0+60x30}
      - {series: 'iolat_outliers_total{instance="h", device="rare", op="read"}', values: 0+1x30}
    alert_rule_test:
      - alertname: IolatStuckIO
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: critical, instance: h, device: hung}
            exp_annotations: {summary: hung on h has 3 stuck I/Os}
      - alertname: IolatOutliers
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, instance: h, device: bad, op: read}
            exp_annotations: {summary: bad on h keeps passing its read threshold}

  - interval: 1m
    input_series:
      - {series: 'iolat_device_info{instance="h", device="bad", top="true"}', values: 1x30}
      - {series: 'iolat_device_info{instance="h", device="good", top="true"}', values: 1x30}
      - {series: 'iolat_device_info{instance="h", device="below", top="false"}', values: 1x30}
      - {series: 'iolat_latency_seconds_count{instance="h", device="bad", op="read"}', values: 0+10000x30}
      - {series: 'iolat_latency_seconds_count{instance="h", device="good", op="read"}', values: 0+10000x30}
      - {series: 'iolat_latency_seconds_count{instance="h", device="below", op="read"}', values: 0+10000x30}
      - {series: 'iolat_latency_seconds_bucket{instance="h", device="bad", op="read", le="0.01"}', values: 0+9980x30}
      - {series: 'iolat_latency_seconds_bucket{instance="h", device="good", op="read", le="0.01"}', values: 0+9995x30}
      - {series: 'iolat_latency_seconds_bucket{instance="h", device="below", op="read", le="0.01"}', values: 0+9980x30}
    alert_rule_test:
      - alertname: IolatReadObjectiveMissed
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, instance: h, device: bad, op: read}
            exp_annotations: {summary: Only 99.8% of reads on bad on h take at most 10 ms}

  # sdb is slower than sda, the other leg of its mirror. sdc is as slow, but is no peer of theirs, and
  # neither is the sda of another host. peers.txt has the cases of the rule itself.
  - interval: 1m
    input_series:
      - {series: 'iolat_device_info{instance="h", device="sda", model="A", type="scsi", top="false", leaf="true"}', values: 1x30}
      - {series: 'iolat_device_info{instance="h", device="sdb", model="A", type="scsi", top="false", leaf="true"}', values: 1x30}
      - {series: 'iolat_device_info{instance="h", device="sdc", model="B", type="scsi", top="false", leaf="true"}', values: 1x30}
      - {series: 'iolat_device_info{instance="i", device="sda", model="A", type="scsi", top="false", leaf="true"}', values: 1x30}
      - {series: 'iolat_member_info{instance="h", device="sda", parent="md0"}', values: 1x30}
      - {series: 'iolat_member_info{instance="h", device="sdb", parent="md0"}', values: 1x30}
      - {series: 'iolat_latency_seconds_count{instance="h", device="sda", op="write"}', values: 0+1000x30}
      - {series: 'iolat_latency_seconds_count{instance="h", device="sdb", op="write"}', values: 0+1000x30}
      - {series: 'iolat_latency_seconds_count{instance="h", device="sdc", op="write"}', values: 0+1000x30}
      - {series: 'iolat_latency_seconds_count{instance="i", device="sda", op="write"}', values: 0+1000x30}
      - {series: 'iolat_latency_seconds_sum{instance="h", device="sda", op="write"}', values: 0+1x30}
      - {series: 'iolat_latency_seconds_sum{instance="h", device="sdb", op="write"}', values: 0+20x30}
      - {series: 'iolat_latency_seconds_sum{instance="h", device="sdc", op="write"}', values: 0+20x30}
      - {series: 'iolat_latency_seconds_sum{instance="i", device="sda", op="write"}', values: 0+20x30}
    alert_rule_test:
      - alertname: IolatSlowerThanPeers
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, instance: h, device: sdb, op: write, parent: md0}
            exp_annotations: {summary: A write takes far longer on sdb on h than on disks like it}

  - interval: 1m
    input_series:
      - {series: 'iolat_fsync_latency_seconds_count{instance="h", device="slow"}', values: 0+1000x30}
      - {series: 'iolat_fsync_latency_seconds_bucket{instance="h", device="slow", le="0.1"}', values: 0+980x30}
      - {series: 'iolat_fsync_latency_seconds_count{instance="h", device="good"}', values: 0+1000x30}
      - {series: 'iolat_fsync_latency_seconds_bucket{instance="h", device="good", le="0.1"}', values: 0+995x30}
      - {series: 'iolat_fsync_latency_seconds_count{instance="h", device="rare"}', values: 0+2x30}
      - {series: 'iolat_fsync_latency_seconds_bucket{instance="h", device="rare", le="0.1"}', values: 0+0x30}
      - {series: 'iolat_fsync_latency_seconds_count{instance="h", device="brief"}', values: 0+1000x30}
      - {series: 'iolat_fsync_latency_seconds_bucket{instance="h", device="brief", le="0.1"}', values: 0+1000x19 19000+1000x10}
    alert_rule_test:
      - alertname: IolatSlowFsync
        eval_time: 22m
        exp_alerts:
          - exp_labels: {severity: warning, instance: h, device: slow}
            exp_annotations: {summary: Only 98% of fsync calls on slow on h take at most 100 ms}

  - interval: 1m
    input_series:
      - {series: 'iolat_up{instance="gone"}', values: 0x30}
      - {series: 'iolat_up{instance="h"}', values: 1x30}
      - {series: 'iolat_enabled{instance="h", device="sda"}', values: 0x30}
      - {series: 'iolat_enabled{instance="h", device="sdb"}', values: 1x30}
      - {series: 'iolat_enabled{instance="h", device="loop0"}', values: 0x30}
      - {series: 'iolat_device_info{instance="h", device="loop0", type="loop"}', values: 1x30}
      - {series: 'node_textfile_mtime_seconds{instance="h", file="/a/iolat.prom"}', values: 0+60x30}
      - {series: 'node_textfile_mtime_seconds{instance="h", file="/a/apt.prom"}', values: 0x30}
      - {series: 'node_textfile_mtime_seconds{instance="old", file="/a/iolat.prom"}', values: 0x30}
    alert_rule_test:
      - alertname: IolatTrackingOff
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, instance: gone}
            exp_annotations: {summary: I/O on gone is not all being counted}
          - exp_labels: {severity: warning, instance: h, device: sda}
            exp_annotations: {summary: I/O on h is not all being counted}
      - alertname: IolatFileStale
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, instance: old, file: /a/iolat.prom}
            exp_annotations: {summary: The iolat metrics of old are no longer being updated}

  # The file of "lost" goes, and that of "never" was never read. On "other" it is another
  # program's file that fails, "plain" has no iolat, and "down" is not scraped any more.
  - interval: 1m
    input_series:
      - {series: 'node_textfile_scrape_error{instance="lost"}', values: 0x3 1x30}
      - {series: 'node_textfile_mtime_seconds{instance="lost", file="/a/iolat.prom"}', values: 0+60x3 stale}
      - {series: 'iolat_up{instance="lost"}', values: 1x3 stale}
      - {series: 'node_textfile_scrape_error{instance="never"}', values: 1x30}
      - {series: 'node_textfile_scrape_error{instance="other"}', values: 1x30}
      - {series: 'node_textfile_mtime_seconds{instance="other", file="/a/iolat.prom"}', values: 0+60x30}
      - {series: 'iolat_up{instance="other"}', values: 1x30}
      - {series: 'node_textfile_scrape_error{instance="plain"}', values: 0x30}
      - {series: 'node_textfile_scrape_error{instance="down"}', values: 0x3 stale}
      - {series: 'node_textfile_mtime_seconds{instance="down", file="/a/iolat.prom"}', values: 0+60x3 stale}
      - {series: 'iolat_inflight_stale{instance="h", device="held"}', values: 1x30}
      - {series: 'iolat_inflight_stale{instance="h", device="once"}', values: 0x13 1 1 0x15}
    alert_rule_test:
      - alertname: IolatFileMissing
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, instance: lost, file: /a/iolat.prom}
            exp_annotations: {summary: The node_exporter of lost cannot read the iolat metrics}
          - exp_labels: {severity: warning, instance: never}
            exp_annotations: {summary: The node_exporter of never cannot read the iolat metrics}
      - alertname: IolatInflightStale
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, instance: h, device: held}
            exp_annotations: {summary: Whether I/O is stuck on held on h is not known}

  # A slow CPU gives "fast" a large share of admit, and "slow" waits little for its latency.
  - interval: 1m
    input_series:
      - {series: 'iolat_latency_seconds_count{instance="h", device="tags", op="read"}', values: 0+60000x30}
      - {series: 'iolat_latency_seconds_sum{instance="h", device="tags", op="read"}', values: 0+120x30}
      - {series: 'iolat_admit_seconds_total{instance="h", device="tags", op="read"}', values: 0+1800x30}
      - {series: 'iolat_latency_seconds_count{instance="h", device="fast", op="read"}', values: 0+600000x30}
      - {series: 'iolat_latency_seconds_sum{instance="h", device="fast", op="read"}', values: 0+12x30}
      - {series: 'iolat_admit_seconds_total{instance="h", device="fast", op="read"}', values: 0+30x30}
      - {series: 'iolat_latency_seconds_count{instance="h", device="slow", op="read"}', values: 0+6000x30}
      - {series: 'iolat_latency_seconds_sum{instance="h", device="slow", op="read"}', values: 0+600x30}
      - {series: 'iolat_admit_seconds_total{instance="h", device="slow", op="read"}', values: 0+30x30}
      - {series: 'iolat_latency_seconds_count{instance="h", device="limited", op="read"}', values: 0+6000000x30}
      - {series: 'iolat_latency_seconds_sum{instance="h", device="limited", op="read"}', values: 0+6000x30}
      - {series: 'iolat_admit_seconds_total{instance="h", device="limited", op="read"}', values: 0+50x30}
      - {series: 'iolat_limited_seconds_total{instance="h", device="limited", op="read"}', values: 0+50x30}
      - {series: 'iolat_full_outliers_total{instance="h", device="tail", op="read"}', values: 0+30x30}
      - {series: 'iolat_outliers_total{instance="h", device="tail", op="read"}', values: 0+0x30}
      - {series: 'iolat_full_outliers_total{instance="h", device="slow", op="read"}', values: 0+30x30}
      - {series: 'iolat_outliers_total{instance="h", device="slow", op="read"}', values: 0+30x30}
      - {series: 'iolat_state_seconds{instance="h", device="lost", state="no_path"}', values: _ 10 70 130}
      - {series: 'iolat_state_seconds{instance="h", device="brief", state="frozen"}', values: _ _ 2 stale}
      - {series: 'iolat_state_seconds{instance="h", device="fine", state="running"}', values: 0x3}
    alert_rule_test:
      - alertname: IolatDeviceStopped
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, instance: h, device: lost, state: no_path}
            exp_annotations: {summary: lost on h is in the state no_path}
      - alertname: IolatWaits
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, instance: h, device: tags, op: read}
            exp_annotations: {summary: A read on tags on h often waits for admission}
          - exp_labels: {severity: warning, instance: h, device: limited, op: read}
            exp_annotations: {summary: A read on limited on h often waits for admission}
          - exp_labels: {severity: warning, instance: h, device: tail, op: read}
            exp_annotations: {summary: A read on tail on h often waits for admission}
