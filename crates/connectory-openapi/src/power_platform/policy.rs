//! Power Platform's policies: the changes that a connector makes to a request on its way out.

use connectory_toolkit::lenient::{Lenient, plain};
use http::Method;
use serde_json::Value;

use crate::error::Obstacle;
use crate::plan::parameter::Place;
use crate::plan::template::{self, Part, Template};

pub(crate) struct Policy {
    /// Empty for all of them.
    operations: Vec<String>,
    pub rule: Rule,
}

pub(crate) enum Rule {
    Host(Template),
    Set { place: Place, name: String, value: Template, existing: Existing },
    Route { path: Template, method: Option<Method> },
    Unsupported(Obstacle),
}

/// What becomes of a header or query parameter that is there already.
#[derive(Clone, Copy)]
pub(crate) enum Existing {
    Override,
    Keep,
    Append,
}

impl Policy {
    /// The policies that bear on a request, in the order in which they apply.
    pub(crate) fn all(properties: &Value) -> Vec<Self> {
        let policy = |instance: &Value| {
            let parameters = instance.field("parameters");
            let kind = instance.text("templateId").unwrap_or_default();
            let operations = parameters.texts("x-ms-apimTemplate-operationName");
            Some(Self {
                operations: operations.map(str::to_owned).collect(),
                rule: Rule::of(kind, parameters).unwrap_or_else(|o| Some(Rule::Unsupported(o)))?,
            })
        };
        properties.list("policyTemplateInstances").iter().filter_map(policy).collect()
    }

    pub(crate) fn applies_to(&self, operation_id: &str) -> bool {
        self.operations.is_empty()
            || self.operations.iter().any(|id| id.eq_ignore_ascii_case(operation_id))
    }

    /// The method that it sends in place of the declared one.
    pub(crate) fn method(&self) -> Option<&Method> {
        if let Rule::Route { method, .. } = &self.rule { method.as_ref() } else { None }
    }

    pub(crate) fn template(&self) -> &[Part] {
        match &self.rule {
            Rule::Host(template)
            | Rule::Set { value: template, .. }
            | Rule::Route { path: template, .. } => template,
            Rule::Unsupported(_) => &[],
        }
    }
}

impl Rule {
    fn of(kind: &str, parameters: &Value) -> Result<Option<Self>, Obstacle> {
        let section = parameters.text("x-ms-apimTemplate-policySection");
        if section.is_some_and(|s| ["response", "failure"].contains(&&*s.to_ascii_lowercase())) {
            return Ok(None);
        }
        let optional = |name: &str| {
            parameters.present(&format!("x-ms-apimTemplateParameter.{name}")).map(plain)
        };
        let required = |name: &str| {
            let lacking = || Obstacle::new(format!("its `{kind}` policy has no `{name}`"));
            optional(name).map(|text| text.trim().to_owned()).ok_or_else(lacking)
        };
        let set = |place| -> Result<Self, Obstacle> {
            let existing = match optional("existsAction").map(|a| a.to_lowercase()).as_deref() {
                Some("skip") => Existing::Keep,
                Some("append") => Existing::Append,
                _ => Existing::Override,
            };
            let value = template::expressions(&optional("value").unwrap_or_default())?;
            Ok(Self::Set { place, name: required("name")?, value, existing })
        };
        Ok(Some(match kind.to_ascii_lowercase().as_str() {
            "dynamichosturl" | "dynamicsubdomain" => {
                Self::Host(template::expressions(&required("urlTemplate")?)?)
            }
            "setheader" => set(Place::Header)?,
            "setqueryparameter" => set(Place::Query)?,
            "routerequesttoendpoint" => Self::Route {
                path: template::path(&required("newPath")?)?,
                method: method(optional("httpMethod").unwrap_or_default().trim())?,
            },
            "pollingtrigger" | "updatenextlink" => return Ok(None),
            _ => return Err(Obstacle::new(format!("the policy `{kind}` is not supported"))),
        }))
    }
}

fn method(name: &str) -> Result<Option<Method>, Obstacle> {
    if name.is_empty() || name.eq_ignore_ascii_case("@Request.OriginalHTTPMethod") {
        return Ok(None);
    }
    let unknown = || Obstacle::new(format!("a policy names the unknown method `{name}`"));
    crate::definition::operation::method(name).map(Some).ok_or_else(unknown)
}
