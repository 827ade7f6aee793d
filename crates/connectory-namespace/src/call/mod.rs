//! A tool call, whatever its connector and whichever way it came in.
//!
//! ```text
//! identify caller → find tool → check arguments → apply pins → rules → find grant
//!   → approval → audit → send → shape reply
//! ```
//!
//! The order is the point. Arguments are checked before anyone is asked for anything. Rules see
//! what would be sent, and a denied call troubles nobody for consent. The grant is
//! found before approval, so that a person never approves a call that cannot be made. The audit
//! comes last before sending, so that whatever was sent is in it.

mod clearance;
mod pinning;
mod progress;
mod question;
mod replay;
mod reply;
mod route;
mod trail;
pub mod waiting;

use std::sync::Arc;
use std::time::Instant;

use connectory_controls::arguments;
use connectory_controls::shape::mask_error;
use connectory_toolkit::{
    Effect, ErrorCode, Progress, ProgressSink, Reply, Round, ToolError, Upstream,
};
use serde_json::Value;
use tokio::sync::mpsc::Sender;

pub use self::clearance::{CallVerdict, DryRun};
use self::pinning::CallArguments;
pub use self::replay::ReplayedCall;
use self::route::Route;
use self::trail::Trail;
use crate::approval::{Gate, GatedCall, SpentApproval};
use crate::audit::Record;
use crate::budget::{MeteredTransport, Reservation, weight_of};
use crate::connection::{Amendments, CallSlot, GovernedAction, Snapshot};
use crate::file::{Attachments, FileTransport, Keeper};
use crate::grant::Access;
use crate::server::Served;
use crate::vault::token;
use crate::{Caller, Error, Namespace, Person, Result, Server, ShownRequest};

#[derive(Debug)]
pub enum CallError {
    /// A sentence that suggests the nearest name. MCP makes this a protocol error.
    UnknownTool(String),
    Failed(ToolError),
}

impl From<ToolError> for CallError {
    fn from(error: ToolError) -> Self {
        Self::Failed(error)
    }
}

/// How an agent takes part in its call, beyond waiting for the result.
#[derive(Debug, Default)]
pub struct Interaction {
    /// Is sent whatever the action reports on the way.
    pub progress: Option<Sender<Progress>>,
    /// Lets the action reply with a question, unless the tool is gated or restricted.
    pub round: Option<Box<Round>>,
}

impl Namespace {
    /// `arguments` is a JSON object, as the agent sent it.
    pub async fn call_tool(
        &self,
        caller: &Caller,
        server: &Arc<Server>,
        name: &str,
        arguments: Option<&str>,
    ) -> Result<Reply, CallError> {
        self.call_tool_interactively(caller, server, name, arguments, Interaction::default()).await
    }

    /// As [`Self::call_tool`], for an agent that follows the call.
    pub async fn call_tool_interactively(
        &self,
        caller: &Caller,
        server: &Arc<Server>,
        name: &str,
        arguments: Option<&str>,
        interaction: Interaction,
    ) -> Result<Reply, CallError> {
        let mut trail = Trail::start(self, caller, server, name)?;
        let room = match self.admit_call(caller, arguments.unwrap_or_default(), trail.started) {
            Ok(room) => room,
            Err(error) => return Err(trail.turn_away(server, name, error)),
        };
        let route = match server.route(name, arguments::parse(arguments)) {
            Ok(route) => route,
            Err(error) => return Err(trail.refuse(error)),
        };
        let (position, arguments) = match route {
            Route::Call { position, arguments } => (position, arguments),
            Route::Answer(reply) => return Ok(trail.finish(Ok(reply))?),
            Route::ReadReply(arguments) => {
                trail.with_handle(&arguments);
                let outcome = Box::pin(self.read_reply(caller, server, arguments)).await;
                return Ok(trail.finish(outcome)?);
            }
        };
        let served = &server.tools[position];
        trail.aim(served);
        if !served.is_recorded_first() {
            let outcome =
                self.pipeline(caller, server, served, arguments, &interaction, &mut trail).await;
            return Ok(trail.finish(outcome)?);
        }
        // An agent that hangs up must not leave a write half done, or its outcome unrecorded.
        let (namespace, caller, server) = (self.clone(), caller.clone(), server.clone());
        let write = Box::pin(async move {
            let (served, _room) = (&server.tools[position], room);
            let outcome = namespace
                .pipeline(&caller, &server, served, arguments, &interaction, &mut trail)
                .await;
            trail.finish(outcome)
        });
        Ok(self.detached(write).await?)
    }

    /// The key's own limits come first, since they are what keeps a refusal cheap.
    fn admit_call(
        &self,
        caller: &Caller,
        arguments: &str,
        now: Instant,
    ) -> Result<Reservation, ToolError> {
        caller.admit(self.config.calls_per_second, now).map_err(|exceeded| {
            ToolError::new(ErrorCode::Throttled, exceeded.to_string()).with_retry_after(Some(1))
        })?;
        // Whoever holds the text has counted that.
        let values = memchr::memchr3_iter(b',', b':', b'[', arguments.as_bytes()).count();
        let weight = weight_of(arguments.len(), values.min(arguments::MOST_VALUES));
        Ok(self.share(caller).admit(weight)?)
    }

    async fn pipeline(
        &self,
        caller: &Caller,
        server: &Server,
        served: &Served,
        mut sent: Value,
        interaction: &Interaction,
        trail: &mut Trail,
    ) -> Result<Reply, ToolError> {
        let Served { snapshot, selected, .. } = served;
        let _slot = snapshot.admit(self.budget.calls_for_a_connection())?;

        served.check(&mut sent)?;
        let mut given = CallArguments::new(selected, sent, served.may_record_arguments());
        let files = Attachments::find(self, caller, served, given.pinned_mut()).await?;
        let arguments = given.pinned();
        trail.with_statement(selected.action.statement(arguments));

        let clearance = served.clearance(caller, arguments);
        let mut gate = clearance.gate();
        clearance.note_in(trail.record());
        if served.is_recorded_first() || selected.audits_arguments || gate.is_some() {
            trail.with_arguments(given.sent());
        }
        clearance.check()?;

        let check = || selected.action.preview(arguments).map(drop);
        let access = self.access_for(caller, snapshot, check).await?.gated(gate.is_some());
        let max_read_bytes = served.max_read_bytes();
        let egress = self.egress.to(access.origins());
        let transport = MeteredTransport::new(egress, self.share(caller), max_read_bytes);
        let amending = access.amendments().over(&transport);
        let keeps_replies = served.keeps_originals();
        let upstream = Upstream {
            transport: &FileTransport {
                inner: amending.transport(),
                store: &self.store,
                files: &files,
                keeps_replies,
            },
            resolver: &access,
            refresher: Some(&access),
            effect: selected.tool.effect,
            max_reply_bytes: snapshot.max_reply_bytes,
            max_read_bytes,
        };

        if matches!(gate, None | Some(Gate::Limited(..))) && served.may_turn_gated() {
            match selected.action.exceeds_a_read(&upstream).await {
                Ok(None) => {}
                Ok(Some(_)) => {
                    gate = Some(Gate::Required);
                    trail.with_arguments(given.sent());
                }
                Err(error) => return Err(for_the_agent(error, &access).await),
            }
        }
        let mut spent = None;
        if gate.is_some() || served.is_recorded_first() {
            let (sent, pinned, access, upstream) = (given.sent(), arguments, &access, &upstream);
            let call = GatedCall {
                caller,
                snapshot,
                selected,
                sent,
                pinned,
                access,
                upstream,
                files: &files,
            };
            spent = Box::pin(self.clear_to_send(&call, gate, trail.record())).await?;
        }

        if !files.is_empty() {
            Box::pin(files.load(&self.store, given.pinned_mut())).await?;
        }
        trail.has_left = true;
        let lent = &access;
        let progress = interaction.progress.as_ref();
        let sink = progress.map(|agent| move |report| progress::forward(report, lent, agent));
        let sink = sink.as_ref().map(|sink| sink as ProgressSink<'_>);
        let round = interaction.round.as_deref().filter(|_| served.may_ask());
        let running = match (sink, round) {
            (None, None) => selected.action.run(given.pinned(), &upstream),
            _ => selected.action.run_interactively(given.pinned(), &upstream, sink, round),
        };
        let outcome = match running.await {
            Ok(reply) => {
                let (server, access) = (&server.name, &access);
                Ok(reply::shape(reply, Keeper { namespace: self, caller, server, served, access })
                    .await)
            }
            Err(error) => {
                let error = transport
                    .refusal()
                    .filter(|_| upstream.effect == Effect::Read)
                    .unwrap_or(error);
                Err(for_the_agent(error, &access).await)
            }
        };
        if let Some(spent) = spent {
            Box::pin(self.complete_approval(spent, outcome.as_ref().err())).await;
        }
        outcome
    }

    /// Returns only once the call's record is durable.
    async fn clear_to_send(
        &self,
        call: &GatedCall<'_>,
        gate: Option<Gate<'_>>,
        record: &mut Record,
    ) -> Result<Option<SpentApproval>, ToolError> {
        if let Some(gate) = gate {
            return self.pass_gate(call, gate, record).await;
        }
        self.store.check_reachable().map_err(Error::from)?;
        let call_id = token::new_id();
        let intended = record.about_to_send(&call_id);
        record.call_id = Some(call_id);
        self.audit.write_durably(intended).await?;
        Ok(None)
    }

    /// What a call would send, and whether it would wait. Not for agents, since it shows the pins.
    pub async fn dry_run(
        &self,
        person: &Person,
        server: &Server,
        name: &str,
        arguments: Option<&str>,
    ) -> Result<DryRun> {
        person.require_server(&server.name)?;
        let invalid = |error: ToolError| Error::invalid(error.message);
        let (position, mut arguments) = match server.route(name, arguments::parse(arguments)) {
            Ok(Route::Call { position, arguments }) => (position, arguments),
            Ok(Route::Answer(_) | Route::ReadReply(_)) => {
                return Err(Error::invalid("This tool sends no request."));
            }
            Err(CallError::UnknownTool(message)) => return Err(Error::NotFound(message)),
            Err(CallError::Failed(error)) => return Err(invalid(error)),
        };
        let served @ Served { selected, .. } = &server.tools[position];
        served.check(&mut arguments).map_err(invalid)?;
        let mut arguments = selected.pinned(arguments);
        Attachments::find(self, person, served, &mut arguments).await.map_err(invalid)?;
        let preview = selected.action.preview(&arguments).map_err(invalid)?;
        let amendments = Amendments { headers: &served.snapshot.headers, address: None };
        let request = ShownRequest::of(amendments.show(preview));
        Ok(DryRun { request, verdict: served.clearance(person, &arguments).view() })
    }
}

impl Server {
    /// Whether any of its calls may report progress or ask a question. A connection's actions are
    /// all of one kind.
    pub fn is_interactive(&self) -> bool {
        let mut firsts = self.connections().iter().filter_map(|it| it.tools.values().next());
        firsts.any(|selected| selected.action.is_interactive())
    }
}

impl Served {
    /// Leaves `arguments` as the agent meant them, for pins, rules and approval to see.
    fn check(&self, arguments: &mut Value) -> Result<(), ToolError> {
        self.selected.interpret(arguments)?;
        let Some(fixed) = &self.fixed_schema else { return self.selected.check(arguments) };
        self.selected.check_pins(arguments)?;
        fixed.check(&self.tool.input_schema, arguments)?;
        self.selected.check(arguments).map_err(|mut error| {
            error.message += " The tool's arguments have changed since this version of the toolbox \
                              was made. Ask a manager to run `toolbox update` and promote it.";
            error
        })
    }

    /// An answer could change what a person has approved, or a manager has fixed.
    fn may_ask(&self) -> bool {
        !self.needs_approval && self.selected.is_unrestricted && self.selected.rules.is_empty()
    }

    /// Whether this is a read that waits as a write does, if its grant turns out too powerful.
    fn may_turn_gated(&self) -> bool {
        self.selected.action.may_exceed_a_read() && self.gates_writes
    }

    fn may_record_arguments(&self) -> bool {
        let GovernedAction { audits_arguments, rules, .. } = &*self.selected;
        self.is_recorded_first() || self.may_turn_gated() || *audits_arguments || !rules.is_empty()
    }

    fn is_recorded_first(&self) -> bool {
        self.needs_approval || self.selected.tool.effect != Effect::Read
    }
}

impl Snapshot {
    /// `room` is how many calls the server can spare for any one connection.
    fn admit(&self, room: usize) -> Result<CallSlot<'_>, ToolError> {
        if let Some(reason) = &self.stopped {
            return Err(ToolError::new(ErrorCode::Forbidden, reason));
        }
        let limit = self.max_concurrent_calls.min(room.max(1));
        self.runtime.admit(limit).ok_or_else(|| {
            let name = &self.identity.name;
            let message =
                format!("`{name}` is at its limit of {limit} calls at once. Try again shortly.");
            ToolError::new(ErrorCode::Throttled, message).with_retry_after(Some(1))
        })
    }
}

/// An action's error without its secrets, and with the way to replace a rejected credential.
async fn for_the_agent(error: ToolError, access: &Access<'_>) -> ToolError {
    let error = access.with_masks(|masks| mask_error(error, masks));
    Box::pin(access.with_remedy(error)).await
}
