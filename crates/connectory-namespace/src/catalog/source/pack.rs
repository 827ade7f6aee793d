//! Turns a path on the operator's machine into one upload that [`find`](super::find) can read.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::{fs, iter};

use flate2::{Compression, write::GzEncoder};
use walkdir::WalkDir;

use super::tree::{self, MAX_ICON_BYTES, Role};
use super::{MAX_SOURCE_BYTES, MIB, SourceError, Tier, formats};

/// A file name and the bytes to send under it.
///
/// A file goes as it is, unless it is part of a Power Platform connector, which needs the files
/// beside it. A folder goes as a `.tar.gz` of the files that can matter. Links that lead out of the
/// folder are left out.
pub fn pack(path: &Path) -> Result<(String, Vec<u8>), SourceError> {
    let real = path.canonicalize().map_err(unreadable(path))?;
    if real.is_dir() {
        return archive(&real, &files(&real, usize::MAX)?);
    }
    if let Some(folder) = real.parent()
        && let Some(files) = connector_files(folder, &real)
    {
        return archive(folder, &files);
    }
    let file = fs::File::open(&real).map_err(unreadable(path))?;
    check_size(path, file.metadata().map_err(unreadable(path))?.len())?;
    let mut bytes = Vec::new();
    file.take(MAX_SOURCE_BYTES + 1).read_to_end(&mut bytes).map_err(unreadable(path))?;
    check_size(path, bytes.len() as u64)?;
    Ok((file_name(path), bytes))
}

/// The files of the Power Platform connector that `file` is the definition or the properties of.
fn connector_files(folder: &Path, file: &Path) -> Option<Vec<(PathBuf, Role)>> {
    let name = file_name(file).to_ascii_lowercase();
    let is_definition = formats::is_folders_definition(&name);
    if !is_definition && Role::of(&name) != Some(Role::Properties) {
        return None;
    }
    let mut files = files(folder, 1).ok()?;
    files.retain(|(path, role)| !is_definition || *role != Role::Document || path == file);
    files.iter().any(|(_, role)| *role == Role::Properties).then_some(files)
}

fn files(root: &Path, depth: usize) -> Result<Vec<(PathBuf, Role)>, SourceError> {
    let walk = WalkDir::new(root).min_depth(1).max_depth(depth).sort_by_file_name();
    let mut files = Vec::new();
    for entry in walk.into_iter().filter_entry(|entry| !tree::is_clutter(&file_name(entry.path())))
    {
        let entry = entry.map_err(|error| {
            let path = error.path().unwrap_or(root).to_owned();
            unreadable(&path)(error.into_io_error().unwrap_or(io::ErrorKind::Other.into()))
        })?;
        let is_inside = |target: PathBuf| target.starts_with(root) && target.is_file();
        if let Some(role) = Role::of(&file_name(entry.path()))
            && (entry.file_type().is_file() || entry.path().canonicalize().is_ok_and(is_inside))
        {
            files.push((entry.into_path(), role));
        }
    }
    Ok(files)
}

fn archive(root: &Path, files: &[(PathBuf, Role)]) -> Result<(String, Vec<u8>), SourceError> {
    let top = top_folders(root);
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    for (path, role) in files {
        let inside = top.join(path.strip_prefix(root).unwrap_or(path));
        append(&mut archive, path, *role, &inside).map_err(unreadable(path))?;
        check_size(root, archive.get_ref().get_ref().len() as u64)?;
    }
    let bytes = archive.into_inner().and_then(GzEncoder::finish).map_err(unreadable(root))?;
    Ok((file_name(root), bytes))
}

/// What the archive must keep of the path to `root`: its name, which names a connector, and the
/// folder above it that gives a tier.
fn top_folders(root: &Path) -> PathBuf {
    let mut above = root.ancestors().skip(1).map(file_name);
    let tier_folder = above.find(|name| Tier::of_folder(name).is_some());
    // A hidden folder that was asked for by name is not clutter.
    let own = file_name(root).trim_start_matches('.').to_owned();
    tier_folder.into_iter().chain(iter::once(own)).collect()
}

fn append(
    archive: &mut tar::Builder<impl io::Write>,
    path: &Path,
    role: Role,
    inside: &Path,
) -> io::Result<()> {
    let file = fs::File::open(path)?;
    let size = match (role, file.metadata()?.len()) {
        (Role::Script, _) => 0,
        (Role::Icon, size) if size > MAX_ICON_BYTES => return Ok(()),
        (_, size) => size,
    };
    let mut header = tar::Header::new_gnu();
    header.set_size(size);
    header.set_mode(0o644);
    archive.append_data(&mut header, inside, file.take(size))
}

fn check_size(path: &Path, size: u64) -> Result<(), SourceError> {
    if size <= MAX_SOURCE_BYTES {
        return Ok(());
    }
    let limit = format!("{} MiB for one source", MAX_SOURCE_BYTES / MIB);
    Err(SourceError::OverLimit { place: place(path), limit })
}

fn unreadable(path: &Path) -> impl Fn(io::Error) -> SourceError {
    move |cause| SourceError::Unreadable { place: place(path), cause }
}

fn place(path: &Path) -> String {
    tree::printable(&path.to_string_lossy())
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
