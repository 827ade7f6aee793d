//! One selected action with the manager's rules compiled in.

use std::sync::Arc;

use connectory_controls::arguments::{LazyValidator, Validator};
use connectory_controls::offer::{check_offered, offer_only, require};
use connectory_controls::pins::{Pins, Rules, has_path};
use connectory_controls::rules::ActionRules;
use connectory_controls::shape::Selection;
use connectory_toolkit::{
    Action, Arguments, BoundConnector, Connector, Effect, Statement, Tool, ToolError,
};
use connectory_toolkit::{ActionOptions, HANDLE_PREFIX, tool_name};
use serde_json::Value;

use super::{ActionEntry, ConnectionDocument, RequireApproval};

pub(crate) struct GovernedAction {
    /// The operation id.
    pub(crate) operation: String,
    pub(crate) action: Arc<dyn Action>,
    /// The action's tool after pins and overrides.
    pub(crate) tool: Arc<Tool>,
    /// The tool's name again, for records to share.
    pub(crate) name: Arc<str>,
    pins: Pins,
    /// Whether a pin, a default or a kept file can be added to what the agent sends.
    pub(crate) adds_to_arguments: bool,
    pub(crate) rules: ActionRules,
    pub(crate) audits_arguments: bool,
    /// The only arguments that the agent may set, where a manager has named them.
    offered: Option<Vec<String>>,
    pub(crate) selection: Option<Selection>,
    /// No rule of a manager's limits what goes to the action or comes from it. Any pin of the
    /// connection counts, since a tool could ask for a value that it takes no argument for.
    pub(crate) is_unrestricted: bool,
    require_approval: RequireApproval,
    validator: LazyValidator,
}

impl GovernedAction {
    pub(super) fn compile(
        connector: &dyn Connector,
        bound: &dyn BoundConnector,
        document: &ConnectionDocument,
        entry: &ActionEntry,
    ) -> Result<Self, String> {
        let options = options(connector, document, entry)?;
        let action = bound.action(&entry.name, &options).map_err(|error| error.to_string())?;
        let mut tool = action.tool().clone();
        if let Some(name) = &entry.tool_name {
            if tool_name(name) != *name {
                return Err("A `tool_name` is 1 to 48 letters, digits, `_` or `-`.".into());
            }
            name.clone_into(&mut tool.name);
        }
        tool.description = entry.description.clone().unwrap_or(tool.description);
        let floor = if action.always_needs_approval() { tool.effect } else { Effect::Read };
        tool.effect = entry.effect.unwrap_or(tool.effect).max(floor);

        if options.statement.is_some() {
            Validator::new(&tool.input_schema).map_err(|it| format!("In `parameters`, {it}."))?;
        }
        let declared = tool.input_schema.parse();
        let mut schema = declared.clone();
        require(&entry.required, &mut schema)?;
        let rules = rules(document, entry, &schema);
        let mut pins = Pins::compile(&rules, &mut schema).map_err(|it| it.to_string())?;
        if tool.effect == Effect::Read {
            // A filter that is left out would return what `allow` is there to keep back.
            pins = pins.filling_omitted(&mut schema);
        }
        if let Some(offered) = &entry.arguments {
            check_offered(offered, &declared, &schema)?;
            offer_only(offered, &mut schema);
        }
        if schema != declared {
            tool.input_schema = schema.into();
        }
        let adds_to_arguments =
            !(document.pin.is_empty() && entry.pin.is_empty() && entry.allow.is_empty())
                || tool.input_schema.text().get().contains(HANDLE_PREFIX);
        let selection = (!entry.select.is_empty() && !action.selects_fields())
            .then(|| Selection::new(&entry.select));
        Ok(Self {
            operation: entry.name.clone(),
            action,
            name: tool.name.as_str().into(),
            tool: Arc::new(tool),
            pins,
            adds_to_arguments,
            rules: ActionRules::default(),
            audits_arguments: document.audit_arguments,
            offered: entry.arguments.clone(),
            selection: selection.transpose().map_err(|error| error.to_string())?,
            is_unrestricted: document.pin.is_empty()
                && entry.pin.is_empty()
                && entry.allow.is_empty()
                && entry.deny.is_empty()
                && entry.arguments.is_none()
                && entry.select.is_empty(),
            require_approval: entry.require_approval.unwrap_or(document.require_approval),
            validator: LazyValidator::default(),
        })
    }

    /// `setting` is a toolbox's, in place of the connection's.
    pub(crate) fn needs_approval(&self, setting: Option<RequireApproval>) -> bool {
        self.action.always_needs_approval()
            || setting.unwrap_or(self.require_approval).covers(self.tool.effect)
    }

    /// Whether a write would wait, whatever this action's own effect.
    pub(crate) fn gates_writes(&self, setting: Option<RequireApproval>) -> bool {
        setting.unwrap_or(self.require_approval).covers(Effect::Write)
    }

    /// Takes out of an older schema what the agent may no longer set.
    pub(crate) fn hide_from(&self, schema: &mut Value) {
        self.pins.hide(schema);
        if let Some(offered) = &self.offered {
            offer_only(offered, schema);
        }
    }

    pub(crate) fn check_pins(&self, arguments: &Value) -> Result<(), ToolError> {
        self.pins.check(arguments)
    }

    /// For values that were filled in after the pins.
    pub(crate) fn check_limits(&self, arguments: &mut Arguments) -> Result<(), ToolError> {
        let whole = Value::Object(std::mem::take(arguments));
        let outcome = self.pins.check_limits(&whole);
        *arguments = self.pinned(whole);
        outcome
    }

    pub(crate) fn interpret(&self, arguments: &mut Value) -> Result<(), ToolError> {
        self.validator.interpret(&self.tool.input_schema, arguments)
    }

    pub(crate) fn check(&self, arguments: &Value) -> Result<(), ToolError> {
        // Pins first, so that a pinned argument is refused as that and not as unknown.
        self.check_pins(arguments)?;
        self.validator.check(&self.tool.input_schema, arguments)
    }

    pub(crate) fn pinned(&self, mut arguments: Value) -> Arguments {
        self.pins.apply(&mut arguments);
        match arguments {
            Value::Object(arguments) => arguments,
            _ => Arguments::new(),
        }
    }
}

fn options(
    connector: &dyn Connector,
    document: &ConnectionDocument,
    entry: &ActionEntry,
) -> Result<ActionOptions, String> {
    if !entry.slashes.is_empty() && !connector.has_path_arguments() {
        return Err(format!("`{}` has no path arguments, so `slashes` means nothing.", entry.name));
    }
    let allowed = entry.allow.iter().map(|(name, values)| (name.clone(), values.clone()));
    let pins = document.pin.iter().chain(&entry.pin);
    let pinned = pins.map(|(name, value)| (name.clone(), vec![value.clone()]));
    Ok(ActionOptions {
        slashes: entry.slashes.clone(),
        select: entry.select.clone(),
        choices: allowed.chain(pinned).collect(),
        statement: statement(connector, entry)?,
        trust_hints: document.trust_hints,
    })
}

fn statement(connector: &dyn Connector, entry: &ActionEntry) -> Result<Option<Statement>, String> {
    let is_spoken =
        |language| connector.capabilities().statement_language.as_deref() == Some(language);
    if let Some((language, _)) = entry.statements().find(|(language, _)| !is_spoken(*language)) {
        return Err(format!("This connector takes no `{language}`."));
    }
    let Some((_, text)) = entry.statements().next() else {
        if entry.parameters.is_empty() {
            return Ok(None);
        }
        return Err("`parameters` belong to a statement, and this action has none.".into());
    };
    let parameters = entry.parameters.clone().into_iter().collect();
    Ok(Some(Statement { text: text.to_owned(), parameters, effect: entry.effect }))
}

fn rules<'a>(
    document: &'a ConnectionDocument,
    entry: &'a ActionEntry,
    schema: &Value,
) -> Rules<'a> {
    let inherited = document.pin.iter().filter(|(path, _)| !entry.pin.contains_key(*path));
    let (declared, undeclared): (Vec<_>, Vec<_>) =
        inherited.partition(|(path, _)| has_path(schema, path));
    let pins = declared.into_iter().chain(&entry.pin);
    let lists = |lists: &'a indexmap::IndexMap<String, Vec<Value>>| {
        lists.iter().map(|(path, values)| (path.as_str(), values.as_slice())).collect()
    };
    Rules {
        pin: pins.map(|(path, value)| (path.as_str(), value)).collect(),
        barred: undeclared.into_iter().map(|(path, _)| path.as_str()).collect(),
        allow: lists(&entry.allow),
        deny: lists(&entry.deny),
    }
}
