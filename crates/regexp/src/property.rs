//! The Unicode properties that `\p{…}` can name.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use icu_properties::props::{BasicEmoji, GeneralCategory, GeneralCategoryGroup, Script, WhiteSpace};
use icu_properties::script::ScriptWithExtensions;
use icu_properties::{CodePointMapData, CodePointSetData, CodePointSetDataBorrowed, EmojiSetData, PropertyParser};

use crate::{charset::CharSet, text::LAST_CODE_POINT};

/// Every recommended emoji, one a line.
const EMOJI: &str = include_str!(concat!(env!("OUT_DIR"), "/emoji.txt"));

#[derive(Clone, Copy)]
pub(crate) enum Property {
    UpTo(u32),
    Binary(CodePointSetDataBorrowed<'static>),
    Category(GeneralCategoryGroup),
    Script(Script),
    ScriptExtensions(Script),
    /// The emoji of one kind, or of all.
    Emoji(Option<EmojiKind>),
}

/// The sets that make up `RGI_Emoji`: <https://unicode.org/reports/tr51/#Emoji_Sets>
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum EmojiKind {
    Basic,
    Keycap,
    Modifier,
    Flag,
    Tag,
    Joined,
}

impl EmojiKind {
    fn of(emoji: &str) -> EmojiKind {
        match emoji.chars().next_back() {
            _ if emoji.contains('\u{200D}') => EmojiKind::Joined,
            Some('\u{20E3}') => EmojiKind::Keycap,
            Some('\u{1F3FB}'..='\u{1F3FF}') if emoji.chars().count() > 1 => EmojiKind::Modifier,
            Some('\u{1F1E6}'..='\u{1F1FF}') => EmojiKind::Flag,
            Some('\u{E007F}') => EmojiKind::Tag,
            _ => EmojiKind::Basic,
        }
    }
}

fn category(name: &str) -> Option<Property> {
    PropertyParser::<GeneralCategoryGroup>::new().get_strict(name).map(Property::Category)
}

fn script(name: &str) -> Option<Script> {
    // ICU4X also knows the ISO 15924 codes that Unicode gives to no character.
    let is_used = |&script: &Script| CodePointMapData::<Script>::new().iter_ranges_for_value(script).next().is_some();
    PropertyParser::<Script>::new().get_strict(name).filter(is_used)
}

fn collect(ranges: impl Iterator<Item = RangeInclusive<u32>>) -> CharSet {
    CharSet::new(ranges.map(RangeInclusive::into_inner).collect::<Vec<_>>())
}

impl Property {
    /// Reads what stands between the braces. Names must match exactly.
    pub fn parse(expression: &str) -> Option<Property> {
        if let Some((name, value)) = expression.split_once('=') {
            return match name {
                "General_Category" | "gc" => category(value),
                "Script" | "sc" => script(value).map(Property::Script),
                "Script_Extensions" | "scx" => script(value).map(Property::ScriptExtensions),
                _ => None,
            };
        }
        Some(match expression {
            "Any" => Property::UpTo(LAST_CODE_POINT),
            "ASCII" => Property::UpTo(0x7F),
            "Assigned" => Property::Category(GeneralCategoryGroup::Unassigned.complement()),
            "space" => Property::Binary(CodePointSetData::new::<WhiteSpace>()),
            "RGI_Emoji" => Property::Emoji(None),
            "Basic_Emoji" => Property::Emoji(Some(EmojiKind::Basic)),
            "Emoji_Keycap_Sequence" => Property::Emoji(Some(EmojiKind::Keycap)),
            "RGI_Emoji_Modifier_Sequence" => Property::Emoji(Some(EmojiKind::Modifier)),
            "RGI_Emoji_Flag_Sequence" => Property::Emoji(Some(EmojiKind::Flag)),
            "RGI_Emoji_Tag_Sequence" => Property::Emoji(Some(EmojiKind::Tag)),
            "RGI_Emoji_ZWJ_Sequence" => Property::Emoji(Some(EmojiKind::Joined)),
            name => {
                category(name).or_else(|| CodePointSetData::new_for_ecma262(name.as_bytes()).map(Property::Binary))?
            }
        })
    }

    pub fn is_of_strings(self) -> bool {
        matches!(self, Property::Emoji(_))
    }

    /// The members that are one character long.
    pub fn characters(self) -> CharSet {
        match self {
            Property::UpTo(last) => CharSet::range(0, last),
            Property::Binary(set) => collect(set.iter_ranges()),
            Property::Category(group) => {
                // Walking ICU4X's trie takes far longer than the rest of compiling a pattern.
                static RANGES: LazyLock<Vec<(RangeInclusive<u32>, GeneralCategory)>> = LazyLock::new(|| {
                    CodePointMapData::<GeneralCategory>::new().iter_ranges().map(|run| (run.range, run.value)).collect()
                });
                collect(RANGES.iter().filter(|run| group.contains(run.1)).map(|run| run.0.clone()))
            }
            Property::Script(script) => collect(CodePointMapData::<Script>::new().iter_ranges_for_value(script)),
            Property::ScriptExtensions(script) => {
                collect(ScriptWithExtensions::new().get_script_extensions_ranges(script))
            }
            Property::Emoji(None | Some(EmojiKind::Basic)) => {
                let basic = EmojiSetData::new::<BasicEmoji>().static_to_owned();
                collect(basic.to_code_point_inversion_list_string_list().code_points().iter_ranges())
            }
            Property::Emoji(Some(_)) => CharSet::default(),
        }
    }

    /// The other members.
    pub fn strings(self) -> Vec<&'static str> {
        let Property::Emoji(kind) = self else { return Vec::new() };
        let sequences = EMOJI.lines().filter(|emoji| emoji.chars().count() > 1);
        sequences.filter(|emoji| kind.is_none_or(|kind| kind == EmojiKind::of(emoji))).collect()
    }
}
