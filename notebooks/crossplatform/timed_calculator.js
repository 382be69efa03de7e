// TimedForecast of timed_calculator.py, with `guesses` of machine_model.py, the Forecaster of
// from_times.py and `shows_gain` of fallback.py. Change them together. The models come fitted.

const SLOTS = [1, 2, 3, 4, 5];
const FREEDOM = 4;
const COVERAGE = 0.9;

const sum = (values) => values.reduce((total, each) => total + each, 0);
const mean = (values) => sum(values) / values.length;
const dot = (first, second) => sum(first.map((each, at) => each * second[at]));
const sorted = (values) => [...values].sort((a, b) => a - b);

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

// For each machine, what the model and both rules say. `which` is the place of a fit.
function guesses(known, which, timed, log_s) {
  const offsets = known.offsets.at(which);
  const variance = (a, b) => entry(known.variances.at(which), a, b, 1);
  const median = (from, to) => entry(known.medians.at(which), from, to, -1);
  const among = timed.map((a) => timed.map((b) => variance(a, b)));
  const system = [...among.map((row) => [...row, 1]), [...timed.map(() => 1), 0]];
  const solver = inverse(system).slice(0, -1);
  const apart = timed.map((machine, at) => log_s[at] - offsets[machine]);
  const distance = -2 * dot(apart, solver.map((row) => dot(apart, row)));
  const oddness = Math.sqrt((FREEDOM + distance) / (FREEDOM + timed.length - 1));
  const equal = timed.map(() => 1 / timed.length);

  const byMachine = offsets.map((offset, machine) => {
    const toIt = timed.map((each) => variance(each, machine));
    const weights = solver.map((row) => dot(row, [...toIt, 1]));
    const spread = (of) => {
      const left = dot(of, among.map((row, at) => toIt[at] - dot(row, of) / 2));
      return Math.sqrt(Math.max(left, 0)) * oddness;
    };
    const byRatio = timed.map((each, at) => log_s[at] + median(each, machine));
    const nearest = toIt.indexOf(Math.min(...toIt));
    const onlyNearest = timed.map((_, at) => Number(at === nearest));
    return {
      model: { log_s: offset + dot(weights, apart), spread: spread(weights) },
      constant: { log_s: mean(byRatio), spread: spread(equal) },
      similar: { log_s: byRatio[nearest], spread: spread(onlyNearest) },
    };
  });
  return { byMachine, oddness };
}

function showsGain(constant, model) {
  const programs = [...new Set(model.map((miss) => miss.program))];
  const errors = (misses) => misses.map((miss) => miss.error);
  const meanOf = (misses, program) => mean(errors(misses.filter((x) => x.program === program)));
  const gains = programs.map((program) => meanOf(constant, program) - meanOf(model, program));
  const variance = sum(gains.map((gain) => (gain - mean(gains)) ** 2)) / (gains.length - 1);
  const isSure = mean(gains) > Math.sqrt(variance / gains.length);
  return isSure && quantile(errors(model), 0.5) < quantile(errors(constant), 0.5);
}

// Each job that ran on all of the timed machines, forecast without its program.
function trial(known, timed) {
  const [misses, oddnesses] = [{ model: [], constant: [], similar: [] }, []];
  known.log_s.forEach((truth, job) => {
    const given = timed.map((machine) => truth[machine]);
    if (given.includes(null)) return;
    const { byMachine, oddness } = guesses(known, known.folds[job], timed, given);
    oddnesses.push(oddness);
    byMachine.forEach((said, machine) => {
      if (truth[machine] === null || timed.includes(machine)) return;
      for (const [method, { log_s, spread }] of Object.entries(said)) {
        const error = Math.abs(log_s - truth[machine]);
        misses[method].push({ error, spread, program: known.programs[job] });
      }
    });
  });
  const median = (method) => quantile(misses[method].map((miss) => miss.error), 0.5);
  const rule = median("similar") < median("constant") ? "similar" : "constant";
  const isBetter = median("model") < median(rule) && showsGain(misses.constant, misses.model);
  const best = isBetter ? "model" : rule;
  return { misses, method: timed.length > 1 ? best : "constant", oddest: Math.max(...oddnesses) };
}

function reach(misses) {
  const scores = sorted(misses.map(({ error, spread }) => error / spread));
  return scores[Math.min(scores.length, Math.ceil(COVERAGE * (scores.length + 1))) - 1];
}

function nextMachine(known, timed) {
  const spreadLeft = (set, without) => {
    const { byMachine, oddness } = guesses(known, -1, set, set.map((x) => known.offsets.at(-1)[x]));
    const others = byMachine.filter((_, at) => !timed.includes(at) && at !== without);
    return sum(others.map(({ model }) => model.spread / oddness));
  };
  const untimed = known.rentable.filter((at) => !timed.includes(at));
  const after = untimed.map((at) => spreadLeft([...timed, at], at));
  const machine = untimed[after.indexOf(Math.min(...after))];
  return { machine, narrowing: 1 - Math.min(...after) / spreadLeft(timed, machine) };
}

function advise(known, inputs) {
  const slots = SLOTS.filter((slot) => inputs[`seconds_${slot}`]);
  const timed = slots.map((slot) => inputs[`machine_${slot}`]);
  const given = slots.map((slot) => inputs[`seconds_${slot}`]);
  if (!timed.length) return advice("empty", [], [], {});
  const twice = timed.find((machine, at) => timed.lastIndexOf(machine) !== at);
  if (twice !== undefined) return advice("twice", [], [], { twice: known.machines[twice] });

  const { misses, method, oddest } = trial(known, timed);
  const { byMachine, oddness } = guesses(known, -1, timed, given.map(Math.log));
  const spreads = reach(misses[method]);
  const rows = byMachine.map((said, machine) => {
    const isTimed = timed.includes(machine);
    const time_s = isTimed ? given[timed.indexOf(machine)] : Math.exp(said[method].log_s);
    const factor = isTimed ? 1 : Math.exp(spreads * said[method].spread);
    const [seconds, low, high] = [time_s, time_s / factor, time_s * factor].map((x) => about(x, 3));
    const kind = isTimed ? "timed" : "forecast";
    return { name: known.machines[machine], kind, time_s, factor, seconds, low, high };
  });
  rows.sort((a, b) => a.time_s - b.time_s);

  const off = (of, level) => 100 * Math.expm1(quantile(of.map((miss) => miss.error), level));
  const following = nextMachine(known, timed);
  const slowest_s = rows[0].time_s * rows[0].factor;
  const rivals = rows.filter((row) => row.time_s / row.factor <= slowest_s).length - 1;
  const values = {
    ...rows[0],
    fastest: rows[0].name,
    programs: new Set(misses.model.map((miss) => miss.program)).size,
    off: off(misses[method], 0.5),
    tail: off(misses[method], 0.9),
    similar: off(misses.similar, 0.5),
    rivals,
    next: known.machines[following.machine],
    narrowing: 100 * following.narrowing,
  };
  const chart = rows.map(({ name, kind, seconds, low, high }) => [
    [name],
    [seconds, kind],
    [kind === "timed" ? "timed" : `${low} to ${high}`, kind],
  ]);
  chart.unshift([["machine"], ["seconds"], ["likely"]]);
  if (timed.length > 1 && oddness > oddest) return advice("check", [], ["unlike"], values, chart);
  const details = rivals ? ["rivals", "next"] : ["next"];
  details.push(...(method === "model" ? ["scored", "beside"] : [method, "scored"]));
  return advice(rows[0].kind, details, [], values, chart);
}
