/* SPDX-License-Identifier: GPL-2.0 */
/* What iolat check reads of the installed system, and its verdicts on that. */
#ifndef IOLAT_TOOL_SOURCE_INSTALLATION_H
#define IOLAT_TOOL_SOURCE_INSTALLATION_H

#include <glob.h>
#include <sys/utsname.h>

#include "model/shortfall.h"

extern const char *const verdict_status_names[NR_VERDICT_STATUSES];

/* The answer to one question, with the command that mends it. It owns all but its topic. */
struct verdict {
	const char *topic;
	enum verdict_status status;
	char *summary;
	char *command; /* or NULL */
	char **devices; /* the labels of the disks that it is about */
	size_t nr_devices;
};

struct verdicts {
	struct verdict *list;
	size_t count;
};

/* The result holds until the next verdict is added. */
PRINTF(4, 5)
struct verdict *verdict_add(struct verdicts *verdicts, const char *topic,
			    enum verdict_status status, const char *format, ...);
/* Add a step to the command that mends it. */
PRINTF(2, 3) void verdict_mend(struct verdict *verdict, const char *format, ...);
/* The first of those with the worst status. There must be at least one verdict. */
const struct verdict *verdicts_worst(const struct verdicts *verdicts);
void verdicts_free(struct verdicts *verdicts);

/* This goes before each path of the system, which is absolute. It is empty, except in tests. */
extern const char *system_root;

/* The paths that match a shell pattern, which may have braces. They begin with the root. */
glob_t system_glob(const char *pattern);
/* The last of those in the order of versions, allocated and without the root; or NULL. */
PRINTF(1, 2) char *system_find(const char *format, ...);
PRINTF(1, 2) bool system_has(const char *format, ...);
/* Does a readable file that matches @pattern hold those bytes? */
bool system_holds(const char *pattern, const void *bytes, size_t size);
/* The same for a text. The empty text tells whether there is such a file. */
bool system_says(const char *pattern, const char *text);

/* The module's file for the running kernel: whether there is one, and how to build it. */

/* A text that is absent is NULL. */
struct module_file {
	struct utsname kernel;
	char *dkms_version; /* of the source that DKMS would build */
	bool is_ready_made; /* the host gets its modules from "make module-deb" */
	bool has_index; /* the kernel's index of modules can be read */
	const char *path; /* of the file that modprobe would load */
	int error; /* the errno of reading that file, or 0 */

	/* These are the fields that modinfo shows. */
	const char *version;
	const char *vermagic;
	const char *sig_id; /* set if the file is signed */
	const char *signer;
	const char *sig_key; /* the serial number of the signer's certificate, as in 1A:2B */
};

/* A program looks once, and the texts last until it ends. */
struct module_file module_file_read(void);
/* Add the verdict on whether the module is built for the running kernel. */
void judge_build(struct verdicts *verdicts, const struct module_file *file);
/* The command that installs packages on this system, or NULL if that is unknown. */
const char *package_installer(void);
/* Add the steps that build the module, in place of any file that is there. */
void mend_by_building(struct verdict *verdict, const struct module_file *file);

/* Whether the kernel demands signed modules, and would accept the signature of ours. */
void judge_signature(struct verdicts *verdicts, const struct module_file *file);

/* What the operator has turned on, and whether it does its work. This reads systemd's files. */

/* Does a unit or modules-load.d need the module to be loaded? */
bool module_is_wanted(void);
/* The command that loads the module anew, in the way in which this host loads it. */
const char *load_command(bool loaded);
/* Add the verdicts on the export and the recorder, whose files may be @max_age_ns old. */
void judge_units(struct verdicts *verdicts, uint64_t max_age_ns, bool switched_off);

#endif
