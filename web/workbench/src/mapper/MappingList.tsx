import { change, useApi } from "../api/client";
import { graphql } from "../api/graphql";
import { useMayChange } from "../api/session";
import { count } from "../lib/words";
import { EndLink } from "../lineage/HopTable";
import { untilDone } from "../sources/JobStatus";
import { Badge } from "../ui/badges";
import { DataTable } from "../ui/DataTable";
import { Action } from "../ui/forms";
import { Section } from "../ui/Page";
import { Pager, useCursor } from "../ui/Pager";
import { Empty, Loaded } from "../ui/states";
import { Ago } from "../ui/Time";
import { patternOf } from "./rule";

const Mappings = graphql(`
  query Mappings($after: String) {
    mappings(first: 20, after: $after) {
      totalCount
      pageInfo {
        hasNextPage
        endCursor
      }
      nodes {
        id
        source
        target
        prefix
        suffix
        affixed
        author
        createdAt
        tableEdges
        columnEdges
        undoneAt
      }
    }
  }
`);

const UndoMapping = graphql(`
  mutation UndoMapping($id: ID!) {
    undoMapping(id: $id) {
      id
    }
  }
`);

export function MappingList() {
  const isAnalyst = useMayChange("ANALYST");
  return (
    <Section title="Mappings">
      <Loaded query={useApi(Mappings, { after: useCursor() })} what="the mappings">
        {({ mappings }) =>
          mappings.nodes.length ? (
            <>
              <DataTable
                label="Mappings"
                rows={mappings.nodes}
                keyOf={(mapping) => mapping.id}
                columns={[
                  { title: "From", cell: ({ source }) => <EndLink urn={source} /> },
                  { title: "To", cell: ({ target }) => <EndLink urn={target} /> },
                  { title: "Names", width: "14%", cell: patternOf },
                  {
                    title: "Drew",
                    width: "26%",
                    cell: ({ tableEdges, columnEdges, author, createdAt }) => (
                      <div className="lines">
                        {count(tableEdges, "table edge")}, {count(columnEdges, "column edge")}
                        <small className="muted">
                          {author}, <Ago at={createdAt} />
                        </small>
                      </div>
                    ),
                  },
                  {
                    title: "Actions",
                    width: "6rem",
                    untitled: true,
                    cell: ({ id, undoneAt }) =>
                      undoneAt ? (
                        <Badge>undone</Badge>
                      ) : (
                        isAnalyst && (
                          <Action
                            className="small"
                            confirm="Retire every edge of this mapping? No other edge is touched."
                            run={async () =>
                              untilDone((await change(UndoMapping, { id })).undoMapping.id)
                            }
                          >
                            Undo
                          </Action>
                        )
                      ),
                  },
                ]}
              />
              <Pager page={mappings} />
            </>
          ) : (
            <Empty title="Nothing has been mapped yet" />
          )
        }
      </Loaded>
    </Section>
  );
}
