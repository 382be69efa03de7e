// RemoteGain of gain.py, with RemoteJob of job.py. Change them together.

const PAYLOAD_SHARE = ((1448 / 1514) * 16384) / 16406;
const TILE_HEADER_BYTES = 250;
const BYTES_PER_MBIT = 125000;
const MAP_LINKS = [10, 100, 1000, 10000];
const MARKS = { pays: "✓", "cannot tell": "?", "does not pay": "✗" };
const MAP_SIZES = [100, 10, 1, 0.1, 0.01];
const [SMALLEST, LARGEST] = [0.001, 1000];
const HALVINGS = 30;
const GROWTH = [1, 1.5, 2];

function mbit({ sent_bytes, back_bytes, tiles }) {
  return [sent_bytes, back_bytes].map((each) => (each + tiles * TILE_HEADER_BYTES) / BYTES_PER_MBIT);
}

function seconds(job, round_trip_s, payload_mbit_per_s) {
  const [out_s, back_s] = mbit(job).map((each) => each / payload_mbit_per_s);
  const longest_s = Math.max(out_s, job.compute_s, back_s);
  return round_trip_s + longest_s + (out_s + job.compute_s + back_s - longest_s) / job.tiles;
}

function slowestLink(job, round_trip_s, within_s) {
  const spare_s = within_s - round_trip_s;
  const [less, more] = mbit(job).sort((a, b) => a - b);
  if (spare_s <= job.compute_s) return Infinity;
  return Math.max(
    (less + more) / job.tiles / (spare_s - job.compute_s),
    (more + less / job.tiles) / (spare_s - job.compute_s / job.tiles),
  );
}

function fastestFilled(model, trip_ms) {
  return Math.min(model.fastest_mbit_per_s, (8000 * model.most_flying_mb) / trip_ms);
}

// The job's compute_s already has the software's time for each call.
function judge(model, job, local_s, mbit_per_s, trip_ms, needed) {
  const filled = fastestFilled(model, trip_ms);
  const remote_s = seconds(job, trip_ms / 1000, PAYLOAD_SHARE * mbit_per_s);
  const surely = PAYLOAD_SHARE * Math.min(mbit_per_s, filled);
  const least = local_s / (model.doubt * seconds(job, trip_ms / 1000, surely));
  const most = (local_s * model.doubt) / remote_s;
  const harder = {
    "slow link": model.slowest_mbit_per_s / mbit_per_s,
    "round trip": trip_ms / model.longest_round_trip_ms,
    brief: model.shortest_s / remote_s,
  };
  const unchecked = Object.keys(harder).filter((name) => harder[name] > 1);
  if (mbit_per_s > filled) {
    unchecked.push(filled === model.fastest_mbit_per_s ? "fast link" : "full window");
  }
  const isFar = least > needed && Math.max(...Object.values(harder)) > FAR;
  let verdict = "cannot tell";
  if (least > needed && !isFar) verdict = "pays";
  else if (most < needed) verdict = "does not pay";
  return { verdict, isFar, unchecked, remote_s, gain: local_s / remote_s, least, most };
}

function leastSize(holds) {
  let [low, high] = [SMALLEST, LARGEST];
  if (holds(low)) return low;
  if (!holds(high)) return undefined;
  for (let step = 0; step < HALVINGS; step++) {
    const middle = Math.sqrt(low * high);
    [low, high] = holds(middle) ? [low, middle] : [middle, high];
  }
  return high;
}

function advise(model, inputs) {
  const { sent_mb, back_mb, local_ms, speed, mbit_per_s, round_trip_ms, tiles, price } = inputs;
  const scaled = (size) => {
    const local_s = (local_ms / 1000) * size ** GROWTH[inputs.growth];
    const compute_s = local_s / speed + tiles * model.call_s;
    const moved = { sent_bytes: 1e6 * sent_mb * size, back_bytes: 1e6 * back_mb * size };
    return [{ ...moved, compute_s, tiles }, local_s];
  };
  const judged = (size, link) => judge(model, ...scaled(size), link, round_trip_ms, price);

  const yours = judged(1, mbit_per_s);
  const filled = fastestFilled(model, round_trip_ms);
  const even_size = leastSize((size) => judged(size, mbit_per_s).gain > price);
  const from_size = leastSize((size) => judged(size, mbit_per_s).verdict === "pays");
  const [job, local_s] = scaled(1);
  const from_mbit_per_s = slowestLink(job, round_trip_ms / 1000, local_s / price) / PAYLOAD_SHARE;

  let onSize = "from size";
  if (from_size === undefined) onSize = "no size";
  else if (from_size === SMALLEST) onSize = "every size";
  let onLink = "from link";
  if (from_mbit_per_s === Infinity) onLink = "no link";
  else if (from_mbit_per_s < model.slowest_mbit_per_s) onLink = "every link";
  const isBeyond = onLink === "from link" && from_mbit_per_s > filled;

  const links = [...new Set([...MAP_LINKS, mbit_per_s])].sort((a, b) => a - b);
  const cell = ({ gain, verdict, unchecked }) => [
    `${about(gain)} ${MARKS[verdict]}${unchecked.length ? "*" : ""}`,
    verdict,
  ];
  const chart = [
    [["Mbit/s →\ndata ↓", ""], ...links.map((link) => [plain(link), ""])],
    ...MAP_SIZES.map((size) => [
      [size === 1 ? "yours" : `× ${plain(size)}`, ""],
      ...links.map((link) => cell(judged(size, link))),
    ]),
  ];
  const values = {
    ...yours,
    local_s,
    even_size,
    from_size,
    from_mbit_per_s,
    filled,
    slowest: model.slowest_mbit_per_s,
    fastest: model.fastest_mbit_per_s,
    longest: model.longest_round_trip_ms,
    shortest_s: model.shortest_s,
  };
  const cautions = [...yours.unchecked, ...(isBeyond ? ["threshold"] : [])];
  const details = yours.verdict === "pays" && yours.least < 1 ? ["cheaper", "times"] : ["times"];
  if (even_size > SMALLEST) details.push("even size");
  details.push(onSize, onLink);
  return advice(yours.isFar ? "far" : yours.verdict, details, cautions, values, chart);
}
