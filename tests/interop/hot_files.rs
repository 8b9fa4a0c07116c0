// Finds the most changed files with git, reads them through filesystem, and stores notes in memory.
let (git, fs, memory) = (git::Client::new(), fs::Client::new(), memory::Client::new());

let log = git.git_log(git::GitLog::new("repo").max_count(50)).await?;
let commits = log.text().lines().filter_map(|line| line.strip_prefix("Commit: "));
let diffs = try_join_all(commits.map(|id| git.git_show(git::GitShow::new("repo", id)))).await?;

let mut changes = BTreeMap::<&str, usize>::new();
let lines = diffs.iter().flat_map(|diff| diff.text().lines());
for path in lines.filter_map(|line| line.strip_prefix("+++ b/")) {
    *changes.entry(path).or_default() += 1;
}
let mut hottest = Vec::from_iter(changes);
hottest.sort_by_key(|(_, count)| std::cmp::Reverse(*count));

let mut notes = Vec::new();
for (path, count) in hottest.into_iter().take(2) {
    let head = fs.read_text_file(fs::ReadTextFile::new(path).head(1)).await?;
    let facts = [format!("changed {count} times"), format!("starts with {}", head.content)];
    notes.push(memory::CreateEntitiesEntity::new(path, "hot file", facts));
}
memory.create_entities(memory::CreateEntities::new(notes)).await?;

for note in &memory.search_nodes(memory::SearchNodes::new("hot file")).await?.entities {
    println!("{}: {}", note.name, note.observations.join(", "));
}
