// SPDX-License-Identifier: GPL-2.0
// The findings of "iolat why", in the tool's own words, with their shares and victims, and buttons that lead to each.

const LEAST_MARGIN = 5000;
const MOST_VICTIMS = 10;
const NR_COLOURS = 4;

// A finding's times are full times, but without the waits for io.max unless that is the cause.
// The total is chosen wherever it is the same.
function phaseOf(finding, devices, op) {
	const sumIn = (columns, phase) => total(columns, { devices, ops: op ? [OPS.indexOf(op)] : BLOCK_OPS, phase: PHASES.indexOf(phase) });
	const columns = columnsIn(rangeOf(finding)), { lacking, limited } = sumIn(columns, "full");
	const differs = [columns, finding.baselineColumn ? [finding.baselineColumn] : []]
		.some((each) => sumIn(each, "full").time > sumIn(each, "total").time);
	return differs && !lacking && (!limited || finding.cause === "limit") ? "full" : null;
}

// The view has as much time again on each side. Without a device, it has all of them.
function showFinding(finding, device, wanted) {
	const margin = Math.max(finding.end - finding.start, LEAST_MARGIN), devices = device ? [device] : [];
	const op = total(columnsIn(rangeOf(finding)), { devices, ops: [OPS.indexOf(wanted)], phase: 0 }).count ? wanted : null;

	update({ finding, device: device?.device, op, phase: phaseOf(finding, devices, op),
		view: clip({ start: finding.start - margin, end: finding.end + margin }), a: null, b: null });
	goToMap();
}

function buttonFor(finding, device, { text = device.name, op = finding.op } = {}) {
	const button = element("button", { type: "button" }, text);
	button.onclick = () => showFinding(finding, device, op);
	return button;
}

// One bar for all of the added time, and beneath it each share, in whole percents as in the finding's words.
function sharesOf({ shares }) {
	const colourOf = ({ part }, i) => part === "unexplained" ? "unexplained" : `part${i % NR_COLOURS}`;
	const nameOfShare = ({ share, part, subject, device, ...names }) =>
		joined([share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`, part, subject && `(${formatCgroup(subject, names)})`, device && device !== subject && `on ${device}`], " ");

	return shares.length && element("div", { class: "shares" },
		element("div", { class: "stack" }, shares.map((each, i) =>
			element("i", { ...marked(colourOf(each, i), `width: ${100 * each.share}%`), title: nameOfShare(each) }))),
		element("p", { class: "legend" }, element("span", { class: "faint" }, "Added time"),
			shares.map((each, i) => element("span", {}, swatch(colourOf(each, i)), ` ${nameOfShare(each)}`))));
}

function latencyCells({ op, figure, own, time_ns: ns, baseline_ns: usual }) {
	const isMax = figure === "max";
	return [`${op} ${figure}, ${own ? "its own" : "whole device"}`, formatLatency(ns),
		`${isMax && usual !== null ? "mean " : ""}${formatLatency(usual)}`, isMax ? "–" : formatChange(usual, ns)];
}

function blockedCells({ comm, role, wait, file, samples, blocked_ns: ns, blocked_baseline_ns: usual }) {
	return [`${titleOfProcess(comm ?? "tasks", role)} blocked (${joined([wait, file, plural(samples, "sample")], ", ")})`,
		...[ns, usual].map((each) => each === null ? "–" : `${formatLatency(each)}/s`), formatChange(usual, ns)];
}

// A victim has a row for the latency of its I/O, one for the time that its tasks were blocked, or both.
function victimRows(finding, victim) {
	const { workload, device, op, figure, samples } = victim, lane = report.devices.find(({ name }) => name === device);
	return [figure !== "blocked" && latencyCells(victim), samples && blockedCells(victim)].filter(Boolean).map((cells) =>
		[formatCgroup(workload, victim) ?? "unknown", lane ? buttonFor(finding, lane, { op }) : device ?? "–", ...cells]);
}

const moreOf = (noun, count) => count > 0 && element("p", { class: "faint" }, `"iolat why -j" has ${plural(count, `more ${noun}`)}.`);

function victimsOf(finding) {
	const rows = finding.victims.slice(0, MOST_VICTIMS).flatMap((victim) => victimRows(finding, victim));
	return finding.victims.length && element("div", { class: "scroll" }, element("table", { class: "victims" },
		tableRows([["victim", "device", "figure", "time", "baseline", "change"], ...rows], [0, 1, 2])));
}

const quoteOf = (message) => element("p", { class: "kernel" },
	`Kernel, ${formatTime(secondOf(message.start))}: `, element("code", {}, formatMessage(message)));
const findingTitle = (finding) => `${findings.indexOf(finding) + 1}. ${finding.severity === "notice" ? "notice: " : ""}${finding.cause}`;

function findingItem(finding) {
	const times = formatRange({ start: secondOf(finding.start), end: finding.end }, { unit: 1000 }), devices = finding.touched.map(deviceOf);
	return element("li", {},
		element("p", { class: "when row" }, element("b", { class: "cause" }, findingTitle(finding)), element("span", {}, times),
			buttonFor(finding, finding.device && devices[0], { text: "Show" })),
		element("p", { class: "summary" }, finding.summary),
		finding.details.map((sentence) => element("p", {}, sentence)),
		sharesOf(finding),
		victimsOf(finding), moreOf("victim", finding.victims.length - MOST_VICTIMS),
		finding.kernel_messages?.slice(0, report.nrQuoted).map(quoteOf), moreOf("message", finding.kernel_messages?.length - report.nrQuoted),
		finding.advice && element("p", {}, `Advice: ${finding.advice}`),
		devices.length && element("p", { class: "touched row" }, element("span", { class: "faint" }, "Devices"),
			devices.map((device) => buttonFor(finding, device))),
		element("p", { class: "faint" }, element("code", {}, finding.command)));
}

function drawFindings() {
	show("findings", findings.map(findingItem));
	byId("no-findings").hidden = findings.some((finding) => finding.severity === "incident");
	show("remarks", report.why.remarks.map((sentence) => element("p", {}, sentence)));
}

function markChosenFinding() {
	findings.forEach((finding, i) => byId("findings").children[i].setAttribute("aria-current", finding === state.finding));
}
