// Keeps a calculator's advice in step with its inputs. The decision's own script, which follows
// this one, gives `advise`. Numbers are written as breakeven/words.py writes them.

const NUDGE = 1 + 1e-9;
const TIME_UNITS = [
  [7200, 3600, "hours"],
  [120, 60, "minutes"],
  [0.995, 1, "seconds"],
];

function about(value, digits = 2) {
  if (!value) return "0";
  const exactly = { minimumSignificantDigits: digits, maximumSignificantDigits: digits };
  return (value * NUDGE).toLocaleString("en-US", exactly);
}

function plain(value) {
  return value.toLocaleString("en-US", { maximumSignificantDigits: 10 });
}

function duration(seconds) {
  const [, unit_s, unit] = TIME_UNITS.find(([least_s]) => seconds >= least_s) ?? [];
  return unit ? `${about(seconds / unit_s)} ${unit}` : `${about(1000 * seconds)} ms`;
}

// As NumPy's.
function quantile(values, level) {
  const [ranked, place] = [[...values].sort((a, b) => a - b), level * (values.length - 1)];
  const [below, above] = [ranked[Math.floor(place)], ranked[Math.ceil(place)]];
  return below + (above - below) * (place % 1);
}

const STYLES = {
  "": String,
  about: (value) => about(value),
  money: (value) => about(value, 3),
  counted: (count, noun) => (count === 1 ? `1 ${noun}` : `${plain(count)} ${noun}s`),
  duration,
  plain,
};

function filled(phrase, values) {
  return phrase.replace(/\{(\w+):?(\w*) ?(\w*)\}/g, (_, name, style, noun) =>
    STYLES[style](values[name], noun),
  );
}

function advice(recommendation, details, cautions, values, chart = []) {
  return { recommendation, details, cautions, values, chart };
}

function complaint(control) {
  const [least, most] = [control.min, control.max].map((end) => plain(Number(end)));
  const kind = control.step === "any" ? "number" : "whole number";
  return `“${control.labels[0].textContent}” needs a ${kind} from ${least} to ${most}.`;
}

function said(controls, model, phrases) {
  const wrong = controls.filter((control) => !control.validity.valid);
  if (wrong.length) {
    return { recommendation: "", details: "", cautions: wrong.map(complaint).join(" ") };
  }
  const inputs = Object.fromEntries(controls.map(({ name, value }) => [name, Number(value)]));
  const { recommendation, details, cautions, values, chart } = advise(model, inputs);
  const sentences = (keys) =>
    keys.map((key) => filled(phrases[key], { ...inputs, ...values })).join(" ");
  return {
    recommendation: sentences([recommendation]),
    details: sentences(details),
    cautions: sentences(cautions),
    chart,
  };
}

function draw(table, rows) {
  table.replaceChildren();
  for (const cells of rows) {
    const row = table.insertRow();
    for (const [text, verdict] of cells) {
      const cell = row.appendChild(document.createElement(verdict ? "td" : "th"));
      cell.textContent = text;
      if (verdict) cell.title = verdict;
    }
  }
}

function start(name, model, phrases) {
  const form = document.querySelector(`form[data-decision="${name}"]:not([data-started])`);
  if (!form) return;
  const controls = [...form.querySelectorAll("input, select")];
  const update = () => {
    const { chart = [], ...texts } = said(controls, model, phrases);
    for (const [part, text] of Object.entries(texts)) {
      form.querySelector(`.advice .${part}`).textContent = text;
    }
    for (const table of form.querySelectorAll(".chart table")) draw(table, chart);
  };
  form.dataset.started = "";
  form.querySelector("fieldset").disabled = false;
  form.addEventListener("input", update);
  form.addEventListener("submit", (event) => event.preventDefault());
  window.addEventListener("pageshow", update); // going back restores what was typed
  update();
}
