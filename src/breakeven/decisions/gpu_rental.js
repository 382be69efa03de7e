// GpuRental.advise of gpu_rental.py, which explains it. Change the two together.

const NOUNS = ["samples", "features", "shuffles"];
const BRIEF_S = 10;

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

function advise(model, { machine, n, p, resamples, cpu_price, gpu_price }) {
  const { cpu, gpu, doubt, out_of_memory } = model.machines[machine];
  const shape = [n, p, resamples];
  const cpu_s = seconds(cpu, shape);
  const gpu_s = seconds(gpu, shape);
  const beyond = furthestOut([cpu, gpu], shape);
  const larger = shape.map((size, at) => Math.max(size, cpu.least[at]));
  const larger_s = seconds(cpu, larger);
  const isBrief = larger_s * doubt < BRIEF_S && furthestOut([cpu], larger).factor <= FAR;
  const values = { ...beyond, larger_s, doubt };
  if (beyond.factor > FAR) {
    if (isBrief) return advice("briefer", [], ["too small"], values);
    return advice("far", ["time it"], [], values);
  }

  const cpu_cost = (1000 * cpu_s * cpu_price) / 3600;
  const gpu_cost = (1000 * gpu_s * gpu_price) / 3600;
  Object.assign(values, { cpu_s, gpu_s, gain: cpu_s / gpu_s, loss: gpu_s / cpu_s });
  Object.assign(values, { cpu_cost, gpu_cost });
  let recommendation = "close";
  if (isBrief) recommendation = "brief";
  else if (gpu_cost * doubt < cpu_cost) recommendation = "gpu";
  else if (cpu_cost * doubt < gpu_cost) recommendation = "cpu";
  const cautions = beyond.factor > 1 ? ["extrapolated"] : [];
  if (out_of_memory && shape.every((size, at) => size >= out_of_memory[at])) {
    cautions.push("out of memory");
  }
  const details = [gpu_s < cpu_s ? "gpu faster" : "cpu faster", "costs"];
  return advice(recommendation, details, cautions, values);
}
