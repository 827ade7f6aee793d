//! Follows a page as its reader would, in a shell.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::Path;

use connectory_testbed::{Connectory, Invocation};
use tempfile::TempDir;

use crate::BINARY;

/// Each fenced block's language and text.
pub(crate) fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap())
}

/// Follows a page whose reader is the admin of a running server.
pub(crate) async fn run_examples(server: &Connectory, page: &str) {
    let reader = Reader::new()
        .with("CONNECTORY_URL", server.url())
        .with("CONNECTORY_TOKEN", server.key())
        .with("CONNECTORY_DATA_DIR", server.data_dir())
        .with("GITEA_SECRET", "not-a-real-secret");
    reader.follow(page).await;
}

/// An empty folder, some variables, and `connectory` on the path.
pub(super) struct Reader {
    folder: TempDir,
    programs: OsString,
    variables: Vec<(&'static str, OsString)>,
}

impl Reader {
    pub(super) fn new() -> Self {
        let programs = Path::new(BINARY).parent().unwrap().into();
        Self { folder: tempfile::tempdir().unwrap(), programs, variables: Vec::new() }
    }

    pub(super) fn with(mut self, name: &'static str, value: impl AsRef<OsStr>) -> Self {
        self.variables.push((name, value.as_ref().to_owned()));
        self
    }

    pub(super) fn with_program(mut self, program: &Path) -> Self {
        self.programs.extend([OsStr::new(":"), program.parent().unwrap().as_os_str()]);
        self
    }

    pub(super) fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub(super) fn shell(&self, commands: &str) -> Invocation {
        let script = format!("cd \"$FOLDER\"\nPATH=\"$PROGRAMS:$PATH\"\n{commands}");
        let shell = Invocation::new("sh").args(["-ec", &script]);
        let shell = shell.env("FOLDER", self.folder()).env("PROGRAMS", &self.programs);
        self.variables.iter().fold(shell, |shell, (name, value)| shell.env(name, value))
    }

    /// Saves each YAML or JavaScript block as the file that its first line names, runs the `sh`
    /// blocks in one shell, and gives what they printed.
    pub(super) async fn follow(&self, page: &str) -> String {
        for (_, text) in blocks(page).filter(|(language, _)| matches!(*language, "yaml" | "js")) {
            let (_comment, name) = text.lines().next().unwrap().split_once(' ').unwrap();
            fs::write(self.folder().join(name), text).unwrap();
        }
        let printed = self.shell(&commands(page)).run().await.success();
        assert_printed(page, &printed);
        printed
    }
}

pub(super) fn commands(page: &str) -> String {
    blocks(page).filter(|(language, _)| *language == "sh").map(|(_, text)| text).collect()
}

/// Each `text` block of the page is part of what was printed, with `…` standing for anything.
pub(super) fn assert_printed(page: &str, printed: &str) {
    for (_, expected) in blocks(page).filter(|(language, _)| *language == "text") {
        let rest = expected
            .split('…')
            .try_fold(printed, |rest, part| Some(rest.split_once(part.trim())?.1));
        assert!(rest.is_some(), "{expected}\nis not in\n{printed}");
    }
}
