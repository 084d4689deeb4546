// Numbers, dates and names in words.

const DAY_MILLISECONDS = 86_400_000;
export const LABELS = ["negative", "mixed", "neutral", "positive"];

export const count = (number) => Math.round(number).toLocaleString("en");
export const plural = (number, noun, nouns = `${noun}s`) => `${count(number)} ${number === 1 ? noun : nouns}`;
export const percent = (share) => (share > 0 && share < 0.005 ? "<1%" : `${Math.round(share * 100)}%`);
export const spaced = (name) => name.replaceAll("_", " ");
export const capital = (words) => words.charAt(0).toUpperCase() + words.slice(1);
export const labelName = (label) => (label === "unsupported" ? "not scored" : label);
export const sentence = (words) => capital(words).replace(/[^.?]$/, "$&.");
export const side = (number) => (number > 0 ? "positive" : number < 0 ? "negative" : "neutral");

export function signed(number) {
  const size = Math.abs(number).toFixed(2);
  return (Number(size) === 0 ? "" : number > 0 ? "+" : "−") + size;
}

const languages = new Intl.DisplayNames("en", { type: "language" });
export const languageName = (code) => (/^[a-z]{2,3}$/.test(code) ? languages.of(code) : code);

// The gateway sends calendar days, which Date reads as UTC. Showing them in any other zone would move them.
const calendar = (parts) => new Intl.DateTimeFormat("en-GB", { ...parts, timeZone: "UTC" });
const DAY = calendar({ day: "numeric", month: "short", year: "numeric" });
const DAY_OF_YEAR = calendar({ day: "numeric", month: "short" });
const MONTH = calendar({ month: "short", year: "numeric" });

export const day = (date) => DAY.format(new Date(date));
export const dayOfYear = (date) => DAY_OF_YEAR.format(new Date(date));
export const month = (date) => MONTH.format(new Date(date));

/** A calendar day some days later, in the gateway's form. */
export const addDays = (date, number) => new Date(Date.parse(date) + number * DAY_MILLISECONDS).toISOString().slice(0, 10);

/** A range of days, both included. Whole months go by their names. */
export function days({ since, until }) {
  const areMonths = since.endsWith("-01") && addDays(until, 1).endsWith("-01");
  return (areMonths ? MONTH : DAY).formatRange(new Date(since), new Date(until));
}

/** The filter by dates, either of which may be missing, to follow a noun. */
export function when({ since, until }) {
  if (since && until) return `, ${days({ since, until })}`;
  return since ? `, from ${day(since)}` : until && `, up to ${day(until)}`;
}
