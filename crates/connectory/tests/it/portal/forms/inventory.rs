//! The routes and buttons that the portal's source has, so that no new one can go untried.

use std::path::Path;

/// The routes whose paths the source gives by name.
const NAMED: [(&str, &str); 4] = [
    ("AUTHORIZE_PATH", "/oauth/authorize"),
    ("CALLBACK_PATH", "/sso/callback"),
    ("SIGN_IN_PATH", "/sign-in"),
    ("SIGN_OUT_PATH", "/sign-out"),
];

pub(super) struct Inventory {
    pub(super) pages: Vec<String>,
    pub(super) posts: Vec<String>,
    /// As templates write them, so with expressions and branches.
    pub(super) labels: Vec<String>,
    /// What buttons send as `do`.
    pub(super) verbs: Vec<String>,
}

impl Inventory {
    pub(super) fn read() -> Self {
        let root = Path::new(env!("CARGO_MANIFEST_DIR"));
        let [pages, posts, labels, verbs] = <[_; 4]>::default();
        let mut inventory = Self { pages, posts, labels, verbs };
        let sources = ["src/portal", "src/authorize/page.rs"].map(|it| texts(&root.join(it)));
        sources.concat().iter().for_each(|source| inventory.add_routes(source));
        texts(&root.join("templates")).iter().for_each(|template| inventory.add_buttons(template));
        inventory
    }

    /// The most specific route that has this path.
    pub(super) fn route_of(&self, path: &str) -> &str {
        let fits = |route: &&String| {
            let mut segments = route.split('/').zip(path.split('/'));
            route.split('/').count() == path.split('/').count()
                && segments.all(|(own, given)| own == given || own.starts_with('{'))
        };
        let routes = self.pages.iter().chain(&self.posts).filter(fits);
        routes.min_by_key(|it| it.matches('{').count()).unwrap_or_else(|| panic!("no route {path}"))
    }

    fn add_routes(&mut self, source: &str) {
        let before = self.posts.len();
        for rest in source.split(".route(").skip(1) {
            let (path, handlers) = rest.split("\n}").next().unwrap().split_once(',').unwrap();
            let named = NAMED.iter().find(|(name, _)| *name == path.trim()).map(|it| it.1);
            let Some(path) = named.or(path.trim().strip_prefix('"')) else { continue };
            for (method, routes) in [("get(", &mut self.pages), ("post(", &mut self.posts)] {
                routes.extend(handlers.contains(method).then(|| path.replace('"', "")));
            }
        }
        let found = self.posts.len() - before;
        assert_eq!(found, source.matches("post(").count(), "a route cannot be read in {source}");
    }

    fn add_buttons(&mut self, template: &str) {
        for (place, _) in template.match_indices("<button") {
            let (before, button) = template.split_at(place);
            let form =
                before.rsplit_once("<form").map(|it| it.1).filter(|it| !it.contains("</form"));
            let (tag, label) = button.split("</button>").next().unwrap().rsplit_once('>').unwrap();
            // A part has no form of its own.
            let posts = form.is_none_or(|it| it.split('>').next().unwrap().contains("\"post\""));
            if posts && !tag.contains("type=\"button\"") {
                self.labels.push(label.to_owned());
                let verb = tag.split_once("name=\"do\" value=\"").map(|it| it.1.split('"').next());
                self.verbs.extend(verb.flatten().filter(|it| !it.contains('{')).map(String::from));
            }
        }
        for call in template.split("ui::confirm(").skip(1) {
            let texts = call.split("%}").next().unwrap().split('"').skip(1).step_by(2);
            let words = Vec::from_iter(texts.filter(|it| it.starts_with(char::is_alphabetic)));
            let [verb, label] = words[..] else { panic!("a confirmation cannot be read: {call}") };
            self.verbs.push(verb.to_owned());
            self.labels.push(label.to_owned());
        }
    }
}

/// Whether every piece of text in a template's label is in one of the labels that were pressed.
pub(super) fn is_among(label: &str, pressed: &[&str]) -> bool {
    if !label.contains('{') {
        return label.is_empty() || pressed.contains(&label);
    }
    let mut pieces = label.split('}').map(|piece| piece.split('{').next().unwrap());
    pieces.all(|piece| pressed.iter().any(|it| it.contains(piece)))
}

fn texts(path: &Path) -> Vec<String> {
    match path.read_dir() {
        Ok(entries) => entries.flat_map(|entry| texts(&entry.unwrap().path())).collect(),
        Err(_) => vec![std::fs::read_to_string(path).unwrap()],
    }
}
