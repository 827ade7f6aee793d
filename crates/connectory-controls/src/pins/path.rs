//! Finding a rule's dotted path in a schema, and fitting the rule's values to what is there.

use connectory_toolkit::{nearest, unknown};
use serde_json::{Value, json};

use super::{PinError, spelling};
use crate::arguments::Validator;
use crate::quote::shortened;
use crate::schema::{Declaration, Place, gather_definitions};

/// Deeper than arguments may nest.
const MOST_STEPS: usize = 64;

#[derive(Debug, PartialEq)]
pub(super) struct Segment {
    pub name: String,
    pub is_list: bool,
    stem: String,
    /// Declared names with the same stem. The upstream tells these apart itself.
    lookalikes: Vec<String>,
}

impl Segment {
    /// Whether `key` is another spelling of this step's name.
    pub(super) fn is_imitated_by(&self, key: &str) -> bool {
        key != self.name
            && (spelling::stem(key).eq(self.stem.chars()) || spelling::is_nameless(key))
            && !self.lookalikes.iter().any(|declared| declared == key)
    }
}

pub(super) struct Target<'a> {
    pub path: &'a str,
    pub steps: Vec<Segment>,
    root: &'a Value,
    /// Empty inside a free-form object.
    declarations: Vec<Declaration<'a>>,
}

/// Where a path may go on with a name that the schema does not declare.
#[derive(Clone, Copy)]
enum Undeclared {
    /// Where the schema asks for such names, so that a manager's slip is an error.
    Invited,
    /// Wherever an agent could send one.
    Tolerated,
}

impl<'a> Target<'a> {
    pub(super) fn find(root: &'a Value, path: &'a str) -> Result<Self, PinError> {
        Self::walk(root, path, Undeclared::Invited)
    }

    /// `None` if the schema already refuses whatever is sent at `path`.
    pub(super) fn reach(root: &'a Value, path: &'a str) -> Option<Self> {
        Self::walk(root, path, Undeclared::Tolerated).ok()
    }

    fn walk(root: &'a Value, path: &'a str, undeclared: Undeclared) -> Result<Self, PinError> {
        let mut target = Self { path, steps: Vec::new(), root, declarations: Vec::new() };
        let mut parent = Place::of(root, root);
        let mut rest = Some(path);
        while let Some(remaining) = rest {
            let name = target.next_name(&parent, remaining, undeclared)?;
            rest = remaining[name.len()..].strip_prefix('.');
            target.declarations = parent.property(name);
            let place = target.place();
            let stem: String = spelling::stem(name).collect();
            let lookalikes = parent
                .names()
                .filter(|other| *other != name && spelling::stem(other).eq(stem.chars()))
                .map(str::to_owned)
                .collect();
            let is_list = place.is_list();
            target.steps.push(Segment { name: name.to_owned(), is_list, stem, lookalikes });
            parent = place;
        }
        Ok(target)
    }

    pub(super) fn is_declared(&self) -> bool {
        !self.declarations.is_empty()
    }

    pub(super) fn default(&self) -> Option<&'a Value> {
        self.place().values("default").find(|default| !default.is_null())
    }

    /// `value`, in the type that the argument has.
    pub(super) fn fit(&self, value: &Value) -> Result<Value, PinError> {
        let alone = spelling::conversions(value);
        let in_list = alone.iter().map(|value| json!([value]));
        let candidates = alone.iter().cloned().chain(in_list);
        self.first_accepted(self.validator(&self.declarations).as_ref(), value, candidates)
    }

    /// `values`, in the type that the argument has or, if it is an array, that its elements have.
    pub(super) fn fit_elements(&self, values: &[Value]) -> Result<Vec<Value>, PinError> {
        let place = self.place();
        let validator = if place.is_list() {
            let items = place.values("items");
            let items = items.map(|schema| Declaration { schema, is_alternative: true });
            self.validator(&items.collect::<Vec<_>>())
        } else {
            self.validator(&self.declarations)
        };
        let fit =
            |value| self.first_accepted(validator.as_ref(), value, spelling::conversions(value));
        values.iter().map(fit).collect()
    }

    fn place(&self) -> Place<'a> {
        Place::new(self.root, self.declarations.clone())
    }

    /// The name that `remaining` starts with. A declared name may itself hold dots.
    fn next_name(
        &self,
        parent: &Place<'a>,
        remaining: &'a str,
        undeclared: Undeclared,
    ) -> Result<&'a str, PinError> {
        let declared = parent.leading_name(remaining);
        let name = remaining.split('.').next().unwrap_or_default();
        let is_slip = || {
            nearest(name, parent.names()).is_some_and(|near| near.len().abs_diff(name.len()) <= 1)
        };
        let is_open = || match undeclared {
            Undeclared::Invited => {
                (parent.invites_others() && !is_slip())
                    || (!self.steps.is_empty() && parent.is_free_form())
            }
            Undeclared::Tolerated => parent.tolerates_others(),
        };
        let found = declared.or_else(|| (!name.is_empty() && is_open()).then_some(name));
        found.filter(|_| self.steps.len() < MOST_STEPS).ok_or_else(|| {
            PinError::UnknownPath(self.unknown(parent, self.path.len() - remaining.len()))
        })
    }

    /// Suggests a name from where the path went wrong, or the same name one level down.
    fn unknown(&self, parent: &Place<'a>, known_bytes: usize) -> String {
        let (known, remaining) = self.path.split_at(known_bytes);
        let name = remaining.split('.').next().unwrap_or_default();
        let holds_it = |child: &&str| {
            Place::new(self.root, parent.property(child)).names().any(|inner| inner == name)
        };
        let meant = match parent.names().find(holds_it) {
            Some(child) => Some(format!("{known}{child}.{remaining}")),
            None => nearest(name, parent.names())
                .map(|near| format!("{known}{near}{}", &remaining[name.len()..])),
        };
        unknown("argument", self.path, meant)
    }

    /// `None` if the schema cannot be compiled, which the tool's own validator reports.
    fn validator(&self, declarations: &[Declaration<'_>]) -> Option<Validator> {
        let schemas = |is_alternative: bool| {
            let chosen = declarations.iter().filter(|one| one.is_alternative == is_alternative);
            chosen.map(|one| one.schema.clone()).collect::<Vec<_>>()
        };
        let (mut all, alternatives) = (schemas(false), schemas(true));
        all.push(if alternatives.is_empty() {
            json!({})
        } else {
            json!({ "anyOf": alternatives })
        });
        let mut schema = json!({ "properties": { self.path: { "allOf": all } } });
        if let Some(dialect) = self.root.get("$schema") {
            schema["$schema"] = dialect.clone();
        }
        gather_definitions(&mut schema, self.root);
        Validator::new(&schema.into()).ok()
    }

    fn first_accepted(
        &self,
        validator: Option<&Validator>,
        value: &Value,
        candidates: impl IntoIterator<Item = Value>,
    ) -> Result<Value, PinError> {
        let check = |candidate: &Value| {
            validator.map_or(Ok(()), |validator| validator.check(&json!({ self.path: candidate })))
        };
        let Err(refusal) = check(value) else { return Ok(value.clone()) };
        candidates.into_iter().find(|candidate| check(candidate).is_ok()).ok_or_else(|| {
            let path = self.path.to_owned();
            PinError::Value { path, value: shortened(value), reason: refusal.message }
        })
    }
}
