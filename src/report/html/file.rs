//! Saves a page, in place of nothing or of an earlier page.

use std::io::Read;
use std::path::Path;

use super::content::Page;
use crate::support::error::Result;
use crate::support::output::OutputKind;
use crate::support::{files, terminal};

const PAGE: OutputKind = OutputKind { name: "a page that trimtab wrote", is_ours: is_our_page };

/// How the pages of every release begin and end. The nonce follows the opening.
const OPENING: &str = "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
    <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; script-src 'nonce-";
const DATA_OPENING: &str = "<script type=\"application/json\" id=\"data\">";
const CLOSING: &str = "</script>\n</body>\n</html>\n";

/// A path that a page may be saved to.
pub struct PageFile<'a>(&'a Path);

impl<'a> PageFile<'a> {
    pub fn claim(path: &'a Path) -> Result<Self> {
        PAGE.require_replaceable(path)?;
        Ok(Self(path))
    }

    /// A page holds the conversation's text, so only the user can read it.
    pub fn save(&self, page: Page) -> Result<()> {
        let page = super::render(page, terminal::remarks())?;
        // Something else may have taken the path while the page was being made.
        PAGE.require_replaceable(self.0)?;
        files::write_private(&files::follow_links(self.0), page.as_bytes())?;
        terminal::note(&format!("wrote {}", self.0.display()));
        Ok(())
    }
}

/// A page's nonce is the hash of its data, which sets it apart from a file that only quotes one.
fn is_our_page(path: &Path) -> bool {
    let Some(rest) = text_after_opening(path) else { return false };
    let data = rest.split_once(DATA_OPENING).and_then(|(_, tail)| tail.split_once("</script>"));
    let Some((data, _)) = data else { return false };
    rest.starts_with(&super::nonce(data)) && rest.ends_with(CLOSING)
}

/// Stops early at any other file, which may be a transcript of gigabytes.
fn text_after_opening(path: &Path) -> Option<String> {
    let mut file = fs_err::File::open(path).ok()?;
    let mut opening = [0; OPENING.len()];
    file.read_exact(&mut opening).ok()?;
    if opening != OPENING.as_bytes() {
        return None;
    }
    std::io::read_to_string(file).ok()
}
