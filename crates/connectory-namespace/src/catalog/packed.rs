//! Bytes that are kept compressed until they are needed, so that a large import stays small.

use std::io::{self, Read, Write};

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;

/// Gzip, as the store holds a definition.
#[derive(Clone, Debug)]
pub(crate) struct Packed(Vec<u8>);

impl Packed {
    pub(crate) fn new(bytes: &[u8]) -> Self {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
        let written = encoder.write_all(bytes).and_then(|()| encoder.finish());
        let mut packed = written.expect("writing to memory cannot fail");
        packed.shrink_to_fit();
        Self(packed)
    }

    pub(crate) fn json(value: &impl serde::Serialize) -> Self {
        Self::new(crate::store::to_json(value).as_bytes())
    }

    pub(crate) fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    pub(crate) fn unpacked(&self) -> Vec<u8> {
        unpack(&self.0).expect("it was packed in this process")
    }

    /// For what was packed from text.
    pub(crate) fn text(&self) -> String {
        String::from_utf8(self.unpacked()).expect("it was packed from text")
    }
}

pub(crate) fn unpack(gzip: &[u8]) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    GzDecoder::new(gzip).read_to_end(&mut bytes).map(|_| bytes)
}
