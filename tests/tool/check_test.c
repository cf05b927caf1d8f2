// SPDX-License-Identifier: GPL-2.0
/* iolat check, on made-up files and the fake source. The guests read real module files. */
#include <fcntl.h>
#include <json.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/running.h"
#include "fake.h"
#include "files.h"
#include "source/installation.h"

#define WANTS "etc/systemd/system/multi-user.target.wants/"
#define STARTED "run/systemd/units/invocation:"
#define LOCKDOWN "sys/kernel/security/lockdown"
#define MOK_LIST "sys/firmware/efi/efivars/MokListRT-605dab50"
#define EXPORT "run/iolat/iolat.prom"
#define RECORDING "var/lib/iolat/iolat.db"
#define READY_MADE "sudo apt-get install --reinstall ./PACKAGE"
#define DKMS_INSTALL "sudo dkms install iolat/" IOLAT_VERSION " -k 6.1"

static void touch(const char *name, time_t seconds_ago)
{
	__autofree char *path = NULL;
	struct timespec then = { time(NULL) - seconds_ago };

	put(name, "%s", "");
	path = xformat("%s/%s", root, name);
	assert_int_equal(utimensat(AT_FDCWD, path, (struct timespec[]){ then, then }, 0), 0);
}

/* Start a host that has today's module loaded, and return its file as DKMS would install it. */
static struct module_file new_host(void)
{
	touch("lib/modules/6.1/build/Makefile", 0);
	system_root = root;
	fake.version = IOLAT_VERSION;
	return (struct module_file){ .kernel.release = "6.1",
				     .dkms_version = IOLAT_VERSION,
				     .has_index = true,
				     .path = "/m/iolat.ko",
				     .version = IOLAT_VERSION,
				     .vermagic = "6.1 SMP modversions " };
}

static void end_host(void)
{
	system_root = NO_SYSTEM;
	remove_tree("");
}

static void expect_of(void (*judge)(struct verdicts *, const struct module_file *),
		      const struct module_file *file, enum verdict_status status, const char *words,
		      const char *command)
{
	struct verdicts verdicts = {};

	judge(&verdicts, file);
	assert_int_equal(verdicts.count, 1);
	assert_contains(verdicts.list->summary, words);
	assert_int_equal(verdicts.list->status, status);
	assert_string_equal(verdicts.list->command ?: "", command);
	verdicts_free(&verdicts);
}

/* Run the command, whose line on @topic must have that status and those words. */
static struct outcome expect(const char *topic, const char *status, const char *words)
{
	__autofree char *start = xformat("\n%-10s %-8s ", topic, status), *line = NULL;
	struct outcome outcome = run_iolat("check");
	const char *found = strstr(outcome.out, start);

	assert_contains(outcome.out, start);
	line = strndup(found + 1, strcspn(found + 1, "\n"));
	assert_contains(line, words);
	assert_string_equal(outcome.err, "");
	return outcome;
}

TEST(a_missing_build_comes_with_its_command)
{
	struct module_file file = new_host();
	struct verdicts verdicts = {};

	expect_of(judge_build, &file, VERDICT_OK, "/m/iolat.ko is built", "");
	file.vermagic = "6.10 SMP modversions ";
	expect_of(judge_build, &file, VERDICT_UNKNOWN, "was built for 6.10,", DKMS_INSTALL);
	file.vermagic = "6.10 SMP ";
	expect_of(judge_build, &file, VERDICT_PROBLEM, "is for another", DKMS_INSTALL);

	file.path = NULL;
	file.vermagic = NULL;
	/* An unsigned module has been removed. Its build did not fail. */
	touch("var/log/iolat-signing-6.1.log", 0);
	judge_build(&verdicts, &file);
	assert_string_equal(verdicts.list->summary, "iolat.ko is not built for this kernel, 6.1");
	verdicts_free(&verdicts);
	put("var/lib/dkms/iolat/" IOLAT_VERSION "/build/make.log", "for kernel 6.1 (x86_64)");
	expect_of(judge_build, &file, VERDICT_PROBLEM, "make.log says why", DKMS_INSTALL);
	touch("var/log/iolat-build-6.1.log", 0);
	expect_of(judge_build, &file, VERDICT_PROBLEM, "build-6.1.log says why", DKMS_INSTALL);
	remove_tree("lib/modules/6.1/build");
	file.is_ready_made = true;
	expect_of(judge_build, &file, VERDICT_PROBLEM, "make module-deb KERNEL=6.1", READY_MADE);
	file.is_ready_made = false;
	touch("etc/redhat-release", 0);
	expect_of(judge_build, &file, VERDICT_PROBLEM, "headers are missing",
		  "sudo dnf install kernel-devel-6.1 && " DKMS_INSTALL);
	remove_tree("etc");
	file.dkms_version = NULL;
	expect_of(judge_build, &file, VERDICT_PROBLEM, "not built for this kernel, 6.1",
		  "sudo make install-module");
	touch("lib/modules/6.1/updates/iolat.ko.xz", 0);
	expect_of(judge_build, &file, VERDICT_PROBLEM, "not in modprobe's index", "sudo depmod");
	file.has_index = false;
	expect_of(judge_build, &file, VERDICT_UNKNOWN, "/lib/modules/6.1 cannot be read", "");
	end_host();
}

TEST(a_signature_matters_only_where_it_is_enforced)
{
	const char *rebuild = "sudo dkms remove iolat/" IOLAT_VERSION " -k 6.1 && " DKMS_INSTALL
			      " && sudo mokutil --import /var/lib/dkms/mok.pub";
	struct module_file file = new_host();

	touch("var/lib/dkms/iolat/" IOLAT_VERSION "/6.1/x86_64/module/iolat.ko", 0);
	expect_of(judge_signature, &file, VERDICT_UNKNOWN, "lockdown may be on", rebuild);
	put(LOCKDOWN, "[none] integrity confidentiality\n");
	put("sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca", "\6%c%c%c%c", 0, 0, 0, 0);
	expect_of(judge_signature, &file, VERDICT_OK, "demands no signature", "");
	put("sys/module/module/parameters/sig_enforce", "Y\n");
	expect_of(judge_signature, &file, VERDICT_PROBLEM, "signature enforcement is on", rebuild);
	touch("var/log/iolat-signing-6.1.log", 0);
	expect_of(judge_signature, &file, VERDICT_PROBLEM, "signing-6.1.log says why", rebuild);
	put("sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca", "\6%c%c%c\1", 0, 0, 0);
	file.dkms_version = NULL;
	expect_of(
		judge_signature, &file, VERDICT_PROBLEM,
		"Secure Boot is on, and iolat.ko is unsigned",
		"sudo /lib/modules/6.1/build/scripts/sign-file sha256 KEY CERTIFICATE /m/iolat.ko && sudo mokutil --import CERTIFICATE");
	file.path = "/m/iolat.ko.xz";
	expect_of(
		judge_signature, &file, VERDICT_PROBLEM, "is unsigned",
		"sudo xz -d /m/iolat.ko.xz && sudo depmod && sudo /lib/modules/6.1/build/scripts/sign-file sha256 KEY CERTIFICATE /m/iolat.ko && sudo mokutil --import CERTIFICATE");
	file.is_ready_made = true;
	expect_of(judge_signature, &file, VERDICT_PROBLEM, "with KEY and CERT",
		  READY_MADE " && sudo mokutil --import CERTIFICATE");
	end_host();
}

TEST(a_key_is_known_by_its_name_and_its_serial_number)
{
	const char *enrol = "sudo mokutil --import CERTIFICATE";
	struct module_file file = new_host();

	put(LOCKDOWN, "none [integrity] confidentiality\n");
	file.sig_id = "PKCS#7";
	expect_of(judge_signature, &file, VERDICT_UNKNOWN, "may not be enrolled", enrol);
	file.signer = "Fleet";
	file.sig_key = "41:00:FE";
	expect_of(judge_signature, &file, VERDICT_UNKNOWN, "may not be enrolled", enrol);
	put(MOK_LIST, "Debian");
	expect_of(judge_signature, &file, VERDICT_PROBLEM, "is not enrolled", enrol);
	put("proc/keys", "keyring .builtin_trusted_keys: 1\nasymmetri Fleet: 12ab: X509.rsa\n");
	expect_of(judge_signature, &file, VERDICT_OK, "is enrolled", "");
	put(MOK_LIST, "A%c\xfd Fleet", 0);
	expect_of(judge_signature, &file, VERDICT_PROBLEM, "is not enrolled", enrol);
	put(MOK_LIST, "A%c\xfe Fleet", 0);
	expect_of(judge_signature, &file, VERDICT_OK, "is enrolled", "");
	put("proc/keys", "keyring .builtin_trusted_keys: 1\n");
	put("sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca", "\6%c%c%c%c", 0, 0, 0, 0);
	expect_of(judge_signature, &file, VERDICT_PROBLEM, "only while Secure Boot is on", enrol);
	end_host();
}

static void judge_with_old_module(struct verdicts *verdicts, const struct module_file *file)
{
	judge_versions(verdicts, "0.0.1", file);
}

TEST(versions_are_mended_by_building_and_then_reloading)
{
	struct module_file file = new_host();

	touch(STARTED "iolat.service", 0);
	expect_of(judge_with_old_module, &file, VERDICT_PROBLEM, "the loaded module is 0.0.1",
		  "sudo systemctl restart iolat");
	file.version = "0.0.1";
	expect_of(judge_with_old_module, &file, VERDICT_PROBLEM, "iolat.ko is 0.0.1",
		  DKMS_INSTALL " && sudo systemctl restart iolat");
	file.dkms_version = "0.0.1";
	expect_of(judge_with_old_module, &file, VERDICT_PROBLEM, "from one checkout",
		  "sudo make install-tool install-dkms && sudo systemctl restart iolat");
	touch("usr/bin/iolat", 0);
	touch("etc/debian_version", 0);
	expect_of(judge_with_old_module, &file, VERDICT_PROBLEM, "the packages of one release",
		  "sudo apt-get install ./PACKAGES && sudo systemctl restart iolat");
	end_host();
}

TEST(a_module_that_is_not_loaded_is_a_problem_only_if_it_is_wanted)
{
	new_host();
	fake.unloaded = true;
	assert_int_equal(expect("loaded", "off", "not enabled").status, 4);
	touch(WANTS "iolat.service", 0);
	assert_int_equal(expect("loaded", "problem", "not loaded").status, 3);
	fake.unloaded = false;
	fake.switched_off = true;
	expect("loaded", "off", "the global switch is off");
	expect("waits", "off", "unknown until a disk is counted");
	fake.error = "the reply is malformed";
	expect("loaded", "unknown", fake.error);
	fake.good_calls = 1;
	expect("loaded", "unknown", fake.error);
	check_failure("check sda", EXIT_USAGE, "takes no 'sda'");
	check_failure("check --max-age 0s", EXIT_USAGE, "--max-age");
	end_host();
}

TEST(disks_that_fall_short_are_named_as_text)
{
	const char *name = "a\033[2J\"\n\xff";
	struct sample *sample = fake_disk(name);
	json_object *report, *value;

	new_host();
	expect("shared", "ok", "no busy I/O");
	sample->shared_ops = BIT(IOLAT_OP_READ);
	sample->op[IOLAT_OP_WRITE].untimed = 1;
	sample->figures = HAS_WAITS;
	expect("waits", "ok", "are timed");
	expect("limits", "limit", "needs kprobes");
	expect("untimed", "limit", "of a\\x1b[2J\"\\x0a\\xff were");
	assert_contains(expect("shared", "limit", "cost more").out, "$ echo 256 | sudo tee");

	fake.untracked = 1;
	touch("sys/block/sda/iolat/enabled", 0);
	touch("sys/block/sdb/dev", 0);
	assert_int_equal(expect("untracked", "problem", "those are sdb").status, 3);
	report = json_tokener_parse(run_iolat("check -j").out);
	assert_int_equal(json_pointer_get(report, "/status", &value), 0);
	assert_string_equal(json_object_get_string(value), "problem");
	assert_int_equal(json_pointer_get(report, "/checks/13/devices/0", &value), 0);
	assert_string_equal(json_object_get_string(value), "a\033[2J\"\n\\xff");
	json_object_put(report);
	end_host();
}

TEST(the_files_of_enabled_units_must_be_fresh)
{
	__autofree char *mask = NULL;

	new_host();
	touch(EXPORT, 600);
	expect("export", "off", "not enabled");
	touch(WANTS "iolat.service", 0);
	expect("export", "problem", "was last written 10m");
	touch(STARTED "iolat-textfile.service", 60);
	assert_contains(run_iolat("check --max-age 1h").out, "\nexport     ok ");
	touch(EXPORT, -600);
	expect("export", "problem", "journalctl -u iolat-export");
	remove_tree(EXPORT);
	touch(STARTED "iolat-textfile.service", 0);
	expect("export", "unknown", "has just started");
	touch(STARTED "iolat-textfile.service", 60);
	expect("export", "problem", "is not being written");
	mask = xformat("%s/etc/systemd/system/iolat-export.timer", root);
	assert_int_equal(symlink("/dev/null", mask), 0);
	expect("export", "off", "is masked");
	unlink(mask);

	touch(RECORDING, 600);
	expect("recorder", "off", "not enabled");
	touch(WANTS "iolat-record.service", 0);
	assert_contains(expect("recorder", "problem", "was last written").out,
			"$ sudo systemctl restart iolat-record\n");
	touch(RECORDING "-wal", 1);
	expect("recorder", "problem", "is not running");
	touch(STARTED "iolat-record.service", 60);
	expect("recorder", "ok", "was written");
	touch(RECORDING "-wal", 600);
	fake.switched_off = true;
	expect("recorder", "off", "nothing to write");
	end_host();
}

TEST(a_fresh_export_must_reach_node_exporter)
{
	new_host();
	touch(EXPORT, 1);
	touch(STARTED "iolat-textfile.service", 60);
	expect("export", "ok", "was written");
	touch("var/lib/prometheus/node-exporter/apt.prom", 0);
	put("etc/default/iolat", "#TEXTFILE_DIR=/elsewhere\n");
	assert_contains(expect("export", "problem", "is not linked").out,
			"$ sudo systemctl restart iolat-textfile.service\n");
	put("etc/default/iolat", "TEXTFILE_DIR=/elsewhere\n");
	expect("export", "problem", "linked into /elsewhere; create that folder");
	touch("var/lib/prometheus/node-exporter/iolat.prom", 0);
	touch("srv/[my] metrics/apt.prom", 0);
	put("etc/default/iolat", "TEXTFILE_DIR=/elsewhere\n TEXTFILE_DIR=\"/srv/[my] metrics\" ");
	assert_contains(expect("export", "problem", "is not linked").out, "/srv/[my] metrics\n");
	touch("srv/[my] metrics/iolat.prom", 0);
	expect("export", "ok", "was written");
	remove_tree("etc");
	expect("export", "ok", "was written");
	end_host();
}
