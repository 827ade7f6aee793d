//! What each Azure tool supplies, and how that becomes an [`Action`].

use std::marker::PhantomData;
use std::sync::Arc;

use async_trait::async_trait;
use connectory_toolkit::{
    Action, Arguments, Credential, Effect, Hints, Preview, Reply, Tool, ToolError, Upstream,
    unknown,
};
use serde_json::{Map, Value, json};

use crate::Arm;
use crate::arguments::Given;
use crate::call::{Call, Client};
use crate::confinement::Confinement;

/// One tool. A value of the type is one call of it, with its arguments checked.
pub(crate) trait Operation: Sized + Send + Sync + 'static {
    const EFFECT: Effect = Effect::Read;

    fn describe() -> Description;

    fn parse(given: Given<'_>) -> Result<Self, ToolError>;

    /// Keeps the call within what the host permits, where checking its ids is not enough.
    fn confine(self, _within: &Confinement) -> Result<Self, ToolError> {
        Ok(self)
    }

    /// The request that has the tool's effect.
    fn call(&self, arm: &Arm) -> Call;

    fn consequences(&self, _client: Client<'_>) -> impl Future<Output = Vec<String>> + Send {
        async { Vec::new() }
    }

    fn run(&self, client: Client<'_>) -> impl Future<Output = Result<Reply, ToolError>> + Send;
}

pub(crate) struct Description {
    pub(crate) name: &'static str,
    pub(crate) title: &'static str,
    pub(crate) text: &'static str,
    /// The method and the path template.
    pub(crate) route: (&'static str, &'static str),
    /// The schema of each argument, by name.
    pub(crate) arguments: Value,
    pub(crate) required: &'static [&'static str],
}

pub(crate) fn bind<O: Operation>(arm: &Arm, confinement: &Confinement) -> Arc<dyn Action> {
    let Description { name, title, text, route: (method, path), arguments, required } =
        O::describe();
    let argument_names = arguments.as_object().into_iter().flat_map(Map::keys).cloned().collect();
    let tool = Tool {
        name: name.to_owned(),
        title: title.to_owned(),
        description: text.to_owned(),
        effect: O::EFFECT,
        input_schema: json!({
            "type": "object",
            "properties": arguments,
            "required": required,
            "additionalProperties": false,
        })
        .into(),
    };
    let hints = Hints { method: method.to_owned(), path: path.to_owned(), ..Hints::default() };
    let (arm, confinement) = (arm.clone(), confinement.clone());
    Arc::new(Bound::<O> { arm, confinement, argument_names, tool, hints, operation: PhantomData })
}

struct Bound<O> {
    arm: Arm,
    confinement: Confinement,
    argument_names: Vec<String>,
    tool: Tool,
    hints: Hints,
    operation: PhantomData<O>,
}

impl<O: Operation> Bound<O> {
    fn parse(&self, arguments: &Arguments) -> Result<O, ToolError> {
        let known = &self.argument_names;
        if let Some(name) = arguments.keys().find(|name| !known.contains(name)) {
            return Err(ToolError::invalid_arguments(unknown("argument", name, known)));
        }
        self.confinement.check(Given(arguments))?;
        O::parse(Given(arguments))?.confine(&self.confinement)
    }
}

#[async_trait]
impl<O: Operation> Action for Bound<O> {
    fn tool(&self) -> &Tool {
        &self.tool
    }

    fn hints(&self) -> &Hints {
        &self.hints
    }

    fn always_needs_approval(&self) -> bool {
        O::EFFECT != Effect::Read
    }

    fn preview(&self, arguments: &Arguments) -> Result<Preview, ToolError> {
        self.parse(arguments)?.call(&self.arm).request(&Credential::masked()).map(Preview::from)
    }

    async fn consequences(&self, arguments: &Arguments, upstream: &Upstream<'_>) -> Vec<String> {
        match self.parse(arguments) {
            Ok(operation) => operation.consequences(Client { arm: &self.arm, upstream }).await,
            Err(error) => vec![format!("The call will be refused. {error}")],
        }
    }

    async fn run(
        &self,
        arguments: &Arguments,
        upstream: &Upstream<'_>,
    ) -> Result<Reply, ToolError> {
        self.parse(arguments)?.run(Client { arm: &self.arm, upstream }).await
    }
}
