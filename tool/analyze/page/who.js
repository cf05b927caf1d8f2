// SPDX-License-Identifier: GPL-2.0
// Who did the I/O and who was blocked, in the selection and in its baseline. model/who.h describes the counts.

const MOST_OWNERS = 8;

// What a host's recorder can have lacked.
const LACKS = { lacksProcesses: "The I/O of other users' processes is missing.", lacksExits: "The last I/O of processes that exited is missing.",
	lacksIoStat: "The I/O of cgroups on each disk is missing, as it needs the io controller of cgroup v2.",
	lacksWaits: "The waits of cgroups are missing." };

// A figure is unknown for an owner without an entry if the recorder had the lack that hides it.
// A rare figure is shown only if someone has it. A whole figure is a count, and not a rate.
const bytesFigure = (title, name, hiddenBy, rare = false) => ({ title, hiddenBy, rare, valueOf: (entry) => entry[name], format: formatBytes });
const timeFigure = (title, name, hiddenBy) => ({ title, hiddenBy, valueOf: (entry) => entry[name], format: (ns) => formatLatency(Math.round(ns)) });
const DISK_FIGURES = [bytesFigure("read", "readBytes", "lacksIoStat"), bytesFigure("written", "writeBytes", "lacksIoStat"),
	{ title: "I/Os", hiddenBy: "lacksIoStat", valueOf: (entry) => entry.reads + entry.writes + (entry.discards || 0), format: formatRate },
	timeFigure("waited", "admit", "lacksWaits"), bytesFigure("discarded", "discardBytes", "lacksIoStat", true)];
const TASK_FIGURES = [bytesFigure("read", "readBytes", "lacksProcesses"), bytesFigure("dirtied", "dirtiedBytes", "lacksProcesses"),
	bytesFigure("cancelled", "cancelledBytes", "lacksProcesses", true)];
const BLOCKED_FIGURES = [timeFigure("blocked", "blocked"), { title: "samples", whole: true, valueOf: (entry) => entry.samples, format: formatCount }];

// The views of the same I/O, and those of blocked time.
const ON_DISKS = { kind: "onDisks", title: "cgroup", figures: DISK_FIGURES };
const BY_PROCESSES = { kind: "cgroups", title: "cgroup", figures: TASK_FIGURES };
const PROCESSES = { kind: "processes", title: "process", figures: TASK_FIGURES };
const BY_WAIT = { kind: "waits", title: "wait", figures: BLOCKED_FIGURES };
const BY_FILE = { kind: "files", title: "file", figures: BLOCKED_FIGURES };

const anyHostHas = (columns, name) => columns.some((column) => column.hosts.some((host) => host[name]));

// The processes of one name and role in one cgroup have one key. That of a remainder is empty.
const keyOf = ({ host, comm, role, cgroup, wait, place }) =>
	comm === undefined && !cgroup ? "" : JSON.stringify([host, comm, role, cgroup, wait, place]);

// What the entries of a key have in common, and how many processes they are. That depends on the selection.
function identityOf(entries) {
	const common = (name) => {
		const values = new Set(entries.map(({ owner }) => owner[name]));
		return values.size === 1 ? [...values][0] : undefined;
	};
	const nrNew = sumOf(entries, (entry) => entry.nrNew), ppid = common("ppid");
	return { ...entries[0].owner, pid: nrNew > 1 ? undefined : common("pid"), ppid,
		parent: ppid ? entries.find(({ owner }) => owner.parent)?.owner.parent : common("parent"),
		count: Math.max(nrNew, ...entries.map((entry) => entry.nrAtOnce)) };
}

function nameOf(owner) {
	const { kind, host, comm, role, pid, count, parent, ppid, wait, place } = owner, cgroup = formatCgroup(owner.cgroup, owner);
	const isBlocked = kind === BY_WAIT.kind || kind === BY_FILE.kind;
	const details = isBlocked ? [] : pid ? [`pid ${pid}`] : [`${count ? Math.max(count, 2) : "several"} processes`,
		(parent || ppid) && joined(["parent", parent, ppid], " ")];
	const workload = comm === undefined ? cgroup : `${titleOfProcess(comm, role)} (${joined([...details, cgroup], ", ") || "unknown"})`;
	const name = isBlocked ? `${joined([wait, place], ", ") || "unknown"}: ${workload}` : workload;
	return report.hosts.length > 1 ? `${report.hosts[host]}: ${name}` : name;
}

// Returns each owner's figures for a second, and those of an owner that has no entry.
function ratesOf(columns, { kind, figures }) {
	const seconds = report.hosts.map((_, host) => sumOf(columns, (column) => column.hosts[host][kind]) / 1e6);
	const ids = new Set(chosen().devices.map(({ id }) => id));
	const counts = ({ owner }) => owner.kind === kind && seconds[owner.host] && (kind !== ON_DISKS.kind || ids.has(owner.disk));
	const entries = Map.groupBy(columns.flatMap((column) => column.who).filter(counts), ({ owner }) => keyOf(owner));
	const owners = new Map([...entries].map(([name, own]) =>
		[name, figures.map(({ valueOf, whole }) => sumOf(own, (entry) => valueOf(entry) / (whole ? 1 : seconds[entry.owner.host])))]));

	return { owners, entries, seconds, absent: figures.map(({ hiddenBy }) => seconds.some(Boolean) && !anyHostHas(columns, hiddenBy) ? 0 : NaN) };
}

// An owner's weight is its largest share of any figure, so one that a limit holds to a trickle is kept for its waits.
function weightsOf({ owners, absent }) {
	const sums = absent.map((_, i) => sumOf([...owners.values()], (rates) => rates[i] || 0));
	return (name) => Math.max(0, ...(owners.get(name) ?? []).map((rate, i) => rate / sums[i] || 0));
}

// Each row is a title and the names that it adds up. The rows are chosen by weight, and ordered by bytes; blocked time has none.
function rowsOf(periods) {
	const [now, before = now] = periods.map(weightsOf), { entries, seconds } = periods[0];
	const bytesOf = (name) => sumOf(entries.get(name) ?? [], ({ owner, readBytes, writeBytes, dirtiedBytes, keptThousandths }) =>
		((readBytes || 0) + (writeBytes || dirtiedBytes * keptThousandths / 1000 || 0)) / seconds[owner.host]);
	const titleOf = (name) => nameOf(identityOf(periods.map((period) => period.entries.get(name)).find(Boolean)));
	const names = [...new Set(periods.flatMap(({ owners }) => [...owners.keys()]))];
	const named = names.filter((name) => name && now(name) + before(name))
		.sort((x, y) => Math.max(now(y), before(y) / 2) - Math.max(now(x), before(x) / 2)).slice(0, MOST_OWNERS)
		.sort((x, y) => bytesOf(y) - bytesOf(x));
	const rest = names.filter((name) => !named.includes(name) && now(name) + before(name));
	return [...named.map((name) => [titleOf(name), [name]]), ...rest.length ? [["all others", rest]] : []];
}

function whoTable(view, caption, selection) {
	const periods = selection.periods.map(({ columns }) => ratesOf(columns, view)), rows = rowsOf(periods);
	const shown = [...view.figures.keys()].filter((i) => !view.figures[i].rare ||
		periods.some(({ owners }) => [...owners.values()].some((rates) => rates[i])));
	const cellOf = (names, i) => against(periods.map(({ owners, absent }) => {
		const rate = sumOf(names, (name) => (owners.get(name) ?? absent)[i]), { format, whole } = view.figures[i];
		return Number.isNaN(rate) ? "unknown" : rate ? format(rate) + (whole ? "" : "/s") : "0";
	}));

	return periods[0].owners.size && rows.length && element("div", { class: "scroll" }, element("table", {}, element("caption", {}, caption),
		tableRows([[view.title, ...shown.map((i) => view.figures[i].title)],
			...rows.map(([title, names]) => [title, ...shown.map((i) => cellOf(names, i))])], [0])));
}

function whoNote({ subject: { columns }, baseline }, hasTables) {
	if (![ON_DISKS, BY_PROCESSES, PROCESSES].some(({ kind }) => anyHostHas(columns, kind)))
		return "The kernel's counts of cgroups and processes were not recorded in this range. A recording of format 1 has none.";
	return joined([hasTables ? baseline && "The baseline is beneath each figure." : "No cgroup or process did I/O in this range.",
		...Object.entries(LACKS).map(([name, sentence]) => anyHostHas(columns, name) && sentence)], " ");
}

// Without the io controller all I/O is the root's, and cgroups are told apart only by what their processes did.
function drawWho(selection) {
	const toldApart = selection.subject.columns.some((column) => column.who.some(({ owner, readBytes }) =>
		owner.kind === ON_DISKS.kind && (owner.cgroup ?? "/") !== "/" && !Number.isNaN(readBytes)));

	show("who", whoTable(ON_DISKS, `Cgroups on ${formatNames(chosen().devices.map(({ name }) => name))}`, selection),
		!toldApart && whoTable(BY_PROCESSES, "Cgroups by their processes, on all disks", selection),
		whoTable(PROCESSES, "Processes, on all disks", selection),
		whoTable(BY_WAIT, "Blocked time, by wait", selection), whoTable(BY_FILE, "Blocked time, by file", selection));
	show("who-note", whoNote(selection, byId("who").hasChildNodes()));
}
