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

function longest(device, shape) {
  return seconds(device, shape.map((size, at) => Math.max(size, device.least[at])));
}

function line(device, n, resamples) {
  const { read_s, product_s, count_s } = device.cost;
  return [seconds(device, [n, 0, resamples]), read_s * n + (product_s * n + count_s) * resamples];
}

function breakEven([start, each], [rivalStart, rivalEach]) {
  return each >= rivalEach ? Infinity : Math.max(0, (start - rivalStart) / (rivalEach - each));
}

function bill([start, each], tests, price, start_s) {
  return [price * (start_s + tests * start), price * tests * each];
}

function extent(breakEvenP) {
  if (breakEvenP === Infinity) return "never";
  return breakEvenP < 1 ? "always" : "from";
}

function furthest(devices, shape, end) {
  const found = devices.flatMap((device) =>
    shape.map((size, at) => {
      const edge = device[end][at];
      return { factor: end === "least" ? edge / size : size / edge, noun: NOUNS[at], size, edge };
    }),
  );
  return found.reduce((worst, each) => (each.factor > worst.factor ? each : worst));
}

function advise(model, { machine, n, p, resamples, tests, cpu_price, gpu_price }) {
  const { cpu, gpu, doubt, memory } = model.machines[machine];
  const shape = [n, p, resamples];
  const share = memory ? (p * (n + Math.min(resamples, memory.batch))) / memory.most_values : 0;
  const [cpu_s, gpu_s] = [seconds(cpu, shape), seconds(gpu, shape)];
  const cpu_cost = (tests * cpu_s * cpu_price) / 3600;
  const gpu_cost = ((START_S + tests * gpu_s) * gpu_price) / 3600;
  const most_cpu_s = doubt * tests * longest(cpu, shape);
  const most_cpu_cost = (most_cpu_s * cpu_price) / 3600;
  const most_gpu_cost = (doubt * (START_S + tests * longest(gpu, shape)) * gpu_price) / 3600;

  const [below, above] = ["least", "most"].map((end) => furthest([cpu, gpu], shape, end));
  const work = (n * p * resamples) / Math.min(cpu.most_work, gpu.most_work);
  const isNear = Math.max(above.factor, work) <= FAR;
  let verdict = gpu_cost < cpu_cost ? "likely gpu" : "likely cpu";
  if (isNear && most_cpu_s < START_S) verdict = "brief";
  else if (share > 1) return advice("too large", [], [], { share, parts: Math.ceil(share) });
  else if (isNear && most_gpu_cost < cpu_cost) verdict = "gpu";
  else if (isNear && most_cpu_cost < gpu_cost) verdict = "cpu";

  const [onCpu, onGpu] = [line(cpu, n, resamples), line(gpu, n, resamples)];
  const faster_p = breakEven(onGpu, onCpu);
  const cheaper_p = breakEven(
    bill(onGpu, tests, gpu_price, START_S),
    bill(onCpu, tests, cpu_price, 0),
  );
  const isOpen = verdict.startsWith("likely");
  const details = isOpen && isNear ? ["bound"] : [];
  details.push(gpu_s < cpu_s ? "gpu faster" : "cpu faster");
  details.push(`faster ${extent(faster_p)}`, `cheaper ${extent(cheaper_p)}`, "even price");
  if (isOpen) details.push("time it");

  const beyond = above.factor >= below.factor ? above : below;
  const least_p = Math.max(cpu.least[1], gpu.least[1]);
  const most_p = Math.min(cpu.most[1], gpu.most[1]);
  const stated = [faster_p, cheaper_p].filter((each) => extent(each) === "from");
  const outside = {
    extrapolated: beyond.factor > 1,
    "more work": work > 1,
    "outer break-even": stated.some((each) => each < least_p || each > most_p),
  };
  const values = {
    ...beyond,
    ...{ cpu_s, gpu_s, gain: cpu_s / gpu_s, loss: gpu_s / cpu_s },
    ...{ cpu_cost, gpu_cost, most_cpu_s, most_cpu_cost, even_price: (gpu_price * cpu_cost) / gpu_cost },
    ...{ faster_p, cheaper_p, work, least_p, most_p },
  };
  const cautions = Object.keys(outside).filter((name) => outside[name]);
  return advice(verdict, details, cautions.slice(0, 1), values);
}
