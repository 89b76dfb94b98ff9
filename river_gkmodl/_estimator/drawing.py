"""A tree's records as a Graphviz graph."""

from __future__ import annotations

from typing import Any

from river_gkmodl._util.arguments import check_int
from river_gkmodl._util.text import one_line, percent


def drawing(rows: list[dict[str, Any]], max_depth: int | None, is_numeric: bool = False) -> Any:
    """`rows` has a record per node, level by level."""
    import graphviz

    check_int("max_depth", max_depth, 0, optional=True)

    def literal(*lines: str) -> Any:
        """Graphviz reads backslashes, entities and angle brackets in a label as markup."""
        texts = (graphviz.escape(one_line(line).replace("&", "&amp;")) for line in lines)
        return graphviz.nohtml(r"\n".join(texts))

    font = {"fontname": "sans-serif", "fontsize": "11"}
    graph = graphviz.Digraph(node_attr={"shape": "box", **font}, edge_attr=font)
    for row in rows:
        if max_depth is not None and row["depth"] > max_depth:
            break
        stats = row["stats"]
        total = stats["count"] if is_numeric else sum(stats.values())
        if row["is_leaf"] and is_numeric:
            lines = [f"mean {stats['mean']:.6g}"]
        elif row["is_leaf"]:
            commonest = sorted(stats, key=lambda y: -stats[y])[:3]
            lines = [f"{y}: {percent(stats[y] / total)}" for y in commonest]
        else:
            lines = [str(row["feature"])]
        style = "rounded" if row["is_leaf"] else "filled"
        label = literal(*lines, f"{total:,.0f} rows")
        graph.node(str(row["node"]), label, style=style, fillcolor="#e4edf7")
        if row["parent"] is not None:
            graph.edge(str(row["parent"]), str(row["node"]), literal(f" {row['branch']} "))
    return graph
