// SPDX-License-Identifier: GPL-2.0
/* The names of pods, containers and volumes, and the kernel's messages. */
#include <inttypes.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "analysis/ranking.h"
#include "files.h"
#include "model/containers.h"
#include "model/who.h"
#include "source/full.h"
#include "source/host.h"

#define ID(start) start "00000000000000000000000000000000000000000000000000000000ffff"
#define UID "5e1f00d0-aaaa-bbbb-cccc-0123456789ab"
#define SLICE \
	"/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod5e1f00d0_aaaa_bbbb_cccc_0123456789ab.slice"
#define STATIC_POD "/kubepods/pod57a71c00000000000000000000000000"

static void learn_a_host(void)
{
	put("var/log/pods/shop_db-0.eu_" UID "/postgres/0.log", "-");
	put("var/log/containers/db-0.eu_shop_postgres-" ID("aaaa") ".log", "-");
	put("var/log/containers/db-0.eu_shop_wal-shipper-" ID("bbbb") ".log", "-");
	put("var/log/pods/kube-system_etcd_57a71c00000000000000000000000000/etcd/0.log", "-");
	put("var/log/containers/etcd_kube-system_etcd-" ID("cccc") ".log", "-");
	put("var/log/containers/README", "-");
	put("var/lib/docker/containers/" ID("dddd") "/config.v2.json",
	    "{\"Name\": \"/web\", \"Config\": {\"Env\": [\"PASSWORD=x\"]}}");
	put("var/lib/docker/containers/" ID("eeee") "/config.v2.json", "{\"Name\": ");
	put("var/lib/containers/storage/overlay-containers/containers.json",
	    "[7, {\"id\": \"x\"}, {\"id\": \"" ID("1111") "\", \"names\": [\"cache\"]}]");
	put("var/lib/containers/storage/overlay-containers/volatile-containers.json",
	    "[{\"id\": \"" ID("2222") "\", \"names\": [\"once\"]}]");
	runtimes_read(root, 0);
	remove_tree("");
}

static void forget_all(void)
{
	containers_renew();
	containers_renew();
}

TEST(a_cgroup_has_the_name_that_its_runtime_gave_it_or_else_its_short_form)
{
	static const char *const cases[][5] = {
		{ SLICE, "shop/db-0.eu", "shop", "db-0.eu", "" },
		{ SLICE "/cri-containerd-" ID("aaaa") ".scope", "shop/db-0.eu/postgres", "shop",
		  "db-0.eu", "postgres" },
		{ SLICE "/crio-" ID("bbbb") ".scope/container",
		  "shop/db-0.eu/wal-shipper/container", "shop", "db-0.eu", "wal-shipper" },
		{ "/kubepods/burstable/pod" UID "/" ID("9999"), "shop/db-0.eu/999900000000", "shop",
		  "db-0.eu", "" },
		{ STATIC_POD "/" ID("cccc"), "kube-system/etcd", "kube-system", "etcd", "etcd" },
		{ "/kubepods/pod0badf00d-aaaa-bbbb-cccc-0123456789ab/" ID("dddd"),
		  "pod 0badf00d/dddd00000000", "", "", "" },
		{ "/system.slice/docker-" ID("dddd") ".scope", "docker web", "", "", "web" },
		{ "/docker/" ID("dddd") "/init.scope", "docker web/init.scope", "", "", "web" },
		{ "/docker/" ID("eeee"), "docker eeee00000000", "", "", "" },
		{ "/machine.slice/libpod-" ID("1111") ".scope", "podman cache", "", "", "cache" },
		{ "/machine.slice/libpod-" ID("2222") ".scope", "podman once", "", "", "once" },
		{ "/kubepods.slice", "/kubepods.slice", "", "", "" },
	};

	learn_a_host();
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		__autofree char *name = cgroup_short_name(cases[i][0]);
		struct container it = container_of_cgroup(cases[i][0]);

		assert_string_equal(name, cases[i][1]);
		assert_string_equal(it.space, cases[i][2]);
		assert_string_equal(it.pod, cases[i][3]);
		assert_string_equal(it.name, cases[i][4]);
	}
	forget_all();
}

static size_t count_since(size_t *cursor)
{
	struct facts entries = containers_since(cursor);
	size_t count = entries.count;

	facts_free(&entries);
	return count;
}

TEST(a_name_is_passed_on_once_in_each_period_and_lasts_for_one_more)
{
	size_t cursor = 0;

	learn_a_host();
	assert_int_equal(count_since(&cursor), 8);
	learn_a_host();
	assert_int_equal(count_since(&cursor), 0);
	containers_learn("%s docker late", ID("3333"));
	containers_renew();
	learn_a_host();
	assert_int_equal(count_since(&cursor), 9);
	assert_string_equal(container_of_cgroup("/docker/" ID("3333")).name, "late");
	containers_renew();
	assert_string_equal(container_of_cgroup("/docker/" ID("3333")).name, "");
	assert_string_equal(container_of_cgroup("/docker/" ID("dddd")).name, "web");
	forget_all();
}

TEST(the_containers_of_a_named_pod_add_up_to_it)
{
	static const char *const cgroups[] = { SLICE "/crio-" ID("aaaa") ".scope",
					       SLICE "/crio-" ID("bbbb") ".scope",
					       "/docker/" ID("dddd") };
	struct interval interval = {};

	learn_a_host();
	for (size_t i = 0; i < ARRAY_SIZE(cgroups); i++)
		who_add(&interval.who, &(struct who){ WHO_CGROUP, .cgroup = (char *)cgroups[i],
						      .known = WHO_TASK_FIGURES,
						      .value[WHO_READ_BYTES] = 1 << i });
	add_up_pods(&interval);
	assert_int_equal(interval.who.count, 2);
	assert_int_equal(who_find(&interval.who, &(struct who){ WHO_CGROUP, .cgroup = SLICE })
				 ->value[WHO_READ_BYTES],
			 3);
	interval_free(&interval);
	forget_all();
}

TEST(a_bind_of_a_folder_is_no_mount_point_of_its_disk)
{
	char text[] = "1 0 8:1 / /a\\040b rw - ext4 /dev/sda1 rw\n"
		      "2 1 8:1 /usr /usr ro shared:1 - ext4 /dev/sda1 rw\n"
		      "3 1 0:30 /@home /home rw - btrfs /dev/sdb rw,subvolid=256,subvol=/@home\n"
		      "4 1 0:30 /@home/x /x rw - btrfs /dev/sdb rw,subvolid=256,subvol=/@home\n";
	struct mount_table table = mount_table_parse(text);

	assert_int_equal(table.count, 4);
	assert_string_equal(table.list->point, "/a b");
	for (size_t i = 0; i < table.count; i++)
		assert_int_equal(table.list[i].whole, !(i % 2));
	mount_table_free(&table);
}

TEST(a_disk_has_the_mounts_and_the_volume_of_the_time_that_is_asked_for)
{
	static const char *const points[] = {
		"/var/lib/kubelet/pods/" UID "/volumes/kubernetes.io~csi/pvc-1/mount",
		"/data/k/pods/" UID "/volumes/kubernetes.io~local-volume/ssd-2",
		"/var/lib/kubelet/plugins/kubernetes.io/csi/volumeDevices/publish/raw-3/" UID,
		"/srv/pods/volumes",
	};
	static const char *const volumes[] = { "pvc-1", "ssd-2", "raw-3", "" };
	struct facts facts[NR_FACT_KINDS] = {};
	struct disk disk = { .facts = facts }, other = disk;
	struct mount_points found;

	for (uint64_t ns = 10; ns < 50; ns++) {
		facts_confirm(facts, NULL, "", ns - 1, ns);
		facts_confirm(facts, &disk, points[ns / 10 - 1], ns - 1, ns);
	}
	assert_int_equal(facts->count, 5);
	for (size_t i = 0; i < ARRAY_SIZE(points); i++) {
		found = disk_mounts(&disk, 10 * i + 12, 10 * i + 19);
		assert_int_equal(found.count, 1);
		assert_string_equal(found.volume, volumes[i]);
		assert_int_equal(is_kubelets(*found.list), *volumes[i] != '\0');
		free(found.list);
	}
	found = disk_mounts(&disk, 0, 99);
	assert_true(found.count == 4 && !*found.volume);
	free(found.list);
	found = disk_mounts(&other, 20, 30);
	assert_true(found.known && !found.count);
	assert_false(disk_mounts(&disk, 50, 60).known);
	facts_free(facts);
}

static struct {
	struct kernel_log log;
	int kernel;
	struct disk disks[4];
	struct device devices[4];
	struct facts facts;
} host;

static void open_log(bool no_files)
{
	static const char *const disks[][2] = {
		{ "sda", "/sys/devices/pci0000:00/0000:00:1f.2/ata1/host0/0:0:0:0/block/sda" },
		{ "sdaa", "/sys/devices/pci0000:00/0000:00:1f.2/ata12/host11/11:0:0:0/block/sdaa" },
		{ "nvme0n1", "/sys/devices/pci0000:00/0000:00:04.0/nvme/nvme0/nvme0n1" },
		{ "dm-1", "/sys/devices/virtual/block/dm-1" },
	};
	int ends[2];

	assert_false(kernel_log_open(&host.log, NO_SYSTEM, no_files));
	assert_int_equal(socketpair(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK, 0, ends), 0);
	host.log.fd = ends[0];
	host.kernel = ends[1];
	for (size_t i = 0; i < ARRAY_SIZE(disks); i++) {
		host.disks[i] = (struct disk){ i, (char *)disks[i][0], .devt = makedev(8, 16 * i) };
		host.devices[i].sample.disk = &host.disks[i];
		*APPEND(host.log.devices, host.log.nr_devices) = xstrdup(disks[i][1]);
	}
}

static void close_log(void)
{
	keep_until_exit(&host.log, sizeof(host.log));
	close(host.log.fd);
	close(host.kernel);
	facts_free(&host.facts);
}

/* The kernel logs a message in the interval that ends at that @second. */
static void log_at(uint64_t second, int priority, const char *text)
{
	struct interval interval = { (second - 1) * NSEC_PER_SEC, second * NSEC_PER_SEC };
	struct reading reading = { .devices = host.devices,
				   .nr_devices = ARRAY_SIZE(host.devices) };

	dprintf(host.kernel, "%d,1,%" PRIu64 ",-;%s\n DEVICE=b8:0\n", priority,
		monotonic_ns() / NSEC_PER_USEC, text);
	kernel_log_read(&host.log, &reading, &interval, &host.facts, NULL);
}

TEST(a_message_goes_to_the_disks_that_it_is_about)
{
	static const struct {
		int priority;
		const char *text, *disks;
	} cases[] = {
		{ 3, "I/O error, dev sda, sector 8 op 0x0:(READ)", "sda " },
		{ 3, "Aborting journal on device sdaa2-8.", "sdaa " },
		{ 2, "EXT4-fs (nvme0n1p12): Remounting filesystem read-only", "nvme0n1 " },
		{ 4, "nvme nvme0: I/O tag 12 (100c) QID 1 timeout, aborting", "nvme0n1 " },
		{ 4, "nvme nvme1: I/O tag 12 (100c) QID 1 timeout, aborting", "" },
		{ 6, "ata1: hard resetting link", "sda " },
		{ 3, "ata12.00: failed command: READ FPDMA QUEUED", "sdaa " },
		{ 6, "sd 11:0:0:0: Device offlined - not ready after error recovery", "sdaa " },
		{ 4, "device-mapper: multipath: 8:48: Failing path 8:16.", "sdaa dm-1 " },
		{ 6, "device-mapper: thin: 8:48: switching pool to out-of-data-space mode",
		  "dm-1 " },
		{ 1, "XFS (dm-1): Filesystem has been shut down", "dm-1 " },
		{ 1, "XFS (dm-12): Filesystem has been shut down", "" },
		{ 4, "usb 8:16: reset high-speed device", "" },
		{ 6, "EXT4-fs (sda1): mounted filesystem. Opts: errors=remount-ro", "" },
		{ 7, "sd 0:0:0:0: [sda] a debug message about an error", "" },
		{ 11, "a user wrote: I/O error, dev sda", "" },
		{ 5, "nfs: server db1 not responding, still trying", "host " },
	};

	for_each_item(each, cases, ARRAY_SIZE(cases)) {
		__autofree char *disks = xstrdup("");

		open_log(false);
		log_at(100, each->priority, each->text);
		for_each_item(fact, host.facts.list + 1, host.facts.count - 1) {
			text_append(&disks, "%s ", fact->disk ? fact->disk->name : "host");
			assert_string_equal(fact->text, each->text);
			assert_in_range(fact->first_ns, 99 * NSEC_PER_SEC, 100 * NSEC_PER_SEC);
		}
		assert_string_equal(disks, each->disks);
		close_log();
	}
}

TEST(repeats_are_counted_and_a_flood_is_bounded)
{
	uint64_t total = 0;

	open_log(false);
	for (unsigned int i = 0; i < 50; i++) {
		__autofree char *text = xformat("I/O error, dev sda, sector %u tag %x", i * 77, i);

		log_at(100 + i, 3, text);
	}
	assert_int_equal(host.facts.count, 2);
	assert_int_equal(host.facts.list[1].count, 50);
	for (unsigned int i = 0; i < 600; i++) {
		__autofree char *text = xformat("sda: x%c%c", 'a' + i % 26, 'a' + i / 26);

		log_at(150 + i / 20, 3, text);
	}
	for_each_item(fact, host.facts.list, host.facts.count)
		total += fact->count;
	assert_int_equal(total, 650);
	assert_in_range(host.facts.count, 10, 12);
	assert_string_equal(host.facts.list[9].text, MESSAGES_LEFT_OUT);
	close_log();
}

TEST(two_servers_are_no_repeat)
{
	open_log(false);
	for (int i = 0; i < 4; i++)
		log_at(100 + i, 5,
		       i % 2 ? "nfs: server nas1 not responding" :
			       "nfs: server nas2 not responding");
	assert_int_equal(host.facts.count, 3);
	assert_int_equal(host.facts.list[2].count, 2);
	close_log();
}

TEST(a_recording_without_files_has_none_in_its_messages)
{
	open_log(true);
	log_at(100, 2, "EXT4-fs error (device sda): inode #12: comm cat: path /secret: bad block");
	log_at(100, 4, "BTRFS warning (device sda): checksum error, inode 257 (path: secret)");
	assert_int_equal(host.facts.count, 3);
	for_each_item(fact, host.facts.list, host.facts.count)
		assert_null(strstr(fact->text, "secret"));
	close_log();
}
