"""A resource and its accepted tags as schema.org JSON-LD."""

from typing import Any

import sqlalchemy as sa

from linkify_api.caller import Caller
from linkify_api.db.bulk import among
from linkify_api.db.tables import nodes, vocabularies
from linkify_api.links import structure
from linkify_api.nodes.reading import public_url, whole

PROPERTIES = {
    "teaches": "teaches",
    "assesses": "assesses",
    "requires": "competencyRequired",
    "about": "about",
    "part_of": "isPartOf",
}


def describe(conn: sa.Connection, caller: Caller, resource_id: int) -> dict[str, Any]:
    resource = whole(conn, resource_id, "resource")
    edges = structure.standing(conn, list(PROPERTIES), "source", [resource["id"]], judged=True)
    query = sa.select(
        nodes.c.id, nodes.c.url, nodes.c.title, nodes.c.key, nodes.c.uri, vocabularies.c.title.label("set")
    )
    query = query.outerjoin_from(nodes, vocabularies, vocabularies.c.name == nodes.c.vocabulary)
    others = {
        row.id: row
        for row in conn.execute(query.where(among(conn, nodes.c.id, [edge.target for edge in edges])))
    }
    described: dict[str, Any] = {
        "@context": "https://schema.org",
        "@type": "LearningResource",
        "@id": public_url(caller, resource["url"]),
        "url": public_url(caller, resource["url"]),
        "name": resource["title"],
        "learningResourceType": resource["kind"],
    }
    if resource["minutes"]:
        described["timeRequired"] = f"PT{max(round(resource['minutes']), 1)}M"
    for edge in sorted(edges, key=lambda edge: -edge.score):
        other = others[edge.target]
        thing = {"@type": "LearningResource", "@id": public_url(caller, other.url), "name": other.title}
        if other.set is not None:
            thing |= {
                "@type": "DefinedTerm",
                "termCode": other.key,
                "inDefinedTermSet": {"@type": "DefinedTermSet", "name": other.set},
            }
            thing |= {"sameAs": other.uri} if (other.uri or "").startswith("http") else {}
        described.setdefault(PROPERTIES[edge.relation], []).append(thing)
    return described
