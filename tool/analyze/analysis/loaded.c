// SPDX-License-Identifier: GPL-2.0
#include "analysis/running.h"

void judge_loading(struct verdicts *verdicts, const char *version, const char *error, bool counting)
{
	if (error)
		verdict_add(verdicts, "loaded", VERDICT_UNKNOWN, "%s", error);
	else if (counting)
		verdict_add(verdicts, "loaded", VERDICT_OK, "the module is loaded and counting");
	else if (version)
		verdict_mend(verdict_add(verdicts, "loaded", VERDICT_OFF, SWITCHED_OFF), SWITCH_ON);
	else if (system_has("/sys/module/iolat"))
		verdict_add(verdicts, "loaded", VERDICT_UNKNOWN,
			    "the module is in the kernel, but does not answer here");
	else if (module_is_wanted())
		verdict_mend(
			verdict_add(verdicts, "loaded", VERDICT_PROBLEM,
				    "the module is not loaded, though this host is set to use it"),
			"%s", load_command(false));
	else
		verdict_mend(
			verdict_add(verdicts, "loaded", VERDICT_OFF,
				    "the module is not loaded, and iolat.service is not enabled"),
			"sudo systemctl enable --now iolat");
}

static bool is_ours(const char *version)
{
	return version && !strcmp(version, IOLAT_VERSION);
}

static void mend_versions(struct verdict *verdict, const char *version,
			  const struct module_file *file)
{
	if (file->has_index && !is_ours(file->version)) {
		if (file->is_ready_made || is_ours(file->dkms_version)) {
			mend_by_building(verdict, file);
		} else if (package_installer() && system_has("/usr/bin/iolat")) {
			text_append(&verdict->summary, "; install the packages of one release");
			verdict_mend(verdict, "%s ./PACKAGES", package_installer());
		} else {
			text_append(&verdict->summary, "; install both from one checkout");
			verdict_mend(verdict, "sudo make %s",
				     file->dkms_version ? "install-tool install-dkms" : "install");
		}
	}
	if (version && !is_ours(version)) {
		text_append(&verdict->summary, "; a reload restarts the counters");
		verdict_mend(verdict, "%s", load_command(true));
	}
}

void judge_versions(struct verdicts *verdicts, const char *version, const struct module_file *file)
{
	struct verdict *verdict =
		verdict_add(verdicts, "version", VERDICT_OK, "the tool is " IOLAT_VERSION);

	if (file->version)
		text_append(&verdict->summary, ", iolat.ko is %s", file->version);
	if (version)
		text_append(&verdict->summary, ", the loaded module is %s", version);

	if (!file->version && !version) {
		verdict->status = VERDICT_UNKNOWN;
		text_append(&verdict->summary, ", and there is no module to compare it with");
	} else if (!is_ours(file->version ?: IOLAT_VERSION) || !is_ours(version ?: IOLAT_VERSION)) {
		verdict->status = VERDICT_PROBLEM;
		mend_versions(verdict, version, file);
	}
}
