//! Which files a program may use: what it needs to run, and what its entry lists.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

/// Programs, libraries and the public parts of `/etc`, `/proc` and `/sys`.
const SYSTEM: &str = "/bin /lib /lib32 /lib64 /nix/store /sbin /usr \
    /etc/alternatives /etc/ca-certificates /etc/crypto-policies /etc/fonts /etc/gai.conf \
    /etc/gitconfig /etc/group /etc/host.conf /etc/hosts /etc/ld.so.cache /etc/locale.alias \
    /etc/localtime /etc/mime.types /etc/nsswitch.conf /etc/os-release /etc/passwd /etc/pki/ca-trust \
    /etc/pki/tls/certs /etc/protocols /etc/resolv.conf /etc/services /etc/ssl/certs \
    /etc/ssl/openssl.cnf /etc/timezone \
    /proc/cpuinfo /proc/filesystems /proc/loadavg /proc/meminfo /proc/stat /proc/uptime /proc/version \
    /sys/devices/system/cpu /sys/fs/cgroup /sys/kernel/mm/transparent_hugepage \
    /dev/random /dev/urandom";
const DEVICES: [&str; 3] = ["/dev/full", "/dev/null", "/dev/zero"];
/// A program in a folder of such a name has the rest of its installation beside that folder.
const PROGRAM_FOLDERS: [&str; 4] = ["bin", "sbin", "shims", ".bin"];
const INSTALLED_PARTS: [&str; 5] = ["lib", "lib64", "libexec", "pyvenv.cfg", "ssl"];
/// A script's interpreter may be a script too.
const LONGEST_CHAIN: usize = 4;
/// These name files of certificate authorities, and are passed on to a program with a network.
pub(crate) const TRUST_VARIABLES: [&str; 4] =
    ["NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "SSL_CERT_DIR", "SSL_CERT_FILE"];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Access {
    pub(crate) readable: BTreeSet<PathBuf>,
    pub(crate) writable: BTreeSet<PathBuf>,
    pub(crate) network: bool,
}

/// What no entry can give a program.
pub(crate) struct Protected {
    secret: Vec<PathBuf>,
    /// It holds every entry's keys, and whoever could write it could choose a command.
    config: PathBuf,
}

impl Protected {
    pub(crate) fn new(secret: &[&Path], config: &Path) -> Self {
        let real = |path: &&Path| path.canonicalize().unwrap_or_else(|_| path.to_path_buf());
        Self { secret: secret.iter().map(real).collect(), config: config.to_owned() }
    }

    fn reached_by(&self, path: &Path) -> Option<&Path> {
        let overlaps = |secret: &&PathBuf| secret.starts_with(path) || path.starts_with(secret);
        self.secret.iter().find(overlaps).map(PathBuf::as_path)
    }
}

impl Access {
    pub(crate) fn to_run(
        program: &Path,
        args: &[String],
        cwd: Option<&Path>,
        network: bool,
        protected: &Protected,
    ) -> Result<Self, String> {
        let writable = DEVICES.into_iter().map(PathBuf::from).collect();
        let mut access = Self { readable: BTreeSet::new(), writable, network };
        for path in SYSTEM.split_whitespace().filter_map(|path| Path::new(path).canonicalize().ok())
        {
            let config = Some(protected.config.as_path()).filter(|it| it.starts_with(&path));
            if let Some(secret) = protected.reached_by(&path).or(config) {
                return Err(format!(
                    "Every program may read {}, so move {} out of it.",
                    path.display(),
                    secret.display()
                ));
            }
            access.readable.insert(path);
        }
        if let Some(cwd) = cwd {
            access.add(cwd, false, protected)?;
        }

        let programs =
            std::iter::successors(Some(program.to_owned()), |script| interpreter(script));
        let scripts = args.iter().map(|arg| cwd.unwrap_or(Path::new("/")).join(arg));
        let mut needed = Vec::new();
        for file in programs.take(LONGEST_CHAIN).chain(scripts.filter(|arg| arg.is_file())) {
            let real = file.canonicalize().ok();
            needed.extend(real.iter().chain([&file]).flat_map(|file| installation(file)));
        }
        needed.extend(TRUST_VARIABLES.iter().filter_map(std::env::var_os).map(PathBuf::from));
        // These are guesses, so one that would give too much is left out.
        let home = std::env::home_dir().unwrap_or_default();
        let needed = needed.iter().filter_map(|path| path.canonicalize().ok());
        access.readable.extend(needed.filter(|path| {
            protected.reached_by(path).is_none()
                && !home.starts_with(path)
                && !protected.config.starts_with(path)
        }));
        Ok(access)
    }

    pub(crate) fn add(
        &mut self,
        path: &Path,
        is_writable: bool,
        protected: &Protected,
    ) -> Result<(), String> {
        let shown = path.display();
        let real = path.canonicalize().map_err(|cause| format!("Cannot use {shown}: {cause}."))?;
        let config = Some(protected.config.as_path()).filter(|it| it.starts_with(&real));
        let processes =
            Some(Path::new("/proc")).filter(|it| it.starts_with(&real) || real.starts_with(it));
        if let Some(secret) = protected.reached_by(&real).or(config).or(processes) {
            return Err(format!(
                "{shown} would let the program reach {}. Name a narrower path.",
                secret.display()
            ));
        }
        if is_writable { &mut self.writable } else { &mut self.readable }.insert(real);
        Ok(())
    }
}

/// The file, and the folders in which the rest of its software is likely to be.
fn installation(file: &Path) -> Vec<PathBuf> {
    let mut found = vec![file.to_owned()];
    let modules = file.ancestors().filter(|folder| folder.ends_with("node_modules"));
    found.extend(modules.last().map(Path::to_owned));
    let folder = file.parent().filter(|it| PROGRAM_FOLDERS.iter().any(|name| it.ends_with(name)));
    if let Some((folder, prefix)) = folder.and_then(|folder| Some((folder, folder.parent()?))) {
        // Never the prefix itself, which may be a project or `~/.cargo`, with credentials in it.
        found.push(folder.to_owned());
        found.extend(INSTALLED_PARTS.map(|part| prefix.join(part)));
    }
    found
}

/// The program that a script's first line names, directly or through `env`.
fn interpreter(script: &Path) -> Option<PathBuf> {
    let mut line = String::new();
    BufReader::new(File::open(script).ok()?.take(512)).read_line(&mut line).ok()?;
    let mut words = line.strip_prefix("#!")?.split_whitespace();
    let named = words.find(|word| !word.ends_with("/env") && !word.starts_with('-'))?;
    which::which(named).ok()
}
