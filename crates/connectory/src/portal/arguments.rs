//! A tool's arguments as the rows of a form.

use serde_json::{Value, json};

use crate::schema::{is_file, requires, type_of, without_null};

/// An object that would take a form past either limit stays one row.
const DEEPEST: usize = 4;
const MOST_ROWS: usize = 300;

pub(super) struct Argument<'a> {
    /// The names of the objects that it is in, outermost first, and then its own.
    names: Vec<&'a str>,
    /// It and every object around it.
    pub(super) is_required: bool,
    description: &'a str,
    /// Without the alternative of being null.
    pub(super) schema: &'a Value,
}

impl<'a> Argument<'a> {
    pub(super) fn name(&self) -> &str {
        self.names.last().copied().unwrap_or_default()
    }

    /// As pins name it.
    pub(super) fn path(&self) -> String {
        self.names.join(".")
    }

    pub(super) fn description(&self) -> String {
        connectory_toolkit::abridged(self.description, 240)
    }

    /// Empty unless it is an object that names some.
    fn fields(&self) -> Vec<Self> {
        let all = self.schema["properties"].as_object().filter(|_| !is_file(self.schema));
        let field = |(name, own): (&'a String, &'a Value)| {
            let schema = without_null(own);
            let description = own["description"].as_str().or(schema["description"].as_str());
            Self {
                names: [self.names.as_slice(), &[name]].concat(),
                is_required: self.is_required && requires(self.schema, name),
                description: description.unwrap_or_default(),
                schema,
            }
        };
        all.into_iter().flatten().map(field).collect()
    }
}

/// The arguments, with an object's own fields in place of the object.
pub(super) fn of(schema: &Value) -> Vec<Argument<'_>> {
    let whole = Argument { names: Vec::new(), is_required: true, description: "", schema };
    let mut rows = whole.fields();
    for _ in 1..DEEPEST {
        let mut count = rows.len();
        let open = |row| match Argument::fields(&row) {
            fields if fields.is_empty() || count + fields.len() > MOST_ROWS => vec![row],
            fields => {
                count += fields.len() - 1;
                fields
            }
        };
        rows = rows.into_iter().flat_map(open).collect();
    }
    rows
}

/// The object that a tool is called with.
pub(super) fn assemble<'a>(
    schema: &Value,
    given: impl IntoIterator<Item = (Argument<'a>, Value)>,
) -> Value {
    let mut arguments = json!({});
    for (argument, value) in given {
        *argument.names.iter().fold(&mut arguments, |outer, name| &mut outer[name]) = value;
    }
    add_required_objects(schema, &mut arguments);
    arguments
}

/// An object that is required is there even if none of its fields was filled in.
fn add_required_objects(schema: &Value, value: &mut Value) {
    let Some((declared, members)) = schema["properties"].as_object().zip(value.as_object_mut())
    else {
        return;
    };
    for (name, own) in declared {
        let own = without_null(own);
        if requires(schema, name) && type_of(own) == Some("object") && !is_file(own) {
            members.entry(name).or_insert_with(|| json!({}));
        }
        if let Some(member) = members.get_mut(name) {
            add_required_objects(own, member);
        }
    }
}
