//! Reading ICU4X's compiled data.

use icu_locale::Locale;
use icu_provider::marker::ErasedMarker;
use icu_provider::prelude::*;

/// Data that several markers have in the same form.
pub type Erased<T> = DataPayload<ErasedMarker<T>>;

fn respond<M: DataMarker>(
    provider: &impl DataProvider<M>,
    locale: &Locale,
    attributes: &str,
) -> Option<DataResponse<M>> {
    let (attributes, locale) = (DataMarkerAttributes::try_from_str(attributes).ok()?, M::make_locale(locale.into()));
    let id = DataIdentifierBorrowed::for_marker_attributes_and_locale(attributes, &locale);
    // Missing data is an answer, which a debug build would otherwise log.
    let mut metadata = DataRequestMetadata::default();
    metadata.silent = true;
    provider.load(DataRequest { id, metadata }).ok()
}

pub fn load<M: DataMarker>(
    provider: &impl DataProvider<M>,
    locale: &Locale,
    attributes: &str,
) -> Option<DataPayload<M>> {
    respond(provider, locale, attributes).map(|response| response.payload)
}

/// Whether the locale has data other than the root's.
pub fn has_own<M: DataMarker>(provider: &impl DataProvider<M>, locale: &Locale) -> bool {
    respond(provider, locale, "").is_some_and(|found| found.metadata.locale.is_none_or(|locale| !locale.is_unknown()))
}

pub fn experimental<M: DataMarker>(locale: &Locale, attributes: &str) -> Option<DataPayload<M>>
where
    icu_experimental::provider::Baked: DataProvider<M>,
{
    load(&icu_experimental::provider::Baked, locale, attributes)
}

pub fn erased<M: DataMarker>(locale: &Locale, attributes: &str) -> Option<Erased<M::DataStruct>>
where
    icu_experimental::provider::Baked: DataProvider<M>,
{
    experimental::<M>(locale, attributes).map(DataPayload::cast)
}
