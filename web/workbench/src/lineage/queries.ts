import { AssetFields, GapFields, HopFields, LabelledFields } from "../api/fragments";
import { graphql, type ResultOf } from "../api/graphql";
import { StaleFields } from "../sources/Stale";

export const MOST_ASSETS = 2000;
export const MOST_COLUMN_EDGES = 3000;

export const TableTrace = graphql(
  `
    query TableTrace(
      $name: String!
      $direction: Direction!
      $depth: Int
      $limit: Int!
      $asOf: DateTime
      $leastMethod: Method
      $includeManual: Boolean!
    ) {
      trace(
        name: $name
        direction: $direction
        depth: $depth
        limit: $limit
        asOf: $asOf
        leastMethod: $leastMethod
        includeManual: $includeManual
      ) {
        root {
          ...LabelledFields
        }
        assets {
          ...LabelledFields
        }
        relationships {
          ...HopFields
        }
        gaps {
          ...GapFields
        }
        leftOut
        truncated
      }
    }
  `,
  [LabelledFields, HopFields, GapFields],
);

export const Surroundings = graphql(
  `
    query Surroundings(
      $tables: [ID!]!
      $columns: Boolean!
      $first: Int!
      $asOf: DateTime
      $leastMethod: Method
      $includeManual: Boolean!
    ) {
      graphView(asOf: $asOf, leastMethod: $leastMethod, includeManual: $includeManual) {
        neighbourCounts(tables: $tables) {
          urn
          upstream
          downstream
        }
        columnLineage(tables: $tables, first: $first) @include(if: $columns) {
          truncated
          relationships {
            ...HopFields
            start: from {
              ...LabelledFields
            }
            end: to {
              ...LabelledFields
            }
          }
        }
      }
    }
  `,
  [LabelledFields, HopFields],
);

const PlacedFields = graphql(
  `
    fragment PlacedFields on Asset {
      ...LabelledFields
      table {
        ...LabelledFields
      }
    }
  `,
  [LabelledFields],
);

export const ColumnTrace = graphql(
  `
    query ColumnTrace(
      $name: String!
      $direction: Direction!
      $limit: Int!
      $asOf: DateTime
      $leastMethod: Method
      $includeManual: Boolean!
    ) {
      trace(
        name: $name
        direction: $direction
        limit: $limit
        asOf: $asOf
        leastMethod: $leastMethod
        includeManual: $includeManual
      ) {
        root {
          ...PlacedFields
        }
        steps {
          distance
          direction
          asset {
            ...PlacedFields
          }
        }
        relationships {
          ...HopFields
        }
        indirect {
          ...HopFields
        }
        gaps {
          ...GapFields
        }
        originChecks {
          asset {
            ...AssetFields
          }
          queryHistory
          coverage {
            scope
            summary
            unexamined
          }
          sources {
            scannedAt
            unreadableStatements
            source {
              name
              ...StaleFields
            }
          }
        }
        leaks {
          certain
          label {
            name
          }
          asset {
            ...AssetFields
          }
        }
        leftOut
        truncated
      }
    }
  `,
  [AssetFields, PlacedFields, HopFields, GapFields, StaleFields],
);
export type ColumnTraceResult = ResultOf<typeof ColumnTrace>["trace"];
