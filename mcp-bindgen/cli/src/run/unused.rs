//! Has `unused_must_use` see two ways of dropping calls that it passes over: a call left in a
//! variable, and a list of results.
//!
//! The syntax only says where to look. The checks are in `support/unused.rs`, and go by type.

use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Block, Expr, ExprConst, ImplItem, Item, Local, Pat, Stmt};

/// `source`, which is the text of `block`, with the checks on the lines that they are about.
pub fn with_checks(source: &str, block: &Block) -> String {
    let mut finder = Finder { source, insertions: Vec::new() };
    finder.visit_block(block);
    finder.insertions.sort_by_key(|(offset, _)| *offset);
    let mut checked = source.to_owned();
    for (offset, text) in finder.insertions.iter().rev() {
        checked.insert_str(*offset, text);
    }
    checked
}

struct Finder<'a> {
    source: &'a str,
    insertions: Vec<(usize, String)>,
}

impl Finder<'_> {
    /// A name that starts with `_` says that it is meant to be unused.
    fn check_variable(&mut self, local: &Local, block: &Block) {
        let Pat::Ident(pattern) = &local.pat else { return };
        let name = pattern.ident.to_string();
        let end = local.semi_token.span.byte_range().end;
        let rest = self.source.get(end..block.brace_token.span.close().byte_range().start);
        if local.attrs.is_empty()
            && local.init.is_some()
            && !name.starts_with('_')
            && rest.is_some_and(|rest| !mentions(rest, &name))
        {
            self.insertions.push((end, format!(" snippet_support::unused!({name}).check();")));
        }
    }

    /// Looks at `join_all(…).await;` and `….collect().await;`. Other lines stay as typed.
    fn check_statement(&mut self, expression: &Expr) {
        let Expr::Await(awaited) = expression else { return };
        if !matches!(&*awaited.base, Expr::MethodCall(call) if call.method != "collect") {
            let span = expression.span().byte_range();
            self.insertions.push((span.start, "snippet_support::dropped!(".into()));
            self.insertions.push((span.end, ").check()".into()));
        }
    }
}

impl Visit<'_> for Finder<'_> {
    fn visit_block(&mut self, block: &Block) {
        for statement in &block.stmts {
            match statement {
                Stmt::Local(local) => self.check_variable(local, block),
                Stmt::Expr(expression, Some(_)) => self.check_statement(expression),
                _ => {}
            }
        }
        visit::visit_block(self, block);
    }

    // A constant makes no call, and a check wouldn't compile in one.
    fn visit_item(&mut self, item: &Item) {
        match item {
            Item::Const(_) | Item::Static(_) => {}
            Item::Fn(function) if function.sig.constness.is_some() => {}
            _ => visit::visit_item(self, item),
        }
    }

    fn visit_impl_item(&mut self, item: &ImplItem) {
        if matches!(item, ImplItem::Fn(function) if function.sig.constness.is_none()) {
            visit::visit_impl_item(self, item);
        }
    }

    fn visit_expr_const(&mut self, _: &ExprConst) {}
}

fn mentions(code: &str, name: &str) -> bool {
    code.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == name)
}
