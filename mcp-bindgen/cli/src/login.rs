//! `login` and `logout`.

use anyhow::Result;
use mcp_bindgen::internal;

use crate::context::Context;
use crate::output;

pub async fn login(context: &Context, server: &str, no_browser: bool) -> Result<u8> {
    let (client, _) = internal::client_for(server, &context.config_file, &context.project.options)?;
    let client = client.on_login(move |url| async move {
        output::note(format!("To log in, open this page:\n  {url}"));
        if !no_browser && open::that_detached(&url).is_err() {
            output::note("no browser opened, so open it yourself");
        }
        Ok(())
    });
    client.login().await?;
    output::print(format!("logged in to {server}"))
}

pub async fn logout(context: &Context, server: &str) -> Result<u8> {
    let (client, _) = internal::client_for(server, &context.config_file, &context.project.options)?;
    let was = client.logout().await?;
    output::print(format!(
        "{} {server}",
        if was { "logged out of" } else { "was not logged in to" }
    ))
}
