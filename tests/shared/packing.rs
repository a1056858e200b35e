//! Compresses a body in each encoding that the proxy reads.

use std::io::Write;

pub fn pack(encoding: &str, plain: &[u8]) -> Vec<u8> {
    let level = flate2::Compression::default();
    let mut packed = Vec::new();
    match encoding {
        "gzip" => flate2::write::GzEncoder::new(&mut packed, level).write_all(plain).unwrap(),
        "deflate" => flate2::write::ZlibEncoder::new(&mut packed, level).write_all(plain).unwrap(),
        // Stored blocks, as in section 11.1 of RFC 7932. Short ones, so that no line can be read as it is.
        "br" => {
            packed.push(0x0c);
            for block in plain.chunks(4) {
                let length = block.len() as u8 - 1;
                packed.extend([length << 3, 0, 0x08]);
                packed.extend(block);
            }
            packed.push(0x03);
        }
        "zstd" => {
            let level = ruzstd::encoding::CompressionLevel::Fastest;
            for frame in plain.chunks(50) {
                packed.extend(ruzstd::encoding::compress_to_vec(frame, level));
            }
        }
        _ => packed.extend(plain),
    }
    packed
}
