// TimedForecast of timed_calculator.py, which explains it. Change the two together. The model and
// its scores come fitted; only the weights of the timed machines are worked out here.

const ROWS = [1, 2, 3, 4, 5, 6, 7, 8];
const FREEDOM = 4;

const sum = (values) => values.reduce((total, each) => total + each, 0);
const dot = (first, second) => sum(first.map((each, at) => each * second[at]));
const span = (value, factor) => [value, value / factor, value * factor].map((x) => about(x, 3));

// By Gauss and Jordan, with the largest pivot.
function inverse(matrix) {
  const rows = matrix.map((row, at) => [...row, ...row.map((_, column) => Number(column === at))]);
  for (const at of rows.keys()) {
    const sizes = rows.map((row, place) => (place < at ? -1 : Math.abs(row[at])));
    const largest = sizes.indexOf(Math.max(...sizes));
    const pivot = rows[largest].map((each) => each / rows[largest][at]);
    rows[largest] = rows[at];
    rows.forEach((row, place) => {
      rows[place] = place === at ? pivot : row.map((each, column) => each - row[at] * pivot[column]);
    });
  }
  return rows.map((row) => row.slice(rows.length));
}

function entry(triangle, row, column, mirroredSign) {
  if (row < column) return mirroredSign * entry(triangle, column, row);
  return row === column ? 0 : triangle[(row * (row - 1)) / 2 + column];
}

// For each machine, the weights of the timed ones, and the spread that they leave.
function kriging({ offsets, variances }, timed) {
  const toTimed = (machine) => timed.map((each) => entry(variances, each, machine, 1));
  const among = timed.map(toTimed);
  const system = [...among.map((row) => [...row, 1]), [...timed.map(() => 1), 0]];
  const solver = inverse(system).slice(0, -1);
  const byMachine = offsets.map((_, machine) => {
    const toIt = toTimed(machine);
    const weights = solver.map((row) => dot(row, [...toIt, 1]));
    const left = dot(weights, among.map((row, at) => toIt[at] - dot(row, weights) / 2));
    return { weights, spread: Math.sqrt(Math.max(left, 0)) };
  });
  return { byMachine, solver };
}

function nextMachine(known, timed, choices, targets) {
  const left = choices.map((choice) => {
    const { byMachine } = kriging(known, [...timed, choice]);
    const open = targets.filter((at) => at !== choice && !timed.includes(at));
    return sum(open.map((at) => byMachine[at].spread));
  });
  return choices[left.indexOf(Math.min(...left))];
}

function chartOf(rows) {
  const isPriced = rows[0].price > 0;
  const lines = rows.map(({ name, kind, time_s, factor, price, measure }) => {
    const [seconds, low, high] = span(time_s, factor);
    const texts = [seconds, kind === "timed" ? "timed" : `${low} to ${high}`];
    if (isPriced) texts.push(price ? about(measure, 3) : "–");
    return [[name], ...texts.map((text) => [text, kind])];
  });
  return [[["machine"], ["seconds"], ["90% range"], ...(isPriced ? [["a run costs"]] : [])], ...lines];
}

function advise(known, inputs) {
  const given = ROWS.map((row) => ["machine", "seconds", "price"].map((x) => inputs[`${x}_${row}`]));
  const named = given.filter(([, seconds, price]) => seconds || price).map(([machine]) => machine);
  const times = new Map(given.filter(([, seconds]) => seconds));
  const prices = new Map(given.filter(([, , price]) => price).map(([at, , price]) => [at, price]));
  if (!times.size) return advice("empty", [], [], {});
  const twice = named.find((machine, at) => named.lastIndexOf(machine) !== at);
  if (twice !== undefined) return advice("twice", [], [], { twice: known.machines[twice] });

  const [timed, score] = [[...times.keys()], known.scores[times.size - 1]];
  if (prices.size < 2) prices.clear();
  const { byMachine, solver } = kriging(known, timed);
  const apart = timed.map((machine) => Math.log(times.get(machine)) - known.offsets[machine]);
  const distance = -2 * dot(apart, solver.map((row) => dot(apart, row)));
  const oddness = Math.sqrt((FREEDOM + distance) / (FREEDOM + timed.length - 1));
  const rows = byMachine.map(({ weights, spread }, machine) => {
    const forecast_s =
      timed.length > 1
        ? Math.exp(known.offsets[machine] + dot(weights, apart))
        : times.get(timed[0]) * Math.exp(entry(known.medians, timed[0], machine, -1));
    const [time_s, price] = [times.get(machine) ?? forecast_s, prices.get(machine) ?? 0];
    const kind = times.has(machine) ? "timed" : "forecast";
    const factor = kind === "timed" ? 1 : Math.exp(score.reach * spread * oddness);
    const measure = price ? (time_s * price) / 3600 : time_s;
    return { machine, name: known.machines[machine], kind, time_s, factor, price, measure };
  });
  rows.sort((a, b) => !a.price - !b.price || a.measure - b.measure);
  const chart = chartOf(rows);
  if (timed.length > 1 && oddness > score.oddest) return advice("check", [], ["unlike"], {}, chart);

  const [first, ...others] = rows.slice(0, prices.size || undefined);
  const rivals = others.filter((x) => x.measure / x.factor <= first.measure * first.factor);
  const [value, low, high] = span(first.measure, first.factor);
  const values = { ...score, value, low, high, rivals: rivals.length };
  Object.assign(values, { first: first.name, priced: prices.size, count: timed.length });
  const details = rivals.length ? ["rivals"] : [];
  const worthTiming = prices.size ? [first, ...rivals].map((x) => x.machine) : known.rentable;
  const choices = worthTiming.filter((machine) => !times.has(machine));
  if (choices.length) {
    const targets = prices.size ? choices : [...known.machines.keys()];
    values.next = known.machines[nextMachine(known, timed, choices, targets)];
    details.push("next");
  }
  details.push(...(timed.length > 1 ? ["scored", "beside"] : ["scored"]));
  if (!prices.size) details.push("no prices");
  return advice(`${prices.size ? "cheapest" : "fastest"} ${first.kind}`, details, [], values, chart);
}
