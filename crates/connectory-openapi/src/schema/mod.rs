//! A tool's input schema: its arguments and its body, in as much detail as the budget allows.
//!
//! The toolkit writes each schema in a portable form. This decides which schemas a tool has, and
//! lowers the detail of all of them together, so that a huge body costs description and depth but
//! never an argument.

use connectory_toolkit::prose;
use connectory_toolkit::schema::{self, Builder, Detail, MAX_SCHEMA_BYTES, OverBudget, Position};
use serde_json::{Map, Value, json};

use crate::call::payload::Payload;
use crate::plan::Plan;
use crate::plan::body::{Body, Files};
use crate::plan::media::{self, Media};
use crate::plan::parameter::BODY;
use crate::plan::patch::PATCH_TYPE;
use crate::power_platform::annotations::{Annotated, Annotations};

pub(crate) fn of(plan: &Plan<'_>) -> Value {
    let fitting = Detail::FALLING.into_iter().find_map(|detail| {
        let schema = build(plan, &mut Builder::new(&Annotations, detail, MAX_SCHEMA_BYTES)).ok()?;
        (schema.to_string().len() <= MAX_SCHEMA_BYTES).then_some(schema)
    });
    // Hundreds of parameters outgrow the budget with their names alone, and none may be lost.
    let least = || build(plan, &mut Builder::new(&Annotations, Detail::LEAST, usize::MAX)).ok();
    fitting.or_else(least).unwrap_or_default()
}

fn build(plan: &Plan<'_>, builder: &mut Builder) -> Result<Value, OverBudget> {
    let (mut properties, mut required) = (Map::new(), Vec::new());
    for parameter in &plan.arguments {
        let at = Position { in_choice: true, ..Position::default() };
        let mut schema = builder.build(&parameter.shape, parameter.declared, at)?;
        if let Some(comparison) = parameter.comparison() {
            let own = schema["description"].as_str().unwrap_or_default();
            schema["description"] = prose::joined(&comparison, own).into();
        }
        properties.insert(parameter.argument.clone(), schema);
        required.extend(parameter.required.then_some(parameter.argument.as_str()));
    }
    if let Some(body) = plan.body.as_ref().filter(|body| body.is_argument()) {
        let mut schema = body_schema(body, &plan.withheld, builder)?;
        if let Some(patches) = &plan.recipe.patches {
            patches.widen(&mut schema);
            patches.choice().map(|choice| properties.entry(PATCH_TYPE).or_insert(choice));
        }
        let has_fallback = plan.recipe.payload.as_ref().is_some_and(Payload::has_fallback);
        let is_needed = if has_fallback { schema.get("required").is_some() } else { body.required };
        required.extend(is_needed.then_some(BODY));
        properties.insert(BODY.to_owned(), schema);
    }
    let mut schema = json!({"type": "object", "properties": properties});
    if !required.is_empty() {
        schema["required"] = json!(required);
    }
    schema["additionalProperties"] = false.into();
    Ok(schema)
}

fn body_schema(
    body: &Body<'_>,
    withheld: &[String],
    builder: &mut Builder,
) -> Result<Value, OverBudget> {
    let shape = body.shape();
    let description = builder.description(&shape, body.declared);
    let files_at = match body.template {
        Some(_) => Some((0, usize::MAX)),
        None => (body.written_as == Media::Multipart).then_some((1, 1)),
    };
    let mut schema = match body.written_as {
        Media::Binary => return Ok(schema::file(&description, &[])),
        Media::Text if !shape.is_a("string") => {
            let form = format!("Text, as {}.", prose::line(media::essence(&body.media_type), 100));
            return Ok(
                json!({"type": "string", "description": prose::joined(&description, &form)}),
            );
        }
        _ => builder.build(
            &shape,
            body.declared,
            Position { files_at, withheld, ..Position::default() },
        )?,
    };
    if schema.get("type").is_none() && (body.has_fields() || shape.is_dynamic()) {
        schema["type"] = "object".into();
    }
    if body.written_as == Media::Multipart {
        show_files(body, &mut schema);
    }
    Ok(schema)
}

/// Says where a multipart form takes files, though its schema does not.
fn show_files(body: &Body<'_>, form: &mut Value) {
    let description =
        |schema: &Value| schema["description"].as_str().unwrap_or_default().to_owned();
    let fields = body.fields();
    let mut is_open = fields.is_empty() && body.other_files() == Files::Perhaps;
    for (name, field) in &fields {
        let files = body.files(name, field);
        is_open |= files == Files::Perhaps;
        let shown = form.get_mut("properties").and_then(|all| all.get_mut(name));
        let each =
            if field.is_a("array") { shown.and_then(|it| it.get_mut("items")) } else { shown };
        let is_blank = |each: &&mut Value| each.get("type").or(each.get("anyOf")).is_none();
        if let Some(each) = each.filter(|each| files == Files::Always && is_blank(each)) {
            *each = schema::file(&description(each), &["filename"]);
        }
    }
    if is_open {
        let hint = "Give a field that is a file as {filename, content_type?, text | base64}, or as \
                    {handle: \"cty_file_…\"}.";
        form["description"] = prose::joined(&description(form), hint).into();
    }
}
