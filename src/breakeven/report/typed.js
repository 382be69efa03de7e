// Reads what was typed in a field, as the commands read it: helpers/formats/text.py has the same
// numbers, and durations.py the same times. Anything else throws a RangeError that says why.

const LARGEST = 1e12;
const CURRENCY_SIGN = /^[$€£]|[$€£]$/;
const CLOCK = /^(?:(?:(\d+)-)?(\d+):)?(\d+):([0-5]\d(?:\.\d+)?)$/;
const PART = /((?:\d[\d.,]*|[.,]\d+)(?:e[+-]?\d+)?) ?([^\d\s.,]*) ?/g;

function withMark(text, decimal, thousands) {
  const whole = String.raw`(\d+|[1-9]\d{0,2}([${thousands}]\d{3})+)`;
  const pattern = String.raw`^(${whole}([${decimal}]\d*)?|[${decimal}]\d+)(e[+-]?\d+)?$`;
  if (!new RegExp(pattern).test(text)) return NaN;
  return Number(text.replaceAll(thousands, "").replace(decimal, "."));
}

function numberIn(text, isWhole) {
  const [withPoint, withComma] = [withMark(text, ".", ","), withMark(text, ",", ".")];
  if (Number.isNaN(withPoint)) return withComma;
  if (Number.isNaN(withComma)) return withPoint;
  if (isWhole) return Math.max(withPoint, withComma); // no count has three decimals
  if (!text.includes(",")) return withPoint;
  throw new RangeError(`${text} may be ${withPoint} or ${withComma}. Write one of those.`);
}

// `spellings` gives what each unit is in the field's own. Parts add up, as in 3m32s.
function amountIn(text, spellings, isWhole) {
  const clock = CLOCK.exec(text);
  if (clock && spellings.s) {
    const [days, hours, minutes, seconds] = clock.slice(1).map((part) => Number(part ?? 0));
    return (((24 * days + hours) * 60 + minutes) * 60 + seconds) * spellings.s;
  }
  const parts = [...text.matchAll(PART)];
  if (text.replace(PART, "") || !parts.length) return NaN;
  if (parts.length === 1 && !parts[0][2]) return numberIn(parts[0][1], isWhole);
  if (parts.length > 1 && !spellings.s) return NaN;
  const amounts = parts.map(([, number, unit]) => numberIn(number, false) * spellings[unit]);
  return amounts.reduce((total, each) => total + each);
}

function valueIn(typed, field, { spellings, example }) {
  let text = typed.normalize("NFKC").trim();
  text = text.replace(/B(ps|\/s)$/, "byte/s").replace(/(?<=[KMGT])b\/s$/, "bit/s").toLowerCase();
  if (!text && field.is_optional) return 0;
  if (field.unit === "money") text = text.replace(CURRENCY_SIGN, "").trim();
  text = text.replace(/^\+/, "").replace(/(\d)[ '’](?=\d{3}(?!\d))/g, "$1");
  let value = amountIn(text, spellings, field.is_whole);
  if (field.unit === "%" && value <= 1 && !text.endsWith("%")) value *= 100;
  if (Number.isNaN(value)) throw new RangeError(`Write ${example}.`);
  value = Number(value.toPrecision(15)); // or 1.1k would be no whole number
  if (field.is_whole && !Number.isInteger(value)) throw new RangeError("Write a whole number.");
  if (value < field.least) throw new RangeError(`The least is ${plain(field.least)}.`);
  if (value > LARGEST) throw new RangeError(`The most is ${plain(LARGEST)}.`);
  return value;
}
