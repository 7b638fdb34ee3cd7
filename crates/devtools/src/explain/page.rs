//! The report as one page. Its data is in pieces, which the script inflates as they are first needed. They are in
//! Base64, so nothing that the program wrote is ever markup.

use std::io::{self, Write};

use flate2::Compression;
use flate2::write::ZlibEncoder;

use super::Report;

const PIECE_BYTES: usize = 256 << 10;

/// They share one scope, in this order.
const SCRIPTS: [&str; 6] = [
    include_str!("page/data.js"),
    include_str!("page/widgets.js"),
    include_str!("page/findings.js"),
    include_str!("page/code.js"),
    include_str!("page/pictures.js"),
    include_str!("page/main.js"),
];

/// Writes the items as JSON arrays, each of which says where in the list it starts.
fn write_pieces(out: &mut dyn Write, list: &str, items: &[String]) -> io::Result<()> {
    let mut next = 0;
    while next < items.len() {
        let (first, mut json) = (next, String::new());
        while let Some(item) = items.get(next).filter(|item| next == first || json.len() + item.len() < PIECE_BYTES) {
            json.extend([if next == first { "[" } else { "," }, item]);
            next += 1;
        }
        let mut encoder = ZlibEncoder::new(Vec::new(), Compression::new(3));
        encoder.write_all((json + "]").as_bytes())?;
        let text = data_encoding::BASE64.encode(&encoder.finish()?);
        writeln!(out, r#"<script type="text/plain" data-list="{list}" data-first="{first}">{text}</script>"#)?;
    }
    Ok(())
}

impl Report {
    /// Writes the report as an HTML page that needs nothing else.
    pub fn write_page(&self, out: &mut dyn Write) -> io::Result<()> {
        write!(out, "{}<style>\n{}</style>\n", include_str!("page/page.html"), include_str!("page/page.css"))?;
        write_pieces(out, "head", &[self.head.to_string()])?;
        write_pieces(out, "texts", &self.texts)?;
        write_pieces(out, "details", &self.details)?;
        writeln!(out, "<script type=\"module\">\n{}</script>", SCRIPTS.concat())
    }
}
