//! What a definition's operations take, told without a connection. An outline builds no schema, so
//! a whole catalog can be outlined as it is imported.

use std::collections::HashSet;

use connectory_toolkit::Tool;
use connectory_toolkit::lenient::Lenient;
use connectory_toolkit::prose::{self, SUMMARY_BYTES, TITLE_BYTES};
use connectory_toolkit::schema::Shape;
use connectory_toolkit::{ParameterOutline, Trigger};
use serde_json::Value;

use crate::binding::settings::Settings;
use crate::definition::operation::{Operation, Role};
use crate::definition::{Definition, title};
use crate::error::{CompileError, PlanError};
use crate::plan::parameter::BODY;
use crate::plan::{Context, Plan};

impl Definition {
    /// Empty for an action that cannot run.
    pub fn parameters(&self, action: &str) -> Vec<ParameterOutline> {
        let outlined = self.under_any_scheme(action, |operation, context| {
            Ok(outline(&self.plan(operation, context)?))
        });
        outlined.unwrap_or_default()
    }

    /// The action's tool under the most preferred way of authenticating that lets it run.
    pub fn preview(&self, action: &str) -> Result<Tool, CompileError> {
        self.under_any_scheme(action, |operation, context| Ok(self.tool(operation, context)?.1))
    }

    pub fn triggers(&self) -> Vec<Trigger> {
        let triggers = self.operations.iter().filter(|it| it.identity.role == Role::Trigger);
        let trigger = |operation: &Operation| {
            let declared = operation.declared(&self.source().definition);
            let description = declared.operation.text("description").unwrap_or_default();
            Trigger {
                name: operation.identity.name.clone(),
                title: title(operation, declared.operation),
                description: prose::description(description, SUMMARY_BYTES),
                is_webhook: [declared.item, declared.operation]
                    .iter()
                    .any(|owner| owner.present("x-ms-notification-content").is_some()),
            }
        };
        triggers.map(trigger).collect()
    }

    fn under_any_scheme<T>(
        &self,
        action: &str,
        work: impl Fn(&Operation, Context<'_>) -> Result<T, PlanError>,
    ) -> Result<T, CompileError> {
        let operation = self.selectable(action)?;
        let mut first_failure = None;
        for scheme in &self.schemes {
            let settings = Settings::samples(&scheme.public.settings);
            match work(operation, self.unbound(operation, scheme, &settings)) {
                Ok(done) => return Ok(done),
                Err(error) => first_failure = first_failure.or_else(|| Some(error.to_string())),
            }
        }
        let reason = first_failure.unwrap_or_default();
        Err(CompileError::NotRunnable { action: action.to_owned(), reason })
    }
}

fn outline(plan: &Plan<'_>) -> Vec<ParameterOutline> {
    let mut all = Vec::from_iter(plan.arguments.iter().map(|it| {
        let name = it.declared.text("x-name").unwrap_or(&it.name);
        parameter(name, &it.argument, it.declared, &it.shape, it.required)
    }));
    if let Some(body) = plan.body.as_ref().filter(|body| body.is_argument()) {
        let name = body.declared.text("name").unwrap_or(BODY);
        all.push(parameter(name, BODY, body.declared, &body.shape(), body.required));
    }
    let mut taken: HashSet<_> = all.iter().map(|it| it.argument.clone()).collect();
    for parameter in all.iter_mut().filter(|it| it.name != it.argument) {
        if !taken.insert(parameter.name.clone()) {
            parameter.name.clone_from(&parameter.argument);
        }
    }
    all
}

fn parameter(
    name: &str,
    argument: &str,
    declared: &Value,
    shape: &Shape<'_>,
    required: bool,
) -> ParameterOutline {
    let text = |key| declared.text(key).or_else(|| shape.text(key)).unwrap_or_default();
    ParameterOutline {
        name: prose::printable(name),
        argument: argument.to_owned(),
        title: prose::line(text("x-ms-summary"), TITLE_BYTES),
        description: prose::description(text("description"), SUMMARY_BYTES),
        json_type: shape.types().first().map(|it| (*it).to_owned()),
        required,
    }
}
