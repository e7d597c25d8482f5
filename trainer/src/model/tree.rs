//! Lays rules out as the tree that a device walks.

use foldhash::HashMap;
use infer_core::{Rule, Test};

use crate::design::Condition;

/// A category with more levels than this among siblings is searched by halves.
pub const MOST_LEVELS_IN_A_ROW: usize = 16;

struct Node {
    condition: Condition,
    /// The rules that end here.
    own: Vec<usize>,
    children: Vec<Node>,
}

/// The conditions in depth-first order, each with the indices of the `rules` that end there. The
/// count nested under one must fit [`Rule::MAX_NESTED`].
pub fn layout<'a>(rules: impl Iterator<Item = &'a [Condition]>) -> Option<Vec<(Rule, Vec<usize>)>> {
    let mut flat = Vec::new();
    flatten(grow(rules.zip(0..).collect()), &mut flat)?;
    Some(flat)
}

fn grow(rules: Vec<(&[Condition], usize)>) -> Vec<Node> {
    let mut groups: HashMap<Condition, (Vec<usize>, Vec<_>)> = HashMap::default();
    for (conditions, index) in rules {
        let (own, longer) = groups.entry(conditions[0]).or_default();
        if conditions.len() == 1 { own.push(index) } else { longer.push((&conditions[1..], index)) }
    }
    let mut nodes: Vec<Node> = groups
        .into_iter()
        .map(|(condition, (own, longer))| Node { condition, own, children: grow(longer) })
        .collect();
    // Loosest first, within each input and test.
    let looseness = |node: &Node| {
        if node.condition.test == Test::AtMost { -node.condition.cut } else { node.condition.cut }
    };
    let family = |node: &Node| (node.condition.input, node.condition.test);
    nodes.sort_by(|a, b| family(a).cmp(&family(b)).then(looseness(a).total_cmp(&looseness(b))));
    let mut siblings = Vec::new();
    while let Some(last) = nodes.last().map(family) {
        let run = nodes.split_off(nodes.partition_point(|node| family(node) < last));
        siblings.extend(arrange(run, last.1).into_iter().rev());
    }
    siblings.reverse();
    siblings
}

/// Arranges conditions with one input and test, so that few of them are tried.
fn arrange(mut run: Vec<Node>, test: Test) -> Vec<Node> {
    match test {
        // A stricter cut need only be tried when the looser one holds.
        Test::Above | Test::AtMost => {
            let nest = |stricter: Node, mut looser: Node| {
                looser.children.push(stricter);
                looser
            };
            run.into_iter().rev().reduce(nest).into_iter().collect()
        }
        Test::Is if run.len() > MOST_LEVELS_IN_A_ROW => {
            let upper = run.split_off(run.len() / 2);
            let between = Condition { cut: upper[0].condition.cut - 0.5, ..upper[0].condition };
            let guard = |test, half| Node {
                condition: Condition { test, ..between },
                own: Vec::new(),
                children: arrange(half, Test::Is),
            };
            vec![guard(Test::AtMost, run), guard(Test::Above, upper)]
        }
        _ => run,
    }
}

fn flatten(nodes: Vec<Node>, flat: &mut Vec<(Rule, Vec<usize>)>) -> Option<()> {
    for Node { condition: Condition { input, test, cut }, own, children } in nodes {
        let at = flat.len();
        let rule = |nested: usize| Rule::new(input as u16, test, cut, nested as u16);
        flat.push((rule(0), own));
        flatten(children, flat)?;
        flat[at].0 = rule(Some(flat.len() - at - 1).filter(|&nested| nested <= Rule::MAX_NESTED)?);
    }
    Some(())
}
