// GpuRental.advise of gpu_rental.py, which explains it. Change the two together.

const NOUNS = ["samples", "features", "permutations"];
const START_S = 60;

function seconds({ cost }, [n, p, resamples]) {
  return (
    cost.fixed_s +
    cost.read_s * n * p +
    cost.relabel_s * n * resamples +
    cost.product_s * n * p * resamples +
    cost.count_s * p * resamples
  );
}

function furthestOut(devices, shape) {
  const found = devices.flatMap(({ least, most }) =>
    shape.flatMap((size, at) => [
      { factor: least[at] / size, noun: NOUNS[at], size, edge: least[at] },
      { factor: size / most[at], noun: NOUNS[at], size, edge: most[at] },
    ]),
  );
  return found.reduce((worst, each) => (each.factor > worst.factor ? each : worst));
}

function advise(model, { machine, n, p, resamples, tests, cpu_price, gpu_price }) {
  const { cpu, gpu, doubt, out_of_memory } = model.machines[machine];
  const shape = [n, p, resamples];
  const beyond = furthestOut([cpu, gpu], shape);
  const work = (n * p * resamples) / Math.min(cpu.most_work, gpu.most_work);
  const larger = shape.map((size, at) => Math.max(size, cpu.least[at]));
  const all_larger_s = tests * seconds(cpu, larger);
  const isBrief = furthestOut([cpu], larger).factor <= FAR && all_larger_s * doubt < START_S;
  const values = { ...beyond, work, all_larger_s };
  if (beyond.factor > FAR && isBrief) return advice("briefer", [], ["too small"], values);
  if (beyond.factor > FAR) return advice("far", ["time it"], [], values);
  if (out_of_memory && shape.every((size, at) => size >= out_of_memory[at])) {
    return advice("out of memory", [], [], values);
  }
  if (work > FAR) return advice("far work", ["time it"], [], values);

  const cpu_s = seconds(cpu, shape);
  const gpu_s = seconds(gpu, shape);
  const cpu_cost = (tests * cpu_s * cpu_price) / 3600;
  const gpu_cost = ((START_S + tests * gpu_s) * gpu_price) / 3600;
  Object.assign(values, { cpu_s, gpu_s, gain: cpu_s / gpu_s, loss: gpu_s / cpu_s });
  Object.assign(values, { all_cpu_s: tests * cpu_s, doubt, cpu_cost, gpu_cost });
  let recommendation = "close";
  if (isBrief) recommendation = "brief";
  else if (gpu_cost * doubt < cpu_cost) recommendation = "gpu";
  else if (cpu_cost * doubt < gpu_cost) recommendation = "cpu";
  const outside = { extrapolated: beyond.factor, "more work": work };
  const cautions = Object.keys(outside).filter((name) => outside[name] > 1);
  const details = [gpu_s < cpu_s ? "gpu faster" : "cpu faster", "costs"];
  return advice(recommendation, details, cautions.slice(0, 1), values);
}
