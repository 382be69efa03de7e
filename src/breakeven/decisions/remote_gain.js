// RemoteGain.advise of remote_gain.py, with LinkModel of link_model.py. Change them together.

const BYTES_PER_MBIT = 125000;

function seconds({ moved_bytes, round_trip_s, compute_s, overlap }, mbit_per_s) {
  const wire_s = moved_bytes / (BYTES_PER_MBIT * mbit_per_s);
  return round_trip_s + wire_s + compute_s - overlap * Math.min(wire_s, compute_s);
}

function slowestLink({ moved_bytes, round_trip_s, compute_s, overlap }, within_s) {
  const spare_s = within_s - round_trip_s - compute_s;
  if (spare_s <= 0) return Infinity;
  let wire_s = spare_s + overlap * compute_s;
  if (wire_s < compute_s) wire_s = spare_s / (1 - overlap);
  return moved_bytes / wire_s / BYTES_PER_MBIT;
}

function advise(model, { sent_mb, back_mb, local_ms, speed, mbit_per_s, round_trip_ms }) {
  const local_s = local_ms / 1000;
  const busier_mb = Math.max(sent_mb, back_mb);
  const usual = {
    moved_bytes: 1e6 * busier_mb,
    round_trip_s: round_trip_ms / 1000,
    compute_s: local_s / speed,
    overlap: model.overlap,
  };
  const inTurn = { ...usual, moved_bytes: 1e6 * (sent_mb + back_mb), overlap: 0 };
  const remote_s = seconds(usual, mbit_per_s);
  const in_turn_s = seconds(inTurn, mbit_per_s);
  const least = local_s / in_turn_s / model.doubt;
  const most = Math.min(
    (local_s / seconds({ ...usual, overlap: 1 }, mbit_per_s)) * model.doubt,
    local_s / (usual.round_trip_s + usual.compute_s),
  );
  const from_mbit_per_s = slowestLink(usual, local_s);
  const slowest = model.slowest_mbit_per_s;
  const fastest = model.fastest_mbit_per_s;

  const beyond = {
    link: busier_mb ? slowest / mbit_per_s : 0,
    "round trip": round_trip_ms / model.longest_round_trip_ms,
    bytes: busier_mb / model.most_mb,
    brief: model.shortest_s / remote_s,
  };
  const isFar = Math.max(...Object.values(beyond)) > FAR || beyond.brief > 1;
  let recommendation = isFar ? "far" : "pays";
  if (most < 1) recommendation = "does not pay";
  else if (least <= 1) recommendation = "close";

  const details = ["times"];
  const cautions = Object.keys(beyond).filter((name) => beyond[name] > 1);
  if (busier_mb && mbit_per_s > fastest) cautions.push("link");
  if (from_mbit_per_s === Infinity) {
    details.push("no link");
  } else if (!busier_mb) {
    details.push("any link");
  } else {
    details.push("from");
    if (from_mbit_per_s < slowest || from_mbit_per_s > fastest) cautions.push("threshold");
  }
  return advice(recommendation, details, cautions, {
    local_s,
    remote_s,
    in_turn_s,
    gain: local_s / remote_s,
    least,
    most,
    from_mbit_per_s,
    safe_mbit_per_s: slowestLink(inTurn, local_s),
    shortest_s: model.shortest_s,
    slowest,
    fastest,
    longest: model.longest_round_trip_ms,
    most_mb: model.most_mb,
  });
}
