//! GraphQL text, parsed within limits, and the parser's complaints as sentences.

use apollo_compiler::ast::Document;
use apollo_compiler::parser::Parser;
use apollo_compiler::validation::DiagnosticList;

use crate::GraphqlError;

/// Several times the largest public schemas.
const MAX_TOKENS: usize = 2_000_000;
const MAX_NESTING: usize = 64;

pub(crate) fn parse(text: &str) -> Result<Document, GraphqlError> {
    let mut parser = Parser::new().token_limit(MAX_TOKENS).recursion_limit(MAX_NESTING);
    parser.parse_ast(text, "").map_err(|failed| {
        if parser.tokens_reached() > MAX_TOKENS {
            GraphqlError::new(format!("it is past the limit of {MAX_TOKENS} tokens"))
        } else if parser.recursion_reached() > MAX_NESTING {
            GraphqlError::new(format!("nesting goes past the limit of {MAX_NESTING} levels"))
        } else {
            first_of(&failed.errors)
        }
    })
}

pub(crate) fn first_of(errors: &DiagnosticList) -> GraphqlError {
    // A misspelt field also leaves its parent with no selection, which is only a consequence.
    let cause = errors.iter().min_by_key(|it| it.error.to_string().contains("subselection set"));
    let Some(first) = cause else { return GraphqlError::new("it is not valid") };
    GraphqlError::new(match first.line_column_range().map(|range| range.start) {
        Some(at) => format!("line {}, column {}: {}", at.line, at.column, first.error),
        None => first.error.to_string(),
    })
}
