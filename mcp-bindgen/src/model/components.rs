//! Kosaraju's algorithm, without recursion.

/// The groups of nodes that all reach each other, each after every group that it reaches.
/// `edges` has the nodes that each node leads to.
pub fn strongly_connected(edges: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut reversed = vec![Vec::new(); edges.len()];
    for (from, targets) in edges.iter().enumerate() {
        targets.iter().for_each(|&to| reversed[to].push(from));
    }
    let finished = search(&reversed, 0..edges.len()).concat();
    search(edges, finished.into_iter().rev())
}

/// For each of `starts` not yet reached, the new nodes that it reaches, in post-order.
fn search(edges: &[Vec<usize>], starts: impl Iterator<Item = usize>) -> Vec<Vec<usize>> {
    let mut seen = vec![false; edges.len()];
    let mut is_new = |node: usize| !std::mem::replace(&mut seen[node], true);
    let mut trees = Vec::new();
    for start in starts {
        if !is_new(start) {
            continue;
        }
        let (mut tree, mut path) = (Vec::new(), vec![(start, edges[start].iter())]);
        while let Some((node, rest)) = path.last_mut() {
            if let Some(&next) = rest.find(|&&next| is_new(next)) {
                path.push((next, edges[next].iter()));
            } else {
                tree.push(*node);
                path.pop();
            }
        }
        trees.push(tree);
    }
    trees
}
