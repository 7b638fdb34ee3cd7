// Temporal's types, and that its time zones are those of Date.
const { strictEqual: is, throws } = require("assert");
const { Duration, Instant, Now, PlainDate, PlainTime, ZonedDateTime } = Temporal;

is(`${PlainDate.from("2024-01-31").add({ months: 1 })}`, "2024-02-29");
is(`${PlainDate.from("2020-01-01").until("2025-03-15", { largestUnit: "year" })}`, "P5Y2M14D");
is(PlainDate.from("2024-03-11").withCalendar("hebrew").monthCode, "M06");
is(`${PlainTime.from({ hour: -1, minute: 300 })}`, "00:59:00");
throws(() => PlainTime.from({ hour: -1 }, { overflow: "reject" }), RangeError);
is(Duration.from({ minutes: 135 }).total("hour"), 2.25);
is(JSON.stringify([new Date(1).toTemporalInstant()]), '["1970-01-01T00:00:00.001Z"]');
throws(() => Now.instant() < Now.instant(), /use compare\(\)/);

const skipped = ZonedDateTime.from("2025-03-09T02:30[America/New_York]");
is(`${skipped}`, "2025-03-09T03:30:00-04:00[America/New_York]");
is(skipped.hoursInDay, 23);
is(`${skipped.getTimeZoneTransition("next").toInstant()}`, "2025-11-02T06:00:00Z");
is(skipped.withTimeZone("asia/calcutta").equals(skipped.withTimeZone("Asia/Kolkata")), true);

// Yearly rules go on past the years that the database's library knows, and the far past has no transitions.
const far = (year) => ZonedDateTime.from({ year, month: 7, day: 1, timeZone: "Europe/Berlin" });
is(far(200000).offset, "+02:00");
is(`${far(200000).getTimeZoneTransition("previous").toPlainDate().toPlainYearMonth()}`, "+200000-03");
is(far(-200000).getTimeZoneTransition("previous"), null);
is(far(-200000).getTimeZoneTransition("next").year, 1893);

for (const time of [1e12, 1.7e12]) {
  const local = Instant.fromEpochMilliseconds(time).toZonedDateTimeISO(Now.timeZoneId());
  is(local.hour, new Date(time).getHours());
}

if (typeof Intl === "object") {
  is(PlainDate.from("2025-01-03").toLocaleString("de", { dateStyle: "long" }), "3. Januar 2025");
  is(skipped.toLocaleString("en-US"), "3/9/2025, 3:30:00 AM EDT");
  is(Duration.from("PT1H5M").toLocaleString("en"), "1 hr, 5 min");
}
