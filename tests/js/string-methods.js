// Searching across encodings, substitution, case and URI escapes.
const { strictEqual: is, deepStrictEqual: same, throws } = require("assert");

// The bytes of the needle occur in the haystack, but not on a unit's boundary.
const shifted = "\u0100".repeat(8) + "\u0001\u0001\u0001\u0001";
is(shifted.indexOf("\u0100\u0100\u0100\u0101"), -1);
is("\u0001\u0001\u0001\u1234".lastIndexOf("\u0100"), -1);
is("a".repeat(40).concat("b\u1234").indexOf("aab"), 38);
is("abc".indexOf("\u1234"), -1);
is("abc".indexOf("", 9), 3);
is("abab".lastIndexOf("ab", 1), 0);

same("a,b,,c".split(",", 3), ["a", "b", ""]);
same("".split(""), []);
same("".split("a"), [""]);
same("ab".split(), ["ab"]);
is("abc".replace("b", "[$`|$&|$'|$$|$1|$<x>]"), "a[a|b|c|$|$1|$<x>]c");
is("ab".replaceAll("", "-"), "-a-b-");
is("x".padStart(6, "ab"), "ababax");
throws(() => "ab".repeat(2 ** 40), RangeError);

is("straße ÿ\ud800".toUpperCase(), "STRASSE Ÿ\ud800");
is("ΟΔΟΣ Σ".toLowerCase(), "οδος σ");
is("e\u0301\ud800".normalize(), "é\ud800");
same(["b", "A", "é", "a", "f"].sort((x, y) => x.localeCompare(y)), ["a", "A", "b", "é", "f"]);
same([..."a😀\ud83d"], ["a", "😀", "\ud83d"]);

is(encodeURIComponent("é/😀"), "%C3%A9%2F%F0%9F%98%80");
is(decodeURI("%C3%A9%2f"), "é%2f");
throws(() => decodeURIComponent("%C0%80"), URIError);
is(unescape(escape("é\u1234") + "%u12"), "é\u1234%u12");
