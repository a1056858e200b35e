//! Unpacks a copy of a body, in every content encoding that the host accepts.

use std::io::Read;

use flate2::read::{DeflateDecoder, MultiGzDecoder, ZlibDecoder};
use hyper::HeaderMap;
use hyper::header::CONTENT_ENCODING;
use ruzstd::decoding::StreamingDecoder;

use crate::support::error::{Failure, Result};
use crate::support::numbers::MIB;

/// The encodings of a body, in the order in which they were applied.
#[derive(Default)]
pub struct Encodings(Vec<String>);

impl Encodings {
    pub fn named_in(headers: &HeaderMap) -> Self {
        let mut names = Vec::new();
        for value in headers.get_all(CONTENT_ENCODING) {
            let list = String::from_utf8_lossy(value.as_bytes()).to_lowercase();
            names.extend(list.split(',').map(|name| name.trim().to_owned()));
        }
        names.retain(|name| !matches!(name.as_str(), "" | "identity"));
        Self(names)
    }

    /// Fails on a damaged body, and on one that unpacks to more than `limit` bytes.
    pub fn unpack(&self, mut body: bytes::Bytes, limit: u64) -> Result<bytes::Bytes> {
        for name in self.0.iter().rev() {
            let mut plain = Vec::new();
            unpack_into(&mut plain, name, &body, limit + 1)?;
            if plain.len() as u64 > limit {
                return Err(Failure::new(format!("larger than the limit of {} MiB", limit / MIB)));
            }
            body = plain.into();
        }
        Ok(body)
    }

    /// What a cut-off stream yields before its error is still worth reading.
    pub fn unpack_what_is_there(&self, mut body: Vec<u8>, limit: u64) -> Vec<u8> {
        for name in self.0.iter().rev() {
            let packed = std::mem::take(&mut body);
            let _ = unpack_into(&mut body, name, &packed, limit);
        }
        body
    }
}

fn unpack_into(plain: &mut Vec<u8>, name: &str, mut packed: &[u8], limit: u64) -> Result<()> {
    let mut append = |decoder: &mut dyn Read| {
        decoder.take(limit.saturating_sub(plain.len() as u64)).read_to_end(plain)
    };
    match name {
        "gzip" | "x-gzip" => append(&mut MultiGzDecoder::new(packed))?,
        "deflate" if has_zlib_header(packed) => append(&mut ZlibDecoder::new(packed))?,
        "deflate" => append(&mut DeflateDecoder::new(packed))?,
        "br" => append(&mut brotli_decompressor::Decompressor::new(packed, 8192))?,
        "zstd" => {
            // A server may end a frame with each event, and a decoder reads one frame.
            while !packed.is_empty() {
                append(&mut StreamingDecoder::new(&mut packed)?)?;
            }
            return Ok(());
        }
        _ => return Err(Failure::new(format!("has the unknown content encoding {name:?}"))),
    };
    Ok(())
}

/// `deflate` stands for the zlib format, but some servers leave its header out.
fn has_zlib_header(packed: &[u8]) -> bool {
    let [method, flags, ..] = *packed else { return false };
    method & 0x0f == 8 && u16::from_be_bytes([method, flags]) % 31 == 0
}
