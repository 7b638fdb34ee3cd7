// Parts, ranges, segments, locales, and the options that are refused.
const { strictEqual: is, deepStrictEqual: same, throws } = require("assert");
const kinds = (parts) => parts.map(({ type, value }) => `${type}:${value}`).join("|");

const dollars = new Intl.NumberFormat("en-US", { style: "currency", currency: "USD" });
is(kinds(dollars.formatToParts(-1234.5)), "minusSign:-|currency:$|integer:1|group:,|integer:234|decimal:.|fraction:50");
is(dollars.formatRange(3, 5), "$3.00 – $5.00");
is(dollars.format("12345678901234567890.125"), "$12,345,678,901,234,567,890.13");
is((10n ** 21n).toLocaleString("hi-IN"), "1,00,00,00,00,00,00,00,00,00,000");
is((999999).toLocaleString("en", { notation: "compact" }), "1M");
is((1.075).toLocaleString("en", { roundingIncrement: 5, minimumFractionDigits: 2, maximumFractionDigits: 2 }), "1.10");
is((50).toLocaleString("en", { style: "unit", unit: "kilometer-per-hour" }), "50 km/h");
is([1234.5, 6].toLocaleString("de"), "1.234,5,6");

// A cached formatter serves only its own locale and method.
for (let round = 0; round < 2; round++) same(["en", "de", "en-u-nu-thai"].map((tag) => (1.5).toLocaleString(tag)), ["1.5", "1,5", "๑.๕"]);

const days = new Intl.DateTimeFormat("en-US", { dateStyle: "medium", timeZone: "UTC" });
is(days.formatRange(0, 2 * 864e5), "Jan 1\u2009–\u20093, 1970");
is(kinds(days.formatToParts(0)), "month:Jan|literal: |day:1|literal:, |year:1970");
is(new Date(0).toLocaleDateString("en-u-ca-hebrew", { dateStyle: "long", timeZone: "UTC" }), "23 Tevet 5730");
is(new Date(NaN).toLocaleString(), "Invalid Date");

same(["ä", "z", "a"].sort((a, b) => a.localeCompare(b, "sv")), ["a", "z", "ä"]);
is("a".localeCompare("Á", undefined, { sensitivity: "base" }), 0);
is("Iı".toLocaleLowerCase("tr") + "i\ud800".toLocaleUpperCase("tr"), "ııİ\ud800");
is(new Intl.ListFormat("en").format(["\ud800", ""]), "\ud800 and ");

const starts = (granularity, text) => Array.from(new Intl.Segmenter("en", { granularity }).segment(text), ({ index }) => index);
same(starts("grapheme", "e\u0301👩‍👩‍👧 hi"), [0, 2, 10, 11, 12]);
same(starts("word", "e\u0301👩‍👩‍👧 hi"), [0, 2, 10, 11]);
same(starts("sentence", "One. Two."), [0, 5]);
same(starts("word", ""), []);

same(Intl.getCanonicalLocales(["EN-us", "iw", "en-US"]), ["en-US", "he"]);
is(`${new Intl.Locale("zh-TW", { hourCycle: "h23" }).maximize()}`, "zh-Hant-TW-u-hc-h23");
same(Intl.NumberFormat.supportedLocalesOf(["tlh", "de-AT"]), ["de-AT"]);
is(Intl.supportedValuesOf("currency").includes("EUR"), true);

throws(() => new Intl.NumberFormat("en_US"), /Invalid language tag: en_US/);
throws(() => new Intl.DateTimeFormat("en", { timeZone: "Mars/Olympus" }), /Mars\/Olympus is out of range for timeZone/);
throws(() => new Intl.NumberFormat("de", { style: "unit", unit: "byte", unitDisplay: "long" }), /no data for the long name of the unit byte/);
throws(() => new Intl.DisplayNames("de", { type: "calendar" }), /no data for names of the type calendar/);
throws(() => (10n ** 40000n).toLocaleString(), /more than 100000 bits/);
