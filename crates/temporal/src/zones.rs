//! Time zones for the library, from the same database and by the same rules as `Date`'s.

use jiff::Timestamp;
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};
use propfan_builtins::zone::timestamp;
use std::borrow::Cow;
use std::sync::{LazyLock, OnceLock};
use timezone_provider::epoch_nanoseconds::EpochNanoseconds;
use timezone_provider::provider::{
    CandidateEpochNanoseconds, EpochNanosecondsAndOffset, GapEntryOffsets, IsoDateTime, NormalizedId, ResolvedId,
    TimeZoneId, TimeZoneNormalizer, TimeZoneProvider, TransitionDirection, UtcOffsetSeconds,
};
use timezone_provider::{CompiledNormalizer as Names, SINGLETON_IANA_NORMALIZER, TimeZoneProviderError};

type Result<T> = std::result::Result<T, TimeZoneProviderError>;

const NANOSECONDS: i128 = 1_000_000_000;

pub struct Zones;

/// Each zone is read once.
fn rules(id: TimeZoneId) -> Result<&'static TimeZone> {
    static LOADED: LazyLock<Vec<OnceLock<Option<TimeZone>>>> =
        LazyLock::new(|| vec![OnceLock::new(); SINGLETON_IANA_NORMALIZER.normalized_identifiers.len()]);
    let load = |id| TimeZone::get(Names.identifier(id).ok()?).ok();
    // Systems leave out the old names of zones, or link them in ways of their own.
    let zone = LOADED[id.normalized.0]
        .get_or_init(|| Names.canonicalized(id.normalized).ok().and_then(load).or_else(|| load(id.normalized)));
    zone.as_ref().ok_or(TimeZoneProviderError::Range("The time zone database lacks this zone"))
}

fn id_of(normalized: NormalizedId) -> TimeZoneId {
    TimeZoneId { normalized, resolved: ResolvedId(normalized.0) }
}

fn seconds(offset: Offset) -> UtcOffsetSeconds {
    UtcOffsetSeconds(offset.seconds().into())
}

fn whole_second(nanoseconds: i128) -> i64 {
    nanoseconds.div_euclid(NANOSECONDS) as i64
}

impl TimeZoneProvider for Zones {
    fn get(&self, name: &[u8]) -> Result<TimeZoneId> {
        let id = id_of(Names.normalized(name)?);
        rules(id).and(Ok(id))
    }

    fn identifier(&self, id: TimeZoneId) -> Result<Cow<'_, str>> {
        Names.identifier(id.normalized).map(Cow::Borrowed)
    }

    fn canonicalized(&self, id: TimeZoneId) -> Result<TimeZoneId> {
        Names.canonicalized(id.normalized).map(id_of)
    }

    fn candidate_nanoseconds_for_local_epoch_nanoseconds(
        &self,
        id: TimeZoneId,
        local: IsoDateTime,
    ) -> Result<CandidateEpochNanoseconds> {
        let local = local.as_nanoseconds().0;
        let at = |offset: Offset| local - i128::from(offset.seconds()) * NANOSECONDS;
        let candidate = |offset| EpochNanosecondsAndOffset { ns: at(offset).into(), offset: seconds(offset) };
        let clock = Offset::UTC.to_datetime(timestamp(whole_second(local) * 1000));
        Ok(match rules(id)?.to_ambiguous_timestamp(clock).offset() {
            AmbiguousOffset::Unambiguous { offset } => CandidateEpochNanoseconds::One(candidate(offset)),
            AmbiguousOffset::Fold { before, after } => CandidateEpochNanoseconds::Two([before, after].map(candidate)),
            AmbiguousOffset::Gap { before, after } => CandidateEpochNanoseconds::Zero(GapEntryOffsets {
                offset_before: seconds(before),
                offset_after: seconds(after),
                transition_epoch: (self.get_time_zone_transition(id, at(after), TransitionDirection::Next)?)
                    .unwrap_or_default(),
            }),
        })
    }

    fn transition_nanoseconds_for_utc_epoch_nanoseconds(&self, id: TimeZoneId, time: i128) -> Result<UtcOffsetSeconds> {
        Ok(seconds(rules(id)?.to_offset(timestamp(whole_second(time) * 1000))))
    }

    fn get_time_zone_transition(
        &self,
        id: TimeZoneId,
        time: i128,
        direction: TransitionDirection,
    ) -> Result<Option<EpochNanoseconds>> {
        const YEAR: i64 = 366 * 24 * 3600;
        let (zone, is_next) = (rules(id)?, direction == TransitionDirection::Next);
        let second = if is_next { whole_second(time) } else { -whole_second(-time) };
        let start = timestamp(second * 1000);
        // The database also lists changes of name.
        let moves_clocks = |at: &Timestamp| zone.to_offset(*at) != zone.to_offset(timestamp(at.as_millisecond() - 1));
        let found = if is_next {
            zone.following(start).map(|change| change.timestamp()).find(moves_clocks)
        } else {
            zone.preceding(start).map(|change| change.timestamp()).find(moves_clocks)
        };
        // A far time is looked up in a nearer calendar cycle, and only a yearly rule carries over from there.
        let carried =
            |at: i64| if (at - start.as_second()).abs() < YEAR { at + second - start.as_second() } else { at };
        Ok(found.map(|at| EpochNanoseconds(i128::from(carried(at.as_second())) * NANOSECONDS)))
    }
}
