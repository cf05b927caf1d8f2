// SPDX-License-Identifier: GPL-2.0
/* The names by which people know cgroups and users. */
#include <pwd.h>
#include <regex.h>
#include <sys/utsname.h>

#include "analysis/ranking.h"
#include "model/containers.h"

#define POD "pod([0-9a-f]{8})[-_0-9a-f]*"
#define CONTAINER "([0-9a-f]{12})[0-9a-f]{52}"

/*
 * Each rule is applied in turn, wherever it matches. A digit in its replacement stands for that
 * group. Ids are cut to the lengths that kubectl and docker show.
 */
static const struct {
	const char *pattern;
	const char *replacement;
} rules[] = {
	{ "^.*/kubepods(/burstable|/besteffort)?/" POD, "pod 2" },
	{ "^.*/[-a-z]*kubepods[-a-z]*-" POD "\\.slice", "pod 1" },
	{ "^(pod [0-9a-f]+)/([-a-z]+-)?" CONTAINER "(\\.scope)?", "1/3" },
	{ "^/(.*/)?docker[-/]" CONTAINER "(\\.scope)?", "docker 2" },
	{ "^/(.*/)?libpod-" CONTAINER "(\\.scope)?", "podman 2" },
	{ "^/user\\.slice/(user-[0-9]+)\\.slice/(user@[0-9]+\\.service/)?([^/]+\\.slice/)*([^/]+\\.(service|scope))",
	  "1/4" },
	{ "^/([^/]+\\.slice/)+([^/]+\\.(service|scope|mount|socket|swap))", "2" },
	{ "^([^/].*)\\\\x2d", "1-" },
};

#define MAX_GROUPS 6

static char *replace(const char *text, const regmatch_t *groups, const char *replacement)
{
	char *result = xstrdup("");

	for (; *replacement; replacement++) {
		unsigned int i = *replacement - '0';

		if (i < MAX_GROUPS)
			text_append(&result, "%.*s", groups[i].rm_eo - groups[i].rm_so,
				    text + groups[i].rm_so);
		else
			text_append(&result, "%c", *replacement);
	}
	text_append(&result, "%s", text + groups->rm_eo);
	return result;
}

char *cgroup_short_name(const char *path)
{
	static regex_t compiled[ARRAY_SIZE(rules)];
	regmatch_t groups[MAX_GROUPS];
	struct container container = container_of_cgroup(path);
	char *name = xstrdup(*container.title ? container.title : path);

	for (size_t i = 0; !*container.title && i < ARRAY_SIZE(rules); i++) {
		/* Every pattern has a group, so none means that it has not been compiled yet. */
		if (!compiled[i].re_nsub && regcomp(&compiled[i], rules[i].pattern, REG_EXTENDED))
			must(NULL);
		while (!regexec(&compiled[i], name, MAX_GROUPS, groups, 0)) {
			char *shorter = replace(name, groups, rules[i].replacement);
			bool same = !strcmp(shorter, name);

			free(name);
			name = shorter;
			if (same)
				break;
		}
	}
	return name;
}

char *user_name(uint64_t uid, const char *host)
{
	const struct passwd *user;
	struct utsname system;

	uname(&system);
	user = host && !strcmp(host, system.nodename) ? getpwuid(uid) : NULL;
	return user ? xstrdup(user->pw_name) : xformat("%" PRIu64, uid);
}
