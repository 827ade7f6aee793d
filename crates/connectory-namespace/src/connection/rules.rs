//! A connection's rules: fitting them to its actions, and checking them when it is saved.

use std::sync::Arc;

use connectory_controls::rules::{
    ActionRules, Rule, RuleDocument, RuleError, RuledAction, Ruling, refuse_pattern,
};
use indexmap::IndexMap;
use serde_json::Value;

use super::{ActionEntry, ConnectionDocument, GovernedAction};
use crate::{Error, Result};

/// The rules that are written for every action.
pub(super) struct ConnectionRules(Vec<Arc<Rule>>);

impl ConnectionRules {
    pub(super) fn parse(document: &ConnectionDocument) -> Result<Self> {
        Ok(Self(Rule::parse_all("rules", &document.rules)?))
    }

    /// The entry's own come first.
    pub(super) fn fit(
        &self,
        entry: &ActionEntry,
        selected: &GovernedAction,
    ) -> Result<ActionRules> {
        if self.0.is_empty() && entry.rules.is_empty() {
            return Ok(ActionRules::default());
        }
        let schema = selected.action.tool().input_schema.parse();
        Ok(ActionRules::new(parse_own(entry)?.iter().chain(&self.0), ruled(selected, &schema)))
    }
}

/// Only at a save, so that what is stored always opens.
pub(super) fn check_rules(
    document: &ConnectionDocument,
    tools: &IndexMap<String, Arc<GovernedAction>>,
) -> Result<()> {
    // Nothing may stand between a manager and stopping a connection.
    if !document.disabled {
        document.actions.iter().try_for_each(refuse_patterns)?;
    }
    let entries = Vec::from_iter(document.actions.iter().filter(|it| tools.contains_key(&it.name)));
    check_against(
        &ConnectionRules::parse(document)?.0,
        entries.iter().map(|it| &*tools[&it.name]),
    )?;
    // A glob gives many entries the same rules, and each rule need suit only some of them.
    let mut checked: Vec<&[RuleDocument]> = Vec::new();
    for entry in &entries {
        if !checked.contains(&entry.rules.as_slice()) {
            let alike = entries.iter().filter(|other| other.rules == entry.rules);
            check_against(&parse_own(entry)?, alike.map(|it| &*tools[&it.name]))?;
            checked.push(&entry.rules);
        }
    }
    Ok(())
}

fn check_against<'a>(
    rules: &[Arc<Rule>],
    selected: impl Iterator<Item = &'a GovernedAction>,
) -> Result<()> {
    let selected = selected.filter(|_| !rules.is_empty());
    let schemas = Vec::from_iter(selected.map(|it| (it, it.action.tool().input_schema.parse())));
    let actions = Vec::from_iter(schemas.iter().map(|(selected, schema)| ruled(selected, schema)));
    Ok(rules.iter().filter(|_| !actions.is_empty()).try_for_each(|rule| rule.check(&actions))?)
}

fn refuse_patterns(entry: &ActionEntry) -> Result<()> {
    for (list, limits) in [(Ruling::Allow, &entry.allow), (Ruling::Deny, &entry.deny)] {
        for (path, values) in limits {
            values.iter().try_for_each(|value| refuse_pattern(list, path, value)).map_err(
                |problem| {
                    Error::in_field(
                        format!("actions.{}.{}.{path}", entry.name, list.as_str()),
                        problem,
                    )
                },
            )?;
        }
    }
    Ok(())
}

fn parse_own(entry: &ActionEntry) -> Result<Vec<Arc<Rule>>> {
    Ok(Rule::parse_all(&format!("actions.{}.rules", entry.name), &entry.rules)?)
}

fn ruled<'a>(selected: &'a GovernedAction, schema: &'a Value) -> RuledAction<'a> {
    RuledAction { name: &selected.operation, effect: selected.tool.effect, schema }
}

impl From<RuleError> for Error {
    fn from(error: RuleError) -> Self {
        Self::in_field(error.field, error.message)
    }
}
