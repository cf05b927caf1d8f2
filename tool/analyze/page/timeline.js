// SPDX-License-Identifier: GPL-2.0
// Drawing the timeline: its times, the spans of the findings, a lane for each device, and lanes for each host.
"use strict";

const DEVICE_LANE = 40;
const HOST_LANE = 22;
const HEADING_WIDTH = 78;
const HEADING_LINE = 15;
const SPAN_LANE = 16;

// The timeline as it was last drawn. A lane has its element, and its device or its host's number.
const timeline = { stretches: [], moments: [], lanes: [] };

function measure(moment, choice) {
	moment.sums = report.devices.map((device) => {
		const sum = total(moment.columns, { ...choice, devices: [device], withIdle: false });
		return { ...sum, counts: null, p50: percentile(sum, 50), p99: percentile(sum, 99) };
	});
	moment.shares = report.hosts.map((_, host) => hostShares(moment.columns, host));
}

function headingLines({ kind, start, end, landmark }) {
	const ms = landmark ? secondOf(landmark) : roundTo(1000, start);
	return [...spansDates ? [formatDate(ms)] : [], formatTime(ms, { date: false }),
		landmark ? "" : `${formatSpan(end - start)}${kind === "gap" ? " gap" : ""}`];
}

// Where headings would collide, those of landmarks stay, and then those of the widest stretches.
function headingsOf(stretches, room) {
	const urgency = ({ rank, width }) => rank < 0 ? width : 1e6 - rank, taken = [];
	return [...stretches].sort((x, y) => urgency(y) - urgency(x)).flatMap((stretch) => {
		const over = stretch.moments.find(({ end }) => stretch.landmark < end) ?? stretch;
		const x = clamp(over.x + over.width / 2, HEADING_WIDTH / 2, room - HEADING_WIDTH / 2);
		if (taken.some((other) => Math.abs(other - x) < HEADING_WIDTH))
			return [];
		taken.push(x);
		return shape("text", stretch.landmark ? { class: "landmark" } : {},
			...headingLines(stretch).map((line, i) => shape("tspan", { x, y: HEADING_LINE * (i + 0.8) }, line)));
	});
}

// The place of a finding or a message, which is wide enough to be seen.
function placeOf(finding) {
	const [left, right] = [finding.start, finding.end].map((ms) => {
		const { start, end, x, width } = timeline.moments.findLast((moment) => moment.start < ms) ?? timeline.moments[0];
		return x + width * clamp((ms - start) / (end - start), 0, 1);
	});
	return { x: left, width: Math.max(right - left, 4) };
}

// Each span has the number of its finding, unless that of a worse one is in the way.
function findingSpans() {
	const places = findings.map(placeOf), taken = [];
	const numbers = places.flatMap(({ x }, i) => {
		if (taken.some((other) => Math.abs(other - x) < SPAN_LANE))
			return [];
		taken.push(x);
		return shape("text", { x: x + 2, y: SPAN_LANE - 4 }, String(i + 1));
	});
	return [...places.map((place) => shape("rect", { class: "span", ...place, height: SPAN_LANE })), ...numbers];
}

function bar({ x, width }, name, y, height) {
	return shape("rect", { class: name, x, width: Math.max(width > 4 ? width - 1 : width, 1), y, height });
}

function deviceBars(moment, sum, riseOf) {
	const mark = markOf(sum);
	return [...["max", "p99", "p50"].filter((name) => sum[name]).map((name) => bar(moment, name, DEVICE_LANE - riseOf(sum[name]), riseOf(sum[name]))),
		...sum.outliers && sum.max ? [bar(moment, "outlier", DEVICE_LANE - riseOf(sum.max), 5)] : [],
		...mark ? [bar(moment, mark, 0, 4)] : []];
}

// A lane has a backdrop wherever its figure was measured, and a tint during the findings that touched it.
function laneElement({ name, title = name, height, touching = [] }, moments, barsOf) {
	const wrappingAfterHost = name.split(/(?<=:)/).flatMap((part) => [part, element("wbr", {})]);
	return element("div", { class: "lane" }, element("span", { title }, ...wrappingAfterHost),
		shape("svg", { height, role: "img", "aria-label": `Timeline of ${name}` },
			...moments.map(({ x, width }) => shape("rect", { class: "backdrop", x, width, height })),
			...touching.map((finding) => shape("rect", { class: "span", ...placeOf(finding), height })), ...moments.flatMap(barsOf)));
}

function deviceLanes(moments) {
	const sums = moments.flatMap((moment) => moment.sums).filter((sum) => sum.count);
	const low = Math.max(sums.reduce((least, sum) => Math.min(least, sum.p50 ?? sum.max), Infinity) / 3, 100);
	const high = sums.reduce((most, sum) => Math.max(most, sum.max), 10 * low);
	const riseOf = (ns) => Math.max((DEVICE_LANE - 5) * Math.log(ns / low) / Math.log(high / low), 1);

	return report.devices.map((device, i) => {
		const { id, name, mounts, volume, model, serial } = device;
		const title = [name, ...volume ? [`volume ${volume}`] : mounts ?? [], model, serial].filter(Boolean).join(", ");
		const touching = findings.filter(({ touched }) => touched.includes(id));
		return { device, node: laneElement({ name, title, height: DEVICE_LANE, touching }, moments.filter(({ columns }) => columns.length),
			(moment) => deviceBars(moment, moment.sums[i], riseOf)) };
	});
}

// The lanes that a host can have, each with its name and a function that gives its share in a moment.
function hostFigures(host) {
	return HOST_FIGURES.flatMap(({ title, hasLane }, i) => hasLane ?
		{ name: report.hosts.length > 1 ? `${report.hosts[host]}: ${title}` : title, shareIn: (moment) => moment.shares[host][i] } : []);
}

function hostLanes(moments) {
	return report.hosts.flatMap((_, host) => hostFigures(host).flatMap(({ name, shareIn }) => {
		const measured = moments.filter((moment) => shareIn(moment) !== null);
		return measured.length ? { host, node: laneElement({ name, height: HOST_LANE }, measured, (moment) =>
			[bar(moment, "share", HOST_LANE * (1 - shareIn(moment)), HOST_LANE * shareIn(moment))]) } : [];
	}));
}

// The lanes follow the menus, so the heading says what they leave out.
function scopeOf({ op, phase }) {
	const parts = [op !== "all" && `${report.ops[op]} only`, phase !== PHASES[0] && `${phase} time`].filter(Boolean);
	return parts.length ? `: ${parts.join(", ")}` : "";
}

function drawTimeline() {
	const room = byId("headings").clientWidth, choice = chosen();
	const stretches = layOutStretches(room), moments = stretches.flatMap((stretch) => stretch.moments);

	Object.assign(timeline, { stretches, moments });
	for (const moment of moments)
		measure(moment, choice);
	const devices = deviceLanes(moments), hosts = hostLanes(moments);
	timeline.lanes = [...devices, ...hosts];

	byId("scope").textContent = scopeOf(state);
	byId("headings").setAttribute("height", HEADING_LINE * (spansDates ? 3 : 2));
	byId("headings").replaceChildren(...headingsOf(stretches, room));
	byId("spans").replaceChildren(...findingSpans());
	byId("kernel").hidden = !report.messages.length;
	byId("marks").replaceChildren(...report.messages.map((message) => shape("rect", { class: "failed", ...placeOf(message), height: SPAN_LANE })));
	byId("device-lanes").replaceChildren(...devices.map(({ node }) => node));
	byId("host-lanes").replaceChildren(...hosts.map(({ node }) => node));
	byId("no-host-lanes").hidden = hosts.length > 0;
}
