//! Parsing a condition, and finding out everything that it reads.
//!
//! Each argument, variable and pattern is replaced by a numbered input. A call then converts only
//! what its rules name, a pattern is compiled once, and no field is read that was not checked.

use std::thread;

use cel::IdedExpr;
use cel::common::ast::{CallExpr, EntryExpr, Expr, LiteralValue, operators};
use connectory_toolkit::unknown;

use super::functions::{self, MATCHES, Pattern};
use crate::quote::shortened;

const LONGEST: usize = 2000;
const DEEPEST: u16 = 24;
const PARSER_STACK_BYTES: usize = 64 << 20;
const ARGS: &str = "args";
const VARIABLES: [(&str, Variable); 6] = [
    ("action", Variable::Action),
    ("effect", Variable::Effect),
    ("user", Variable::User),
    ("role", Variable::Role),
    ("app", Variable::App),
    ("end_user", Variable::EndUser),
];
const TYPES: [&str; 8] = ["bool", "double", "int", "list", "map", "null_type", "string", "uint"];
/// No identifier that a manager writes can start with it.
pub(super) const INPUT_PREFIX: char = '#';

#[derive(Default)]
pub(super) struct Condition {
    pub(super) expression: IdedExpr,
    pub(super) inputs: Vec<Input>,
    pub(super) has_loop: bool,
    /// The dotted path of every argument and field that it names.
    pub(super) paths: Vec<String>,
    /// What `in` looks for, if what it looks in is an object.
    pub(super) possible_paths: Vec<String>,
    /// The words that it compares a variable with.
    pub(super) comparisons: Vec<(Variable, String)>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Variable {
    Action,
    Effect,
    User,
    Role,
    App,
    EndUser,
}

pub(super) enum Input {
    Variable(Variable),
    Argument(Vec<String>),
    /// Whether the argument was given.
    Presence(Vec<String>),
    Pattern(Pattern),
}

/// A place in the arguments that an expression stands for.
#[derive(Clone)]
struct Place {
    keys: Vec<String>,
    /// It is reached through an item of a list, so its keys alone do not find it.
    is_in_list: bool,
}

#[derive(Default)]
struct Rewriter {
    condition: Condition,
    /// The variables of the enclosing loops, innermost last.
    locals: Vec<(String, Option<Place>)>,
}

impl Condition {
    pub(super) fn parse(source: &str) -> Result<Self, String> {
        if source.trim().is_empty() {
            return Err("Give a condition, or `true` for every call.".into());
        }
        if source.chars().count() > LONGEST {
            return Err(format!("A condition has at most {LONGEST} characters."));
        }
        let mut expression = parse_on_deep_stack(source)?;
        let mut rewriter = Rewriter::default();
        rewriter.rewrite(&mut expression, 0)?;
        let condition = Self { expression, ..rewriter.condition };
        condition.check_constant()?;
        Ok(condition)
    }
}

impl Rewriter {
    fn rewrite(&mut self, node: &mut IdedExpr, depth: u16) -> Result<(), String> {
        if depth > DEEPEST {
            return Err(format!("A condition nests at most {DEEPEST} levels deep."));
        }
        if let Some(input) = self.input_for(node) {
            node.expr = self.add(input);
            return Ok(());
        }
        let depth = depth + 1;
        match &mut node.expr {
            Expr::Literal(_) => Ok(()),
            Expr::Ident(name) if self.local(name).is_some() || TYPES.contains(&&**name) => Ok(()),
            Expr::Ident(name) => {
                let known = VARIABLES.iter().map(|(name, _)| *name).chain([ARGS]);
                Err(format!(
                    "{} A condition can name `args`, `action`, `effect`, `user`, `role`, `app` and `end_user`. Text \
                     goes in quotes.",
                    unknown("name", name, known)
                ))
            }
            Expr::Select(select) => {
                let is_followed = self.place(&select.operand).is_some();
                self.rewrite(&mut select.operand, depth)?;
                is_followed.then_some(()).ok_or_else(|| unfollowed(&select.field))
            }
            Expr::Call(call) => self.rewrite_call(call, depth),
            Expr::List(list) => list.elements.iter_mut().try_for_each(|it| self.rewrite(it, depth)),
            Expr::Map(map) => map.entries.iter_mut().try_for_each(|entry| match &mut entry.expr {
                EntryExpr::MapEntry(entry) => {
                    self.rewrite(&mut entry.key, depth)?;
                    self.rewrite(&mut entry.value, depth)
                }
                EntryExpr::StructField(_) => Err(no_messages()),
            }),
            Expr::Comprehension(each) => {
                self.condition.has_loop = true;
                let item = self.place(&each.iter_range).map(Place::item);
                self.rewrite(&mut each.iter_range, depth)?;
                self.rewrite(&mut each.accu_init, depth)?;
                let outer = self.locals.len();
                self.locals.extend([(each.accu_var.clone(), None), (each.iter_var.clone(), item)]);
                for part in [&mut each.loop_cond, &mut each.loop_step, &mut each.result] {
                    self.rewrite(part, depth)?;
                }
                self.locals.truncate(outer);
                Ok(())
            }
            Expr::Struct(_) | Expr::Unspecified => Err(no_messages()),
        }
    }

    fn rewrite_call(&mut self, call: &mut CallExpr, depth: u16) -> Result<(), String> {
        let name = call.func_name.as_str();
        if !is_operator(name) {
            functions::check_call(name, call.target.is_some(), call.args.len())?;
        }
        if let (operators::INDEX, [base, key]) = (name, call.args.as_slice())
            && let (None, Some(field)) = (self.place(base), text(key))
        {
            return Err(unfollowed(field));
        }
        self.note_comparison(call);
        let pattern = if name == "matches" { call.args.pop() } else { None };
        for operand in call.target.as_deref_mut().into_iter().chain(&mut call.args) {
            self.rewrite(operand, depth)?;
        }
        if let Some(mut pattern) = pattern {
            let source = text(&pattern).ok_or("`matches` takes its pattern in quotes.")?;
            pattern.expr = self.add(Input::Pattern(Pattern::new(source)?));
            call.args.extend(call.target.take().map(|subject| *subject));
            call.args.push(pattern);
            MATCHES.clone_into(&mut call.func_name);
        }
        Ok(())
    }

    /// The input that can stand for the whole of `node`. Notes the path that it names either way.
    fn input_for(&mut self, node: &IdedExpr) -> Option<Input> {
        if let Some(variable) = self.variable(node) {
            return Some(Input::Variable(variable));
        }
        let (place, input): (_, fn(_) -> _) = match &node.expr {
            Expr::Select(has) if has.test => {
                (self.place(&has.operand)?.member(&has.field), Input::Presence)
            }
            Expr::Call(call) if call.func_name == operators::IN => {
                let member = self.place(&call.args[1])?.member(text(&call.args[0])?);
                // Anything below `args` may be a list, in which `in` looks for a value.
                if member.keys.len() > 1 {
                    self.condition.possible_paths.push(member.keys.join("."));
                    return None;
                }
                (member, Input::Presence)
            }
            _ => (self.place(node)?, Input::Argument),
        };
        let path = place.keys.join(".");
        if !path.is_empty() && !self.condition.paths.contains(&path) {
            self.condition.paths.push(path);
        }
        (!place.is_in_list).then(|| input(place.keys))
    }

    fn place(&self, node: &IdedExpr) -> Option<Place> {
        match &node.expr {
            Expr::Ident(name) => match self.local(name) {
                Some(item) => item.clone(),
                None => (name == ARGS).then(|| Place { keys: Vec::new(), is_in_list: false }),
            },
            Expr::Select(it) if !it.test => Some(self.place(&it.operand)?.member(&it.field)),
            Expr::Call(call) if call.func_name == operators::INDEX => match &call.args[1].expr {
                Expr::Literal(LiteralValue::Int(_)) => self.place(&call.args[0]).map(Place::item),
                _ => Some(self.place(&call.args[0])?.member(text(&call.args[1])?)),
            },
            _ => None,
        }
    }

    fn variable(&self, node: &IdedExpr) -> Option<Variable> {
        let Expr::Ident(name) = &node.expr else { return None };
        let found = VARIABLES.iter().find(|(known, _)| known == name);
        found.map(|(_, variable)| *variable).filter(|_| self.local(name).is_none())
    }

    fn local(&self, name: &str) -> Option<&Option<Place>> {
        self.locals.iter().rev().find(|(local, _)| local == name).map(|(_, place)| place)
    }

    fn note_comparison(&mut self, call: &CallExpr) {
        let (operators::EQUALS | operators::NOT_EQUALS | operators::IN, [left, right]) =
            (call.func_name.as_str(), call.args.as_slice())
        else {
            return;
        };
        for (one, other) in [(left, right), (right, left)] {
            let Some(variable) = self.variable(one) else { continue };
            let words = match &other.expr {
                Expr::List(list) => list.elements.as_slice(),
                _ => std::slice::from_ref(other),
            };
            let words = words.iter().filter_map(text);
            self.condition.comparisons.extend(words.map(|word| (variable, word.to_owned())));
        }
    }

    fn add(&mut self, input: Input) -> Expr {
        self.condition.inputs.push(input);
        Expr::Ident(format!("{INPUT_PREFIX}{}", self.condition.inputs.len() - 1))
    }
}

impl Place {
    fn member(mut self, key: &str) -> Self {
        self.keys.push(key.to_owned());
        self
    }

    fn item(self) -> Self {
        Self { is_in_list: true, ..self }
    }
}

/// The parser recurses for each operator of a chain before it looks at any limit.
fn parse_on_deep_stack(source: &str) -> Result<IdedExpr, String> {
    let parse = || {
        let parser = functions::environment().parser().max_recursion_depth(DEEPEST);
        parser.parse(source).map_err(|failure| {
            let first = failure.errors.first().map(|error| {
                let (line, column) = error.pos;
                format!(" At line {line}, column {column}: {}", shortened(&error.msg))
            });
            format!("This is not a condition in CEL.{}", first.unwrap_or_default())
        })
    };
    thread::scope(|scope| {
        let parsing =
            thread::Builder::new().stack_size(PARSER_STACK_BYTES).spawn_scoped(scope, parse);
        let parsed = parsing.ok().and_then(|thread| thread.join().ok());
        parsed.unwrap_or_else(|| Err("This condition could not be parsed.".into()))
    })
}

fn text(node: &IdedExpr) -> Option<&str> {
    match &node.expr {
        Expr::Literal(LiteralValue::String(text)) => Some(text),
        _ => None,
    }
}

fn unfollowed(field: &str) -> String {
    format!("Read `{field}` straight from `args`, or from the item of a loop over an argument.")
}

fn no_messages() -> String {
    "A condition cannot build a message.".into()
}

/// CEL names its operators like `_&&_` and `@in`.
fn is_operator(function: &str) -> bool {
    function.starts_with('@') || !function.contains(char::is_alphanumeric)
}
