// Everyday formats in five locales. The expected text is Node's, but for the differences that docs/intl.md lists.
const time = Date.UTC(2025, 0, 3, 9, 5, 7);
const numbers = [
  {},
  { style: "percent", maximumFractionDigits: 1 },
  { style: "currency", currency: "USD" },
  { style: "currency", currency: "EUR", currencyDisplay: "name" },
  { style: "currency", currency: "JPY", currencySign: "accounting" },
  { style: "currency", currency: "INR", currencyDisplay: "code" },
  { style: "currency", currency: "USD", notation: "compact" },
  { notation: "compact" },
  { notation: "compact", compactDisplay: "long" },
  { notation: "scientific" },
  { style: "unit", unit: "kilometer", unitDisplay: "long" },
  { style: "unit", unit: "kilogram" },
  { maximumSignificantDigits: 3, signDisplay: "always" },
];
const dates = [
  {},
  ...["full", "long", "medium", "short"].flatMap((style) => [{ dateStyle: style }, { timeStyle: style }, { dateStyle: style, timeStyle: "short" }]),
  { year: "numeric", month: "long", day: "numeric" },
  { year: "numeric", month: "short", day: "numeric" },
  { year: "numeric", month: "2-digit", day: "2-digit" },
  { weekday: "long", year: "numeric", month: "long", day: "numeric" },
  { weekday: "short", month: "short", day: "numeric" },
  { year: "numeric", month: "long" },
  { month: "long" },
  { weekday: "long" },
  { hour: "2-digit", minute: "2-digit" },
  { hour: "numeric", minute: "2-digit", hour12: true },
  { hour: "numeric", minute: "numeric", second: "numeric", fractionalSecondDigits: 3 },
  { hour: "numeric", minute: "numeric", timeZone: "Asia/Kolkata", timeZoneName: "short" },
  { hour: "numeric", minute: "numeric", timeZone: "Europe/Berlin", timeZoneName: "long" },
];

for (const locale of ["en-US", "de-DE", "fr-FR", "ja-JP", "hi-IN"]) {
  const log = (...texts) => console.log(locale, texts.join(" | "));
  for (const options of numbers) log(...[0, 1, -0.256, 1234.5, 98765432.1].map(new Intl.NumberFormat(locale, options).format));
  for (const options of dates) log(new Intl.DateTimeFormat(locale, { timeZone: "America/New_York", ...options }).format(time));
  log(...["String", "DateString", "TimeString"].map((name) => new Date(time)[`toLocale${name}`](locale, { timeZone: "UTC" })));
  for (const numeric of ["always", "auto"]) {
    const relative = new Intl.RelativeTimeFormat(locale, { numeric });
    log(relative.format(-1, "day"), relative.format(3, "weeks"), relative.format(-1500, "year"), relative.format(0, "second"));
  }
  log(...["Zebra", "äpfel", "apple", "Apple", "item10", "item9", "éclair", "か", "カ", "क"].sort(new Intl.Collator(locale, { numeric: true }).compare));
  log(...["conjunction", "disjunction"].map((type) => new Intl.ListFormat(locale, { type }).format(["a", "b", "c"])));
  log(...[0, 1, 2, 1.5, 1e6].map((count) => new Intl.PluralRules(locale).select(count)));
  log(...[["region", "BR"], ["language", "pt"], ["currency", "CHF"]].map(([type, code]) => new Intl.DisplayNames(locale, { type }).of(code)));
  log(...["long", "digital"].map((style) => new Intl.DurationFormat(locale, { style }).format({ hours: 1, minutes: 5, seconds: 3 })));
}
