// SPDX-License-Identifier: GPL-2.0
// Where the time of the mean I/O went on each device, and that of each host, in the selection and in its baseline.
// Devices are never pooled, since a shift of the load among them would pass for a change of speed.

// The total time is the queue time plus the disk time. In a bar, it stands in for both where they are unknown.
const PARTS = ["admit", "queue", "disk", "total"];
const MOST_DEVICES = 16;
// A part's change is shown if it is at least this share of the longer total.
const LEAST_CHANGE = 0.03;

// A device's sum in some columns, with the mean of each part. That is null unless every I/O has a time in it.
function partsOf(device, columns) {
	const sums = PARTS.map((part) => total(columns, { ops: chosen().ops, devices: [device], phase: PHASES.indexOf(part) }));
	return { ...sums.at(-1), means: sums.map((sum) => sum.lacking ? null : meanOf(sum)) };
}

// The time that a device's I/O lost against the baseline, or all of its time if there is none.
function lossOf({ periods: [now, before] }) {
	return now.time - now.count * (before?.means.at(-1) ?? 0) + now.stoppedFor;
}

function partCell(periods, i) {
	const [now, before] = periods.map(({ means }) => means[i]);
	const matters = Math.abs(now - before) >= LEAST_CHANGE * Math.max(...periods.map(({ means }) => means.at(-1)));
	const change = matters ? formatChange(before, now) : "–";

	return against(periods.map(({ count, means }, n) => (count && means[i] === null ? "unknown" : formatLatency(means[i])) +
		(!n && change !== "–" ? ` (${change})` : "")));
}

function partBars(periods, longest) {
	return element("div", {}, periods.map(({ means }) => element("div", { class: "stack" },
		means.slice(0, means[PARTS.indexOf("disk")] === null ? undefined : -1).map((ns, i) =>
			element("i", marked(`part${i}`, `width: ${100 * ns / longest}%`))))));
}

function phaseRows(rows) {
	const longest = Math.max(...rows.flatMap(({ periods }) => periods.map(({ means }) => means[0] + means.at(-1))), 1);
	const stops = rows.some(({ periods }) => periods.some(({ stopped }) => stopped));
	const formatStop = ({ stopped, stoppedFor }) => stopped ? `${formatLatency(stoppedFor || null)} ${report.states[stopped]}` : "–";

	return tableRows([["mean on", "I/Os", ...PARTS.map((part, i) => [swatch(`part${i}`), ` ${part}`]), stops && "longest stop", ""],
		...rows.map(({ device, isBeneath, periods }) => [element("div", isBeneath ? { class: "beneath" } : {}, device.name),
			against(periods.map(({ count, span }) => `${formatRate(1000 * count / Math.max(span, 1))}/s`)),
			...PARTS.map((_, i) => partCell(periods, i)), stops && against(periods.map(formatStop)), partBars(periods, longest)])], [0]);
}

function phasesNote(rows, nrLeftOut) {
	const lacks = (part) => rows.some(({ periods: [{ count, means }] }) => count && means[PARTS.indexOf(part)] === null);
	if (!rows.length)
		return "No I/O completed in this range.";
	return joined([rows[0].periods.length > 1 && "The baseline is beneath each figure.",
		nrLeftOut && `This leaves out the ${plural(nrLeftOut, "device")} on which the least time was lost.`,
		...state.op === "fsync" ? ["An fsync has only a total time."] : [
			lacks("admit") && "Waits for admission were not timed for all of this I/O. A recording of format 1 has none.",
			lacks("disk") && "A volume has no queue or disk time of its own."]], " ");
}

// Each of the chosen devices is followed by those beneath it.
function drawPhases({ periods }) {
	const { devices } = chosen();
	const rows = [...new Set(devices.flatMap((device) => [device, ...report.devices.filter(({ id }) => device.beneath.includes(id))]))]
		.map((device) => ({ device, isBeneath: !devices.includes(device), periods: periods.map(({ columns }) => partsOf(device, columns)) }))
		.filter(({ periods: [now] }) => now.count || now.stopped);
	const worst = [...rows].sort((x, y) => lossOf(y) - lossOf(x)).slice(0, MOST_DEVICES), shown = rows.filter((row) => worst.includes(row));

	show("phases", shown.length && phaseRows(shown));
	show("phases-note", phasesNote(shown, rows.length - shown.length));
}

function drawHosts({ subject, baseline, periods }) {
	const tables = report.hosts.map((name, host) => {
		const shares = periods.map(({ columns }) => hostShares(columns, host));
		return shares[0].some((share) => share !== null) && element("table", {}, element("caption", {}, name),
			tableRows([["share of time", tag(subject.name), Boolean(baseline) && "baseline"],
				...HOST_FIGURES.map(({ title }, i) => [title, ...shares.map((each) => formatShare(each[i]))])]));
	});
	byId("no-hosts").hidden = show("hosts", tables).hasChildNodes();
}
