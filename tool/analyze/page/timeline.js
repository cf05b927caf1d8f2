// SPDX-License-Identifier: GPL-2.0
// Drawing the timeline: its times, the spans of the findings, a lane for each device, and lanes for each host.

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

// Of the labels that would be closer than that, only the first stays.
function spacedOut(labels, distance) {
	return labels.reduce((kept, each) => kept.some(({ x }) => Math.abs(x - each.x) < distance) ? kept : [...kept, each], []);
}

// Where headings would collide, those of landmarks stay, and then those of the widest stretches.
function headingsOf(stretches, room) {
	const urgency = ({ rank, width }) => rank < 0 ? width : 1e6 - rank;
	const headings = stretches.toSorted((x, y) => urgency(y) - urgency(x)).map((stretch) => {
		const over = stretch.moments.find(({ end }) => stretch.landmark < end) ?? stretch;
		return { stretch, x: clamp(over.x + over.width / 2, HEADING_WIDTH / 2, room - HEADING_WIDTH / 2) };
	});
	return spacedOut(headings, HEADING_WIDTH).map(({ stretch, x }) => shape("text", stretch.landmark ? { class: "landmark" } : {},
		headingLines(stretch).map((line, i) => shape("tspan", { x, y: HEADING_LINE * (i + 0.8) }, line))));
}

// The place of a finding or a message, which is wide enough to be seen.
function placeOf(finding) {
	const [left, right] = [finding.start, finding.end].map((ms) => {
		const { start, end, x, width } = timeline.moments.findLast((moment) => moment.start < ms) ?? timeline.moments[0];
		return x + width * clamp((ms - start) / (end - start), 0, 1);
	});
	return { x: left, width: Math.max(right - left, 4) };
}

const spanOf = (name, event, height = SPAN_LANE) => rect(name, { ...placeOf(event), height });
const bar = ({ x, width }, name, y, height) => rect(name, { x, width: Math.max(width > 4 ? width - 1 : width, 1), y, height });

// Each span has the number of its finding, unless that of a worse one is in the way.
function findingSpans() {
	const numbers = spacedOut(findings.map((finding, i) => ({ ...placeOf(finding), text: String(i + 1) })), SPAN_LANE);
	return [findings.map((finding) => spanOf("span", finding)), numbers.map(({ x, text }) => shape("text", { x: x + 2, y: SPAN_LANE - 4 }, text))];
}

function deviceBars(moment, sum, riseOf) {
	return [["max", "p99", "p50"].map((name) => sum[name] && bar(moment, name, DEVICE_LANE - riseOf(sum[name]), riseOf(sum[name]))),
		sum.outliers && sum.max && bar(moment, "outlier", DEVICE_LANE - riseOf(sum.max), 5),
		markOf(sum) && bar(moment, markOf(sum), 0, 4)];
}

// A lane has a backdrop wherever its figure was measured, and a tint during the findings that touched it.
function laneElement({ name, title = name, height, touching = [] }, moments, barsOf) {
	const wrappingAfterHost = name.split(/(?<=:)/).map((part) => [part, element("wbr", {})]);
	return element("div", { class: "lane" }, element("span", { title }, wrappingAfterHost),
		shape("svg", { height, role: "img", "aria-label": `Timeline of ${name}` },
			moments.map(({ x, width }) => rect("panel", { x, width, height })),
			touching.map((finding) => spanOf("span", finding, height)), moments.map(barsOf)));
}

function deviceLanes(moments) {
	const sums = moments.flatMap((moment) => moment.sums).filter((sum) => sum.count);
	const low = Math.max(sums.reduce((least, sum) => Math.min(least, sum.p50 ?? sum.max), Infinity) / 3, 100);
	const high = sums.reduce((most, sum) => Math.max(most, sum.max), 10 * low);
	const riseOf = (ns) => Math.max((DEVICE_LANE - 5) * Math.log(ns / low) / Math.log(high / low), 1);

	return report.devices.map((device, i) => {
		const { id, name, mounts, volume, model, serial } = device;
		const title = joined([name, ...volume ? [`volume ${volume}`] : mounts ?? [], model, serial], ", ");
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
			bar(moment, "share", HOST_LANE * (1 - shareIn(moment)), HOST_LANE * shareIn(moment))) } : [];
	}));
}

function drawTimeline() {
	const room = byId("headings").clientWidth, choice = chosen();
	const stretches = layOutStretches(room), moments = stretches.flatMap((stretch) => stretch.moments);

	Object.assign(timeline, { stretches, moments });
	for (const moment of moments)
		measure(moment, choice);
	const devices = deviceLanes(moments), hosts = hostLanes(moments);
	// The lanes follow the menus, so the heading says what they leave out.
	const scope = joined([state.op !== "all" && `${report.ops[state.op]} only`, choice.phase && `${state.phase} time`], ", ");
	timeline.lanes = [...devices, ...hosts];

	show("scope", scope && `: ${scope}`);
	fill(byId("headings"), { height: HEADING_LINE * (spansDates ? 3 : 2) }, headingsOf(stretches, room));
	show("spans", findingSpans());
	byId("kernel").hidden = !show("marks", report.messages.map((message) => spanOf("failed", message))).hasChildNodes();
	show("device-lanes", devices.map(({ node }) => node));
	byId("no-host-lanes").hidden = show("host-lanes", hosts.map(({ node }) => node)).hasChildNodes();
}
