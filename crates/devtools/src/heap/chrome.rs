//! A snapshot in the format of Chrome's `.heapsnapshot` files. Some readers rely on the order of its parts.

use std::io::{self, Write};
use std::sync::Arc;

use serde_json::json;

use super::HeapSnapshot;
use crate::Interner;

const NODE_FIELDS: [&str; 6] = ["type", "name", "id", "self_size", "edge_count", "detachedness"];

fn write_rows<const N: usize>(
    out: &mut dyn Write,
    name: &str,
    rows: impl Iterator<Item = [usize; N]>,
) -> io::Result<()> {
    write!(out, "\"{name}\":[")?;
    let mut separator = "";
    for row in rows {
        row.iter().try_for_each(|number| write!(out, "{}{number}", std::mem::replace(&mut separator, ",")))?;
        out.write_all(b"\n")?;
    }
    out.write_all(b"],\n")
}

impl HeapSnapshot {
    /// Writes the contents of a `.heapsnapshot` file, in many small pieces.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let node_types = "hidden,array,string,object,code,closure,regexp,number,native,synthetic,concatenated string,\
                          sliced string,symbol,bigint,object shape";
        let edge_types = ["context", "element", "property", "internal", "hidden", "shortcut", "weak"];
        let meta = json!({
            "node_fields": NODE_FIELDS,
            "node_types": [Vec::from_iter(node_types.split(',')), "string", "number", "number", "number", "number"],
            "edge_fields": ["type", "name_or_index", "to_node"],
            "edge_types": [edge_types, "string_or_number", "node"],
            "trace_function_info_fields": ["function_id", "name", "script_name", "script_id", "line", "column"],
            "trace_node_fields": ["id", "function_info_index", "count", "size", "children"],
            "sample_fields": ["timestamp_us", "last_assigned_id"],
            "location_fields": ["object_index", "script_id", "line", "column"],
        });
        let (nodes, edges) = (self.nodes.len(), self.edges.len());
        writeln!(
            out,
            r#"{{"snapshot":{{"meta":{meta},"node_count":{nodes},"edge_count":{edges},"trace_function_count":0}},"#
        )?;

        let mut edge_counts = vec![0; nodes];
        self.edges.iter().for_each(|edge| edge_counts[edge.from as usize] += 1);
        // The ids of a script's objects are odd.
        let nodes = self.nodes.iter().zip(edge_counts).enumerate();
        write_rows(
            out,
            "nodes",
            nodes.map(|(index, (it, edges))| [it.kind as usize, it.name as usize, 2 * index + 1, it.size, edges, 0]),
        )?;
        let place = |node: u32| node as usize * NODE_FIELDS.len();
        write_rows(
            out,
            "edges",
            self.edges.iter().map(|edge| [edge.kind as usize, edge.name as usize, place(edge.to)]),
        )?;
        out.write_all(b"\"trace_function_infos\":[],\n\"trace_tree\":[],\n\"samples\":[],\n")?;

        let mut scripts = Interner::<usize>::default();
        let locations = self.closures.iter().map(|(node, template)| {
            let (script, start) =
                (scripts.index(Arc::as_ptr(template.source()).addr()), template.source().locate(template.span().start));
            [place(*node), script as usize + 1, start.line as usize, start.column as usize]
        });
        write_rows(out, "locations", locations)?;
        out.write_all(b"\"strings\":[")?;
        for (index, string) in self.strings.items.iter().enumerate() {
            write!(out, "{}{}", if index == 0 { "" } else { ",\n" }, json!(string))?;
        }
        out.write_all(b"]}\n")
    }
}
