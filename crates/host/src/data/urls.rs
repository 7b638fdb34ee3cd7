//! Parsing and changing URLs: <https://url.spec.whatwg.org/>.

use propfan::{Call, Context, IntoJs, Result, Value};
use url::{Url, quirks};

use crate::Native;

type Component = (&'static str, fn(&Url) -> &str, fn(&mut Url, &str));

/// A setter ignores a value that does not fit.
const COMPONENTS: &[Component] = &[
    ("href", quirks::href, |url, text| _ = quirks::set_href(url, text)),
    ("protocol", quirks::protocol, |url, text| _ = quirks::set_protocol(url, text)),
    ("username", quirks::username, |url, text| _ = quirks::set_username(url, text)),
    ("password", quirks::password, |url, text| _ = quirks::set_password(url, text)),
    ("host", quirks::host, |url, text| _ = quirks::set_host(url, text)),
    ("hostname", quirks::hostname, |url, text| _ = quirks::set_hostname(url, text)),
    ("port", quirks::port, |url, text| _ = quirks::set_port(url, text)),
    ("pathname", quirks::pathname, quirks::set_pathname),
    ("search", quirks::search, quirks::set_search),
    ("hash", quirks::hash, quirks::set_hash),
];

fn components(js: &mut Context, url: &Url) -> Result<Value> {
    let object = js.object();
    COMPONENTS.iter().try_for_each(|&(name, get, _)| object.set(js, name, get(url)))?;
    Ok(object)
}

/// `(text, base)`
fn parse(js: &mut Context, call: &Call) -> Result<Option<Url>> {
    let (text, base): (String, Option<String>) = (call.argument(js, 0)?, call.argument(js, 1)?);
    Ok(base.map_or_else(|| Url::parse(&text), |base| Url::parse(&base)?.join(&text)).ok())
}

/// `(href, undefined, component, text)`
fn change(js: &mut Context, call: &Call) -> Result<Value> {
    let (name, text): (String, String) = (call.argument(js, 2)?, call.argument(js, 3)?);
    let Some(mut url) = parse(js, call)? else { return Ok(Value::UNDEFINED) };
    COMPONENTS.iter().filter(|(known, ..)| *known == name).for_each(|(.., set)| set(&mut url, &text));
    components(js, &url)
}

/// The URL of an absolute path.
pub fn file_url(path: &str) -> String {
    const ESCAPED: &percent_encoding::AsciiSet = &percent_encoding::NON_ALPHANUMERIC
        .remove(b'/')
        .remove(b'.')
        .remove(b'-')
        .remove(b'_')
        .remove(b'@')
        .remove(b'!')
        .remove(b'$')
        .remove(b'&')
        .remove(b'\'')
        .remove(b'(')
        .remove(b')')
        .remove(b'*')
        .remove(b'+')
        .remove(b',')
        .remove(b':')
        .remove(b';')
        .remove(b'=');
    format!("file://{}", percent_encoding::utf8_percent_encode(path, ESCAPED))
}

pub fn unescape(text: &str) -> String {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned()
}

pub const NATIVES: &[Native] = &[
    ("parse", |js, call| parse(js, call)?.map(|url| components(js, &url)).into_js(js)),
    ("change", change),
    ("origin", |js, call| parse(js, call)?.map(|url| quirks::origin(&url)).into_js(js)),
    ("fileUrl", |js, call| file_url(&call.get(0).to_string(js)?).into_js(js)),
    ("unescape", |js, call| unescape(&call.get(0).to_string(js)?).into_js(js)),
    ("escapeForm", |js, call| {
        url::form_urlencoded::byte_serialize(call.get(0).to_string(js)?.as_bytes()).collect::<String>().into_js(js)
    }),
    ("domainToASCII", |js, call| quirks::domain_to_ascii(&call.get(0).to_string(js)?).into_js(js)),
    ("domainToUnicode", |js, call| quirks::domain_to_unicode(&call.get(0).to_string(js)?).into_js(js)),
];
