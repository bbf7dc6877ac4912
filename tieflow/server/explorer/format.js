// Numbers and times as people read them. Times are UTC, as everywhere in tieflow.

const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const significant = new Intl.NumberFormat("en", { minimumSignificantDigits: 3, maximumSignificantDigits: 3 });
const brief = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 4 });
const UNITS = { day: 86_400, hour: 3600, minute: 60, second: 1 };

export const count = (number) => whole.format(number);

export const compact = (number) =>
  number >= 1000 && number < 100_000 ? count(number) : brief.format(number || 0);

export const counted = (number, one, many = `${one}s`) => `${count(number)} ${number === 1 ? one : many}`;

export function score(number) {
  if (number == null) return "–";
  if (number === 0 || Math.abs(number) >= 1000) return count(number);
  return Math.abs(number) < 0.001
    ? "<0.001"
    : Math.abs(number) < 0.1
      ? number.toFixed(3)
      : significant.format(number);
}

export function percent(share) {
  if (share == null) return "–";
  if (share > 0 && share < 0.005) return "<1%";
  return share < 1 && share >= 0.995 ? ">99%" : `${Math.round(100 * share)}%`;
}

export function timeFormat(options) {
  const format = new Intl.DateTimeFormat("en-GB", { timeZone: "UTC", ...options });
  return (time) => format.format(new Date(time));
}

export const day = timeFormat({ dateStyle: "medium" });
export const clock = timeFormat({ timeStyle: "short" });
export const moment = (time) => `${day(time)}, ${clock(time)}`;

export function duration(seconds) {
  const [unit, size] = Object.entries(UNITS).find(([, each]) => seconds >= 2 * each) ?? ["second", 1];
  return counted(Math.round(seconds / size), unit);
}

/** The milliseconds in the server's `90m`, `24h` or `2w`. */
export function milliseconds(text) {
  const [, amount, unit] = text.match(/(\d+)(\w+)/);
  return amount * { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 }[unit];
}

export function shortened(text, most) {
  const letters = [...text];
  return letters.length > most ? `${letters.slice(0, most - 1).join("")}…` : text;
}
