//! Chains to and from files.

use ergodic::io::{self, Format, ToTransitions, Transitions};
use ergodic::prelude::*;
use std::path::PathBuf;

use crate::inputs::{dense, graph, scratch};
use crate::table::table;

struct Files {
    chain: Named<String>,
    table: Transitions,
    json: String,
    stem: PathBuf,
}

impl Files {
    fn of(chain: MarkovChain, formats: &[(&str, Format)]) -> ergodic::Result<Self> {
        let (states, json) = (chain.states(), serde_json::to_string(&chain).expect("it is data"));
        let chain = Named::new(chain, (0..states).map(|state| format!("s{state}")))?;
        let (table, stem) = (chain.to_transitions()?, scratch(&states.to_string()));
        for &(kind, format) in formats {
            table.write(stem.with_extension(kind), format)?;
        }
        Ok(Self { chain, table, json, stem })
    }

    fn path(&self, kind: &str) -> PathBuf {
        self.stem.with_extension(kind)
    }
}

pub fn time() {
    let formats = [("txt", Format::Edges), ("mtx", Format::MatrixMarket), ("csv", Format::Csv)];
    let any = operations![of: Files;
        of.chain.to_transitions()?,
        of.table.clone().normalised().to_chain()?,
        of.table.to_page_rank()?,
        of.table.write(of.path("txt"), Format::Edges)?,
        io::read_edges(of.path("txt"))?,
        of.table.write(of.path("mtx"), Format::MatrixMarket)?,
        io::read_matrix_market(of.path("mtx"))?,
        of.table.write(of.path("dot"), Format::Graphviz)?,
        serde_json::to_string(of.chain.chain()),
        serde_json::from_str::<MarkovChain>(&of.json),
    ];
    let tables = operations![of: Files;
        of.table.write(of.path("csv"), Format::Csv)?,
        io::read_table(of.path("csv"))?,
    ];
    let full = |n| Files::of(MarkovChain::from_row_weights(dense(n))?, &formats);
    table("Files, dense", [5, 100, 1_000], full, &[&any[..], &tables].concat());
    let sparse = |n| Files::of(MarkovChain::from_transition_weights(n, graph(n))?, &formats[..2]);
    table("Files, sparse", [100, 10_000, 100_000], sparse, &any);
}
