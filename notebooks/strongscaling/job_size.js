// JobSize of job_size.py, with the forecast and the two rules of choice of breakeven/scaling.py,
// which explains them. Change them together. The doubts come learnt.

const SLOTS = [1, 2, 3, 4];
const [FARTHEST, STEP, LEAST_SPAN, BEST_DOUBLING, WORTH_IT] = [8, 1.75, 1.5, 2.2, 1.05];
const [BETWEEN, MANY, FAR_ALONG, BEYOND_BELIEF, STRANGE] = [0, 4, 8, 10, 1.5];

const nodeHours = (count) => (count.nodes * count.seconds) / 3600;
const percentDown = (share) => (share >= 0.01 ? `${Math.floor(100 * share * NUDGE)}%` : "under 1%");

function timedCount(nodes, repeats_s) {
  const [low_s, seconds, high_s] = [0.05, 0.5, 0.95].map((level) => quantile(repeats_s, level));
  return { nodes, seconds, low_s, high_s, cautious_s: seconds, isTimed: true };
}

function spaced(timed) {
  const kept = [];
  for (const count of [...timed].reverse()) {
    if (!kept.length || count.nodes * STEP <= kept.at(-1).nodes) kept.push(count);
  }
  return kept;
}

function amdahl(timed, nodes) {
  const next = timed.findIndex((count) => count.nodes > nodes);
  if (next > 0) {
    const [a, b] = [timed[next - 1], timed[next]];
    const slope = (b.nodes * b.seconds - a.nodes * a.seconds) / (b.nodes - a.nodes);
    return (a.nodes * a.seconds + slope * (nodes - a.nodes)) / nodes;
  }
  const [last, before = timed[0]] = spaced(timed);
  const [moreNodes, speedup] = [last.nodes / before.nodes, before.seconds / last.seconds];
  const share = Math.min(1, Math.max(0, (moreNodes - speedup) / (moreNodes - 1)));
  return last.seconds * (share + ((1 - share) * last.nodes) / nodes);
}

function forecast(timed, doubts, nodes) {
  const isBeyond = nodes > timed.at(-1).nodes;
  const counts = timed.at(-1).nodes > FAR_ALONG ? MANY : Math.max(2, spaced(timed).length);
  const [reach, lean] = doubts[isBeyond ? counts : BETWEEN];
  const seconds = amdahl(timed, nodes);
  const distance = (count) => Math.abs(Math.log2(nodes / count.nodes));
  const near = timed.reduce((best, each) => (distance(each) < distance(best) ? each : best));
  const doublings = distance(near);
  const least_s = isBeyond ? near.seconds / BEST_DOUBLING ** doublings : 0;
  const low_s = Math.max(seconds / reach ** doublings, least_s);
  return {
    nodes,
    seconds,
    low_s: Math.min(low_s, (seconds * near.low_s) / near.seconds),
    high_s: seconds * Math.max(reach ** doublings, near.high_s / near.seconds),
    cautious_s: seconds * Math.max(lean ** doublings, near.high_s / near.seconds),
    isTimed: false,
  };
}

function withDoublings(timed, doubts, farthest) {
  return timed.flatMap((count, at) => {
    const end = at + 1 < timed.length ? timed[at + 1].nodes / LEAST_SPAN : farthest;
    const rows = [count];
    for (let nodes = 2 * count.nodes; nodes <= end; nodes *= 2) {
      rows.push(forecast(timed, doubts, nodes));
    }
    return rows;
  });
}

function mostNodes(counts, efficiency) {
  const base = counts[0];
  return counts.reduce((chosen, count) => {
    const keeps = count.nodes * count.cautious_s * efficiency <= base.nodes * base.seconds * NUDGE;
    const needed = Math.min(WORTH_IT, Math.sqrt(count.nodes / chosen.nodes));
    return keeps && chosen.seconds / count.cautious_s >= needed ? count : chosen;
  });
}

function cheapest(counts, deadline_s) {
  const cost = (count) => count.nodes * count.cautious_s;
  return counts
    .filter((count) => count.high_s <= deadline_s * NUDGE)
    .reduce((best, count) => (!best || cost(count) < cost(best) ? count : best), null);
}

function chartOf(rows) {
  const lines = rows.map((row) => {
    const texts = [
      about(row.seconds, 3),
      row.isTimed ? "timed" : `${about(row.low_s, 3)} to ${about(row.high_s, 3)}`,
      percentDown(nodeHours(rows[0]) / nodeHours(row)),
      about(nodeHours(row), 3),
    ];
    return [[plain(row.nodes)], ...texts.map((text) => [text, row.isTimed ? "timed" : "forecast"])];
  });
  return [["nodes", "seconds", "90% range", "efficiency", "node-hours"].map((x) => [x]), ...lines];
}

function advise({ doubts }, { efficiency, deadline_s, price, ...inputs }) {
  const repeats = new Map();
  for (const slot of SLOTS) {
    const [nodes, seconds] = [inputs[`nodes_${slot}`], inputs[`seconds_${slot}`]];
    if (!nodes !== !seconds) return advice("half a row", [], [], { slot });
    if (nodes) repeats.set(nodes, [...(repeats.get(nodes) ?? []), seconds]);
  }
  if (repeats.size < 2) return advice("too few", [], [], {});
  if (efficiency > 100 && !deadline_s) return advice("too efficient", [], [], {});

  const timed = [...repeats].map((each) => timedCount(...each)).sort((a, b) => a.nodes - b.nodes);
  for (const [at, more] of timed.slice(1).entries()) {
    if (nodeHours(timed[at]) / nodeHours(more) > BEYOND_BELIEF) {
      return advice("beyond belief", [], [], { fewer: timed[at].nodes, more: more.nodes });
    }
  }
  const last = timed.at(-1).nodes;
  const hasTrend = last >= LEAST_SPAN * timed[0].nodes;
  const rows = withDoublings(timed, doubts, hasTrend ? FARTHEST * last : last);
  const chosen = (counts) =>
    deadline_s ? cheapest(counts, deadline_s) : mostNodes(counts, efficiency / 100);
  const choice = chosen(rows);
  const likely = chosen(rows.map((x) => (x.isTimed ? x : timedCount(x.nodes, [x.seconds]))));
  const details = choice ? (price ? ["run", "cost"] : ["run"]) : [];
  const values = choice && {
    nodes: choice.nodes,
    seconds: choice.seconds,
    evidence: choice.isTimed ? "measured" : "modelled",
    kept: percentDown(nodeHours(rows[0]) / nodeHours(choice)),
    node_hours: nodeHours(choice),
    cost: price * nodeHours(choice),
  };
  if (likely && !repeats.has(likely.nodes)) {
    details.push(likely.nodes === choice?.nodes ? "confirm" : "favoured");
  } else if (choice === rows[0] && choice.nodes > 1) {
    details.push("fewer");
  }
  const verdict = !choice ? "late" : deadline_s ? "in time" : "efficient";
  const cautions = hasTrend ? [] : ["no trend"];
  if (timed.some((x) => nodeHours(timed[0]) / nodeHours(x) > STRANGE)) cautions.push("superlinear");
  return advice(verdict, details, cautions, { ...values, next: likely?.nodes }, chartOf(rows));
}
