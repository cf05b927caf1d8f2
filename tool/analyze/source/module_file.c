// SPDX-License-Identifier: GPL-2.0
#include <libkmod.h>

#include "source/installation.h"

#define DKMS_SOURCE "/usr/src/iolat-"

/* The tool's own version is preferred to the newest. */
static char *find_dkms_version(void)
{
	__autofree char *path = system_find(DKMS_SOURCE IOLAT_VERSION "/dkms.conf") ?:
					system_find(DKMS_SOURCE "[0-9]*/dkms.conf");
	const char *version = path ? path + strlen(DKMS_SOURCE) : NULL;

	return version ? must(strndup(version, strcspn(version, "/"))) : NULL;
}

static const char *field_of(struct kmod_list *fields, const char *key)
{
	struct kmod_list *field;

	kmod_list_foreach(field, fields)
		if (!strcmp(kmod_module_info_get_key(field), key) &&
		    *(kmod_module_info_get_value(field) ?: ""))
			return kmod_module_info_get_value(field);
	return NULL;
}

static void look_up(struct module_file *file)
{
	__autofree char *folder = xformat("%s/lib/modules/%s", system_root, file->kernel.release);
	static struct kmod_module *module;
	static struct kmod_list *fields;
	const char *no_configuration = NULL, *path;
	struct kmod_ctx *kmod = must(kmod_new(folder, &no_configuration));
	int count;

	kmod_set_log_priority(kmod, 0);
	kmod_module_new_from_name(kmod, "iolat", &module);
	path = kmod_module_get_path(must(module));
	count = path ? kmod_module_get_info(module, &fields) : -ENOENT;
	/* The index can name a file that has since been removed. */
	if (count == -ENOENT)
		return;

	file->path = path + (starts_with(path, system_root) ? strlen(system_root) : 0);
	file->version = field_of(fields, "version");
	file->vermagic = field_of(fields, "vermagic");
	file->sig_id = field_of(fields, "sig_id");
	file->signer = field_of(fields, "signer");
	file->sig_key = field_of(fields, "sig_key");
	if (!file->vermagic)
		file->error = count == -EACCES ? EACCES : ENOEXEC;
}

struct module_file module_file_read(void)
{
	__autofree char *index = NULL;
	static struct module_file file;

	file.dkms_version = find_dkms_version();
	uname(&file.kernel);
	file.is_ready_made = system_has("/usr/share/doc/iolat-modules-*/copyright");
	index = xformat("/lib/modules/%s/modules.dep.bin", file.kernel.release);
	file.has_index = system_says(index, "");
	if (file.has_index)
		look_up(&file);
	return file;
}

/* The link named "build" can outlive the headers. */
static bool has_headers(const char *release)
{
	return system_has("/lib/modules/%s/build/Makefile", release);
}

const char *package_installer(void)
{
	if (system_has("/etc/debian_version"))
		return "sudo apt-get install";
	return system_has("/etc/redhat-release") ? "sudo dnf install" : NULL;
}

void mend_by_building(struct verdict *verdict, const struct module_file *file)
{
	const char *release = file->kernel.release, *version = file->dkms_version;

	if (file->is_ready_made) {
		text_append(&verdict->summary,
			    "; make its package on a build host, by 'make module-deb KERNEL=%s'",
			    release);
		verdict_mend(verdict, "sudo apt-get install --reinstall ./PACKAGE");
		return;
	}
	if (!has_headers(release)) {
		text_append(&verdict->summary, "; the kernel's headers are missing");
		if (package_installer())
			verdict_mend(verdict, "%s %s-%s", package_installer(),
				     system_has("/etc/debian_version") ? "linux-headers" :
									 "kernel-devel",
				     release);
	}
	if (!version) {
		text_append(
			&verdict->summary,
			"; DKMS does not have the source, so install a package of the module, %s",
			"or build it in a checkout");
		verdict_mend(verdict, "sudo make install-module");
		return;
	}
	/* DKMS would take a build that it has kept, or do nothing at all. */
	if (system_has("/var/lib/dkms/iolat/%s/%s/*/module/iolat.ko*", version, release))
		verdict_mend(verdict, "sudo dkms remove iolat/%s -k %s", version, release);
	verdict_mend(verdict, "sudo dkms install iolat/%s -k %s", version, release);
}

/* The kernel hook keeps a log for each kernel. DKMS keeps only that of its last build. */
static void mention_failed_build(struct verdict *verdict, const struct module_file *file)
{
	__autofree char *kept = xformat("/var/log/iolat-build-%s.log", file->kernel.release);
	__autofree char *words = xformat("for kernel %s ", file->kernel.release);
	__autofree char *log =
		xformat("/var/lib/dkms/iolat/%s/build/make.log", file->dkms_version ?: "");
	const char *found = NULL;

	if (system_has("%s", kept))
		found = kept;
	else if (system_says(log, words))
		found = log;
	if (found)
		text_append(&verdict->summary, "; %s says why the build failed", found);
}

static void add_not_built(struct verdicts *verdicts, const struct module_file *file)
{
	struct verdict *verdict = verdict_add(verdicts, "built", VERDICT_PROBLEM,
					      "iolat.ko is not built for this kernel, %s",
					      file->kernel.release);

	if (file->error)
		text_append(&verdict->summary, "; %s is damaged", file->path);
	else if (file->path)
		text_append(&verdict->summary, "; %s is for another", file->path);
	mention_failed_build(verdict, file);
	mend_by_building(verdict, file);
}

void judge_build(struct verdicts *verdicts, const struct module_file *file)
{
	const char *release = file->kernel.release, *vermagic = file->vermagic ?: "";
	__autofree char *magic = xformat("%s ", release);
	__autofree char *unlisted = system_find(
		"/lib/modules/%s/{updates,updates/dkms,extra}/iolat.ko{,.gz,.xz,.zst}", release);

	if (!file->has_index || file->error == EACCES)
		verdict_add(
			verdicts, "built", VERDICT_UNKNOWN,
			"whether iolat.ko is built is unknown, as %s%s cannot be read from here",
			file->path ?: "/lib/modules/", file->path ? "" : release);
	else if (starts_with(vermagic, magic))
		verdict_add(verdicts, "built", VERDICT_OK, "%s is built for this kernel",
			    file->path);
	/* Such a module loads into any kernel whose symbols have the same checksums. */
	else if (strstr(vermagic, " modversions "))
		mend_by_building(verdict_add(verdicts, "built", VERDICT_UNKNOWN,
					     "%s was built for %.*s, and may not fit this kernel",
					     file->path, (int)strcspn(vermagic, " "), vermagic),
				 file);
	else if (!file->path && unlisted)
		verdict_mend(verdict_add(verdicts, "built", VERDICT_PROBLEM,
					 "%s is not in modprobe's index", unlisted),
			     "sudo depmod");
	else
		add_not_built(verdicts, file);
}
