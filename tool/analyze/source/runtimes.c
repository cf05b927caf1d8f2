// SPDX-License-Identifier: GPL-2.0
/*
 * Learning the names of pods and containers from the files that their runtimes keep on the host.
 * Those files can be on a disk that hangs, so one thread reads them, until the program ends.
 * Another reads the host's mounts, which can wait for btrfs.
 */
#include <json.h>
#include <semaphore.h>
#include <sys/stat.h>

#include "model/containers.h"
#include "source/full.h"

#define FIRST_READING_NS (500 * NSEC_PER_MSEC)
/* Docker writes a container's file after its folder, so a change is looked at for this long. */
#define SETTLING_S 5

static sem_t has_read;
static struct mount_table *latest_mounts; /* exchanged atomically */

/* The folder is NAMESPACE_POD_UID. Kubernetes allows no underscore in a name. */
static void learn_pod(const char *folder, const char *entry)
{
	char space[64], pod[256], uid[40];

	if (sscanf(entry, "%63[^_]_%255[^_]_%39[-0-9a-f]", space, pod, uid) == 3)
		containers_learn("%s %s/%s", uid, space, pod);
}

/*
 * The link is POD_NAMESPACE_CONTAINER-ID.log, and leads into the pod's folder. Only root can
 * list those folders, but any user can read the link.
 */
static void learn_container(const char *folder, const char *entry)
{
	__autofree char *link = xformat("%s/%s", folder, entry);
	char space[64], pod[256], name[256], target[PATH_MAX] = {}, *id, *logs;

	id = sscanf(entry, "%255[^_]_%63[^_]_%255[^.]", pod, space, name) == 3 ?
		     strrchr(name, '-') :
		     NULL;
	if (!id)
		return;
	*id++ = '\0';
	containers_learn("pod/%s %s/%s/%s", id, space, pod, name);
	logs = readlink(link, target, sizeof(target) - 1) > 0 ? strstr(target, "/pods/") : NULL;
	if (logs)
		learn_pod(NULL, logs + strlen("/pods/"));
}

static const char *text_of(json_object *value)
{
	return json_object_is_type(value, json_type_string) ? json_object_get_string(value) : NULL;
}

static size_t length_of(json_object *array)
{
	return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

/* The file also has the container's environment, of which nothing is kept. */
static void learn_docker(const char *folder, const char *id)
{
	__autofree char *path = xformat("%s/%s/config.v2.json", folder, id);
	json_object *config = containers_know(id) ? NULL : json_object_from_file(path);
	const char *name = text_of(json_object_object_get(config, "Name"));

	if (name)
		containers_learn("%s docker %s", id, name + (*name == '/'));
	json_object_put(config);
}

/* The files are containers.json, and volatile-containers.json for those that run with --rm. */
static void learn_podman(const char *folder, const char *entry)
{
	__autofree char *path = xformat("%s/%s", folder, entry);
	const char *end = strstr(entry, "containers.json");
	json_object *all = are_same(end, "containers.json") ? json_object_from_file(path) : NULL;

	for (size_t i = 0; i < length_of(all); i++) {
		json_object *one = json_object_array_get_idx(all, i);
		json_object *names = json_object_object_get(one, "names");
		const char *id = text_of(json_object_object_get(one, "id"));
		const char *name = length_of(names) ? text_of(json_object_array_get_idx(names, 0)) :
						      NULL;

		if (id && name)
			containers_learn("%s podman %s", id, name);
	}
	json_object_put(all);
}

/* Rootless runtimes are left out, because the recorder must not read files that a user controls. */
static const struct {
	const char *folder;
	void (*learn)(const char *folder, const char *entry);
} places[] = {
	{ "/var/log/pods", learn_pod },
	{ "/var/log/containers", learn_container },
	{ "/var/lib/docker/containers", learn_docker },
	{ "/var/lib/containers/storage/overlay-containers", learn_podman },
};

void runtimes_read(const char *root, time_t since)
{
	for_each_item(place, places, ARRAY_SIZE(places)) {
		__autofree char *path = xformat("%s%s", root, place->folder);
		struct stat status;
		DIR *folder = !stat(path, &status) && status.st_ctime >= since ? opendir(path) :
										 NULL;

		for (const struct dirent *entry; folder && (entry = readdir(folder));)
			if (*entry->d_name != '.')
				place->learn(path, entry->d_name);
		if (folder)
			closedir(folder);
	}
}

static void *read_names(void *unused)
{
	uint64_t renewed_ns = monotonic_ns();

	pthread_setname_np(pthread_self(), "iolat-names");
	for (time_t since = 0;; sleep(1)) {
		time_t now = time(NULL);

		if (monotonic_ns() - renewed_ns >= CONTAINERS_RENEWED_NS) {
			containers_renew();
			renewed_ns = monotonic_ns();
			since = 0;
		}
		runtimes_read("", MIN(since, now - SETTLING_S));
		if (!since)
			sem_post(&has_read);
		since = now - SETTLING_S;
	}
	return NULL;
}

static void *read_mounts(void *unused)
{
	pthread_setname_np(pthread_self(), "iolat-mounts");
	for (FILE *mountinfo = NULL;; sleep(1)) {
		struct mount_table *mounts = must(calloc(1, sizeof(*mounts)));

		if (host_mounts_update(&mountinfo, mounts))
			mounts = __atomic_exchange_n(&latest_mounts, mounts, __ATOMIC_ACQ_REL);
		if (mounts)
			mount_table_free(mounts);
		free(mounts);
	}
	return NULL;
}

void runtimes_watch(void)
{
	struct timespec due = timespec_of(monotonic_ns() + FIRST_READING_NS);
	static bool started;

	if (started)
		return;
	sem_init(&has_read, 0, 0);
	started = !thread_start(NULL, read_names, NULL, 0);
	if (started)
		sem_clockwait(&has_read, CLOCK_MONOTONIC, &due);
}

bool runtimes_watch_mounts(void)
{
	static bool started;

	started = started || !thread_start(NULL, read_mounts, NULL, 0);
	return started;
}

void runtimes_take_mounts(struct mount_table *table)
{
	struct mount_table *newer = __atomic_exchange_n(&latest_mounts, NULL, __ATOMIC_ACQ_REL);

	if (!newer)
		return;
	mount_table_free(table);
	*table = *newer;
	free(newer);
}
