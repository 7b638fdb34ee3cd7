//! Why a pattern is refused, and why a match stops early.

use std::fmt;

macro_rules! errors {
    ($(#[$doc:meta])* $name:ident { $($variant:ident => $message:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name {
            $(#[doc = concat!("`", $message, "`")] $variant,)*
        }

        impl $name {
            pub const fn message(self) -> &'static str {
                match self {
                    $($name::$variant => $message,)*
                }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(self.message())
            }
        }

        impl std::error::Error for $name {}
    };
}

errors! {
    /// A syntax error. Its message is what follows `Invalid regular expression: /source/flags: `.
    Error {
        UnterminatedGroup => "Unterminated group",
        UnmatchedParenthesis => "Unmatched ')'",
        InvalidGroup => "Invalid group",
        InvalidFlagGroup => "Invalid flag group",
        RepeatedFlag => "Repeated flag in flag group",
        MultipleFlagDashes => "Multiple dashes in flag group",
        NothingToRepeat => "Nothing to repeat",
        InvalidQuantifier => "Invalid quantifier",
        IncompleteQuantifier => "Incomplete quantifier",
        QuantifierOutOfOrder => "numbers out of order in {} quantifier",
        LoneQuantifierBrackets => "Lone quantifier brackets",
        EscapeAtEnd => "\\ at end of pattern",
        InvalidEscape => "Invalid escape",
        InvalidUnicodeEscape => "Invalid Unicode escape",
        InvalidDecimalEscape => "Invalid decimal escape",
        InvalidPropertyName => "Invalid property name",
        InvalidClassPropertyName => "Invalid property name in character class",
        InvalidGroupName => "Invalid capture group name",
        DuplicateGroupName => "Duplicate capture group name",
        InvalidNamedReference => "Invalid named reference",
        UnknownGroupName => "Invalid named capture referenced",
        UnterminatedClass => "Unterminated character class",
        InvalidClass => "Invalid character class",
        RangeOutOfOrder => "Range out of order in character class",
        InvalidSetOperation => "Invalid set operation in character class",
        InvalidClassCharacter => "Invalid character in character class",
        NegatedStrings => "Negated character class may contain strings",
        TooManyCaptures => "Too many captures",
        TooDeep => "Regular expression is nested too deeply",
    }
}

errors! {
    /// Why a match ended with no answer.
    Abort {
        Interrupted => "Regular expression was interrupted",
        OutOfMemory => "Regular expression needs too much memory to match",
        TooLarge => "Regular expression too large",
    }
}
