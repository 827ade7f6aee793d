//! Lists the files of `connectors`, so that adding a built-in service is adding its file.

use std::fmt::Write;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=connectors");
    let mut files = Vec::new();
    for entry in fs::read_dir("connectors")? {
        files.extend(entry?.file_name().into_string());
    }
    files.sort();
    let (mut list, mut digest) = (String::new(), DefaultHasher::new());
    for name in files.iter().filter_map(|file| file.strip_suffix(".yaml")) {
        (name, fs::read(format!("connectors/{name}.yaml"))?).hash(&mut digest);
        let path = format!(r#"concat!(env!("CARGO_MANIFEST_DIR"), "/connectors/{name}.yaml")"#);
        writeln!(list, "BuiltIn {{ name: {name:?}, text: include_str!({path}) }},")?;
    }
    // A start compares this with the store, and so need not read the files.
    println!("cargo::rustc-env=BUILT_IN_DIGEST={:x}", digest.finish());
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("built_in.rs"), format!("&[{list}]"))?)
}
