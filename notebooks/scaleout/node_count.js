// NodeCount.advise of node_count.py, which explains it. Change the two together.

const HOURS_A_MONTH = 730;

function perNode(model, place, p99_ms) {
  if (p99_ms < model.p99_ms[0][0]) return 0;
  const curve = model.p99_ms[place];
  const loads = model.loads_per_s;
  const over = curve.findIndex((ms) => ms > p99_ms);
  if (over < 0) return Math.min(loads.at(-1), model.capacity_per_s[place]);
  const share = (p99_ms - curve[over - 1]) / (curve[over] - curve[over - 1]);
  const load = loads[over - 1] + share * (loads[over] - loads[over - 1]);
  return Math.min(load, model.capacity_per_s[place]);
}

function interpolated(x, xs, ys) {
  const next = xs.findIndex((each) => each >= x);
  if (next === 0 || xs[next] === x) return ys[next];
  const slope = (ys[next] - ys[next - 1]) / (xs[next] - xs[next - 1]);
  return ys[next - 1] + slope * (x - xs[next - 1]);
}

function nodesFor(model, rate_per_s, p99_ms) {
  const each = model.counts.map((_, place) => perNode(model, place, p99_ms));
  for (let count = 1; count <= model.counts.at(-1); count++) {
    if (count * interpolated(count, model.counts, each) >= rate_per_s) return count;
  }
  return each.at(-1) ? Math.ceil(rate_per_s / each.at(-1)) : null;
}

function extremes(model, rate_per_s, p99_ms) {
  const tooLow = Math.min(0, model.p99_errors[0]);
  const tooHigh = Math.max(0, model.p99_errors[1]);
  return [
    nodesFor(model, rate_per_s / (1 + model.rate_error), p99_ms * (1 + tooHigh)),
    nodesFor(model, rate_per_s / (1 - model.rate_error), p99_ms * (1 + tooLow)),
  ];
}

function advise(model, { rate_per_s, p99_ms, price }) {
  const nodes = nodesFor(model, rate_per_s, p99_ms);
  const [fewest, most] = extremes(model, rate_per_s, p99_ms);
  if (nodes === null) {
    const idle_ms = model.p99_ms[0][0];
    const slow = { idle_ms, faster: idle_ms / p99_ms };
    if (fewest === null) return advice("too slow", ["faster board"], [], slow);
    return advice("borderline", ["time one"], [], slow);
  }

  const values = {
    nodes,
    monthly: nodes * price * HOURS_A_MONTH,
    checked: model.checked_nodes,
    scheduler_per_s: model.scheduler_per_s,
    schedulers: Math.ceil(rate_per_s / model.scheduler_per_s),
  };
  const details = ["cost"];
  const cautions = [];
  if (most !== null) {
    details.push(most > nodes ? "spare" : "no spare");
    Object.assign(values, { most, monthly_most: most * price * HOURS_A_MONTH });
  }
  if (nodes > model.checked_nodes) cautions.push("extrapolated");
  if (values.schedulers > 1) cautions.push("schedulers");
  return advice(most === null ? "tight" : "count", details, cautions, values);
}
