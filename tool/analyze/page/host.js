// SPDX-License-Identifier: GPL-2.0
// The hosts' CPUs and pressure, in the selection and in its baseline.
"use strict";

function hostTable(host, { subject, baseline, periods }) {
	const shares = periods.map(({ columns }) => hostShares(columns, host));
	return element("table", {}, element("caption", {}, report.hosts[host]),
		tableRow("th", ["share of time", tag(subject.name), ...baseline ? ["baseline"] : []]),
		...HOST_FIGURES.map(({ title }, i) => tableRow("td", [title, ...shares.map((each) => formatShare(each[i]))])));
}

function drawHosts(selection) {
	const measured = [...report.hosts.keys()].filter((host) => hostShares(selection.subject.columns, host).some((share) => share !== null));
	byId("hosts").replaceChildren(...measured.map((host) => hostTable(host, selection)));
	byId("no-hosts").hidden = measured.length > 0;
}
