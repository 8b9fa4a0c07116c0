//! Makes a program of a snippet, and keeps its lines where they were.

use proc_macro2::{TokenStream, TokenTree};
use syn::parse::Parser;
use syn::{Block, Expr, Stmt};

const PRELUDE: &str = "#[allow(unused_imports)] use snippet_support::prelude::*;";

/// The file that compiler messages about the user's text name.
pub const USER_FILE: &str = "snippet.rs";

#[derive(Hash)]
pub struct Snippet {
    /// What to call it in messages.
    pub name: String,
    /// Names and texts. The first is the crate's root.
    pub files: Vec<(&'static str, String)>,
}

impl Snippet {
    pub fn new(name: &str, source: &str) -> Self {
        // A shebang line becomes a comment, so that a snippet can be an executable.
        let source = match source.strip_prefix("#!/") {
            Some(rest) => format!("// {rest}"),
            None => source.to_owned(),
        };
        let files = if has_main(&source) {
            vec![(USER_FILE, format!("{source}\n{PRELUDE}\n"))]
        } else {
            let ending = if ends_in_result(&source) { "" } else { ";Ok(())" };
            let main = format!(
                "{PRELUDE}\n\
                 #[allow(unreachable_code, redundant_semicolons)]\n\
                 async fn snippet() -> Result<(), Box<dyn std::error::Error>> {{\n\
                 include!({USER_FILE:?}) }}\n\
                 fn main() -> std::process::ExitCode {{\n\
                 snippet_support::run(Box::pin(snippet())) }}\n"
            );
            vec![("main.rs", main), (USER_FILE, format!("{{{source}\n{ending}}}\n"))]
        };
        Self { name: name.to_owned(), files }
    }
}

fn has_main(source: &str) -> bool {
    let Ok(tokens) = source.parse::<TokenStream>() else { return source.contains("fn main(") };
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    let is = |token: &TokenTree, word| matches!(token, TokenTree::Ident(ident) if ident == word);
    tokens.windows(2).any(|pair| is(&pair[0], "fn") && is(&pair[1], "main"))
}

/// Whether the body ends in `Ok(…)` or `Err(…)` of its own.
fn ends_in_result(source: &str) -> bool {
    fn is_result(expression: &Expr) -> bool {
        match expression {
            Expr::Call(call) if let Expr::Path(function) = &*call.func => {
                let name = function.path.segments.last().map(|last| &last.ident);
                name.is_some_and(|name| name == "Ok" || name == "Err")
            }
            Expr::Block(block) => ends(&block.block.stmts),
            Expr::If(choice) => ends(&choice.then_branch.stmts),
            Expr::Match(choice) => choice.arms.iter().any(|arm| is_result(&arm.body)),
            _ => false,
        }
    }
    fn ends(statements: &[Stmt]) -> bool {
        matches!(statements.last(), Some(Stmt::Expr(last, None)) if is_result(last))
    }
    Block::parse_within.parse_str(source).is_ok_and(|statements| ends(&statements))
}
