/* SPDX-License-Identifier: GPL-2.0 */
/* The module's file for the running kernel: whether there is one, and how to build it. */
#ifndef IOLAT_TOOL_SOURCE_MODULE_FILE_H
#define IOLAT_TOOL_SOURCE_MODULE_FILE_H

#include <sys/utsname.h>

#include "model/verdict.h"

/* A text that is absent is NULL. */
struct module_file {
	struct utsname kernel;
	char *dkms_version; /* of the source that DKMS would build */
	bool is_ready_made; /* the host gets its modules from "make module-deb" */
	bool has_index; /* the kernel's index of modules can be read */
	char *path; /* of the file that modprobe would load */
	int error; /* the errno of reading that file, or 0 */

	/* These are the fields that modinfo shows. */
	char *version;
	char *vermagic;
	char *sig_id; /* set if the file is signed */
	char *signer;
	char *sig_key; /* the serial number of the signer's certificate, as in 1A:2B */
};

struct module_file module_file_read(void);
void module_file_free(struct module_file *file);
/* Add the verdict on whether the module is built for the running kernel. */
void judge_build(struct verdicts *verdicts, const struct module_file *file);
/* The command that installs packages on this system, or NULL if that is unknown. */
const char *package_installer(void);
/* Add the steps that build the module, in place of any file that is there. */
void mend_by_building(struct verdict *verdict, const struct module_file *file);

#endif
