// RemoteCalculator of calculator.py, with gain.py and job.py. Change them together.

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

const payloadShare = (link) => (link.is_measured ? 1 : PAYLOAD_SHARE);

function fastestFilled(model, link) {
  if (link.is_measured) return Infinity;
  return Math.min(model.fastest_mbit_per_s, (8000 * model.most_flying_mb) / link.trip_ms);
}

// The job's compute_s has the software's time for each call, and own_s is without it.
function judge(model, job, local_s, link, needed) {
  const { mbit_per_s, trip_ms, is_measured } = link;
  const filled = fastestFilled(model, link);
  const remote_s = seconds(job, trip_ms / 1000, payloadShare(link) * mbit_per_s);
  const surely = payloadShare(link) * Math.min(mbit_per_s, filled);
  const least = local_s / (model.doubt * seconds(job, trip_ms / 1000, surely));
  const most = local_s / Math.max(job.own_s, remote_s / model.doubt);
  const harder = {
    "slow link": model.slowest_mbit_per_s / mbit_per_s,
    "high throughput": is_measured ? mbit_per_s / model.fastest_mbit_per_s : 0,
    "round trip": trip_ms / model.longest_round_trip_ms,
    brief: model.shortest_s / remote_s,
  };
  const unchecked = Object.keys(harder).filter((name) => harder[name] > 1);
  if (mbit_per_s > filled) unchecked.push("unfilled link");
  let verdict = "cannot tell";
  if (least > needed && Math.max(...Object.values(harder)) <= FAR) verdict = "pays";
  else if (most < needed) verdict = "does not pay";
  return { verdict, unchecked, remote_s, gain: local_s / remote_s, least, most };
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

function advise({ model }, inputs) {
  const { sent_mb, back_mb, local_ms, speed, round_trip_ms, tiles, price } = inputs;
  const link = {
    mbit_per_s: inputs.iperf3_mbit_per_s || inputs.mbit_per_s,
    trip_ms: round_trip_ms,
    is_measured: inputs.iperf3_mbit_per_s > 0,
  };
  const scaled = (size) => {
    const local_s = (local_ms / 1000) * size ** GROWTH[inputs.growth];
    const own_s = local_s / speed;
    const compute_s = own_s + tiles * model.call_s;
    const sent_bytes = inputs.is_cached ? 0 : 1e6 * sent_mb * size;
    return [{ sent_bytes, back_bytes: 1e6 * back_mb * size, own_s, compute_s, tiles }, local_s];
  };
  const judged = (size, over = link) => judge(model, ...scaled(size), over, price);

  const yours = judged(1);
  const full = { ...link, mbit_per_s: payloadShare(link) * link.mbit_per_s, is_measured: true };
  let verdict = yours.verdict;
  const details = ["times"];
  if (verdict === "cannot tell") {
    verdict = yours.gain > price ? "likely" : "unlikely";
    details.unshift(judged(1, full).verdict === "pays" ? "iperf3" : "trial");
  } else if (verdict === "pays" && yours.least < 1) {
    details.unshift("cheaper");
  }

  const even_size = leastSize((size) => judged(size).gain > price);
  if (even_size === undefined) details.push("no size");
  else details.push(even_size === SMALLEST ? "every size" : "even size");
  const [job, local_s] = scaled(1);
  const even_mbit_per_s = slowestLink(job, round_trip_ms / 1000, local_s / price) / payloadShare(link);
  const filled = fastestFilled(model, link);
  const [checked, cautions] = [Math.min(filled, model.fastest_mbit_per_s), yours.unchecked];
  if (even_mbit_per_s === Infinity) {
    details.push("no link");
  } else if (even_mbit_per_s < model.slowest_mbit_per_s) {
    details.push("every link");
  } else {
    details.push("even link");
    if (even_mbit_per_s > checked) cautions.push("threshold");
  }

  const speeds = [...new Set([...MAP_LINKS, link.mbit_per_s])].sort((a, b) => a - b);
  const cell = (found) => [
    `${about(found.gain)}\u00a0${MARKS[found.verdict]}${found.unchecked.length ? "*" : ""}`,
    found.verdict,
  ];
  const chart = [
    [["Mbit/s\u00a0→\ndata\u00a0↓"], ...speeds.map((each) => [plain(each)])],
    ...MAP_SIZES.map((size) => [
      [size === 1 ? "yours" : `×\u00a0${plain(size)}`],
      ...speeds.map((mbit_per_s) => cell(judged(size, { ...link, mbit_per_s }))),
    ]),
  ];
  const values = {
    ...yours,
    ...{ local_s, within_s: local_s / price, even_size, even_mbit_per_s, filled, checked },
    enough: slowestLink(job, round_trip_ms / 1000, local_s / (price * model.doubt)),
    slowest: model.slowest_mbit_per_s,
    fastest: model.fastest_mbit_per_s,
    longest: model.longest_round_trip_ms,
    shortest_s: model.shortest_s,
  };
  return advice(verdict, details, cautions, values, chart);
}
