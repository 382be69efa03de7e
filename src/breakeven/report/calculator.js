// Keeps a calculator's advice, and the page's address, in step with its inputs. typed.js reads
// those, and the decision's own script gives `advise`. Numbers are written as in breakeven/words.py.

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

// Of one field: its value and how it was read, or else why it was not.
function reading(control, field, unit, isExample) {
  if (field.choices.length) {
    if (control.selectedIndex >= 0) return { value: control.selectedIndex };
    return { fault: "The address names a choice that this page lacks. Choose one." };
  }
  const typed = isExample && field.row ? control.dataset.example : control.value.trim();
  try {
    const value = valueIn(typed, field, unit);
    const isAsTyped = !typed || typed === String(value);
    return { value, note: isAsTyped ? "" : `Read as ${plain(value)}${unit.suffix}.` };
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    return { fault: error.message };
  }
}

function complaints(controls, readings) {
  const found = controls.flatMap(({ labels }, at) =>
    readings[at].fault ? [`“${labels[0].textContent}” cannot be read. ${readings[at].fault}`] : [],
  );
  const signs = new Set(controls.flatMap((x) => x.value.trim().match(CURRENCY_SIGN) ?? []));
  if (signs.size > 1) found.push(`The prices are in ${[...signs].join(" and ")}. Use one currency.`);
  return found.join(" ");
}

function said(inputs, model, phrases) {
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

function isUntouched(control) {
  return control.options ? control.selectedOptions[0]?.defaultSelected : !control.value.trim();
}

function update(form, controls, { model, phrases, fields, units }) {
  const inRows = controls.filter((_, at) => fields[at].row);
  const isExample = inRows.some((x) => x.dataset.example) && inRows.every(isUntouched);
  form.classList.toggle("example", isExample);
  const readings = fields.map((x, at) => reading(controls[at], x, units[x.unit], isExample));
  controls.forEach((control, at) => {
    const { fault, note } = readings[at];
    if (control.dataset.example) control.placeholder = isExample ? control.dataset.example : "";
    control.setAttribute("aria-invalid", Boolean(fault));
    control.parentNode.querySelector("output").textContent = fault ?? note ?? "";
  });
  const cautions = complaints(controls, readings);
  const inputs = Object.fromEntries(fields.map(({ name }, at) => [name, readings[at].value]));
  const { chart = [], ...texts } = cautions
    ? { recommendation: "", details: "", cautions }
    : said(inputs, model, phrases);
  for (const [part, text] of Object.entries(texts)) {
    form.querySelector(`.advice .${part}`).textContent = text;
  }
  draw(form.querySelector(".chart table"), chart);
}

// The address has each field as it was typed, and each choice by its name, which a later build of
// the page may list in another place.
function followTheAddress(form, controls) {
  const place = [...document.querySelectorAll("form[data-decision]")].indexOf(form);
  const key = ({ name }) => (place ? `${name}.${place + 1}` : name);
  const sent = new URLSearchParams(location.search);
  const given = controls.filter((control) => sent.has(key(control)));
  for (const control of given) control.value = sent.get(key(control));
  if (given.length && !location.hash) {
    window.addEventListener("load", () => form.closest("section").scrollIntoView());
  }
  const store = () => {
    const address = new URL(location);
    for (const control of controls) address.searchParams.set(key(control), control.value);
    history.replaceState(null, "", address);
    window.addEventListener("popstate", store); // or going back would bring an earlier case's
  };
  form.addEventListener("input", store);
}

function start(given) {
  const form = document.querySelector(`form[data-decision="${given.name}"]:not([data-started])`);
  if (!form) return;
  const controls = given.fields.map(({ name }) => form.elements[name]);
  const refresh = () => update(form, controls, given);
  form.dataset.started = "";
  form.querySelector("fieldset").disabled = false;
  form.addEventListener("input", refresh);
  form.addEventListener("submit", (event) => event.preventDefault());
  if (form.closest("body.folded")) followTheAddress(form, controls); // JupyterLab's is not ours
  refresh();
}
