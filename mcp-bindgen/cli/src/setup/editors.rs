//! Where other programs keep their servers.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use clap::ValueEnum;
use etcetera::BaseStrategy;
use jsonc_parser::ParseOptions;
use mcp_bindgen_schema::text;
use serde_json::Value;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Editor {
    ClaudeCode,
    ClaudeDesktop,
    Cursor,
    Vscode,
    Codex,
    Gemini,
    Windsurf,
    Zed,
    Opencode,
}

/// One list of servers in one file.
pub struct Source {
    pub editor: Editor,
    pub path: PathBuf,
    /// The keys that lead to the list.
    keys: Vec<String>,
}

/// The folders that programs keep their settings in.
pub struct Places {
    pub project: PathBuf,
    pub home: PathBuf,
    /// Where desktop applications keep theirs.
    pub native: PathBuf,
    config: PathBuf,
}

impl Places {
    pub fn new(project: &Path) -> Result<Self> {
        let home = etcetera::home_dir()?;
        let config = etcetera::choose_base_strategy()?.config_dir();
        let native = if cfg!(target_os = "macos") {
            home.join("Library/Application Support")
        } else {
            config.clone()
        };
        Ok(Self { project: project.to_owned(), home, native, config })
    }

    /// The lists whose files exist, the project's before the user's. An empty `only` means all.
    pub fn sources(&self, only: &[Editor]) -> Vec<Source> {
        use Editor::{
            ClaudeCode, ClaudeDesktop, Codex, Cursor, Gemini, Opencode, Vscode, Windsurf, Zed,
        };
        let Self { project, home, native, config } = self;
        let dot_config = if cfg!(windows) { home.join(".config") } else { config.clone() };
        let variable = |name| std::env::var_os(name).map(PathBuf::from);
        let project_name = project.to_string_lossy();

        let all: [(Editor, PathBuf, &[&str]); 20] = [
            (ClaudeCode, home.join(".claude.json"), &["projects", &project_name, "mcpServers"]),
            (Cursor, project.join(".cursor/mcp.json"), &["mcpServers"]),
            (Vscode, project.join(".vscode/mcp.json"), &["servers"]),
            (Codex, project.join(".codex/config.toml"), &["mcp_servers"]),
            (Gemini, project.join(".gemini/settings.json"), &["mcpServers"]),
            (Zed, project.join(".zed/settings.json"), &["context_servers"]),
            (Opencode, project.join("opencode.json"), &["mcp"]),
            (Opencode, project.join("opencode.jsonc"), &["mcp"]),
            (ClaudeCode, home.join(".claude.json"), &["mcpServers"]),
            (ClaudeDesktop, native.join("Claude/claude_desktop_config.json"), &["mcpServers"]),
            (Cursor, home.join(".cursor/mcp.json"), &["mcpServers"]),
            (Vscode, native.join("Code/User/mcp.json"), &["servers"]),
            (
                Codex,
                variable("CODEX_HOME").unwrap_or(home.join(".codex")).join("config.toml"),
                &["mcp_servers"],
            ),
            (Gemini, home.join(".gemini/settings.json"), &["mcpServers"]),
            (Windsurf, home.join(".codeium/windsurf/mcp_config.json"), &["mcpServers"]),
            (Windsurf, home.join(".codeium/mcp_config.json"), &["mcpServers"]),
            (Zed, config.join("zed/settings.json"), &["context_servers"]),
            (Opencode, variable("OPENCODE_CONFIG").unwrap_or_default(), &["mcp"]),
            (Opencode, dot_config.join("opencode/opencode.json"), &["mcp"]),
            (Opencode, dot_config.join("opencode/opencode.jsonc"), &["mcp"]),
        ];
        let wanted = all.into_iter().filter(|(editor, path, _)| {
            (only.is_empty() || only.contains(editor)) && path.is_file()
        });
        wanted
            .map(|(editor, path, keys)| Source {
                editor,
                path,
                keys: keys.iter().map(|&key| key.into()).collect(),
            })
            .collect()
    }
}

impl Source {
    /// Each server's name and entry.
    pub fn servers(&self) -> Result<Vec<(String, Value)>> {
        let file = read_settings(&self.path)?;
        Ok(self.list(&file).as_object().cloned().unwrap_or_default().into_iter().collect())
    }

    /// The list, in this file or another of the same program.
    pub fn list<'a>(&self, file: &'a Value) -> &'a Value {
        self.keys.iter().fold(file, |inner, key| &inner[key])
    }
}

/// A file of TOML, or of JSON with comments.
pub fn read_settings(path: &Path) -> Result<Value> {
    let name = path.display();
    let source = text::read(path).with_context(|| format!("can't read {name}"))?;
    // The parsers' own messages quote the line, and it may hold a secret.
    let fail = |offset: usize, problem: String| {
        anyhow!("{name}:{}: {problem}", text::line_at(&source, offset))
    };
    if path.extension().is_some_and(|extension| extension == "toml") {
        toml::from_str(&source)
            .map_err(|e| fail(e.span().unwrap_or_default().start, e.message().into()))
    } else {
        jsonc_parser::parse_to_serde_value(&source, &ParseOptions::default())
            .map_err(|e| fail(e.range().start, e.kind().to_string()))
    }
}
